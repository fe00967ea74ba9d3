package direct

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/factor"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/lstsq/triangle"
	"github.com/highdim-go/highdim/internal/memory"
)

// fitQR reduces the design to a triangle. It never declines.
func fitQR(
	ctx context.Context, d *design.Design, s problem.Settings, c Costs,
) (*factor.Fit, error) {
	t, err := triangle.Of(ctx, d)
	if err != nil {
		return nil, err
	}
	if !t.Finite() {
		return nil, d.ExplainNonFinite(ctx)
	}
	fit, err := factor.OfTriangle(ctx, &t, s)
	if err != nil {
		return nil, err
	}
	// The coefficients are for the triangle's shift, so the passes below must use it too.
	d.Shift = t.Shift
	// A correction leaves about cond·ε of the error, which must be well below 1.
	converges := fit.Rank > 0 && fit.Cond < 1e14
	if !converges || !c.polishPays(fit.Cond) {
		return fit, nil
	}
	for target := range d.Y.Cols {
		// A gradient multiplies values by residuals. Where that could overflow, QR's answer stands.
		if !fit.SafeToSquare(target) {
			continue
		}
		if err := polish(ctx, d, fit, target, s.Ridge, c); err != nil {
			return nil, err
		}
	}
	return fit, nil
}

// polish refines QR's answer with residuals in twice the working precision (Björck, 1967),
// which leaves little but the error of rounding the coefficients. A correction has an error
// of about cond·ε times its size, so one is usually enough.
//
// In working precision a correction would be no better than the answer, since the error of a
// problem with a large residual comes from rounding Aᵀ·r.
func polish(
	ctx context.Context, d *design.Design, fit *factor.Fit, target int, ridge float64, c Costs,
) error {
	const mostPasses = 4
	leastPasses := 1
	if c.passesAreFree() { // a second brings the last digits of the smaller coefficients
		leastPasses = 2
	}
	one := d.OneTarget(target)
	x := fit.Coef.Row(target)
	for pass := 1; pass <= mostPasses; pass++ {
		gradient, squares, err := one.ExactGradient(ctx, x)
		if err != nil {
			return err
		}
		step, moved := fit.Correction(x, gradient, ridge)
		linalg.Axpy(1, step, x)
		if ridge == 0 { // the correction is then orthogonal to the new residual
			fit.Residual[target] = math.Sqrt(max(0, squares-moved*moved))
		}
		// What this correction left, about cond·ε·moved, is then below the rounding of x.
		if pass >= leastPasses && 8*fit.Cond*moved <= fit.Size(x) {
			break
		}
	}
	return nil
}

// fitTrapezoid factors a design with fewer rows than predictors as it is, since its triangle
// would be larger.
//
// It makes the design dense, n × d, and pivots among all its columns. That is blind to their
// lengths, and so serves where the dual declines.
func fitTrapezoid(ctx context.Context, d *design.Design, s problem.Settings) (*factor.Fit, error) {
	const copies = 4
	width := d.Width()
	values := float64(d.X.Rows) * (float64(width) + float64(d.Y.Cols))
	if err := memory.FitsBytes("the factorization", 8*copies*values); err != nil {
		return nil, err
	}
	d.ChooseShift()
	work := design.Scratches.Get()
	defer design.Scratches.Put(work)
	rows := linalg.New(d.X.Rows, width+d.Y.Cols)
	for i := range rows.Rows {
		copy(rows.Row(i), d.Dense(i, i+1, work).Row(0))
		copy(rows.Row(i)[width:], d.Targets(i, i+1, work).Row(0))
	}
	if !problem.Finite(rows.Data) {
		return nil, d.ExplainNonFinite(ctx)
	}
	return factor.OfRows(ctx, rows, width, int(d.Observations()), d.Shift, s)
}
