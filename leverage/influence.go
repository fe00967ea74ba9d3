package leverage

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/lstsq"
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
	all := memory.Make[Influence](rows.Rows)
	err = parallel.Blocks(ctx, len(all), 1<<13, func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			factor := 1.0
			if b.Factors != nil {
				factor = b.Factors[i]
			}
			d.set(&all[i], b.Leverage[i], b.Residual[i], factor)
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

func (d *deletion) set(in *Influence, leverage, residual, factor float64) {
	nan, rest := math.NaN(), 1-leverage
	in.Leverage, in.Residual, in.Studentized = leverage, residual, nan
	if rest <= d.leverageError {
		in.LeaveOneOut, in.Cook, in.FullLeverage = nan, nan, true
		return
	}
	scaled, perRest := factor*residual/d.sigma, 1/rest
	squared := scaled * scaled * perRest // of the standardized residual
	in.LeaveOneOut, in.Cook = residual*perRest, squared*leverage*perRest/d.rank
	if d.freedom > 1 && !math.IsNaN(squared) {
		others := d.freedom - squared // what remains of the squared residuals, over sigma²
		if others <= d.freedom*d.varianceError*perRest {
			others = 0
		}
		in.Studentized = scaled * math.Sqrt(perRest*(d.freedom-1)/others)
	}
}
