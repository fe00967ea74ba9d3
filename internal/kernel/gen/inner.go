package main

// These are the inner loops of routines whose outer parts stay in Go except on
// amd64, which has the whole routine in assembly.
func init() {
	const (
		lanes = "func(sums *[16]float64, x, y []float64)"
		tile  = "func(sums [][32]int32, lane int, rows []byte, stride int, queries []byte)"
		terms = "func(sums *[512]int16, tile []int16, terms []uint64, best *[32]int16)"
		four  = "func(sums *[4]int32, rows []byte, starts *[4]int, query []byte)"
	)
	families["inner"] = []routine{
		{name: "addProducts", signature: lanes, neon: true},
		{name: "addSquaredDifferences", signature: lanes, neon: true},
		{name: "addMins", signature: lanes, neon: true},
		{name: "addTileDots", signature: tile, neon: true, neonDot: true},
		{name: "addTileMins", signature: tile, neon: true, neonDot: true},
		{name: "fourDots", signature: four, neon: true, neonDot: true},
		{name: "fourMins", signature: four, neon: true, neonDot: true},
		{name: "addTermProducts", signature: terms, neon: true},
		{name: "addTermMins", signature: terms, neon: true},
	}
}
