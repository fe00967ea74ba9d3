package leverage

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/model"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/sketch"
)

// Inference says how far a fit's coefficients can be trusted, under one assumption about the noise.
// A [Model] has the classical one, and [Model.Robust] and [Model.Clustered] return others. It is
// safe for concurrent use.
//
// The terms of a fit are its intercept, if it has one, and then a coefficient for each column.
// Tests and intervals use the t and F distributions on DegreesOfFreedom, as R and Stata do, and as
// statsmodels does with use_t=True. A value that has no meaning is NaN.
type Inference struct {
	// DegreesOfFreedom is the number of rows of positive weight less the rank or, for clustered
	// errors, the number of groups less 1. It is 0 under a ridge penalty.
	DegreesOfFreedom int64

	// StdErr is the standard error of each coefficient.
	StdErr          []float64
	InterceptStdErr float64 // 0 without an intercept

	// Overall tests the hypothesis that the columns explain nothing beyond an intercept.
	Overall FTest

	core *model.Uncertainty
	kind string // names the assumption in a summary
}

// FTest is the result of a Wald test.
type FTest struct {
	F                float64
	Contrasts        int // the numerator's degrees of freedom
	DegreesOfFreedom int64
	P                float64 // the probability of so large an F if the hypothesis is true
}

// Estimate is a term, or a linear combination of the terms, with its uncertainty.
type Estimate struct {
	Value, StdErr float64
	T, P          float64 // of the two-sided test that it is 0
	Low, High     float64 // its confidence interval

	// Undetermined says that columns are dependent, and that equally good fits give it different
	// values. All else is then NaN, except that a term keeps the value of the Model's.
	Undetermined bool
}

// Prediction is what a fit says about the target of a new row.
type Prediction struct {
	Value, StdErr float64 // of the mean target of such rows

	MeanLow, MeanHigh float64 // the confidence interval for that mean
	Low, High         float64 // the prediction interval for one target, with its own noise

	// Undetermined marks a row that breaks a dependence which held in every fitted row, such as one
	// that uses a column that was all zero. The data say nothing about it, so all else is NaN.
	Undetermined bool
}

// newInference works out at once what the exported fields hold.
func newInference(ctx context.Context, core *model.Uncertainty, kind string) (*Inference, error) {
	in := &Inference{DegreesOfFreedom: core.Freedom, core: core, kind: kind}
	var err error
	if in.StdErr, err = core.StdErrs(ctx); err != nil {
		return nil, err
	}
	if in.hasIntercept() {
		in.InterceptStdErr, in.StdErr = in.StdErr[0], in.StdErr[1:]
	}
	f, contrasts, err := core.Overall(ctx)
	if err != nil {
		return nil, err
	}
	in.Overall = in.fTest(f, contrasts)
	return in, nil
}

// hasIntercept reports whether the fit has more terms than columns.
func (in *Inference) hasIntercept() bool { return len(in.core.Undetermined) > in.core.Coef.Cols }

func (in *Inference) checkMade() error {
	if in == nil || in.core == nil {
		return errs.Inputf("the Inference does not come from a fit")
	}
	return nil
}

// fTest takes the tail of the F distribution from the incomplete beta function directly, as one
// minus its other side would round a small probability to 0.
func (in *Inference) fTest(f float64, contrasts int) FTest {
	test := FTest{F: f, Contrasts: contrasts, DegreesOfFreedom: in.core.Freedom, P: math.NaN()}
	d1, d2 := float64(contrasts), float64(in.core.Freedom) // the two degrees of freedom
	// P(F > f) is I_z(d2/2, d1/2) at z = d2/(d2 + d1·f). A NaN fails the test, and leaves P NaN.
	if f >= 0 && d2 > 0 {
		test.P = mathext.RegIncBeta(d2/2, d1/2, d2/(d2+d1*f))
	}
	return test
}

// critical returns the multiple of a standard error that makes an interval of the given level.
func (in *Inference) critical(level float64) (float64, error) {
	if err := in.checkMade(); err != nil {
		return 0, err
	}
	if !(level > 0 && level < 1) {
		return 0, errs.Inputf("the confidence level is %v: give one between 0 and 1, such as 0.95", level)
	}
	if in.core.Freedom == 0 {
		return math.NaN(), nil
	}
	t := distuv.StudentsT{Sigma: 1, Nu: float64(in.core.Freedom)}
	// The lower tail keeps its digits for a level near 1, where (1 + level)/2 would round.
	return -t.Quantile((1 - level) / 2), nil
}

// estimate gets the two-sided p-value from t², which has the F distribution with one contrast.
func (in *Inference) estimate(value, stdErr, critical float64, undetermined bool) Estimate {
	t := value / stdErr
	return Estimate{
		Value: value, StdErr: stdErr, T: t, P: in.fTest(t*t, 1).P,
		Low: value - critical*stdErr, High: value + critical*stdErr, Undetermined: undetermined,
	}
}

