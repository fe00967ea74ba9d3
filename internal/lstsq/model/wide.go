package model

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/dual"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
)

// fitWide completes the model from a factor of the design's transpose, or declines.
func (m *Model) fitWide(ctx context.Context, d *design.Design, s problem.Settings) error {
	fit, err := dual.Solve(ctx, d, s)
	if err != nil {
		return err
	}
	hat, err := fit.Hat(ctx)
	if err != nil {
		return err
	}
	m.wide = hat
	m.Result = fit.Result
	m.shift = d.Shift
	m.coef = slices.Clone(fit.Shifted.Row(0))
	m.LeverageError = hat.Error
	m.ResidualError = residualError(d.X.Rows, fit.Size(m.coef))
	m.Sensitivity = slices.Repeat([]float64{math.NaN()}, len(m.coef))
	if s.Ridge > 0 {
		m.Undetermined = make([]bool, len(m.coef))
		return nil
	}
	m.Undetermined, err = hat.Undetermined(ctx)
	if err != nil || !m.ones {
		return err
	}
	// The intercept is determined if a row of zeros lies in the row space.
	origin := design.Unlabelled(matrix.General(1, len(m.coef), m.origin()))
	var leverage, outside [1]float64
	err = hat.Leverages(ctx, origin, leverage[:], outside[:])
	m.Undetermined[0] = outside[0] > 100*hat.Error
	return err
}
