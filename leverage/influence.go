package leverage

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/lstsq"
	"github.com/highdim-go/highdim/sketch"
)

// Influence says what one row does to a fit. A value that has no meaning is NaN.
type Influence struct {
	Leverage float64
	Residual float64 // the target less its fitted value, unweighted

	// LeaveOneOut is the target less what a fit to the other rows predicts:
	// Residual/(1 − Leverage).
	LeaveOneOut float64

	// Studentized is the weighted residual over its standard deviation as the other
	// rows estimate it (the external form, R's rstudent). It needs two degrees of
	// freedom, and is infinite if the other rows fit exactly.
	Studentized float64

	// Cook is Cook's distance: the weighted sum of the squared changes in all the
	// fitted values when the row is left out, over Rank·Sigma².
	//
	// Studentized and Cook are NaN if Sigma is, or if the fit is exact to rounding.
	Cook float64

	// FullLeverage marks a row of leverage 1, to rounding. The fit passes through
	// it whatever its target, and the other rows cannot predict it, so LeaveOneOut,
	// Studentized and Cook are NaN.
	FullLeverage bool
}

// Influence returns the influence of each row of x, with the targets y. They may
// be all the rows of the fit or any block of them, and the cost is O(d²) a row.
// Options are as for [Model.Scores].
func (m *Model) Influence(ctx context.Context, x mat.Matrix, y []float64, opts ...sketch.Option) ([]Influence, error) {
	rows, target, err := lstsq.Problem(ctx, x, y)
	if err != nil {
		return nil, err
	}
	b, err := m.evaluate(ctx, rows, target, opts)
	if err != nil {
		return nil, err
	}
	d := newDeletion(m.core)
	all := make([]Influence, rows.Rows)
	for i := range all {
		factor := 1.0
		if b.Factors != nil {
			factor = b.Factors[i]
		}
		all[i] = d.influence(b.Leverage[i], b.Residual[i], factor)
	}
	return all, nil
}

// deletion holds what the formulas for leaving a row out need from the fit.
type deletion struct {
	freedom, rank, sigma float64
	leverageError        float64
	varianceError        float64 // the relative rounding error of sigma²
}

func newDeletion(core *lstsq.Model) deletion {
	freedom, sigma := core.Noise()
	if core.Residual[0] <= core.ResidualError {
		sigma = math.NaN()
	}
	return deletion{float64(freedom), float64(core.Rank), sigma, core.LeverageError, 1e-15 + core.ResidualError/core.Residual[0]}
}

func (d deletion) influence(leverage, residual, factor float64) Influence {
	nan, rest := math.NaN(), 1-leverage
	if rest <= d.leverageError {
		return Influence{leverage, residual, nan, nan, nan, true}
	}
	standard := factor * residual / d.sigma / math.Sqrt(rest)
	in := Influence{leverage, residual, residual / rest, nan, standard * standard * leverage / (rest * d.rank), false}
	if d.freedom > 1 && !math.IsNaN(standard) {
		others := 1 - standard*standard/d.freedom // the share of the squared residuals that remains
		if others <= d.varianceError/rest {
			others = 0
		}
		in.Studentized = standard / math.Sqrt(others*d.freedom/(d.freedom-1))
	}
	return in
}
