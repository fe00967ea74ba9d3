package kernel

import "math"

// Bucket returns the row below height that a random word chooses, from its top
// half, and v with the sign that its lowest bit chooses.
func Bucket(word uint64, height int, v float64) (row int, signed float64) {
	row = int(word >> 32 * uint64(height) >> 32) // ⌊top half·height / 2³²⌋
	return row, math.Float64frombits(math.Float64bits(v) ^ word<<63)
}

// MaxScatterCols is the width of the widest rows that a Scatter takes.
const MaxScatterCols = 64

// Scatter describes adding each of some rows, with a random sign, to one random
// row in each section of a matrix of sums.
type Scatter struct {
	Cols   int   // a multiple of 8, and the stride of the sums
	Bounds []int // strictly ascending from 0: section k is rows [Bounds[k], Bounds[k+1])

	// Fetch holds rows, FetchStride apart, to bring into the cache meanwhile, one
	// for each row added. It is never read.
	Fetch       []float64
	FetchStride int
}

// Run adds n > 0 rows that are stride apart. The Bucket of words[k·n+i] places row
// i in section k. The words are used up, and one more must follow them.
func (s *Scatter) Run(sums, rows []float64, n, stride int, words []uint64) {
	if s.Cols%8 != 0 || s.Cols > MaxScatterCols {
		panic("kernel: bad width for a scatter")
	}
	sections := len(s.Bounds) - 1
	_, _ = sums[s.Bounds[sections]*s.Cols-1], rows[(n-1)*stride+s.Cols-1]
	_ = words[sections*n] // the assembly reads each place's successor, to prefetch its sums
	fetch, fetchStride := s.Fetch, s.FetchStride
	if len(fetch) == 0 { // the assembly always fetches something
		fetch = rows
		fetchStride = 0
	}
	for k, start := range s.Bounds[:sections] {
		scatterPlaces(words[k*n:][:n], start, s.Bounds[k+1]-start, s.Cols)
	}
	scatterSigned(sums, rows, words, fetch, n, sections, s.Cols, stride, fetchStride)
}

// scatterPlacesGo turns each word into the index of its row's first sum, plus one
// if its sign is negative. Known this early, the addresses let additions overlap.
func scatterPlacesGo(words []uint64, start, height, cols int) {
	for i, word := range words {
		row, _ := Bucket(word, height, 0)
		words[i] = uint64((start+row)*cols) + word&1
	}
}

func scatterSignedGo(
	sums, rows []float64, places []uint64, _ []float64, n, sections, cols, stride, _ int,
) {
	for k := range sections {
		for i, place := range places[k*n:][:n] {
			sign := float64(1 - 2*int(place&1))
			axpy(sign, rows[i*stride:][:cols], sums[place&^1:][:cols])
		}
	}
}
