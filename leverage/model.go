package leverage

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/lstsq/accumulator"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/model"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/sketch"
)

// Model is a least-squares fit with its uncertainty, from which the influence of
// any of its rows follows. It is safe for concurrent use. For d columns it holds
// O(d²) values and none of the data or, from n < d rows, O(n²) values and a copy of them.
//
// Its own [Inference] assumes independent noise whose variance in each row is Sigma²/weight;
// [Model.Robust] and [Model.Clustered] assume less. A ridge penalty biases the fit, so under one
// Sigma and the standard errors are NaN, as they are when DegreesOfFreedom is 0.
type Model struct {
	sketch.Solution
	Inference

	// Sigma is the residual standard deviation, ResidualNorm/√DegreesOfFreedom.
	Sigma float64

	// RSquared is the share of the target's weighted sum of squares that the fit explains: about
	// its mean with sketch.WithIntercept, and otherwise about 0. It is NaN if the target does not
	// vary. AdjustedRSquared allows for the degrees of freedom.
	RSquared, AdjustedRSquared float64

	// LogLikelihood is that of Gaussian noise, and AIC is 2·Rank − 2·LogLikelihood, as in
	// statsmodels; R's is 2 more. Both are NaN where Sigma is, and for weighted rows that an
	// accumulator saved in format version 1.
	LogLikelihood, AIC float64

	// Undetermined marks each coefficient whose column takes part in a dependence,
	// so that other values of it fit just as well. Its StdErr is NaN.
	Undetermined          []bool
	InterceptUndetermined bool

	core *model.Model
}

// Fit is sketch.LeastSquares, with the same options, for a Model.
func Fit(ctx context.Context, x mat.Matrix, y []float64, opts ...sketch.Option) (*Model, error) {
	m, target, err := design.Arguments(ctx, x, y)
	if err != nil {
		return nil, err
	}
	core, err := model.Fit(ctx, m, target, problem.Collect(opts))
	if err != nil {
		return nil, err
	}
	return newModel(ctx, core)
}

// FitAccumulated is the accumulator's Solve, with the same options, for a Model.
// Rows added later do not change the Model.
func FitAccumulated(
	ctx context.Context, a *sketch.Accumulator, opts ...sketch.Option,
) (*Model, error) {
	if a == nil {
		return nil, errs.Inputf("the accumulator is nil")
	}
	ctx, meter := parallel.Track(ctx, 1)
	core, err := model.FitAccumulated(ctx, accumulator.Of(a), problem.Collect(opts))
	if err != nil {
		return nil, err
	}
	meter.Finish()
	return newModel(ctx, core)
}

// newModel works out the exported fields from a fit, whether it is new or loaded.
func newModel(ctx context.Context, core *model.Model) (*Model, error) {
	m := &Model{core: core, Undetermined: slices.Clone(core.Undetermined)}
	m.Solution = sketch.Solution{
		Coef:         core.Coef.Row(0),
		Intercept:    core.Intercept[0],
		Rank:         core.Rank,
		ResidualNorm: core.Residual[0],
		Cond:         core.Cond,
		Method:       sketch.Method(core.Method),
	}
	_, m.Sigma = core.Noise()
	m.RSquared, m.AdjustedRSquared = core.RSquared()
	m.LogLikelihood = core.LogLikelihood()
	m.AIC = core.AIC()
	if len(m.Undetermined) > len(m.Coef) { // the intercept's comes first
		m.InterceptUndetermined, m.Undetermined = m.Undetermined[0], m.Undetermined[1:]
	}
	classical, err := newInference(ctx, core.Classical(), "classical")
	if err != nil {
		return nil, err
	}
	m.Inference = *classical
	return m, nil
}

// Predict returns x·Coef + Intercept. A mat.Vector is taken as one row, unless there is only one
// coefficient.
//
// If columns are dependent, equally good fits disagree about a row that breaks the dependence, such
// as one that uses a column that was all zero. Such a row gives highdim.ErrInput.
// [Model.Intervals] flags each one and predicts the rest, and m.Solution.Predict checks nothing.
// A row that was only rounded, to float32 or six digits, passes unless the rounding is more than
// about a hundredth of the spread of a column in the dependence. For coarser rounding, fit with
// sketch.WithTolerance.
//
// A fit with a ridge, or with fewer rows than terms, predicts every row: the penalty or the least
// norm is then part of the model.
func (m *Model) Predict(ctx context.Context, x mat.Matrix) ([]float64, error) {
	if m == nil {
		return nil, m.checkMade()
	}
	// A Model that was put together from its exported fields knows of no dependence.
	if m.core == nil || !m.core.MayRefuseRows() {
		return m.Solution.Predict(ctx, x)
	}
	ctx, meter := parallel.Track(ctx, 1)
	fitted, err := m.Solution.Predict(ctx, x) // which checks x's values
	if err != nil {
		return nil, err
	}
	rows, err := matrix.View(ctx, "x", design.AsRows(x, len(m.Coef)))
	if err != nil {
		return nil, err
	}
	if err := m.core.CheckDetermined(ctx, rows); err != nil {
		return nil, err
	}
	meter.Finish()
	return fitted, nil
}

// Scores returns the leverage in the fit of each row of x, which may be any block
// of the fit's rows, with its intercept, weights and penalty allowed for. For a new
// row it gives the same form, weight·xᵢ·(XᵀWX)⁻¹·xᵢᵀ, which may exceed 1. It is
// +Inf for a row of positive weight that [Model.Intervals] flags as undetermined.
//
// The only option is sketch.WithWeights, with the weights of these rows. A weighted
// fit needs it. A vector is taken as in Predict.
func (m *Model) Scores(
	ctx context.Context, x mat.Matrix, opts ...sketch.Option,
) ([]float64, error) {
	if err := m.checkMade(); err != nil {
		return nil, err
	}
	rows, err := matrix.View(ctx, "x", design.AsRows(x, m.core.Coef.Cols))
	if err != nil {
		return nil, err
	}
	return m.core.Scores(ctx, rows, problem.Collect(opts))
}

// checkMade refuses a nil or zero Model.
func (m *Model) checkMade() error {
	if m == nil || m.core == nil {
		return errs.Inputf("the Model was not made by Fit, FitAccumulated or LoadModel")
	}
	return nil
}
