package prefix

import (
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/metric"
)

// A signature shows what a query loses, but not what the row does: a short query passes with any
// row that holds it. So a row that has passed is tested once more, by a summary of one cache line.
// Scoring it would read about ten.

// summary has a row's first columns in order.
type summary struct {
	len     uint8
	whole   bool                  // the row has no other columns
	planes  [summaryColumns]uint8 // each column's bit in a signature
	weights [summaryColumns]uint8 // its share of the row's Size; see rule.weight
}

// summaryColumns make a summary 64 bytes long.
const summaryColumns = 31

// maxPlaneBits lets a plane's number fit a byte.
const maxPlaneBits = 8

// set takes the rarest columns, as a query is the least likely to have those. Past the prefix of a
// short row they come in no order, which costs only speed.
func (s *summary) set(r *rule, x *metric.Point, order *ordering) {
	s.len = uint8(min(len(x.Ind), summaryColumns))
	s.whole = len(x.Ind) <= summaryColumns
	perSize := 1 / x.Size
	for rank := range int(s.len) {
		at := order.at(rank)
		s.planes[rank] = uint8(r.plane(x.Ind[at]))
		s.weights[rank] = r.weight(r.kind.Mass(x.Val[at]) * perSize)
	}
}

// planeShares has the share of a query's Size in the columns of each plane.
type planeShares [1 << maxPlaneBits]float64

// mayPair reports whether a row and a query can each keep enough for the other.
func (s *summary) mayPair(r *rule, query *planeShares) bool {
	// The row surely loses its columns in whose planes the query has nothing.
	lost, queryKept := 0, 0.0
	for rank, plane := range s.planes[:s.len] {
		share := query[plane]
		queryKept += share
		lost += int(s.weights[rank]) * kernel.OneIf(share == 0) // a branch would be a coin toss
	}
	if lost > allowance {
		return false
	}
	// Only a whole row shows all that the query can keep. Columns that share a plane make queryKept
	// too large and lost too small, so neither test drops a pair.
	return !s.whole || queryKept >= r.kind.NeededShare(r.threshold, 1-float64(lost)/r.perShare)
}

// dropBySummary takes the rows out of s.found that their summaries rule out for a query.
func (s *searcher) dropBySummary(x *metric.Point) {
	if len(s.found) == 0 {
		return
	}
	for _, row := range s.found {
		s.fetched += int(s.summaries[row].len)
	}
	perSize := 1 / x.Size
	for k, column := range x.Ind {
		s.shares[s.plane(column)] += s.kind.Mass(x.Val[k]) * perSize
	}
	kept := s.found[:0]
	for _, row := range s.found {
		if s.summaries[row].mayPair(&s.rule, &s.shares) {
			kept = append(kept, row)
		}
	}
	s.found = kept
	clear(s.shares[:])
}
