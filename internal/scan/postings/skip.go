package postings

import (
	"math"

	"github.com/highdim-go/highdim/internal/metric"
)

// skipped describes the columns that a query leaves out of its sums. The lanes' thresholds fall
// by what those could add, and only the rows that still pass have the panel's columns added.
type skipped struct {
	panel   bool    // the panel's columns are skipped; only then may lists be
	inAll   float64 // the most that the skipped columns could add to a sum
	inLists float64 // the same for the skipped lists alone
}

// The more is skipped, the more rows pass for nothing. The case nn/search-floor of
// internal/compare sets these shares.
const (
	// The panel is skipped if it can add less than this share of the sum that a row needs.
	panelLimit = 0.4

	// A need above highNeed of the greatest possible sum is met by so few rows that the panel may
	// add up to highPanelLimit of it, and the panel with some lists highListLimit.
	highNeed, highPanelLimit, highListLimit = 0.55, 0.85, 0.64
)

// mostFrom returns the most that columns with this share of the query's Size can add to a sum.
func (q *query) mostFrom(mass float64) float64 {
	// For products, Cauchy–Schwarz bounds their part of the cosine by √mass. For minima, they add
	// at most their own values.
	const underflow = 1e-37 // of masses in float32
	whole := q.scale
	if q.Kind.UsesMinima() {
		whole = q.length
	}
	return q.Kind.Length(mass+underflow) * whole * (1 + metric.Slop)
}

// skipColumns leaves columns out if together they cannot lift a row to the threshold.
func (q *query) skipColumns() {
	if q.Size == 0 {
		return
	}
	// The least sum with which any row of the block reaches the threshold. If it is not positive,
	// nothing is skipped.
	need := q.need().Least(q.block.shortest, q.block.longest) * q.scale
	high := need > highNeed*q.mostFrom(1)
	limit := panelLimit
	if high {
		limit = highPanelLimit
	}
	if !(q.mostFrom(q.termMass) < limit*need) {
		return
	}
	listMass := 0.0
	if high && q.postings > 2*q.block.tiles() { // fewer cost less than choosing among them
		// The mass that may go in all is that for which mostFrom gives highListLimit of the need.
		listMass = q.skipLists(q.Kind.Mass(highListLimit*need/q.mostFrom(1)) - q.termMass)
	}
	q.skipped = skipped{
		panel:   true,
		inAll:   q.mostFrom(q.termMass + listMass),
		inLists: q.mostFrom(listMass),
	}
	q.setLaneThresholds()
}

// listClasses is the number of results of list.class.
const listClasses = 32

// class returns the binary logarithm of a list's postings for each unit of its mass. Ranking
// lists by it needs no sort.
func (l list) class() int {
	const fractionBits, exponentMask, bias = 23, 0xff, 127
	exponent := int(math.Float32bits(float32(l.len())/l.mass)>>fractionBits&exponentMask) - bias
	return max(0, min(exponent, listClasses-1))
}

// skipLists drops the lists with the most postings for their mass, as far as the spare mass goes,
// and returns the mass that it has dropped.
func (q *query) skipLists(spare float64) float64 {
	var masses [listClasses]float32
	for _, l := range q.lists {
		masses[l.class()] += l.mass
	}
	// Classes above the border go whole, and the border's own lists while they fit.
	border := listClasses - 1
	for ; border > 0 && float64(masses[border]) <= spare; border-- {
		spare -= float64(masses[border])
	}
	dropped := 0.0
	kept := q.lists[:0]
	for _, l := range q.lists {
		class, mass := l.class(), float64(l.mass)
		if class < border || class == border && mass > spare {
			kept = append(kept, l)
			continue
		}
		if class == border {
			spare -= mass
		}
		dropped += mass
		q.postings -= l.len()
	}
	q.lists = kept
	return dropped
}
