package planner

import "math"

// Times in nanoseconds, fitted to the cases nn/partitions-rows and nn/partitions-unstructured of
// internal/compare. Only their ratios matter.
const (
	scannedByteCost   = 1.0 / 35
	centreByteCost    = 1.0 / 100
	candidateCost     = 60
	candidateByteCost = 1.0 / 8
	exactByteCost     = 1.0 / 400 // in a batch
	exactOfferCost    = 140
)

// CostModel is what the time of a query depends on, apart from its plan.
type CostModel struct {
	Rows, Cols  int
	Width       int // the columns with their padding
	CentreBytes int
}

// Cost estimates the time of a query that scans so many bytes and rescores so many rows.
func (m CostModel) Cost(scanned, rescored float64) float64 {
	perCandidate := candidateCost + candidateByteCost*float64(m.Width)
	ranking := centreByteCost * float64(m.CentreBytes)
	return ranking + scannedByteCost*scanned + perCandidate*rescored
}

// ExactCost estimates the time of an exact query in a batch, which offers about k·ln(rows/k) rows.
func (m CostModel) ExactCost(k int) float64 {
	rows, hits := float64(m.Rows), float64(k)
	return exactByteCost*rows*float64(m.Cols+32) + exactOfferCost*hits*math.Log(1+rows/hits)
}

// affordableCost returns the most that a plan may cost, in exact queries of a batch, if it scans a
// share of the rows for a recall.
//
// A single exact query costs up to twenty times one in a batch, but an answer must not depend on
// the batch. So where the cells tell much about the neighbours, a batch may lose a little for the
// sake of single queries. Where they do not, no call is slower than the exact one.
//
// In few columns even rows without structure have telling cells. There a query's fixed work, which
// Cost leaves out, is a large part of its time, so a plan must seem to gain a good deal.
func affordableCost(share, recall float64, cols int) float64 {
	const fewCols, fewColsCost = 48, 0.6
	switch {
	case cols <= fewCols:
		return fewColsCost
	case share < recall*recall/3:
		return 2
	}
	return 1
}
