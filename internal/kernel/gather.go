package kernel

// MaxGatherCols is the width of the widest table that GatherRows takes.
const MaxGatherCols = 32

// GatherRows sets dst[:cols] to Σ weights[k]·(row picks[k] of table), as one chain
// of float64 multiply-adds in the order of k. The table holds contiguous rows of cols
// values, a multiple of 8, and the caller makes sure that the picks lie within it.
// The picks that follow the last weight are brought into the cache.
func GatherRows(
	dst *[MaxGatherCols]float64, table []float32, cols int, picks []int32, weights []float64,
) {
	const ahead = 24 // picks; tune it on BenchmarkProject in the root package
	if cols%8 != 0 || cols > MaxGatherCols {
		panic("kernel: bad width for a gather")
	}
	n := len(weights)
	gatherRows(dst, table, picks[:n], picks[min(ahead, len(picks)-n):], weights, cols)
}

func gatherRowsGo(
	dst *[MaxGatherCols]float64, table []float32, picks, _ []int32, weights []float64, cols int,
) {
	sums := dst[:cols]
	clear(sums)
	for k, w := range weights {
		for j, v := range table[int(picks[k])*cols:][:len(sums)] {
			sums[j] += w * float64(v)
		}
	}
}

// Narrow sets dst to a·x, rounded to float32. x's length is a multiple of 8.
func Narrow(dst []float32, a float64, x []float64) { narrow(dst[:len(x)], a, x) }

func narrowGo(dst []float32, a float64, x []float64) {
	for j, v := range x {
		dst[j] = float32(a * v)
	}
}
