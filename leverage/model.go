package leverage

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/linalg"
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
// The statistics assume independent noise whose variance in each row is
// Sigma²/weight. A ridge penalty biases the fit, so under one Sigma and the standard
// errors are NaN, as they are when DegreesOfFreedom is 0.
type Model struct {
	sketch.Solution

	// DegreesOfFreedom is the number of rows of positive weight less Rank, and 0
	// under a ridge penalty.
	DegreesOfFreedom int64
	// Sigma is the residual standard deviation, ResidualNorm/√DegreesOfFreedom.
	Sigma float64

	// StdErr is the standard error of each coefficient.
	StdErr          []float64
	InterceptStdErr float64 // 0 without an intercept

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
	return newModel(core), nil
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
	core, err := model.FitAccumulated(ctx, (*accumulator.Accumulator)(a), problem.Collect(opts))
	if err != nil {
		return nil, err
	}
	meter.Finish()
	return newModel(core), nil
}

func newModel(core *model.Model) *Model {
	m := &Model{core: core, Undetermined: slices.Clone(core.Undetermined)}
	m.Solution = sketch.Solution{
		Coef:         core.Coef.Row(0),
		Intercept:    core.Intercept[0],
		Rank:         core.Rank,
		ResidualNorm: core.Residual[0],
		Cond:         core.Cond,
		Method:       sketch.Method(core.Method),
	}
	m.DegreesOfFreedom, m.Sigma = core.Noise()
	for _, sensitivity := range core.Sensitivity {
		m.StdErr = append(m.StdErr, m.Sigma*sensitivity)
	}
	if len(m.StdErr) > len(m.Coef) { // the intercept's come first
		m.InterceptStdErr, m.StdErr = m.StdErr[0], m.StdErr[1:]
		m.InterceptUndetermined, m.Undetermined = m.Undetermined[0], m.Undetermined[1:]
	}
	return m
}

// Scores returns the leverage in the fit of each row of x, which may be any block
// of the fit's rows, with its intercept, weights and penalty allowed for. For a new
// row it gives the same form, weight·xᵢ·(XᵀWX)⁻¹·xᵢᵀ, which may exceed 1. If
// columns are dependent, that has a meaning only for a row in which they are too.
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
	b, err := m.core.Evaluate(ctx, rows, linalg.Dense{Rows: rows.Rows}, problem.Collect(opts))
	return b.Leverage, err
}

// checkMade refuses a nil or zero Model.
func (m *Model) checkMade() error {
	if m == nil || m.core == nil {
		return errs.Inputf("the Model was not made by Fit or FitAccumulated")
	}
	return nil
}
