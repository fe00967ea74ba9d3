package kernel

import "math"

// Bucket returns the row below height that a random word chooses, from its top
// half, and v with the sign that its lowest bit chooses.
func Bucket(word uint64, height int, v float64) (row int, signed float64) {
	return int(word >> 32 * uint64(height) >> 32), math.Float64frombits(math.Float64bits(v) ^ word<<63)
}

// MaxScatterCols is the width of the widest rows that ScatterSigned takes.
const MaxScatterCols = 64

// ScatterSigned adds each of len(words) rows to, or takes it from, the row of
// sums that its word's Bucket chooses. Both arrays hold contiguous rows of cols
// values, a multiple of 8. fetch is memory to bring into the cache meanwhile, one
// address for each word, fetchStep values apart; it is never read.
func ScatterSigned(sums, rows []float64, cols int, words []uint64, fetch []float64, fetchStep int) {
	if cols%8 != 0 || cols > MaxScatterCols || len(sums) < cols {
		panic("kernel: bad width for a scatter")
	}
	if len(fetch) == 0 {
		fetch, fetchStep = rows, 0
	}
	scatterSigned(sums, rows[:len(words)*cols], words, fetch, cols, len(sums)/cols, fetchStep)
}

func scatterSignedGo(sums, rows []float64, words []uint64, _ []float64, cols, height, _ int) {
	for i, word := range words {
		row, sign := Bucket(word, height, 1)
		axpy(sign, rows[i*cols:][:cols], sums[row*cols:][:cols])
	}
}
