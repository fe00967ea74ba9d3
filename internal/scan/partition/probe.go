package partition

import (
	"context"
	"math"
	"math/bits"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/quantized"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// prober is one goroutine's memory for taking queries through a cover, one at a time.
type prober struct {
	*cover
	view     *scan.View
	answered []*topk.Collector

	q       *topk.Collector
	mapper  mapper
	rounded roundedQuery
	scale   keyScale
	ranking ranking

	rank       int     // of the next cell
	scanned    int     // the rows of the cells before it
	leastRows  float64 // are scanned whatever their cells' effort
	deviations float32 // by which an estimate may fall short of the threshold

	keys       []float32
	hits       []uint32
	candidates []candidate
	highs      []float64 // for selecting among them
	estimator  quantized.Estimator
	shortlist  shortlist

	asked, wanted int    // how many candidates the query has been asked about, and has wanted
	trace         *trace // nil except in a calibration
}

var probers memory.Pool[prober]

func newProber(c *cover, view *scan.View) *prober {
	p := probers.Get()
	p.cover = c
	p.view = view
	return p
}

func (p *prober) release() {
	p.estimator.Start(nil)
	clear(p.answered)
	p.cover = nil
	p.view = nil
	p.q = nil
	p.trace = nil
	probers.Put(p)
}

// search offers a query the best rows that it finds in cells, or returns false if the query is
// better answered exactly.
func (p *prober) search(ctx context.Context, q *topk.Collector, c *calibration) (bool, error) {
	plan, ok := c.plan(&q.Request)
	if !ok || !p.aim(q) {
		return false, nil
	}
	p.restart(plan.deviations())
	for limit := plan.limit; ; {
		if err := p.probe(ctx, limit); err != nil || p.listIsCheaper() {
			return false, err
		}
		p.leastRows = max(p.leastRows, firstRowsPerHit*p.depth())
		revised := c.revise(plan, p)
		if p.exhausted() || !(revised > limit) && float64(p.scanned) >= p.leastRows {
			break
		}
		limit = max(limit, revised)
	}
	p.shortlist.offer(q)
	return true, nil
}

// aim turns to a query and ranks the centres for it. It returns false if the query is out of range.
func (p *prober) aim(q *topk.Collector) bool {
	if !scan.Boundable(q) {
		return false
	}
	v, scale, ok := p.mapper.query(p.space, &q.Point)
	if !ok {
		return false
	}
	p.q = q
	p.scale = scale
	p.estimator.Start(q)
	p.rounded.set(v)
	p.ranking.start(p.centres, &p.rounded)
	return true
}

// restart goes back to the first cell.
func (p *prober) restart(deviations float32) {
	p.deviations = deviations
	p.rank = 0
	p.scanned = 0
	p.leastRows = firstRowsPerHit * float64(p.q.K)
	p.asked = 0
	p.wanted = 0
	p.shortlist.start(p.q.K, p.q.KeyThreshold())
}

// centreKey returns the query's key with the first centre of its ranking, penalty included.
func (p *prober) centreKey() float64 {
	if p.space.kind.IgnoresShift() {
		return float64(p.ranking.best - p.rounded.square/2)
	}
	return float64(p.ranking.best)
}

// threshold returns the key in the space that a row needs.
func (p *prober) threshold() float64 {
	return (p.shortlist.threshold - p.scale.shift) * p.scale.factor
}

// A query scans the cells whose effort is within a limit. The effort of a cell is
//
//	√rank · gap / (distance · remoteness^remotePower · (1 + h)^spreadPower)
//
// where gap is how far its centre's key lies below the first one's, and distance is minus that
// first key. remoteness is the same for the k-th best row so far, as a multiple of distance, and h
// is the mean rank of the cells in which the best rows were found. So a query goes further if its
// neighbours are remote or scattered. On the word vectors of internal/compare this rule scans half
// the rows of a fixed number of cells. Lower powers would save a little more, but fail queries that
// mix two rows.
const (
	remotePower, spreadPower = 1.5, 0.35

	// The remoteness is kept within these, so that one copy of a query does not end its search.
	leastRemoteness, mostRemoteness = 0.1, 3

	// dotDistance stands in for the distance under Dot, where keys have no natural zero.
	dotDistance = 0.25
)

// effortUnit returns the denominator of the effort. It is +Inf until there is a threshold.
func (p *prober) effortUnit() float64 {
	if math.IsInf(p.shortlist.threshold, -1) {
		return math.Inf(1)
	}
	distance := dotDistance
	if p.space.kind.IgnoresShift() {
		distance = max(-p.centreKey(), 1/maxLength)
	}
	remoteness := 1 + (p.centreKey()-p.threshold())/distance
	remoteness = min(max(remoteness, leastRemoteness), mostRemoteness)
	spread := 1 + p.shortlist.meanRank()
	return distance * math.Exp(remotePower*math.Log(remoteness)+spreadPower*math.Log(spread))
}

// firstRowsPerHit rows for each of the K are scanned before any is estimated again.
const firstRowsPerHit = 4

// probe scans cells up to the first whose effort is past the limit. It goes in rounds that grow
// by half, and after each it rescores the candidates, which raises the threshold.
func (p *prober) probe(ctx context.Context, limit float64) error {
	for more := true; more && !p.listIsCheaper(); {
		if err := ctx.Err(); err != nil {
			return err
		}
		perUnit := 1 / p.effortUnit()
		bar := float32(max(p.threshold(), -math.MaxFloat32))
		end := p.rank + 1 + p.rank/2
		for more && float64(p.scanned) < p.leastRows && (p.rank < end || p.asked == 0) {
			more = p.scanNext(0, limit, bar)
		}
		for more && p.rank < end {
			more = p.scanNext(perUnit, limit, bar)
		}
		p.rescore()
	}
	return nil
}

// exhausted reports whether every cell has been scanned.
func (p *prober) exhausted() bool {
	_, more := p.ranking.at(p.rank)
	return !more
}

// restricted reports whether the query's filter or list has refused a candidate.
func (p *prober) restricted() bool {
	return p.wanted < p.asked && (p.q.Filter != nil || p.q.Subset != nil)
}

// depth returns the k of a query without a filter that would have to go as far as this one. The
// best K of one row in m lie as deep as the best m·K of all.
func (p *prober) depth() float64 {
	if !p.restricted() {
		return float64(p.q.K)
	}
	// A few wanted rows may have come early by luck, so their count is taken two deviations lower.
	wanted := float64(p.wanted)
	wanted -= 2 * math.Sqrt(wanted*(1-wanted/float64(p.asked)))
	return float64(p.q.K) * float64(p.asked) / max(wanted, 0.5)
}

// listIsCheaper reports that so many candidates were not on the query's list of IDs that an exact
// search of the list costs less than going on.
func (p *prober) listIsCheaper() bool {
	return p.q.Subset != nil && p.asked-p.wanted > p.q.Subset.Len()/2
}

// fetchedBytes of the next cell are asked for early, and the processor follows from there.
const fetchedBytes = 1024

// scanNext scans the next cell, unless there is none or its effort is past the limit.
func (p *prober) scanNext(perUnit, limit float64, bar float32) bool {
	number, ok := p.ranking.at(p.rank)
	if !ok {
		return false
	}
	effort := math.Sqrt(float64(p.rank)) * float64(p.ranking.best-p.ranking.keys[number]) * perUnit
	if effort > limit || p.trace != nil && !p.trace.enter(p, number, effort) {
		return false
	}
	if p.rank+1 < len(p.ranking.order) {
		next := p.cells[uint32(p.ranking.order[p.rank+1])].blocks
		kernel.Prefetch(next[:min(len(next), fetchedBytes)])
	}
	p.scanCell(number, bar)
	p.rank++
	return true
}

// cellTerms returns the query's key with a centre, and the standard deviation of an estimate in
// its cell for each unit of a row's scale.
func (p *prober) cellTerms(number int) (key, deviation float32) {
	key = p.ranking.keys[number] + p.centres.penalties[number]
	if !p.space.kind.IgnoresShift() {
		return key, signError
	}
	key = min(key-p.rounded.square/2, 0)
	return key, signError * float32(math.Sqrt(float64(-2*key)))
}

// candidate is a row whose estimate from signs came near the threshold.
type candidate struct {
	place store.Place // as in a cell
	high  float32     // the estimate, with the allowed deviations added
	rank  int32       // of its cell
}

// scanCell adds the rows of a cell whose high estimates reach the bar to the candidates.
func (p *prober) scanCell(number int, bar float32) {
	c := &p.cells[number]
	key, deviation := p.cellTerms(number)
	terms := p.rounded.withSigns
	terms.Base += p.deviations * deviation
	hits := memory.Sized(&p.hits, blocksFor(len(c.places)))
	keys := memory.Sized(&p.keys, len(hits)*kernel.BitRows)
	kernel.BitKeys(keys, hits, c.blocks, p.rounded.tables, terms, max(bar-key, -math.MaxFloat32))
	for block, hit := range hits {
		for ; hit != 0; hit &= hit - 1 {
			// Only a damaged file gives the padding a hit.
			if row := block*kernel.BitRows + bits.TrailingZeros32(hit); row < len(c.places) {
				p.candidates = append(p.candidates, candidate{c.places[row], keys[row] + key, int32(p.rank)})
			}
		}
	}
	p.scanned += len(c.places)
}
