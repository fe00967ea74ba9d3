package partition

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/partition/codebook"
	"github.com/highdim-go/highdim/internal/scan/partition/planner"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

const (
	// A calibration asks calibrationQueries, chunkQueries at a time or more. That puts the standard
	// error of a recall of 0.95 at about 0.002 for a k of 10, and at 0.003 for 1 or 100.
	calibrationQueries, chunkQueries = 4096, kernel.CodeQueries

	// Its first step asks up to firstQueries.
	firstQueries = 64

	// It ends after trialQueries if those show that the cells are of no use. As they may then be slow
	// to trace, a step of the trial can be as short as trialChunk.
	trialQueries, trialChunk = 256, 8

	// One query in costedOneIn goes through all the cells, to show what each effort costs.
	costedOneIn = 64

	// It also asks mixtureQueries, at the first mixtureLevels. For a larger k the two parts are few of
	// the hits.
	mixtureQueries, mixtureLevels = 1024, 5

	// A level is measured if the index has rowsPerHit rows for each of its k.
	rowsPerHit = 32
)

// queryKind is the kind of query that a tally counts. A calibration has a tally for each, in this
// order, but none for samples if the caller gave none.
type queryKind int

const (
	heldOutRows queryKind = iota
	mixedRows
	callersSamples
)

// calibrator takes one step in measuring a complete cover with one kind of query.
type calibrator struct {
	cover *cover
	view  *scan.View
	seed  random.Key
	kind  queryKind

	samples *samples // the caller's, or nil

	// earlier is the tally whose keys tell which of this step's queries are novel.
	earlier *planner.Tally

	// The queries of this step are the stored rows or, if there are none, the vectors.
	stored  []store.Place
	radii   []float64 // of the stored rows' copies; see copyRadii
	vectors []metric.Point

	first     int // the number of this step's first query
	available int // about how many queries there are in all
	cellOf    cellTable
	usual     [len(planner.Levels)]planner.Usual
}

// draw chooses up to n queries for this step, and moves a tally past them. It returns their number.
func (c *calibrator) draw(ctx context.Context, t *planner.Tally, n int) (drawn int, err error) {
	c.first = int(t.Asked)
	rows := c.view.Rows
	d := codebook.NewDrawer(c.view, c.seed, t.Turn)
	most := calibrationQueries
	switch c.kind {
	case heldOutRows:
		c.available = rows.Live / codebook.HeldOutShare
		c.stored = d.Draw(min(n, most-c.first), true, d.Lap)
		c.radii, err = c.cover.copyRadii(ctx, rows, c.stored)
	case callersSamples:
		c.available = c.samples.rows.Rows
		most = c.available
		c.vectors = c.samples.points(c.first, min(c.first+n, most))
	case mixedRows:
		c.available = calibrationQueries // so that the deeper levels take few of them
		most = mixtureQueries
		if c.earlier.Asked <= trialQueries { // the trial has shown that the cells are of no use
			most = 0
		}
		c.vectors = mix(rows, d.Draw(2*max(0, min(n, most-c.first)), false, d.Lap))
	}
	drawn = len(c.stored) + len(c.vectors)
	t.Turn = d.Turn
	t.Asked += uint32(drawn)
	t.Done = int(t.Asked) >= most || d.Turn >= d.Lap
	return drawn, err
}

// step returns the tally after up to n more queries.
func (c *calibrator) step(
	ctx context.Context, before *planner.Tally, n int,
) (*planner.Tally, error) {
	after := *before
	n, err := c.draw(ctx, &after, n)
	if err != nil {
		return nil, err
	}
	for l := range planner.Levels {
		c.usual[l] = c.earlier.Usual(l)
	}
	c.cellOf = c.cover.locateRows(c.view)

	// The queries of a task share a pass of the exact search over the rows.
	const taskQueries = 8 * chunkQueries
	size := max(1, min(taskQueries, n/parallel.Workers(ctx)))
	parts := make([]planner.Tally, (n+size-1)/size)
	err = parallel.Blocks(ctx, n, size, func(_, lo, hi int) error {
		return c.measure(ctx, &parts[lo/size], lo, hi)
	})
	for i := range parts {
		after.Add(&parts[i])
	}
	if c.kind != mixedRows && before.Asked < trialQueries && after.Asked >= trialQueries {
		after.Done = after.Done || !planner.New(&after, c.cover.costModel(c.view.Rows.Live)).Promising()
	}
	return &after, err
}

