// Package partition searches dense rows at a stated mean recall.
//
// Rows are centred and rotated, and k-means divides them into cells. A cell keeps the signs of
// each row's residual from its centre, from which a key can be estimated with a known error. All
// that is package codebook. A query ranks the centres and visits the cells in that order (query.go,
// effort.go, probe.go). Rows whose estimates come within some standard deviations of the k-th best
// are estimated again from their bytes, and the best of those are scored exactly (rescore.go).
//
// How far to go is measured, not assumed: some queries are searched both exactly and by cells,
// which tells the effort at which each true neighbour is found (calibrate.go, trace.go). A stated
// recall is then a quantile of those efforts, which package planner finds. It also provides for
// queries that are unlike those, and filtered.go for those that refuse rows.
//
// Training, filling the cells and calibrating are done in steps that changes to the index pay
// for, while the cells before them go on serving (upkeep.go).
package partition

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/partition/planner"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// Indexes outside these limits are searched exactly. Fewer rows take microseconds anyway, fewer
// columns have a k-d tree, and more would leave the query under four bits a value.
const minRows, minCols, maxCols = 4096, 7, 8192

// partitionable reports whether an index of these rows keeps cells.
func partitionable(rows *store.Snapshot) bool {
	return rows.Live >= minRows && rows.Cols >= minCols && rows.Cols <= maxCols
}

// maxSamples is the most sample queries that are kept.
const maxSamples = 4096

// Selector is the partitions of one state of an index. It implements scan.Selector.
type Selector struct {
	seed    random.Key
	samples *samples // nil if the caller gave none

	serving *cover // nil until the first calibration has ended

	// measured has the finished tallies of serving, from which the calibrations are made.
	measured              []*planner.Tally
	likeRows, likeSamples *planner.Calibration // the second is nil without samples
	handover              float64              // from likeSamples to likeRows; see planner.HandoverKey
	calibratedRows        int                  // the rows in the cells when they were measured

	upkeep
}

// samples are queries of the kind that the caller will ask.
type samples struct {
	rows  matrix.Matrix // in the form Dense, contiguous
	sizes []float64
}

// points returns the samples [lo, hi).
func (s *samples) points(lo, hi int) []metric.Point {
	var points []metric.Point
	for i := lo; i < hi; i++ {
		points = append(points, metric.Point{Row: s.rows.Row(i, nil), Size: s.sizes[i]})
	}
	return points
}

// Opening is the scheme that opens partitioned files, which hold their own settings.
var Opening = &scan.Scheme{ID: scan.Partitioning, Open: open}

// Scheme returns the scheme of a new partitioned index. queries may be nil.
func Scheme(ctx context.Context, seed uint64, queries *matrix.Matrix) *scan.Scheme {
	create := func(layout store.Layout, _ *matrix.Matrix) (scan.Selector, error) {
		if !suits(layout) {
			return nil, errs.Inputf("partitions need dense rows, and Cosine, Dot or L2")
		}
		s := &Selector{seed: random.New(seed, "partitions")}
		if queries == nil {
			return s, nil
		}
		var err error
		s.samples, err = takeSamples(ctx, layout, queries)
		return s, err
	}
	return &scan.Scheme{ID: scan.Partitioning, New: create}
}

// suits reports whether rows of this form and metric can ever have partitions.
func suits(layout store.Layout) bool {
	kind := layout.Kind
	return layout.Form != matrix.Sparse && kind != metric.Custom && !kind.UsesMinima()
}

// takeSamples checks queries and copies evenly spaced ones.
func takeSamples(ctx context.Context, layout store.Layout, x *matrix.Matrix) (*samples, error) {
	const name = "the sample queries"
	if x.Rows == 0 || x.Cols != layout.MinCols {
		const shape = "%s are %d × %d: there must be at least one, of the index's %d columns"
		return nil, errs.Inputf(shape, name, x.Rows, x.Cols, layout.MinCols)
	}
	sizes, err := layout.Kind.Sizes(ctx, name, *x)
	if err != nil {
		return nil, err
	}
	n := min(x.Rows, maxSamples)
	if err := memory.Fits(name, n, x.Cols, 8); err != nil {
		return nil, err
	}
	kept := &samples{matrix.General(n, x.Cols, make([]float64, n*x.Cols)), make([]float64, n)}
	var buf []float64
	for i := range n {
		from := int(int64(i) * int64(x.Rows) / int64(n))
		row := x.Block(from, from+1, &buf)
		copy(kept.rows.Val[i*x.Cols:], row.Val[:x.Cols])
		kept.sizes[i] = sizes[from]
	}
	return kept, nil
}

// Serves implements scan.Selector.
func (s *Selector) Serves(recall float64) bool {
	return s.serving != nil && recall > 0 && recall < 1
}

// Search implements scan.Selector.
func (s *Selector) Search(ctx context.Context, view *scan.View, queries []*topk.Collector) error {
	p := newProber(s.serving, view)
	defer p.release()
	for group := range slices.Chunk(queries, groupQueries) {
		if err := p.search(ctx, s, group); err != nil {
			return err
		}
	}
	return s.serving.scanRest(ctx, view, p.answered)
}

// goalOf returns a query's goal. A stored row is like the rows, whatever the samples are like.
func (s *Selector) goalOf(q *topk.Collector) planner.Goal {
	g := planner.Goal{Calibration: s.likeRows, K: q.K, Recall: q.Recall}
	g.Stored = q.Self != store.Nowhere
	g.Floored = !math.IsInf(q.Floor, -1)
	if s.likeSamples != nil && !g.Stored {
		g.Calibration = s.likeSamples
	}
	return g
}

// Group implements scan.Grouper: rows of one cell visit much the same cells.
func (s *Selector) Group(view *scan.View, places []store.Place) (groupOf []int, groups int) {
	cellOf := s.serving.locateRows(view)
	groupOf = make([]int, len(places))
	for i, place := range places {
		groupOf[i] = int(cellOf.at(place)) + 1
	}
	return groupOf, len(s.serving.cells) + 1
}
