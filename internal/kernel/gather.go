package kernel

const (
	// MaxGatherCols is the width of the widest table that GatherRows takes.
	MaxGatherCols = 32

	// GatherAhead is how many picks past the last weight GatherRows reads, to
	// bring their rows into the cache.
	GatherAhead = 16
)

// GatherRows sets dst[:cols] to Σ weights[k]·(row picks[k] of table), as one chain
// of multiply-adds in the order of k. The table holds contiguous rows of cols
// values, a multiple of 8, and the caller makes sure that the picks lie within it.
func GatherRows(dst *[MaxGatherCols]float64, table []float64, cols int, picks []int32, weights []float64) {
	if cols%8 != 0 || cols > MaxGatherCols {
		panic("kernel: bad width for a gather")
	}
	gatherRows(dst, table, picks[:len(weights)+GatherAhead], weights, cols)
}

func gatherRowsGo(dst *[MaxGatherCols]float64, table []float64, picks []int32, weights []float64, cols int) {
	clear(dst[:cols])
	for k, w := range weights {
		axpy(w, table[int(picks[k])*cols:][:cols], dst[:cols])
	}
}
