package partition

import (
	"math"

	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/partition/codebook"
	"github.com/highdim-go/highdim/internal/scan/quantized"
	"github.com/highdim-go/highdim/internal/topk"
)

// query is one query on its way through the cells. It goes in rounds that grow by half: it chooses
// some cells, they are scanned, and the candidates are rescored, which raises the threshold.
// Nothing in it depends on the order in which a round's cells or candidates come.
type query struct {
	*topk.Collector
	rounded    codebook.RoundedQuery
	scale      codebook.KeyScale
	byDistance bool // the keys are distances, and not products
	ranking    codebook.Ranking
	inwardness float64 // see inwardPower
	estimator  quantized.Estimator

	calibration *calibration // nil in a trace
	trace       *trace       // nil outside a calibration
	plan        plan
	limit       float64 // on the effort of a cell; it starts as the plan's and may rise
	leastRows   float64 // are scanned whatever their cells' effort

	rank    int     // of the next cell
	scanned int     // the rows of the cells before it
	stopped bool    // this round has met a cell that is past the limit
	bar     float32 // the threshold at the start of this round

	candidates    []candidate
	batch         int // how many of them are rescored next
	shortlist     shortlist
	asked, wanted int // how many candidates the collector has been asked about, and has wanted
}

// aim turns to a collector and ranks the centres for it. It returns false if it is out of range.
func (q *query) aim(p *prober, collector *topk.Collector) bool {
	if !scan.Boundable(collector) {
		return false
	}
	v, scale, ok := p.mapper.Query(p.space, &collector.Point)
	if !ok {
		return false
	}
	q.Collector = collector
	q.scale = scale
	q.byDistance = p.space.Kind.IgnoresShift()
	q.rounded.Set(v)
	q.ranking.Start(p.centres, &q.rounded, &p.ordering)
	q.inwardness = 1
	if first, ok := q.ranking.At(0, &p.ordering); ok && q.byDistance {
		if ratio := float64(p.centres.RowSquares()[first] / q.rounded.Square); ratio > 1 {
			q.inwardness = min(ratio, mostInwardness)
		}
	}
	q.estimator.Start(collector)
	return true
}

// firstRowsPerHit rows are scanned for each of the K before any is rescored. With more, a large k
// would be mostly served by them, and the calibration would learn little about the effort.
const firstRowsPerHit = 2

// A query looks for at least leastHits rows, whatever its K. One close row says little about
// whether there is a closer one: a mixture of two rows would stop at the first that it met.
const leastHits = 3

// start goes back to the first cell.
func (q *query) start(p plan) {
	q.plan = p
	q.limit = p.limit
	q.leastRows = firstRowsPerHit * float64(q.K)
	q.rank = 0
	q.scanned = 0
	q.stopped = false
	q.candidates = q.candidates[:0]
	q.asked = 0
	q.wanted = 0
	q.shortlist.start(max(q.K, leastHits), q.KeyThreshold())
}

