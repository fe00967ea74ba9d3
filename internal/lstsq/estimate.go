package lstsq

// Estimated leverage scores (Drineas, Magdon-Ismail, Mahoney and Woodruff, 2012).
// A sketch S·X gives a W for which X·W is nearly orthonormal, and a Gaussian matrix
// G shortens the rows of that: the estimates are the squared lengths of the rows of
// X·W·G. As (S·X)⁺ = W·Qᵀ for an orthonormal Q, W·G has the distribution of (S·X)⁺
// times a Gaussian matrix.
//
// Under a Gaussian sketch of m rows, an estimate over its score has, up to a common
// factor, the distribution F(c, m − rank + 1), where c is G's width. The safe sizes
// keep that within a factor of 2 on every row but for a chance of 1 in 1,000. They
// leave a wide margin in m, because the sparse sign sketch only resembles a Gaussian
// one.

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/sparsesign"
)

// Estimator holds the stages of an estimate. One left at zero is given a safe size,
// or skipped if it would save no work.
type Estimator struct {
	Sketch    func(ctx context.Context, x matrix.Matrix) (matrix.Matrix, error) // returns checked values
	Dim       int
	Seed      uint64
	Tolerance float64
}

// Scores returns the estimates for x, whose values need not have been checked.
func (e Estimator) Scores(ctx context.Context, x matrix.Matrix) ([]float64, error) {
	exact, d := Options{Tolerance: e.Tolerance}, unlabelled(x)
	if _, err := exact.settings(); err != nil {
		return nil, err
	}
	free := e.Sketch == nil && e.Dim == 0
	if x.Entries() == 0 || free && !d.estimatePays() {
		return Scores(ctx, x, exact)
	}
	if err := memory.Fits("the scores", x.Rows, 8); err != nil {
		return nil, err
	}
	ctx = d.track(ctx)
	if _, err := d.dropEmptyColumns(ctx); err != nil {
		return nil, err
	}
	w, err := e.whitener(ctx, d)
	if err != nil {
		return nil, err
	}
	rank := w.Cols
	if w, err = e.project(ctx, d, w); err != nil {
		return nil, err
	}
	scores := make([]float64, x.Rows)
	if err := d.rowNorms(ctx, newRowMap(w), scores); err != nil {
		return nil, err
	}
	if !finite(scores) {
		return nil, d.x.ExplainNonFinite(ctx, "x")
	}
	if free {
		centre(scores, rank)
	}
	d.progress.finish()
	return scores, nil
}

// whitener returns W, from a sketch if there is to be one.
func (e Estimator) whitener(ctx context.Context, d *design) (linalg.Dense, error) {
	defer d.progress.pass(1)(0)
	sketch := e.Sketch
	if sketch == nil {
		if c := d.costs(); c.sketchedFactor() >= c.gram() {
			return Whiten(ctx, d.x, e.Tolerance)
		}
		sketch = e.safeSketch
	}
	small, err := sketch(ctx, d.x)
	if err != nil {
		return linalg.Dense{}, err
	}
	w, err := Whiten(ctx, small, e.Tolerance)
	if err != nil || w.Cols == d.x.Cols {
		return w, err
	}
	switch kept, err := e.rankKept(ctx, d.x, linalg.Of(small), w); {
	case kept || err != nil:
		return w, err
	case e.Sketch == nil:
		return Whiten(ctx, d.x, e.Tolerance)
	}
	return w, errs.Inputf("the sketch of %d rows has rank %d, less than x's; use more rows", small.Rows, w.Cols)
}

func (e Estimator) safeSketch(ctx context.Context, x matrix.Matrix) (matrix.Matrix, error) {
	rows := safeSketchRows(float64(x.Rows), float64(x.Cols))
	out, err := matrix.NewDense("the sketch", rows, x.Cols)
	if err != nil {
		return matrix.Matrix{}, err
	}
	op := sparsesign.New(rows, random.New(e.Seed, "leverage sketch"))
	if err := op.Sketch(ctx, linalg.Raw(out), sparsesign.Input{X: x}, nil); err != nil {
		return matrix.Matrix{}, err
	}
	return linalg.Raw(out).Matrix(), x.CheckImage(ctx, "x", out.RawMatrix().Data, x.Cols)
}

