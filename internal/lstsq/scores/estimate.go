package scores

// Estimated leverage scores (Drineas, Magdon-Ismail, Mahoney and Woodruff, 2012). A sketch S·X
// gives a W for which X·W is nearly orthonormal, and a Gaussian matrix G shortens the rows of
// that: the estimates are the squared lengths of the rows of X·W·G. As (S·X)⁺ = W·Qᵀ for an
// orthonormal Q, W·G has the distribution of (S·X)⁺ times a Gaussian matrix.

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/direct"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/matvec"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/sparsesign"
)

// Estimator holds the stages of an estimate. One left at zero is given a safe size, or
// skipped if it would save no work.
type Estimator struct {
	// Sketch returns S·x in the Dense form, with checked values.
	Sketch    func(ctx context.Context, x matrix.Matrix) (matrix.Matrix, error)
	Dim       int     // the width of G
	Seed      uint64  // fixes G and the default sketch
	Tolerance float64 // of the rank; 0 for the default
}

// Scores returns the estimates for x, whose values need not have been checked.
func (e Estimator) Scores(ctx context.Context, x matrix.Matrix) ([]float64, error) {
	o := problem.Options{Tolerance: e.Tolerance}
	s, err := o.Settings()
	if err != nil {
		return nil, err
	}
	s.ExactFactor = true
	d := design.Unlabelled(x)
	automatic := e.Sketch == nil && e.Dim == 0
	if x.Entries() == 0 || automatic && !estimatePays(d) {
		return Exact(ctx, x, o)
	}
	if err := memory.Fits("the scores", x.Rows, 8); err != nil {
		return nil, err
	}
	ctx = d.Track(ctx)
	if _, err := d.DropEmptyColumns(ctx); err != nil {
		return nil, err
	}
	done := d.Progress.Pass(1)
	w, err := e.whitener(ctx, d.X, s)
	if err != nil {
		return nil, err
	}
	done(0)
	projected, err := e.project(ctx, w, x.Rows)
	if err != nil {
		return nil, err
	}
	scores := make([]float64, x.Rows)
	if err := d.RowNorms(ctx, design.NewRowMap(projected), scores); err != nil {
		return nil, err
	}
	// NaN and Inf in x show here, which spares a pass to look for them.
	if !problem.Finite(scores) {
		return nil, d.X.ExplainNonFinite(ctx, "x")
	}
	// Sizes that the caller has set give the raw estimates, as documented.
	if automatic {
		scaleToRank(scores, w.Cols)
	}
	d.Progress.Finish()
	return scores, nil
}

// whiten returns a W for which x·W is an orthonormal basis of x's column space.
func whiten(ctx context.Context, x matrix.Matrix, s problem.Settings) (linalg.Dense, error) {
	fit, err := direct.Fit(ctx, design.Unlabelled(x), s)
	if err != nil {
		return linalg.Dense{}, err
	}
	return fit.Whitener()
}

// whitener returns W, from a sketch if there is to be one.
//
// A sketch that has lost rank would give the rows that carry the lost direction, which matter
// most, scores near 0. The default then falls back on x itself, and a caller's sketch is
// refused.
func (e Estimator) whitener(
	ctx context.Context, x matrix.Matrix, s problem.Settings,
) (linalg.Dense, error) {
	sketchOf := e.Sketch
	if sketchOf == nil {
		if c := direct.CostsOf(design.Unlabelled(x)); sketchedFactorCost(c) >= c.Gram() {
			return whiten(ctx, x, s)
		}
		sketchOf = e.safeSketch
	}
	sketch, err := sketchOf(ctx, x)
	if err != nil {
		return linalg.Dense{}, err
	}
	w, err := whiten(ctx, sketch, s)
	if err != nil || w.Cols == x.Cols {
		return w, err
	}
	// The sketch has dependent columns. That is right only if x has the same.
	kept, err := e.keptRank(ctx, x, linalg.Of(sketch), w)
	if err != nil || kept {
		return w, err
	}
	if e.Sketch == nil {
		return whiten(ctx, x, s)
	}
	return w, errs.Inputf("the sketch of %d rows has rank %d, less than x's; use more rows",
		sketch.Rows, w.Cols)
}