// Terms returns each term, the intercept first if there is one, with its t statistic, its p-value
// and its confidence interval at a level such as 0.95.
func (in *Inference) Terms(level float64) ([]Estimate, error) {
	critical, err := in.critical(level)
	if err != nil {
		return nil, err
	}
	stdErrs := in.StdErr
	if in.hasIntercept() {
		stdErrs = append([]float64{in.InterceptStdErr}, stdErrs...)
	}
	values := in.core.Terms()
	if len(stdErrs) != len(values) {
		return nil, errs.Inputf("StdErr has been changed in length")
	}
	terms := make([]Estimate, len(values))
	for j, value := range values {
		terms[j] = in.estimate(value, stdErrs[j], critical, in.core.Undetermined[j])
	}
	return terms, nil
}

// Covariance returns the covariance matrix of the terms, the intercept first if there is one. A
// term whose standard error is NaN has NaN in its row and column. A fit with a ridge, or with no
// degree of freedom, gives an error.
func (in *Inference) Covariance(ctx context.Context) (*mat.SymDense, error) {
	if err := in.checkMade(); err != nil {
		return nil, err
	}
	covariance, err := in.core.Covariance(ctx)
	if err != nil {
		return nil, err
	}
	if covariance.Rows == 0 { // a fit without terms, on which NewSymDense would panic
		return new(mat.SymDense), nil
	}
	return mat.NewSymDense(covariance.Rows, covariance.Data), nil
}

// Contrast estimates the sum of the terms times the weights, such as the difference of two
// coefficients. The first weight is the intercept's if there is one. Where columns are dependent,
// the data can fix a contrast although they fix none of its terms.
func (in *Inference) Contrast(
	ctx context.Context, weights []float64, level float64,
) (Estimate, error) {
	critical, err := in.critical(level)
	if err != nil {
		return Estimate{}, err
	}
	l := matrix.General(1, len(weights), weights)
	if err := l.CheckFinite(ctx, "the contrast"); err != nil {
		return Estimate{}, err
	}
	c, err := in.core.Contrasts(ctx, l)
	if err != nil {
		return Estimate{}, err
	}
	return in.estimate(c.Value[0], c.StdErr[0], critical, c.Undetermined[0]), nil
}

// Test tests the hypothesis that several contrasts, one in each row, all have the given values. nil
// values are zeros. A contrast that is undetermined, or that follows from the others, is an error.
// F is NaN if the errors cannot judge them all, as with fewer groups than contrasts.
func (in *Inference) Test(
	ctx context.Context, contrasts mat.Matrix, values []float64,
) (FTest, error) {
	if err := in.checkMade(); err != nil {
		return FTest{}, err
	}
	l, err := matrix.Of(ctx, "contrasts", design.AsRows(contrasts, len(in.core.Undetermined)))
	if err != nil {
		return FTest{}, err
	}
	if values != nil && len(values) != l.Rows {
		return FTest{}, errs.Inputf("%d values are given for %d contrasts", len(values), l.Rows)
	}
	if err := matrix.CheckValues("values", values); err != nil {
		return FTest{}, err
	}
	f, err := in.core.Wald(ctx, l, values)
	if err != nil {
		return FTest{}, err
	}
	return in.fTest(f, l.Rows), nil
}

// Intervals predicts the target of each row of x, with intervals at a level such as 0.95, and flags
// the rows that the fit cannot determine. A vector is taken as in Predict. A row costs O(d²).
//
// A new target's own noise is taken to have the variance Sigma²/weight, under every Inference. The
// only option is sketch.WithWeights, with the weights of these rows. Without them a weighted fit
// cannot know that variance, so Low and High are NaN.
func (in *Inference) Intervals(
	ctx context.Context, x mat.Matrix, level float64, opts ...sketch.Option,
) ([]Prediction, error) {
	critical, err := in.critical(level)
	if err != nil {
		return nil, err
	}
	rows, err := matrix.View(ctx, "x", design.AsRows(x, in.core.Coef.Cols))
	if err != nil {
		return nil, err
	}
	c, noise, err := in.core.Forecast(ctx, rows, problem.Collect(opts))
	if err != nil {
		return nil, err
	}
	predictions := make([]Prediction, rows.Rows)
	for i, value := range c.Value {
		ofMean := critical * c.StdErr[i]
		ofOne := critical * math.Hypot(c.StdErr[i], noise[i])
		predictions[i] = Prediction{
			Value: value, StdErr: c.StdErr[i], Undetermined: c.Undetermined[i],
			MeanLow: value - ofMean, MeanHigh: value + ofMean, Low: value - ofOne, High: value + ofOne,
		}
	}
	return predictions, nil
}
