package partition

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/radix"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/partition/codebook"
	"github.com/highdim-go/highdim/internal/scan/partition/planner"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// prober is one goroutine's memory for taking a group of queries through a cover. They go round by
// round together, so that a cell is read once for all that visit it in a round, and the bytes of
// one query's candidates are fetched while another's are rescored.
type prober struct {
	*cover
	view     *scan.View
	queries  []query
	active   []*query
	answered []*topk.Collector

	// Most queries share their goal with the one before. One that is handed over from the samples
	// to the rows has two goals, so each has a memo of its own.
	ownPlan, handoverPlan planMemo

	mapper   codebook.Mapper
	ordering codebook.Ordering
	visits   []visit
	order    []uint64 // of the visits, by cell
	keys     []float32
	hits     []uint32
	rescorer
}

// groupQueries is the most queries that go together. More share more cells, but their own state
// leaves the cache. The cases of internal/compare set it.
const groupQueries = 32

var probers memory.Pool[prober]

// newProber takes one from the pool. The caller releases it.
func newProber(c *cover, view *scan.View) *prober {
	p := probers.Get()
	p.cover = c
	p.view = view
	return p
}

func (p *prober) release() {
	p.forget()
	clear(p.answered)
	p.answered = p.answered[:0]
	p.cover = nil
	p.view = nil
	p.taken = p.taken[:0]
	probers.Put(p)
}

// forget dismisses the whole group.
func (p *prober) forget() {
	for len(p.queries) > 0 {
		p.dismiss()
	}
}

// dismiss takes the last query out of the group, and drops its references to a collector and rows.
func (p *prober) dismiss() {
	last := len(p.queries) - 1
	q := &p.queries[last]
	q.estimator.Start(nil)
	q.Collector = nil
	q.calibration = nil
	q.trace = nil
	p.queries = p.queries[:last]
}

// admit adds a collector to a group that has room. It returns nil if the query is out of range.
func (p *prober) admit(collector *topk.Collector) *query {
	n := len(p.queries)
	q := &p.queries[:n+1][n] // it keeps the buffers of an earlier query
	if !q.aim(p, collector) {
		return nil
	}
	p.queries = p.queries[:n+1]
	return q
}

// newGroup makes room for so many queries.
func (p *prober) newGroup(n int) {
	p.forget()
	p.queries = slices.Grow(p.queries, n)
	p.active = p.active[:0]
}

// search gives each collector of a group the best rows that it finds in cells, and lists it as
// answered. It leaves alone those that are better answered exactly.
func (p *prober) search(ctx context.Context, s *Selector, group []*topk.Collector) error {
	p.newGroup(len(group))
	for _, collector := range group {
		p.enter(s, collector)
	}
	if err := p.probe(ctx); err != nil {
		return err
	}
	for i := range p.queries {
		if q := &p.queries[i]; !q.listIsCheaper() {
			q.Strategy = topk.Partitions
			p.answered = append(p.answered, q.Collector)
			q.shortlist.offer(q.Collector)
		}
	}
	return nil
}

// enter starts a collector's query, unless it is better answered exactly.
func (p *prober) enter(s *Selector, collector *topk.Collector) {
	g := s.goalOf(collector)
	chosen, ok := p.ownPlan.of(g)
	if !ok {
		return
	}
	q := p.admit(collector)
	if q == nil {
		return
	}
	q.calibration = g.Calibration

	// The limit that suits the samples may stop a query like the rows too soon: samples may have
	// copies among the rows, or lie so far from the centres that all their efforts are small.
	if g.Calibration == s.likeSamples && q.standing(q.centreKey) > s.handover {
		g.Calibration = s.likeRows
		forRows, ok := p.handoverPlan.of(g)
		if !ok {
			p.dismiss()
			return
		}
		if forRows.Limit > chosen.Limit {
			q.calibration = s.likeRows
			chosen = forRows
		}
	}
	chosen.Limit *= s.growthFactor()
	q.start(chosen)
	p.active = append(p.active, q)
}

