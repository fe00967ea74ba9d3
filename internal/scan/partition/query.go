package partition

import (
	"math"

	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/partition/codebook"
	"github.com/highdim-go/highdim/internal/scan/partition/planner"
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
	estimator  quantized.Estimator
	outlook
	strange float64 // see strangeness

	calibration *planner.Calibration // nil in a trace
	trace       *trace               // nil outside a calibration
	plan        planner.Plan
	limit       float64 // on the effort of a cell; it starts as the plan's and may rise
	leastRows   float64 // are scanned whatever their cells' effort

	rank           int     // of the next cell
	scanned        int     // the rows of the cells before it
	stopped        bool    // this round has met a cell that is past the limit
	roundThreshold float32 // the threshold at the start of this round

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
	q.rounded.Set(v)
	q.ranking.Start(p.centres, &q.rounded, &p.ordering)
	first, ok := q.ranking.At(0, &p.ordering)
	if !ok { // the centres of a damaged file may all have NaN keys
		return false
	}
	q.Collector = collector
	q.scale = scale
	q.byDistance = p.space.Kind.IgnoresShift()
	q.look(p.centres, first)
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
func (q *query) start(p planner.Plan) {
	q.plan = p
	q.limit = p.Limit
	q.leastRows = firstRowsPerHit * float64(q.K)
	q.rank = 0
	q.scanned = 0
	q.stopped = false
	q.candidates = q.candidates[:0]
	q.asked = 0
	q.wanted = 0
	q.shortlist.start(max(q.K, leastHits), q.KeyThreshold())
	q.strange = q.strangeness()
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

// chooseRound adds the cells of the query's next round to the prober's visits.
func (q *query) chooseRound(p *prober) {
	q.roundThreshold = float32(max(q.threshold(), -math.MaxFloat32))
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
	effort := q.weightedGap(cell) * perUnit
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

// goesOn reports after a round whether the query needs another.
func (q *query) goesOn() bool {
	if q.listIsCheaper() {
		return false
	}
	if q.restricted() {
		q.deepen()
	}
	return !q.stopped
}
