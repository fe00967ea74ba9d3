// Package model holds a least-squares fit of one target together with what it takes to say how
// far each coefficient and each row can be trusted.
//
// Let A be the weighted, shifted design. All rests on its whitener W, for which A·W = Q has
// orthonormal columns. The image of a row or a contrast l is l·W, and the squared length of a
// fitted row's image is its leverage.
//
// rows.go judges single rows, and uncertainty.go gives standard errors from any estimate of the
// noise, such as those of sandwich.go. combinations.go and wald.go apply one to new rows and to
// hypotheses, and determined.go finds those about which the data say nothing.
package model

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/accumulator"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/direct"
	"github.com/highdim-go/highdim/internal/lstsq/dual"
	"github.com/highdim-go/highdim/internal/lstsq/factor"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
)

// Model is a fit that keeps an accurate factor. It does not change.
type Model struct {
	problem.Result

	// Undetermined marks each coefficient that the data do not fix, the intercept's first if
	// there is one.
	Undetermined []bool

	// Sensitivity is, in the same order, each coefficient's standard error for noise of size 1.
	// It is NaN for one that is undetermined, and throughout a wide model.
	Sensitivity []float64

	// LeverageError bounds the rounding error of a leverage near 1, and ResidualError that of
	// the residuals' norm.
	LeverageError, ResidualError float64

	rows     int64 // of positive weight
	ridge    float64
	weighted bool      // the fit had weights, so its rows need them again
	ones     bool      // the first term is an intercept
	shift    []float64 // what was subtracted from each predictor, and then from the target
	coef     []float64 // for the shifted design; callers may change the Result's

	// rankError bounds what taking nearly dependent columns as dependent does to the residuals.
	rankError float64

	// explained is Qᵀ·y without the intercept's entry: the fit in orthonormal coordinates, which
	// are all 0 exactly if the coefficients are. A wide model has none.
	explained []float64
	spread    float64 // the norm of the weighted target, about its mean if there is an intercept
	logWeight float64 // the sum of the logarithms of the positive weights

	dependences factor.Dependences // beside rowMap
	rowCheck    factor.RowCheck    // which follows from the two

	// One of these gives leverages. A wide model has a ridge or no degree of freedom, and so
	// no standard errors.
	rowMap *design.RowMap
	wide   *dual.Hat
}

// Fit fits one target. x's values need not have been checked.
func Fit(ctx context.Context, x matrix.Matrix, y linalg.Dense, o problem.Options) (*Model, error) {
	d, s, err := design.ToFit(x, y, o)
	if err != nil {
		return nil, err
	}
	s.ExactFactor = true
	ctx = d.Track(ctx)
	m := &Model{rows: d.Observations(), ridge: o.Ridge, weighted: o.Weights != nil, ones: o.Intercept}
	m.logWeight = d.AddLogWeights(0)
	// The iterative method is no candidate, as it leaves no factor.
	err = m.fitWide(ctx, d, s)
	if problem.Declined(err) {
		err = m.fitDirect(ctx, d, s)
	}
	if err != nil {
		return nil, err
	}
	d.Progress.Finish()
	return m, nil
}

// FitAccumulated fits the rows that an accumulator has seen.
func FitAccumulated(
	ctx context.Context, a *accumulator.Accumulator, o problem.Options,
) (*Model, error) {
	fit, err := a.Fit(ctx, o)
	if err != nil {
		return nil, err
	}
	rows, _ := a.Dims()
	m := &Model{rows: rows, ridge: o.Ridge, weighted: a.Weighted(), ones: o.Intercept}
	m.logWeight = a.LogWeight()
	if err := m.setFit(ctx, fit, false); err != nil {
		return nil, err
	}
	m.ResidualError *= 16 // nothing refines away the rounding of a leaf's long sums
	return m, nil
}

// fitDirect completes the model from a factor of the design itself.
func (m *Model) fitDirect(ctx context.Context, d *design.Design, s problem.Settings) error {
	fit, err := direct.Fit(ctx, d, s)
	if err != nil {
		return err
	}
	return m.setFit(ctx, fit, d.X.Form == matrix.Sparse)
}

