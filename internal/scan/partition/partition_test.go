package partition

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/partition/planner"
	"github.com/highdim-go/highdim/internal/search"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/internal/topk"
)

// The recall itself is tested through package nn.

// subject is an index of this package's own, which compacts at once.
type subject struct {
	*testing.T
	*search.Snapshot
}

func newSubject(t *testing.T, kind metric.Kind, cols int) *subject {
	rows, err := store.New(store.Layout{Kind: kind, Form: matrix.Dense, MinCols: cols})
	require.NoError(t, err)
	selector, err := Scheme(t.Context(), 1, nil).New(rows.Layout, nil)
	require.NoError(t, err)
	policy := store.Policy{SegmentBytes: 1 << 18, FanIn: 4, WasteShare: 10}
	view := scan.View{Rows: rows, Selector: selector}
	return &subject{t, &search.Snapshot{View: view, Policy: policy}}
}

func (s *subject) apply(change store.Change, err error) {
	require.NoError(s, err)
	s.Snapshot, err = s.Apply(s.Context(), change)
	require.NoError(s, err)
	if group := s.Rows.Due(s.Policy); group != nil {
		s.apply(s.Rows.Compact(s.Context(), group))
	}
}

func (s *subject) upsert(ids []int, x *mat.Dense) {
	rows, err := matrix.View(s.Context(), "x", x)
	require.NoError(s, err)
	s.apply(s.Rows.Upsert(s.Context(), s.Policy, ids, &rows))
}

func (s *subject) selector() *Selector { return s.Selector.(*Selector) }

// errorsOfSigns returns the error of one query's estimate with each row in a cell, in the standard
// deviations that the scan assumes.
func errorsOfSigns(s *subject, c *cover, vector []float64) (errors []float64) {
	block := topk.NewBlock(s.Rows, 1, topk.Request{K: 1, Floor: math.Inf(-1)})
	defer block.Release()
	block.Queries[0].SetVector(s.Rows.Kind.Point(matrix.Row{Val: vector}))
	p := newProber(c, &s.View)
	defer p.release()
	p.newGroup(1)
	q := p.admit(block.Queries[0])
	q.start(planner.Plan{})
	q.roundThreshold = -math.MaxFloat32
	for cell := range c.cells {
		v := visit{query: q, cell: int32(cell)}
		v.key, v.deviation = q.cellTerms(c.centres, cell)
		p.scan(&v, nil)
	}
	for _, found := range q.candidates {
		if place := p.placeOf(found); place != store.Nowhere {
			block, at := c.cells[found.cell].blockOf(c.space.Width, int(found.row))
			_, deviation := q.cellTerms(c.centres, int(found.cell))
			deviation *= kernel.BitScale(block, at, c.space.Width)
			key := q.inSpace(q.Kind.KeyOf(q.Peek(c.inView(place).Segment(), place.Slot())))
			above := (float64(found.high) - key) / float64(deviation)
			errors = append(errors, above-float64(planner.Allowances[0]))
		}
	}
	return errors
}

func requireStandardErrors(s *subject, c *cover, vector []float64) {
	mean, deviation := stat.MeanStdDev(errorsOfSigns(s, c, vector), nil)
	require.InDelta(s, 0, mean, 0.15)
	require.InDelta(s, 1, deviation, 0.1)
}

func TestSignsEstimateKeysWithTheAssumedError(t *testing.T) {
	for _, kind := range []metric.Kind{metric.Cosine, metric.L2, metric.Dot} {
		rng, s := testkit.Rand(1), newSubject(t, kind, 100)
		x := testkit.Gaussian(rng, minRows+1, 100)
		x.Apply(func(_, j int, v float64) float64 { return 3 + 50*v/float64(10+j) }, x)
		s.upsert(rng.Perm(minRows), x.Slice(1, minRows+1, 0, 100).(*mat.Dense))
		requireStandardErrors(s, s.selector().serving, x.RawRowView(0))
	}
}

// Through merges, rewrites and a retraining, each live row stays in one cell with its own code, or
// in a segment that is scanned exactly.
func TestCellsFollowTheRows(t *testing.T) {
	const cols, ids = 64, 6000
	rng, s := testkit.Rand(2), newSubject(t, metric.L2, cols)
	s.upsert(rng.Perm(ids)[:minRows+500], testkit.Gaussian(rng, minRows+500, cols))
	drafts := 0
	for step := 0; s.selector().Trainings < 2 || !s.selector().idle(); step++ {
		n := []int{1, 3, 40, 300}[rng.IntN(4)]
		if !s.selector().idle() || s.selector().SinceTraining+2*int64(n) > minRows/8 {
			n = 1 + rng.IntN(2)
		}
		s.upsert(rng.Perm(ids)[:n], testkit.Gaussian(rng, n, cols))
		s.apply(s.Rows.Remove([]int{s.Rows.ID(s.Rows.Places()[rng.IntN(s.Rows.Live)])}))

		c := s.selector().serving
		if s.selector().draft != nil {
			drafts++
		}
		table := c.locateRows(&s.View)
		for _, place := range s.Rows.Places() {
			inCell := table.at(place) >= 0
			if inCell != (s.Rows.Segments[place.Segment()].Len() >= memberRows) {
				t.Fatalf("step %d: ID %d is in a cell: %v", step, s.Rows.ID(place), inCell)
			}
		}
	}
	require.Positive(t, drafts)
	requireStandardErrors(s, s.selector().serving, testkit.Gaussian(rng, 1, cols).RawRowView(0))
}

// A file that is opened without verification may hold any bytes.
func TestCentresWithoutKeysLeaveAQueryToTheExactSearch(t *testing.T) {
	rng, s := testkit.Rand(3), newSubject(t, metric.L2, 16)
	s.upsert(rng.Perm(minRows), testkit.Gaussian(rng, minRows, 16))
	c := s.selector().serving
	for i := range c.centres.Tiles {
		c.centres.Tiles[i] = 0xff // every scale is NaN
	}
	block := topk.NewBlock(s.Rows, 1, topk.Request{K: 1, Floor: math.Inf(-1)})
	defer block.Release()
	block.Queries[0].SetStored(s.Rows, s.Rows.Places()[0])
	p := newProber(c, &s.View)
	defer p.release()
	p.newGroup(1)
	require.Nil(t, p.admit(block.Queries[0]))
}