// centreKey returns the query's key with the first centre of its ranking, penalty included.
func (q *query) centreKey() float64 {
	if q.byDistance {
		return float64(q.ranking.Best - q.rounded.Square/2)
	}
	return float64(q.ranking.Best)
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

// inSpace turns a key of package metric into one of the space.
func (q *query) inSpace(key float64) float64 { return (key - q.scale.Shift) * q.scale.Factor }

// threshold returns the key in the space that a row needs.
func (q *query) threshold() float64 { return q.inSpace(q.shortlist.threshold) }

// cellTerms returns the query's key with a centre, and the standard deviation of an estimate in
// its cell for each unit of a row's scale.
func (q *query) cellTerms(c *codebook.Centres, cell int) (key, deviation float32) {
	key = q.ranking.Keys[cell] + c.Penalties[cell]
	if !q.byDistance {
		return key, codebook.SignError
	}
	key = min(key-q.rounded.Square/2, 0)
	return key, codebook.SignError * float32(math.Sqrt(float64(-2*key)))
}

// A query scans the cells whose effort is within a limit. The effort of a cell is
//
//	√rank · gap / (distance · remoteness² · centrality^0.6 · spread^0.25 · lead³)
//
// where gap is how far its centre's key lies below the first one's, and distance is minus that
// first key. The other four send a query further if its neighbours are likely to be scattered:
//
//   - remoteness is minus the key of the k-th best row so far, over distance;
//   - centrality is distance over minus the key of the rows' mean;
//   - spread is 1 plus the mean rank of the cells in which the best rows were found;
//   - lead is 1 plus how far the best row stands out from the k-th, over distance. It marks a
//     mixture of rows, whose other parts lie in other cells.
//
// On the word vectors of internal/compare this scans half the rows of a fixed number of cells.
// Lower powers would save a little more, but fail mixtures of rows and images of an unseen class.
const (
	remotePower, centralPower, spreadPower, leadPower = 2, 0.6, 0.25, 3

	// The ratios are kept within these, so that one copy of a query does not end its search.
	leastRemoteness, mostRemoteness = 0.1, 3
	leastCentrality, mostCentrality = 0.01, 10

	// Under Dot the first key itself stands in for the distance, or dotDistance if that is more.
	dotDistance = 0.25
)

// A mixture lies nearer to the rows' mean than the rows around it. Its inwardness is the mean
// squared length of its first cell's rows over its own, from 1 to mostInwardness, and divides the
// effort to the power inwardPower. That costs ordinary queries up to a quarter, and a query for
// inwardBelowK rows goes far enough anyway. So the power fades with log k, as plans are
// interpolated.
const inwardPower, mostInwardness, inwardBelowK = 12, 1.1, 10.0

// effortUnit returns the denominator of the effort. It is +Inf until there is a threshold.
func (q *query) effortUnit() float64 {
	if math.IsInf(q.shortlist.threshold, -1) {
		return math.Inf(1)
	}
	distance, centrality := max(q.centreKey(), dotDistance), 1.0
	if q.byDistance {
		distance = max(-q.centreKey(), 1/codebook.MaxLength)
		centrality = min(max(2*distance/float64(q.rounded.Square), leastCentrality), mostCentrality)
	}
	remoteness := 1 + (q.centreKey()-q.threshold())/distance
	if len(q.shortlist.best) < q.shortlist.k { // the threshold is a floor, which no row need come near
		remoteness = max(remoteness, 1)
	}
	remoteness = min(max(remoteness, leastRemoteness), mostRemoteness)
	logarithm := remotePower*math.Log(remoteness) + centralPower*math.Log(centrality) +
		spreadPower*math.Log(1+q.shortlist.meanRank()) + leadPower*math.Log(q.lead(distance))
	if float64(q.K) < inwardBelowK {
		fading := math.Log(float64(q.shortlist.k)/inwardBelowK) / math.Log(leastHits/inwardBelowK)
		logarithm += fading * inwardPower * math.Log(q.inwardness)
	}
	return distance * math.Exp(logarithm)
}

// lead returns that factor of the effort, which is from 1 to 2. The query has a threshold.
func (q *query) lead(distance float64) float64 {
	best := q.inSpace(q.shortlist.highest)
	ahead := best - q.threshold()
	if q.byDistance { // a copy of the query stands out too, and is no sign of another part
		ahead = min(ahead, -best)
	}
	return 1 + max(0, min(ahead/distance, 1))
}

// chooseRound adds the cells of the query's next round to the prober's visits.
func (q *query) chooseRound(p *prober) {
	q.bar = float32(max(q.threshold(), -math.MaxFloat32))
	perUnit := 1 / q.effortUnit()
	end := q.rank + 1 + q.rank/2
	// Under a selective filter every row is a candidate, and their list must not fill the memory.
	const roundRows = 1 << 15
	full := q.scanned + roundRows
	open := func() bool { return !q.stopped && q.scanned < full }
	for open() && float64(q.scanned) < q.leastRows && (q.rank < end || q.asked == 0) {
		q.stopped = !q.chooseNext(p, 0)
	}
	for open() && q.rank < end {
		q.stopped = !q.chooseNext(p, perUnit)
	}
}

// chooseNext visits the next cell, unless there is none or its effort is past the limit.
func (q *query) chooseNext(p *prober, perUnit float64) bool {
	cell, ok := q.ranking.At(q.rank, &p.ordering)
	if !ok {
		return false
	}
	effort := math.Sqrt(float64(q.rank)) * float64(q.ranking.Best-q.ranking.Keys[cell]) * perUnit
	if effort > q.limit || q.trace != nil && !q.trace.enter(p.cover, q, cell, effort) {
		return false
	}
	v := visit{query: q, cell: int32(cell), rank: int32(q.rank)}
	v.key, v.deviation = q.cellTerms(p.centres, cell)
	p.visits = append(p.visits, v)
	q.rank++
	q.scanned += len(p.cells[cell].places)
	return true
}

// goesOn reports after a round whether the query needs another. The calibration vouches only for
// queries like its own, so one that has stopped and is not like them gets a higher limit.
func (q *query) goesOn() bool {
	switch {
	case q.listIsCheaper():
		return false
	case !q.stopped:
		return true
	case q.trace != nil || q.ranking.Exhausted(q.rank):
		return false
	}
	// A filter has made the query as deep as one with a larger k, which starts with more rows.
	q.leastRows = max(q.leastRows, firstRowsPerHit*q.depth())
	if revised := q.calibration.revise(q); revised > q.limit {
		q.limit = revised
		q.stopped = false
	}
	q.stopped = q.stopped && float64(q.scanned) >= q.leastRows
	return !q.stopped
}

// restricted reports whether the query's filter or list has refused a candidate.
func (q *query) restricted() bool {
	return q.wanted < q.asked && (q.Filter != nil || q.Subset != nil)
}

// depth returns the k of a query without a filter that would have to go as far as this one. The
// best K of one row in m lie as deep as the best m·K of all.
func (q *query) depth() float64 {
	if !q.restricted() {
		return float64(q.K)
	}
	// A few wanted rows may have come early by luck, so their count is taken two deviations lower.
	wanted := float64(q.wanted)
	wanted -= 2 * math.Sqrt(wanted*(1-wanted/float64(q.asked)))
	return float64(q.shortlist.k) * float64(q.asked) / max(wanted, 0.5)
}

// listIsCheaper reports that so many candidates were not on the query's list of IDs that an exact
// search of the list costs less than going on.
func (q *query) listIsCheaper() bool {
	return q.Subset != nil && q.asked-q.wanted > q.Subset.Len()/2
}