// safeSketch is the default for Sketch.
func (e Estimator) safeSketch(ctx context.Context, x matrix.Matrix) (matrix.Matrix, error) {
	rows := safeSketchRows(float64(x.Rows), float64(x.Cols))
	if err := memory.Fits("the sketch", rows, x.Cols, 8); err != nil {
		return matrix.Matrix{}, err
	}
	out := linalg.New(rows, x.Cols)
	operator := sparsesign.New(rows, random.New(e.Seed, "leverage sketch"))
	if err := operator.Sketch(ctx, out, sparsesign.Input{X: x}, nil); err != nil {
		return matrix.Matrix{}, err
	}
	return out.Matrix(), x.CheckImage(ctx, "x", out.Data, x.Cols)
}

// keptRank reports whether a random vector that the sketch takes to nearly zero is nearly zero
// under x too.
func (e Estimator) keptRank(
	ctx context.Context, x matrix.Matrix, sketch, w linalg.Dense,
) (bool, error) {
	if err := x.CheckFinite(ctx, "x"); err != nil {
		return false, err
	}
	columns := sketch.T()
	v := make([]float64, x.Cols)
	random.New(e.Seed, "leverage rank check").Normals(v, 0)
	for j := range v {
		// The floor magnifies a column that the sketch has missed altogether.
		v[j] /= max(linalg.Norm(columns.Row(j)), 0x1p-1000)
	}
	// Taking away the fit to its own image, W·Wᵀ·(S·X)ᵀ·(S·X)·v, leaves a null vector.
	gradient := times(columns, times(sketch, v))
	kernel.Axpy(-1, times(w, times(w.T(), gradient)), v)

	image := make([]float64, x.Rows)
	if err := matvec.Mul(ctx, image, &x, v); err != nil {
		return false, err
	}
	// The sketch keeps lengths only roughly, but a direction that it has lost is longer under x by
	// many orders.
	const margin = 100
	noise := max(e.Tolerance, problem.DefaultTolerance) * math.Sqrt(float64(x.Cols))
	return linalg.Norm(image) <= margin*(linalg.Norm(times(sketch, v))+noise), nil
}

// times returns a·v.
func times(a linalg.Dense, v []float64) []float64 {
	product := make([]float64, a.Rows)
	for i := range product {
		product[i] = kernel.Dot(a.Row(i), v)
	}
	return product
}

// project returns W·G for a matrix of so many rows, or W if there is to be no projection.
//
// G's entries have the variance 1/dim, so that it keeps squared lengths on average.
func (e Estimator) project(ctx context.Context, w linalg.Dense, rows int) (linalg.Dense, error) {
	dim := e.Dim
	if dim == 0 {
		dim = safeDim(float64(rows))
		if !projectionPays(dim, w.Cols) {
			return w, nil
		}
	}
	// G, W·G, its packed copy, and a run of images.
	if err := memory.Fits("the projection", 3*w.Rows+256, dim, 8); err != nil {
		return w, err
	}
	g := linalg.New(w.Cols, dim)
	random.New(e.Seed, "leverage projection").Normals(g.Data, 0)
	kernel.Scale(g.Data, 1/math.Sqrt(float64(dim)), g.Data)
	projected := linalg.New(w.Rows, dim)
	return projected, linalg.Mul(ctx, projected, w, g)
}

// scaleToRank takes out the estimates' common factor, by making them add up to the rank.
//
// True scores do add up to it, while the inverse of a sketch makes all the estimates too large.
func scaleToRank(scores []float64, rank int) {
	sum := 0.0
	for _, h := range scores {
		sum += h
	}
	if sum == 0 {
		return
	}
	for i, h := range scores {
		scores[i] = min(1, h*(float64(rank)/sum))
	}
}