// takes reports whether a query of this step is the one in so many. Where queries are few, more
// of them are.
func (c *calibrator) takes(i, oneIn int) bool {
	for available := c.available; oneIn > 1 && 3*available <= 2*calibrationQueries; available *= 2 {
		oneIn /= 2
	}
	return (c.first+i)%oneIn == 0
}

// levelsOf returns at how many levels a query of this step is measured.
func (c *calibrator) levelsOf(i int) int {
	most := len(planner.Levels)
	if c.kind == mixedRows {
		most = mixtureLevels
	}
	for l, level := range planner.Levels[:most] {
		tooFewRows := l > 0 && level.K*rowsPerHit > c.view.Rows.Live
		if tooFewRows || !c.takes(i, level.OneIn) {
			return l
		}
	}
	return most
}

// measure adds the queries [lo, hi) of this step to a tally. Each is searched exactly once, and
// then traced at each of its levels.
func (c *calibrator) measure(ctx context.Context, t *planner.Tally, lo, hi int) error {
	block := c.ask(lo, hi)
	defer block.Release()
	if err := c.view.ScanAll(ctx, block.Queries); err != nil {
		return err
	}
	queries := block.Queries
	if c.kind == heldOutRows {
		var err error
		if queries, err = c.withoutCopies(ctx, block, c.radii[lo:hi]); err != nil {
			return err
		}
	}
	p := newProber(c.cover, c.view)
	defer p.release()
	p.newGroup(hi - lo)
	for _, collector := range queries {
		if q := p.admit(collector); q != nil {
			c.prepare(t, q, lo+q.Number)
		}
	}
	for l := range planner.Levels {
		for i := range p.queries {
			if q := &p.queries[i]; c.startLevel(t, q, l) {
				p.active = append(p.active, q)
			}
		}
		if err := p.probe(ctx); err != nil {
			return err
		}
	}
	return nil
}

// prepare gives this step's query i, which holds its true neighbours, a trace, and notes its keys.
func (c *calibrator) prepare(t *planner.Tally, q *query, i int) {
	q.trace = &trace{truth: q.Ranked(), levels: c.levelsOf(i)}
	q.trace.costed = c.kind != mixedRows && c.takes(i, costedOneIn)
	// The trace must not start from what the exact search has learnt.
	q.Threshold = q.Floor

	t.Squares = append(t.Squares, float32(q.square()))
	t.CentreKeys = append(t.CentreKeys, float32(q.standing(q.centreKey)))
	if len(q.trace.truth) > 0 {
		t.Nearest = append(t.Nearest, int64(q.trace.truth[0].Key))
	}
}

// startLevel starts a query's trace at a level, and reports whether it is measured there.
func (c *calibrator) startLevel(t *planner.Tally, q *query, l int) bool {
	k := planner.Levels[l].K
	hits := max(k, leastHits)
	if l >= q.trace.levels || hits > len(q.trace.truth) {
		return false
	}
	last := q.inSpace(q.Kind.KeyOf(q.trace.truth[hits-1].Score))
	t.LastKeys[l] = append(t.LastKeys[l], float32(q.standing(last)))
	q.K = k
	q.trace.start(c, k, &t.Levels[l])
	q.start(q.trace.plan(c.usual[l]))
	return true
}

// ask returns the queries [lo, hi) of this step, each with the k of its last level.
func (c *calibrator) ask(lo, hi int) *topk.Block {
	rows := c.view.Rows
	block := topk.NewBlock(rows, hi-lo, topk.Request{Floor: math.Inf(-1)})
	for i, q := range block.Queries {
		q.K = max(planner.Levels[c.levelsOf(lo+i)-1].K, leastHits)
		if c.kind == heldOutRows {
			q.SetStored(rows, c.stored[lo+i])
		} else {
			q.SetVector(c.vectors[lo+i])
		}
	}
	return block
}

// mix returns the means of pairs of rows, which are scaled as the metric asks.
func mix(rows *store.Snapshot, parts []store.Place) []metric.Point {
	means := make([]metric.Point, len(parts)/2)
	var part metric.Point
	var buf []float64
	for i := range means {
		mean := make([]float64, rows.Cols)
		for _, place := range parts[2*i:][:2] {
			rows.Load(&part, place, &buf)
			kernel.Axpy(rows.Kind.ScaleFactor(part.Size)/2, part.Val, mean)
		}
		means[i] = rows.Kind.Point(matrix.Row{Val: mean})
	}
	return means
}