// planMemo is the last goal that it was asked about, with its plan.
type planMemo struct {
	goal    planner.Goal
	plan    planner.Plan
	planned bool
}

// of returns what g.Plan does.
func (m *planMemo) of(g planner.Goal) (planner.Plan, bool) {
	if g != m.goal {
		m.goal = g
		m.plan, m.planned = g.Plan()
	}
	return m.plan, m.planned
}

// probe takes the active queries through rounds until none is left.
func (p *prober) probe(ctx context.Context) error {
	for len(p.active) > 0 {
		p.visits = p.visits[:0]
		for _, q := range p.active {
			q.chooseRound(p)
		}
		if err := p.scanVisits(ctx); err != nil {
			return err
		}
		if err := p.rescore(ctx); err != nil {
			return err
		}
		if p.active[0].trace != nil { // a group's queries are all traced, or none is
			for _, q := range p.active {
				q.trace.endRound(p, q)
			}
			p.estimateTaken()
		}
		p.active = slices.DeleteFunc(p.active, func(q *query) bool { return !q.goesOn() })
	}
	return nil
}

// visit is a query's scan of a cell.
type visit struct {
	query          *query
	cell, rank     int32
	key, deviation float32 // see query.cellTerms
}

// A look at the context comes after so many visits or rows.
const cancelSteps = 256

// scanVisits scans a round's cells. The queries of a Graph come cell by cell and so share most of
// their visits, which are then sorted. Other queries share too few for that to pay.
func (p *prober) scanVisits(ctx context.Context) error {
	order := memory.Sized(&p.order, len(p.visits))
	for i, v := range p.visits {
		order[i] = uint64(v.cell)<<32 | uint64(i)
	}
	if p.active[0].Self != store.Nowhere {
		radix.SortKeys(order, &p.ordering.Spare)
	}
	for i, entry := range order {
		if i%cancelSteps == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		v := &p.visits[uint32(entry)]
		next := v.query.ranking.LikelyAt(v.query.rank)
		if i+1 < len(order) {
			next = int(order[i+1] >> 32)
		}
		p.scan(v, p.cells[next].blocks)
	}
	return nil
}

// candidate is a row whose estimate from signs came near the threshold.
type candidate struct {
	high      float32 // the estimate, with the allowed deviations added
	cell, row int32
	rank      int32 // of its cell
}

// aheadBytes of codes are on their way to the cache during a scan.
const aheadBytes = 6 << 10

// scan gives a query those rows of a cell whose high estimates reach its threshold. next is the
// codes that are likely to follow.
func (p *prober) scan(v *visit, next []byte) {
	q, c := v.query, &p.cells[v.cell]
	terms := q.rounded.WithSigns
	terms.Base += q.plan.Deviations() * v.deviation
	needed := max(q.roundThreshold-v.key, -math.MaxFloat32)
	hits := memory.Sized(&p.hits, blocksFor(len(c.places)))
	keys := memory.Sized(&p.keys, len(hits)*kernel.BitRows)

	// The first blocks fetch later ones of this cell, and the last blocks fetch the next cell.
	size, tables := kernel.BitBlockBytes(p.space.Width), q.rounded.Tables
	ahead := int(aheadBytes/uint32(size)) + 1
	first := max(0, len(hits)-ahead)
	if first > 0 {
		kernel.BitKeys(keys, hits[:first], c.blocks, c.blocks[ahead*size:], tables, terms, needed)
	}
	last := c.blocks[first*size:]
	kernel.BitKeys(keys[first*kernel.BitRows:], hits[first:], last, next, tables, terms, needed)

	candidates := q.candidates
	for block, hit := range hits {
		for ; hit != 0; hit &= hit - 1 {
			row := block*kernel.BitRows + bits.TrailingZeros32(hit)
			candidates = append(candidates, candidate{keys[row] + v.key, v.cell, int32(row), v.rank})
		}
	}
	q.candidates = candidates
	if q.trace != nil {
		q.trace.watch(c, v, keys)
	}
}
