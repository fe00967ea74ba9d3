// Package iterative fits a sparse design that is too large both ways to factor, in memory
// proportional to its entries.
//
// Rounds of conjugate gradients on the normal equations (gradients.go) each correct the
// coefficients, until the backward error, measured in the data, is near rounding (solver.go).
// The intercept is taken out by implicit centring (system.go). If columns are dependent, more
// solves of the same kind lead to the answer of least norm (leastnorm.go). Of two factors, one is
// eliminated first (absorb.go).
package iterative

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/memory"
)

// blockTargets is how many targets are solved together: what a product keeps in registers.
const blockTargets = 32

// StepCost returns the rough cycles of one step for all the targets. The comparisons
// lstsq/two-factors and lstsq/text-targets set the constants.
func StepCost(d *design.Design) float64 {
	targets := float64(max(1, d.Y.Cols))
	// Many targets share one pass over the entries, but each has its own vectors to update.
	product := 4*float64(d.X.Entries()) + 3*float64(d.X.Rows)
	return product*min(targets, 2+targets/8) + 12*targets*float64(d.X.Cols)
}

// MostSteps returns the largest budget that is worth the wait. It is at least 10,000 steps. A
// chain of barely connected columns needs a few for each, and gets them for about half a minute.
func MostSteps(d *design.Design) int {
	const halfMinute = 1e11 // cycles
	return int(max(10_000, min(8*float64(d.X.Cols), halfMinute/StepCost(d))))
}

// Solve fits each target of a sparse design, or declines. Each block of targets gets the given
// budget of steps.
//
// It declines if the design is too ill conditioned or the budget runs out, and never returns an
// answer whose backward error it has not measured.
func Solve(
	ctx context.Context, d *design.Design, s problem.Settings, steps int,
) (problem.Result, error) {
	d.ChooseShift()
	sys, err := newSystem(ctx, d, s)
	if err != nil {
		return problem.Result{}, err
	}
	sv := newSolver(sys, s.Ridge, steps)
	if err := sv.absorbIfCrossed(ctx); err != nil {
		return problem.Result{}, err
	}
	// The probe serves all the targets, and an ill-conditioned design fails it early.
	null, err := sv.probeNullSpace(ctx)
	if err != nil {
		return problem.Result{}, err
	}
	coef := linalg.New(d.Y.Cols, d.Width())
	result := problem.Result{Residual: make([]float64, d.Y.Cols), Method: problem.Iterative}
	for first := 0; first < d.Y.Cols; first += blockTargets {
		sv.steps = steps
		fits := make([]*fit, min(blockTargets, d.Y.Cols-first))
		for k := range fits {
			fits[k] = newFit(d, first+k, coef.Row(first + k)[s.Fixed:])
		}
		if err := sv.solve(ctx, fits); err != nil {
			return problem.Result{}, err
		}
		if err := null.remove(ctx, sv, fits); err != nil {
			return problem.Result{}, err
		}
		for k, f := range fits {
			result.Residual[first+k] = math.Sqrt(f.squares)
			if d.Ones {
				// The last residual's mean has yet to join the intercept.
				coef.Row(first + k)[0] = f.intercept + f.mean
			}
		}
	}
	// Past the first limit the normal equations have no digits left. Past the second, the direct
	// methods might count some column as dependent.
	if sv.cond > 3e7 || 2*sv.cond*sys.rankTolerance > 1 {
		return problem.Result{}, declined("it is too ill conditioned")
	}
	result.Cond = sv.cond
	result.Rank = null.rank
	return result, result.SetCoef(coef, s.Fixed, d.Shift)
}

// newFit returns the fit of a target whose coefficients are zero, and live in coef.
func newFit(d *design.Design, target int, coef []float64) *fit {
	// With coefficients of zero, the residual is the shifted target.
	residual := memory.Make[float64](d.Y.Rows)
	for i := range residual {
		residual[i] = d.Y.Data[i*d.Y.Stride+target]
	}
	if d.Shift != nil && d.Shift[d.Width()+target] != 0 {
		floats.AddConst(-d.Shift[d.Width()+target], residual)
	}
	return &fit{coef: coef, residual: residual}
}

// declined says why the method gives up.
func declined(why string) error {
	return fmt.Errorf("%w: %s", problem.ErrDeclined, why)
}
