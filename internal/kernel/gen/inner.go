package main

// These routines have no amd64 assembly, so only their dispatch is generated. Each is the inner
// loop of a portable routine, which on arm64 keeps its outer parts in Go and calls NEON code for
// this one. amd64 has the whole outer routine in assembly.
func init() {
	const (
		lanes = "func(sums *[16]float64, x, y []float64)"
		tile  = "func(sums [][32]int32, lane int, rows []byte, stride int, queries []byte)"
		terms = "func(sums *[512]int16, tile []int16, terms []uint64, best *[32]int16)"
		four  = "func(sums *[4]int32, rows []byte, starts *[4]int, query []byte)"
	)
	families["inner"] = []routine{
		// Under dot, distance and sumMin; in vector_arm64.s.
		{name: "addProducts", signature: lanes, neon: true},
		{name: "addSquaredDifferences", signature: lanes, neon: true},
		{name: "addMins", signature: lanes, neon: true},
		// Under the scans and the lists of the family codes; in codes_arm64.s.
		{name: "addTileDots", signature: tile, neon: true, neonDot: true},
		{name: "addTileMins", signature: tile, neon: true, neonDot: true},
		{name: "fourDots", signature: four, neon: true, neonDot: true},
		{name: "fourMins", signature: four, neon: true, neonDot: true},
		// Under the scans of the families panel and pairs; in panel_arm64.s.
		{name: "addTermProducts", signature: terms, neon: true},
		{name: "addTermMins", signature: terms, neon: true},
	}
}
