package lstsq

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// dual is a design with fewer rows than predictors, seen through its transpose:
// a tall design whose factor has one column for each of the original's rows.
type dual struct {
	a, transposed matrix.Matrix // the weighted predictors, unshifted
	lengths       []float64     // of a's columns
	progress      *progress

	// condLimit is the largest condition number at which to trust the unscaled
	// transpose. It is as accurate as QR there, but the direct methods are blind to
	// the columns' lengths, and so do better when they can be afforded.
	condLimit float64
}

// directWork returns about how many multiply-adds a wide design costs without its
// dual: as a trapezoid, or under a ridge as a full triangle.
func (d *design) directWork(s settings) float64 {
	rows, width := float64(d.x.Rows), float64(d.width())
	if s.ridge > 0 {
		return width * width * width / 2
	}
	return max(rows*rows, 256) * width
}

// dual returns nil unless d is wide, and large enough for the transpose to be
// the cheaper way.
func (d *design) dual(ctx context.Context, s settings) (*dual, error) {
	if d.x.Rows >= d.width() || d.directWork(s) <= 1<<20 {
		return nil, nil
	}
	if err := d.x.CheckFinite(ctx, "x"); err != nil {
		return nil, err
	}
	if err := memory.Fits("a transposed copy", d.x.Entries()+d.x.Rows, 32); err != nil {
		return nil, err
	}
	w := &dual{a: d.predictors(0, d.x.Rows, new(scratch)), lengths: make([]float64, d.width()), progress: d.progress, condLimit: 1e6}
	if d.directWork(s) > 4e9 {
		w.condLimit = 1e12
	}
	var err error
	if w.transposed, err = w.a.Transpose(ctx); err != nil {
		return nil, err
	}
	for j := range w.lengths {
		if w.lengths[j] = linalg.Norm(w.transposed.Row(j, nil).Val); !safe(w.lengths[j]) {
			return nil, nil
		}
	}
	return w, nil
}

// factor factors the transpose with its rows multiplied by factors.
func (w *dual) factor(ctx context.Context, factors []float64, s settings) (*factor, error) {
	d := unlabelled(w.transposed)
	d.factors, d.progress = factors, w.progress
	s.fixed, s.exactFactor = 0, true
	f, err := d.fit(ctx, s)
	if err != nil {
		return nil, err
	}
	return f.factor, nil
}

// scaled returns the factor that judges rank. Its row space is the design's
// column space.
func (w *dual) scaled(ctx context.Context, s settings) (*factor, error) {
	factors := make([]float64, len(w.lengths))
	for j, length := range w.lengths {
		if length > 0 {
			factors[j] = 1 / length
		}
	}
	s.leastScale = 1
	return w.factor(ctx, factors, s)
}

// unscaled returns the factor in the caller's units, which the least norm needs.
func (w *dual) unscaled(ctx context.Context, s settings) (*factor, error) {
	var factors []float64
	if s.fixed > 0 { // any length of the intercept's column gives the same answer; a typical one is safest
		factors = slices.Repeat([]float64{1}, len(w.lengths))
		if typical := linalg.Norm(w.lengths[1:]) / math.Sqrt(float64(w.a.Rows)); typical > 0 && w.lengths[0] > 0 {
			factors[0] = typical / w.lengths[0]
		}
	}
	return w.factor(ctx, factors, s)
}

// solveWide returns nil if the design has no dual, or the dual would lose
// accuracy to columns of very different lengths.
func (d *design) solveWide(ctx context.Context, s settings) (*fit, error) {
	w, err := d.dual(ctx, s)
	if w == nil {
		return nil, err
	}
	f, err := w.unscaled(ctx, s)
	if err != nil {
		return nil, err
	}
	summary, rank, limit := &factor{rank: d.width(), fixed: s.fixed, cond: f.cond}, d.x.Rows, w.condLimit
	var reach *rowSpace
	if s.ridge == 0 {
		judge, err := w.scaled(ctx, s)
		if err != nil {
			return nil, err
		}
		summary.rank, summary.cond = judge.rank, judge.cond
		rank, limit = judge.rank, max(limit, min(1e12, 1e3*judge.cond))
		if rank < d.x.Rows {
			if reach, err = judge.rowSpace(ctx); err != nil {
				return nil, err
			}
		}
	}
	if f.rank != rank || f.cond > limit {
		return nil, nil
	}
	out := &fit{summary, linalg.New(d.y.Cols, d.width()), make([]float64, d.y.Cols), Dual}
	targets := d.targets(0, d.x.Rows, new(scratch)).T()
	for l := range targets.Rows {
		if out.residual[l], err = w.solve(ctx, f, reach, out.coef.Row(l), targets.Row(l), s); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// solve finds x = Aᵀ·z from (A·Aᵀ + ridge)·z = y, with refinement, and returns the
// residual norm. reach, if not nil, is the part of y's space that A can fit. An
// intercept takes up the share of its column q, which keeps z orthogonal to q.
func (w *dual) solve(ctx context.Context, f *factor, reach *rowSpace, x, y []float64, s settings) (float64, error) {
	const passes = 4
	work := linalg.New(7, len(y))
	goal, z, step, left, fitted, q, qSolved := work.Row(0), work.Row(1), work.Row(2), work.Row(3), work.Row(4), work.Row(5), work.Row(6)
	if copy(goal, y); reach != nil {
		reach.project(goal)
	}
	if s.fixed > 0 {
		w.transposed.Row(0, nil).Scatter(q)
		f.addSolution(qSolved, f.coordinates(left, q))
	}
	change := make([]float64, len(x))
	for range passes {
		for i := range left {
			left[i] = goal[i] - fitted[i] - s.ridge*z[i]
		}
		clear(step)
		f.addSolution(step, f.coordinates(f.work, left))
		if weight := kernel.Dot(q, qSolved); weight > 0 {
			intercept := kernel.Dot(q, step) / weight
			kernel.Axpy(-intercept, qSolved, step)
			x[0] += intercept
		}
		kernel.Axpy(1, step, z)
		if err := w.transposed.Multiply(ctx, change, step); err != nil {
			return 0, err
		}
		kernel.Axpy(1, change[s.fixed:], x[s.fixed:])
		if err := w.a.Multiply(ctx, fitted, x); err != nil {
			return 0, err
		}
	}
	kernel.Axpy(-1, y, fitted)
	return linalg.Norm(fitted), nil
}

// scores sets the leverage scores and returns the rank, or -1 if a ridge is too
// slight for the dual to be accurate.
func (w *dual) scores(ctx context.Context, dst []float64, s settings) (int, error) {
	if s.ridge > 0 {
		f, err := w.unscaled(ctx, s)
		if err != nil || f.rank < len(dst) || f.cond > w.condLimit {
			return -1, err
		}
		for k, sensitivity := range f.sensitivities() {
			share := math.Sqrt(s.ridge) / f.scale[f.order[k]] * sensitivity
			dst[f.order[k]] = 1 - share*share
		}
		return f.rank, nil
	}
	f, err := w.scaled(ctx, s)
	if err != nil {
		return 0, err
	}
	if f.rank == len(dst) {
		return f.rank, nil // settle makes them ones
	}
	space, err := f.rowSpace(ctx)
	if err != nil {
		return 0, err
	}
	return f.rank, space.diagonal(ctx, dst)
}