// setFit completes the model from a factor. sparse says whether most rows will be sparse.
func (m *Model) setFit(ctx context.Context, fit *factor.Fit, sparse bool) error {
	var err error
	m.Result, err = fit.Result(ctx)
	if err != nil {
		return err
	}
	m.rowMap, err = fit.RowMap(ctx, sparse)
	if err != nil {
		return err
	}
	m.shift = fit.Shift
	// Result has made these the coefficients of least norm, and shares their storage with the caller.
	m.coef = slices.Clone(fit.Coef.Row(0))

	m.ResidualError = residualError(fit.Rank, fit.Size(m.coef))
	// A dependent column lies Gap from the span of the others, which its coefficient magnifies.
	for k, j := range fit.Others() {
		m.rankError += fit.Gap[k] * fit.Scale[j] * math.Abs(m.coef[j])
	}
	// A leverage errs by about ε times the condition number, or its square after a Gram matrix.
	m.LeverageError = min(1e-4, max(1e-13, 16*problem.Epsilon*fit.InverseNorm))
	// A Gram matrix was accepted only with an error of about 2e-11 or less.
	if fit.Method == problem.Cholesky {
		m.LeverageError = max(m.LeverageError, 1e-10)
	}
	m.dependences = fit.Dependences(float64(m.rows))
	m.setRowCheck()
	m.setSensitivities(fit.Factor)

	// The target is the sum of two orthogonal parts, in the rows of the data and of the ridge.
	m.explained = fit.Fitted(m.coef)[min(fit.Fixed, fit.Rank):]
	penalty := math.Sqrt(m.ridge) * linalg.Norm(m.slopes())
	m.spread = linalg.Norm([]float64{linalg.Norm(m.explained), m.Residual[0], penalty})
	return nil
}

// residualError bounds the rounding of a fit whose terms have the given size in all.
func residualError(rank int, size float64) float64 {
	return (4 + math.Sqrt(float64(rank))) * problem.Epsilon * size
}

// setSensitivities uses the whitener W: the coefficients' covariance is W·Wᵀ for noise of size
// 1.
func (m *Model) setSensitivities(f *factor.Factor) {
	w := m.rowMap.W
	m.Undetermined = f.Undetermined()
	m.Sensitivity = make([]float64, w.Rows)
	for j := range w.Rows {
		m.Sensitivity[j] = linalg.Norm(w.Row(j))
	}
	if m.ones {
		// The first row of W belongs to the shifted intercept. The caller's is the value at x = 0.
		origin := matrix.Row{Val: m.origin()}
		m.Sensitivity[0] = linalg.Norm(m.imageOf(origin))
		var buf []float64
		m.Undetermined[0] = !m.dependences.Hold(origin, m.Sensitivity[0], &buf)
	}
	for j, undetermined := range m.Undetermined {
		if undetermined {
			m.Sensitivity[j] = math.NaN()
		}
	}
}

// origin returns the shifted predictors of a row of zeros, whose fitted value is the intercept.
//
// It needs a model with an intercept.
func (m *Model) origin() []float64 {
	row := make([]float64, len(m.coef))
	kernel.Scale(row, -1, m.shift[:len(row)])
	row[0] = 1
	return row
}

// lead returns the number of terms before the first column's.
func (m *Model) lead() int { return len(m.coef) - m.Coef.Cols }

// slopes returns the coefficients but for the intercept.
func (m *Model) slopes() []float64 { return m.coef[m.lead():] }

// Terms returns the intercept, if there is one, and then the coefficients.
func (m *Model) Terms() []float64 { return slices.Concat(m.Intercept[:m.lead()], m.slopes()) }

// Rows returns the number of rows of positive weight.
func (m *Model) Rows() int64 { return m.rows }

// RSquared returns the share of the target's weighted sum of squares that the fit explains, plain
// and adjusted for the degrees of freedom. Both are NaN if the target does not vary.
func (m *Model) RSquared() (plain, adjusted float64) {
	if m.spread <= m.ResidualError {
		return math.NaN(), math.NaN()
	}
	ratio := min(1, m.Residual[0]/m.spread)
	unexplained := ratio * ratio
	freedom, sigma := m.Noise()
	if math.IsNaN(sigma) {
		return 1 - unexplained, math.NaN()
	}
	// The adjusted form compares variances: each sum of squares over its own degrees of freedom.
	return 1 - unexplained, 1 - unexplained*float64(m.rows-int64(m.lead()))/float64(freedom)
}

// LogLikelihood returns the greatest likelihood of the target under Gaussian noise, or NaN if
// there is no estimate of the noise.
func (m *Model) LogLikelihood() float64 {
	if freedom, _ := m.Noise(); freedom == 0 {
		return math.NaN()
	}
	n := float64(m.rows)
	// The likelihood is greatest for the variance ‖r‖²/n. A row's own is that over its weight.
	logVariance := 2*math.Log(m.Residual[0]) - math.Log(n)
	return m.logWeight/2 - n/2*(math.Log(2*math.Pi)+logVariance+1)
}

// AIC returns Akaike's information criterion, with a parameter for each independent term.
func (m *Model) AIC() float64 { return 2*float64(m.Rank) - 2*m.LogLikelihood() }

// Noise returns the residual degrees of freedom and standard deviation: 0 and NaN if nothing is
// left to estimate it from, or a ridge biases the residuals.
func (m *Model) Noise() (freedom int64, sigma float64) {
	freedom = m.rows - int64(m.Rank)
	if freedom <= 0 || m.ridge > 0 {
		return 0, math.NaN()
	}
	return freedom, m.Residual[0] / math.Sqrt(float64(freedom))
}
