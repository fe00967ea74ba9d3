// Package lstsq is the least-squares core that packages sketch and leverage
// share.
//
// Every method ends in the same factor: a triangle for an independent set of the
// scaled columns, and the other columns in terms of those. The Gram matrix gives
// it cheaply when it proves well conditioned (gram.go). Householder reflections
// always give it (triangle.go), as does a Gram matrix in twice the precision, which
// is cheaper for rows of few entries (thin.go). A sketch gives one that is good
// enough to precondition with (sketched.go). A wide matrix is factored through its
// transpose (wide.go). cost.go chooses, from the data alone.
package lstsq

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// DefaultTolerance is the distance from the span of the other columns, relative
// to its length, at or below which a column counts as dependent.
const DefaultTolerance = 1e-13

const epsilon = 0x1p-52

// The names of the methods.
const (
	Cholesky = "Cholesky"
	QR       = "QR"
	Sketched = "sketch-and-precondition"
	Dual     = "dual"
)

// Options describes a problem beyond its matrices.
type Options struct {
	Intercept bool
	Weights   []float64 // nil for none
	Ridge     float64
	Tolerance float64 // 0 for DefaultTolerance
	QR        bool    // try no cheaper factorization
}

// Collect applies a list of options, of which any may be nil.
func Collect[O ~func(*Options)](opts []O) Options {
	if len(opts) == 0 {
		return Options{} // without allocating
	}
	o := new(Options)
	for _, apply := range opts {
		if apply != nil {
			apply(o)
		}
	}
	return *o
}

// Result is the answer for each right-hand side.
type Result struct {
	Coef      linalg.Dense // a row for each
	Intercept []float64
	Residual  []float64 // the norms
	Rank      int
	Cond      float64
	Method    string
}

// settings are what a method needs to know besides the design.
type settings struct {
	ridge, tolerance float64
	fixed            int     // 1 if column 0 is the intercept's: always kept, and outside the ridge and the minimum norm
	leastScale       float64 // columns shorter than this are not scaled up any further
	onlyQR           bool
	exactFactor      bool // the factor itself must be accurate, not only the coefficients
}

func (o Options) settings() (settings, error) {
	s := settings{ridge: o.Ridge, tolerance: o.Tolerance, onlyQR: o.QR}
	if !(o.Ridge >= 0 && o.Ridge <= math.MaxFloat64) {
		return s, errs.Inputf("the ridge penalty %v is not a finite number of 0 or more", o.Ridge)
	}
	if !(o.Tolerance >= 0 && o.Tolerance < 1) {
		return s, errs.Inputf("the rank tolerance %v is outside [0, 1)", o.Tolerance)
	}
	if s.tolerance == 0 {
		s.tolerance = DefaultTolerance
	}
	if o.Intercept {
		s.fixed = 1
	}
	return s, nil
}

// fit is what a method returns.
type fit struct {
	*factor
	coef     linalg.Dense // a row for each target, for the shifted design; any minimizer
	residual []float64
	method   string
}

// safe reports whether a value of this size can be squared far inside the range
// of float64. NaN cannot.
func safe(size float64) bool { return size == 0 || size > 0x1p-300 && size < 0x1p300 }

func allSafe(sizes ...float64) bool {
	return !slices.ContainsFunc(sizes, func(size float64) bool { return !safe(size) })
}

// safe reports whether the columns and target l are of safe sizes.
func (f *fit) safe(l int) bool {
	return allSafe(f.scale...) && allSafe(f.size(f.coef.Row(l)), f.residual[l])
}

// Solve fits each column of y. x's values need not have been checked.
func Solve(ctx context.Context, x matrix.Matrix, y linalg.Dense, o Options) (Result, error) {
	if r, ok := solveTiny(ctx, &x, y, &o); ok {
		return r, nil
	}
	return solve(ctx, x, y, o, o.Intercept)
}

