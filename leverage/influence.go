package leverage

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/model"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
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

// Influence returns the influence of each row of x, with the targets y. They may be all the
// rows of the fit or any block of them, and the cost is O(d²) a row. Options are as for
// [Model.Scores].
//
// A row that cannot have been in the fit, as its leverage is above 1 or its residual too large
// for ResidualNorm, gives highdim.ErrInput. For new rows use Predict and [Model.Scores].
func (m *Model) Influence(
	ctx context.Context, x mat.Matrix, y []float64, opts ...sketch.Option,
) ([]Influence, error) {
	const taskRows = 1 << 13 // repay starting a goroutine
	if err := m.checkMade(); err != nil {
		return nil, err
	}
	rows, target, err := design.Arguments(ctx, design.AsRows(x, m.core.Coef.Cols), y)
	if err != nil {
		return nil, err
	}
	b, err := m.core.Evaluate(ctx, rows, target, problem.Collect(opts))
	if err != nil {
		return nil, err
	}
	d := newDeletion(m.core)
	all := memory.Make[Influence](rows.Rows)
	err = parallel.Blocks(ctx, len(all), taskRows, func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			if err := m.core.CheckFitted(&b, i); err != nil {
				return err
			}
			all[i] = d.influence(b.Leverage[i], b.Residual[i], b.Root(i))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// deletion holds what the formulas for leaving a row out need from the fit.
type deletion struct {
	freedom, rank float64
	sigma         float64 // NaN if the fit is exact to rounding
	leverageError float64
	varianceError float64 // the relative rounding error of sigma²
}

func newDeletion(core *model.Model) deletion {
	freedom, sigma := core.Noise()
	// The residuals of an exact fit are rounding errors, whose ratios would pass for statistics.
	if core.Residual[0] <= core.ResidualError {
		sigma = math.NaN()
	}
	return deletion{
		freedom: float64(freedom), rank: float64(core.Rank), sigma: sigma,
		leverageError: core.LeverageError,
		varianceError: 1e-15 + core.ResidualError/core.Residual[0],
	}
}

// influence applies the formulas to one row, whose weight is root².
func (d *deletion) influence(leverage, residual, root float64) Influence {
	nan := math.NaN()
	in := Influence{
		Leverage: leverage, Residual: residual, LeaveOneOut: nan, Studentized: nan, Cook: nan,
	}
	if 1-leverage <= d.leverageError {
		in.FullLeverage = true
		return in
	}
	// Leaving the row out lowers the sum of the squared residuals by (root·residual)²·inflation.
	inflation := 1 / (1 - leverage)
	scaled := root * residual / d.sigma
	squared := scaled * scaled * inflation // of the standardized residual
	in.LeaveOneOut = residual * inflation
	in.Cook = squared * leverage * inflation / d.rank
	if d.freedom > 1 && !math.IsNaN(squared) {
		others := d.freedom - squared // what remains of the squared residuals, over sigma²
		// If that is only rounding, the other rows fit exactly, and the result is infinite.
		if others <= d.freedom*d.varianceError*inflation {
			others = 0
		}
		in.Studentized = scaled * math.Sqrt(inflation*(d.freedom-1)/others)
	}
	return in
}