// rankKept reports whether a random vector that the sketch takes to nearly zero is
// nearly zero under x too.
func (e Estimator) rankKept(ctx context.Context, x matrix.Matrix, sketch, w linalg.Dense) (bool, error) {
	if err := x.CheckFinite(ctx, "x"); err != nil {
		return false, err
	}
	columns, v := sketch.T(), make([]float64, x.Cols)
	random.New(e.Seed, "leverage rank check").Normals(v, 0)
	for j := range v {
		// The floor magnifies a column that the sketch has missed altogether.
		v[j] /= max(linalg.Norm(columns.Row(j)), 0x1p-1000)
	}
	times := func(a linalg.Dense, v []float64) []float64 {
		out := make([]float64, a.Rows)
		for i := range out {
			out[i] = kernel.Dot(a.Row(i), v)
		}
		return out
	}
	kernel.Axpy(-1, times(w, times(w.T(), times(columns, times(sketch, v)))), v)
	image := make([]float64, x.Rows)
	err := x.Multiply(ctx, image, v)
	slack := 100 * max(e.Tolerance, DefaultTolerance) * math.Sqrt(float64(x.Cols))
	return linalg.Norm(image) <= 100*linalg.Norm(times(sketch, v))+slack, err
}

// project returns W·G, or W if there is to be no projection.
func (e Estimator) project(ctx context.Context, d *design, w linalg.Dense) (linalg.Dense, error) {
	dim := e.Dim
	if dim == 0 {
		if dim = safeDim(float64(d.x.Rows)); !projectionPays(dim, w.Cols) {
			return w, nil
		}
	}
	if err := memory.Fits("the projection", 3*w.Rows+256, dim, 8); err != nil {
		return w, err
	}
	g, out := linalg.New(w.Cols, dim), linalg.New(w.Rows, dim)
	random.New(e.Seed, "leverage projection").Normals(g.Data, 0)
	kernel.Scale(g.Data, 1/math.Sqrt(float64(dim)), g.Data)
	return out, linalg.Mul(ctx, out, w, g)
}

// centre takes out the estimates' common factor, by making them add up to the rank.
func centre(scores []float64, rank int) {
	sum := 0.0
	for _, h := range scores {
		sum += h
	}
	for i := 0; sum > 0 && i < len(scores); i++ {
		scores[i] = min(1, scores[i]*(float64(rank)/sum))
	}
}

// confidence is the logarithm of one over the chance that each tail of each row may
// have. A χ² variable over its k degrees of freedom is under 1/2 with a chance
// below exp(−k/10.4).
func confidence(rows float64) float64 { return math.Log(2000 * rows) }

func safeSketchRows(rows, width float64) int { return int(4*width + 60*confidence(rows)) }

func safeDim(rows float64) int { return linalg.Padded(int(13 * confidence(rows))) }

// projectionPays allows for W being triangular, which halves its cost.
func projectionPays(dim, rank int) bool { return 5*dim < 2*rank }

// sketchedFactor is the cost for each row of finding W from a safe sketch.
func (c costs) sketchedFactor() float64 {
	return c.sketch + float64(safeSketchRows(c.rows, c.width))/c.rows*c.denseGram
}

// estimatePays reports whether estimates of safe sizes cost clearly less than exact
// scores at their cheapest, by way of the Gram matrix.
func (d *design) estimatePays() bool {
	if d.x.Cols < 128 || d.x.Rows < 2*d.x.Cols {
		return false
	}
	c := d.costs()
	entries, width := float64(d.x.Entries())/c.rows, c.width
	if dim := safeDim(c.rows); projectionPays(dim, d.x.Cols) {
		width = float64(dim)
	}
	norms := min(c.denseGram, c.width*width/13)
	if entries < c.width/8 {
		norms = entries * (10 + width/2)
	}
	shared := c.width * c.width * c.width / 20 / c.rows // factoring and inverting
	return min(c.gram(), c.sketchedFactor())+norms+shared*(1+2*width/c.width) < 0.85*(2*c.gram()+shared)
}