// SolveSketch is Solve for a sketched problem, whose dense x already starts with the
// intercept's column if it has one.
func SolveSketch(ctx context.Context, x matrix.Matrix, y linalg.Dense, o Options) (Result, error) {
	if o.Intercept && x.Rows > 0 && kernel.MaxAbs(linalg.Of(x.SliceCols(0, 1)).T().Data) == 0 { // the sketch has lost it
		x, o.Intercept = x.SliceCols(1, x.Cols), false
	}
	return solve(ctx, x, y, o, false)
}

func solve(ctx context.Context, x matrix.Matrix, y linalg.Dense, o Options, ones bool) (Result, error) {
	s, err := o.settings()
	if err != nil {
		return Result{}, err
	}
	d, err := newDesign(x, y, o.Weights, ones)
	if err != nil {
		return Result{}, err
	}
	if err := needRows(d.rows()); err != nil {
		return Result{}, err
	}
	if err := memory.Fits("the coefficients", x.Cols, y.Cols, 8); err != nil {
		return Result{}, err
	}
	ctx = d.track(ctx)
	used, err := d.dropEmptyColumns(ctx)
	if err != nil {
		return Result{}, err
	}
	f, err := d.solveWide(ctx, s)
	if f == nil && err == nil {
		f, err = d.fit(ctx, s)
	}
	if err != nil {
		return Result{}, err
	}
	res, err := f.result(ctx)
	if err != nil {
		return Result{}, err
	}
	if used != nil {
		res.restoreColumns(used, x.Cols, s)
	}
	d.progress.finish()
	return res, nil
}

func needRows(rows int64) error {
	if rows == 0 {
		return errs.Inputf("there is nothing to fit: no rows, or none of positive weight")
	}
	return nil
}

// fit tries the methods that promise to be cheaper than QR, each of which gives
// nil if it cannot vouch for its answer, and then QR.
func (d *design) fit(ctx context.Context, s settings) (*fit, error) {
	if d.x.Rows < d.width() && s.ridge == 0 {
		return d.fitTrapezoid(ctx, s)
	}
	if err := d.fitsFactor(s); err != nil {
		return nil, err
	}
	if !d.small() && !s.onlyQR {
		c := d.costs()
		if c.gramPays() {
			if f, err := d.fitGram(ctx, s, c); f != nil || err != nil {
				return f, err
			}
		}
		if !s.exactFactor && c.sketchPays() {
			if f, err := d.fitSketched(ctx, s, sketchRows(d.width())); f != nil || err != nil {
				return f, err
			}
		}
	}
	return d.fitQR(ctx, s)
}

// fitsFactor checks the room for the few triangles that a fit holds at a time.
func (d *design) fitsFactor(s settings) error {
	width, copies := float64(d.width()), 6.0
	if s.exactFactor {
		copies = 8
	}
	return memory.FitsBytes("the factorization", 8*(copies*width+linalg.AbsorbRows)*(width+float64(d.y.Cols)))
}

// result picks the minimizer of least norm and takes the shift out of it.
func (f *fit) result(ctx context.Context) (Result, error) {
	width := f.coef.Cols
	if f.method != Dual && f.rank < width {
		if err := f.leastNorm(ctx, f.coef); err != nil {
			return Result{}, err
		}
	}
	res := Result{
		Coef: f.coef.Slice(0, f.coef.Rows, f.fixed, width), Intercept: make([]float64, f.coef.Rows), Residual: f.residual,
		Rank: f.rank, Cond: f.cond, Method: f.method,
	}
	for l := range f.coef.Rows {
		x := f.coef.Row(l)
		if f.fixed > 0 {
			res.Intercept[l] = x[0]
		}
		if f.shift != nil {
			res.Intercept[l] += f.shift[width+l] - kernel.Dot(x, f.shift)
		}
		if !finite(x) || !finite(res.Intercept[l:l+1]) {
			return Result{}, outOfRange("a coefficient")
		}
	}
	return res, nil
}

func finite(v []float64) bool { return matrix.CheckValues("", v) == nil }

func outOfRange(what string) error {
	return errs.Inputf("%s is beyond the range of float64; rescale the data", what)
}
