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

// Model is a fit of one target that keeps an accurate factor, to say how much
// each row and each coefficient can be trusted. It does not change.
type Model struct {
	Result

	// Sensitivity is each coefficient's standard error for noise of size 1, the
	// intercept's first if there is one. It is NaN where the data do not determine
	// the coefficient.
	Sensitivity []float64

	// LeverageError bounds the rounding error of a leverage near 1, and
	// ResidualError that of the residuals' norm.
	LeverageError, ResidualError float64

	rows     int64 // of positive weight
	ridge    float64
	weighted bool
	ones     bool
	shift    []float64
	coef     []float64 // for the shifted design
	leverage *rowMap
}

// NewModel fits one target. x's values need not have been checked.
func NewModel(ctx context.Context, x matrix.Matrix, y linalg.Dense, o Options) (*Model, error) {
	s, err := o.settings()
	if err != nil {
		return nil, err
	}
	d, err := newDesign(x, y, o.Weights, o.Intercept)
	if err != nil {
		return nil, err
	}
	if err := needRows(d.rows()); err != nil {
		return nil, err
	}
	ctx, s.exactFactor = d.track(ctx), true
	f, err := d.fit(ctx, s)
	if err != nil {
		return nil, err
	}
	m, err := f.model(ctx, d.rows(), o.Ridge, o.Weights != nil, x.Form == matrix.Sparse)
	if err == nil {
		d.progress.finish()
	}
	return m, err
}

func (f *fit) model(ctx context.Context, rows int64, ridge float64, weighted, sparse bool) (*Model, error) {
	m := &Model{rows: rows, ridge: ridge, weighted: weighted, ones: f.fixed > 0, shift: f.shift}
	var err error
	if m.Result, err = f.result(ctx); err != nil {
		return nil, err
	}
	m.coef = slices.Clone(f.coef.Row(0)) // callers may change the Result's
	if m.leverage, err = f.rowMap(ctx, sparse); err != nil {
		return nil, err
	}
	m.ResidualError = (4 + math.Sqrt(float64(f.rank))) * epsilon * f.size(m.coef)
	m.LeverageError = min(1e-4, max(1e-13, 16*epsilon*f.inverseNorm))
	if f.method == Cholesky {
		m.LeverageError = max(m.LeverageError, 1e-10)
	}
	w := m.leverage.w
	for j, undetermined := range f.undetermined() {
		m.Sensitivity = append(m.Sensitivity, linalg.Norm(w.Row(j)))
		if undetermined {
			m.Sensitivity[j] = math.NaN()
		}
	}
	if m.ones {
		m.Sensitivity[0] = f.interceptSensitivity(w)
	}
	return m, nil
}

// Noise returns the residual degrees of freedom and standard deviation: 0 and NaN
// if nothing is left to estimate it from, or a ridge biases the residuals.
func (m *Model) Noise() (freedom int64, sigma float64) {
	if freedom = m.rows - int64(m.Rank); freedom <= 0 || m.ridge > 0 {
		return 0, math.NaN()
	}
	return freedom, m.Residual[0] / math.Sqrt(float64(freedom))
}

// interceptSensitivity allows for the shift, which makes the intercept a
// combination of all the coefficients.
func (f *fit) interceptSensitivity(w linalg.Dense) float64 {
	weight := func(j int) float64 {
		if j == 0 {
			return 1
		}
		return -f.shift[j]
	}
	image := make([]float64, w.Cols)
	for j := range w.Rows {
		kernel.Axpy(weight(j), w.Row(j), image)
	}
	if sensitivity := linalg.Norm(image); f.determines(weight, sensitivity) {
		return sensitivity
	}
	return math.NaN()
}

// Block is what a Model says about some rows.
type Block struct {
	Leverage []float64
	Residual []float64 // unweighted; nil without a target
	Factors  []float64 // the square roots of the weights, or nil
}

// Evaluate takes rows with one target or none. Of the options it takes only
// weights, and needs them if the fit had some.
func (m *Model) Evaluate(ctx context.Context, x matrix.Matrix, y linalg.Dense, o Options) (Block, error) {
	if err := o.onlyWeights("are part of the fit"); err != nil {
		return Block{}, err
	}
	if x.Cols != m.Coef.Cols {
		return Block{}, errs.Inputf("x has %d columns but the fit has %d", x.Cols, m.Coef.Cols)
	}
	if m.weighted && o.Weights == nil && x.Rows > 0 {
		return Block{}, errs.Inputf("the fit is weighted, so these rows need their weights too")
	}
	d, err := newDesign(x, y, o.Weights, m.ones)
	if err != nil {
		return Block{}, err
	}
	if err := memory.Fits("the results", x.Rows, 64); err != nil {
		return Block{}, err
	}
	if err := x.CheckFinite(ctx, "x"); err != nil {
		return Block{}, err
	}
	ctx, d.shift = d.track(ctx), m.shift
	b := Block{Leverage: memory.Make[float64](x.Rows), Factors: d.factors}
	if err := d.rowNorms(ctx, m.leverage, b.Leverage); err != nil {
		return Block{}, err
	}
	if _, highest := kernel.Range(b.Leverage); highest > 0.5 {
		for i, h := range b.Leverage {
			if math.Abs(1-h) <= m.LeverageError {
				b.Leverage[i] = 1
			}
		}
	}
	if y.Cols > 0 {
		b.Residual, d.factors = memory.Make[float64](x.Rows), nil
		if err := d.rowResiduals(ctx, m.coef, b.Residual); err != nil {
			return Block{}, err
		}
	}
	if !finite(b.Leverage) || !finite(b.Residual) {
		return Block{}, outOfRange("a leverage or a residual")
	}
	d.progress.finish()
	return b, nil
}

// onlyWeights refuses the other options, which belong elsewhere.
func (o Options) onlyWeights(where string) error {
	if o.Intercept || o.Ridge != 0 || o.Tolerance != 0 || o.QR {
		return errs.Inputf("only weights go with rows: the intercept, ridge and tolerance %s", where)
	}
	return nil
}
