package partition

// A query scans the cells, best first, for as long as their effort is within its plan's limit.
// The effort of a cell is its gap, how far its key lies below the first cell's, in a unit that is
// larger for a query whose neighbours are likely to be scattered. Where keys are distances it is
//
//	rank^¾·gap / (distance·remoteness²·lead²·apartness^¾·scatter^¼·strangeness)
//
// Under Dot the neighbours crowd into a few cells of long rows, and ranks tell little. There it is
//
//	(1 + (rank/256)²)·gap / (first key·remoteness^1.5·apartness^½·strangeness)
//
// The functions below define the factors, and a novel query's effort is divided further.
//
// The powers were fitted to scan the fewest rows for a recall, on images, text embeddings and word
// vectors, while queries unlike the rows keep up; the case nn/partitions-unlike of internal/compare
// checks that. They never decide the recall of ordinary queries, as the limit is calibrated.

import (
	"math"

	"github.com/highdim-go/highdim/internal/scan/partition/codebook"
)

// outlook is what a query's first cell tells about it. Its keys and lengths are those of the space.
type outlook struct {
	centreKey float64 // the query's key with the first centre, penalty included
	idealKey  float64 // that of a row which matches the query: a copy, or under Dot a multiple

	// keyUnit is minus centreKey where keys are distances, and under Dot centreKey itself.
	keyUnit float64

	// unrelated is how far below idealKey a row of the usual length lies if it has nothing in common
	// with the query.
	unrelated float64

	// outlyingness is the query's squared distance from the centre, over that of the cell's rows. It
	// is about 1 for a query like the rows, and 2 for an image of a class that the index lacks.
	outlyingness float64

	// inwardness is the mean squared length of the cell's rows over the query's. A mixture lies nearer
	// to the rows' mean than the rows around it.
	inwardness float64
}

// tinyKey keeps the ratios of keys finite where a query lies on a centre or on the rows' mean.
const tinyKey = 1 / codebook.MaxLength

// look sets the outlook of a query that has ranked the centres.
func (q *query) look(c *codebook.Centres, first int) {
	rowSquare := float64(c.RowSquares[first])
	spread := max(float64(c.Spreads[first]), tinyKey)
	plainKey, _ := q.cellTerms(c, first)
	o := outlook{centreKey: float64(q.ranking.Best), inwardness: 1}
	if q.byDistance {
		square := max(float64(q.rounded.Square), tinyKey)
		o.centreKey -= square / 2
		o.keyUnit = max(-o.centreKey, tinyKey)
		o.unrelated = square
		o.outlyingness = -2 * float64(plainKey) / spread
		o.inwardness = rowSquare / square
	} else {
		// The query has length 1. It is compared as if it were as long as the cell's rows.
		const leastUnit = 0.25
		o.idealKey = max(math.Sqrt(rowSquare), tinyKey)
		o.keyUnit = max(o.centreKey, leastUnit)
		o.unrelated = o.idealKey
		o.outlyingness = 2 * o.idealKey * (o.idealKey - float64(plainKey)) / spread
	}
	q.outlook = o
}

// clamp keeps a factor within its range, so that no single one decides how far a query goes.
func clamp(v, least, most float64) float64 { return min(max(v, least), most) }

// threeQuarters returns v^¾, in a fraction of math.Pow's time.
func threeQuarters(v float64) float64 { return math.Sqrt(v * math.Sqrt(v)) }

// strangeness returns the factor that does not change as the query goes on.
func (q *query) strangeness() float64 {
	outlyingness := clamp(q.outlyingness, 1, 2.5)
	if !q.byDistance {
		return math.Pow(outlyingness, 2.5)
	}
	// Inwardness costs ordinary queries something, and a query for inwardBelowK rows goes far enough
	// anyway. So its power fades with log k, as plans are interpolated.
	const inwardBelowK = 100.0
	fading := math.Log(float64(q.shortlist.k)/inwardBelowK) / math.Log(leastHits/inwardBelowK)
	inwardness := clamp(q.inwardness, 1, 1.1)
	return math.Pow(outlyingness, 1.25) * math.Pow(inwardness, 8*max(fading, 0))
}

// remoteness is how far the k-th best row so far lies from the query, if the first centre is at 1.
func (q *query) remoteness() float64 {
	// Very near rows need not share the query's first cell: it may lie on a border, or the penalties
	// may put its own cell second.
	least := 0.3
	if len(q.shortlist.best) < q.shortlist.k { // the threshold is a floor, which no row need come near
		least = 1
	}
	return clamp(1+(q.centreKey-q.threshold())/q.keyUnit, least, 3)
}

// shortfall returns how far the best row so far lies below the ideal key.
func (q *query) shortfall() float64 { return q.idealKey - q.inSpace(q.shortlist.highest) }

// apartness is the best row's shortfall as a share of an unrelated row's. Each part of a mixture
// of two unrelated rows has about 0.3, and a row that is much nearer leaves no room for another.
func (q *query) apartness() float64 { return clamp(q.shortfall()/q.unrelated, 0.1, 0.3) }

// lead is 1 plus how far the best row stands out from the k-th. It marks a mixture, whose other
// part lies in another cell. A copy of the query stands out too, but has no shortfall.
func (q *query) lead() float64 {
	ahead := q.inSpace(q.shortlist.highest) - q.threshold()
	return 1 + clamp(min(ahead, q.shortfall())/q.keyUnit, 0, 1)
}

// effortUnit returns the denominator of the effort. It is +Inf until there is a threshold.
func (q *query) effortUnit() float64 {
	if math.IsInf(q.shortlist.threshold, -1) {
		return math.Inf(1)
	}
	unit := q.keyUnit * q.strange
	if novelty := q.novelty(); novelty > 0 {
		unit *= math.Exp2(novelty)
	}
	remoteness := q.remoteness()
	if !q.byDistance {
		return unit * remoteness * math.Sqrt(remoteness*q.apartness())
	}
	lead := q.lead()
	scatter := 1 + q.shortlist.meanRank() // of the cells in which the best rows were found
	unit *= math.Sqrt(math.Sqrt(scatter))
	return unit * remoteness * remoteness * lead * lead * threeQuarters(q.apartness())
}

// weightedGap returns the numerator of the effort of the query's next cell.
func (q *query) weightedGap(cell int) float64 {
	gap := float64(q.ranking.Best - q.ranking.Keys[cell])
	if q.byDistance {
		return gap * threeQuarters(float64(q.rank))
	}
	// Where a few rows are far longer than the rest, all but the first cells have much the same gap.
	// The rank then keeps a query from going through them all.
	const farRank = 256
	far := float64(q.rank) / farRank
	return gap * (1 + far*far)
}

// novelty returns how often the efforts of a query that has a threshold are halved, for being
// unlike the calibration's queries.
func (q *query) novelty() float64 {
	return q.plan.Usual.Novelty(q.square(), q.standing(q.centreKey), q.standing(q.threshold()))
}

// square returns the query's squared distance from the rows' mean. Under Dot it is always 1.
func (q *query) square() float64 {
	if !q.byDistance {
		return 1
	}
	return float64(q.rounded.Square)
}

// standing returns a key of the space in the form in which it is compared with other queries'.
// Products vary by factors, with how well a query is aligned with the rows, so they go on a scale
// that is logarithmic away from zero.
func (q *query) standing(key float64) float64 {
	if q.byDistance {
		return key
	}
	const linearBelow = 0.05
	return math.Asinh(key / linearBelow)
}
