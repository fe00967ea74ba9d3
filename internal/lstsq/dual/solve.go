package dual

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/factor"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
)

// Fit is a wide design that has been solved.
type Fit struct {
	problem.Result
	Shifted linalg.Dense // the coefficients for the shifted design; the Result shares them
	System  *System      // in the caller's units, with any ridge

	wide       *Wide
	settings   problem.Settings
	unitFactor *factor.Factor // from factorUnitColumns; nil under a ridge
}

// Solve fits each target. It declines a design that is tall or small, and if columns of very
// different lengths would cost it accuracy.
func Solve(ctx context.Context, d *design.Design, s problem.Settings) (*Fit, error) {
	w, err := ifItPays(ctx, d, s.Ridge)
	if err != nil {
		return nil, err
	}
	sys, err := w.NewSystem(ctx, s)
	if err != nil {
		return nil, err
	}
	fit := &Fit{Shifted: linalg.New(d.Y.Cols, d.Width()), System: sys, wide: w, settings: s}
	// The rank is full under a ridge. Without one, checkRank replaces it and Cond.
	fit.Result = problem.Result{
		Residual: make([]float64, d.Y.Cols), Rank: d.Width(), Cond: sys.Factor.Cond,
		Method: problem.Dual,
	}
	reachable, err := fit.checkRank(ctx)
	if err != nil {
		return nil, err
	}
	targets := d.Targets(0, d.X.Rows, new(design.Scratch)).T()
	for target := range targets.Rows {
		y := targets.Row(target)
		goal := slices.Clone(y)
		// Where rows are dependent, only the part of y that A can give has a solution.
		if reachable != nil {
			reachable.Project(goal)
		}
		fitted, err := fit.refine(ctx, fit.Shifted.Row(target), goal)
		if err != nil {
			return nil, err
		}
		kernel.Axpy(-1, y, fitted)
		fit.Residual[target] = linalg.Norm(fitted)
	}
	return fit, fit.SetCoef(fit.Shifted, s.Fixed, w.shift(s))
}

// checkRank sets the rank, and declines unless the system has it too and is well enough
// conditioned. If rows are dependent, it returns the space of the vectors that A can give.
func (f *Fit) checkRank(ctx context.Context) (reachable *factor.RowSpace, err error) {
	rows := f.wide.design.X.Rows
	rank := rows
	limit := f.wide.condLimit()
	if f.settings.Ridge == 0 {
		f.unitFactor, err = f.wide.factorUnitColumns(ctx, f.settings)
		if err != nil {
			return nil, err
		}
		rank = f.unitFactor.Rank
		f.Rank = rank
		f.Cond = f.unitFactor.Cond
		// Ill conditioning that scaling does not cure would hurt any other method as much.
		limit = max(limit, min(1e12, 1e3*f.unitFactor.Cond))
	}
	if f.System.Factor.Rank != rank || f.System.Factor.Cond > limit {
		return nil, problem.ErrDeclined
	}
	if rank < rows {
		reachable, err = f.unitFactor.RowSpace(ctx)
	}
	return reachable, err
}

// refine corrects x, which starts as zeros, until A·x + ridge·z = goal to rounding, and
// returns A·x. It declines if the corrections stop short of that.
//
// Solving with the factor alone squares its condition number in z, though not in x. Each round
// solves again for what is left, measured in the data. Every round must halve that, so the loop
// ends.
func (f *Fit) refine(ctx context.Context, x, goal []float64) ([]float64, error) {
	// The backward errors at which to stop, and past which to decline.
	const enough, tooMuch = problem.Epsilon / 4, 64 * problem.Epsilon
	w := f.wide
	z := make([]float64, len(goal))
	fitted := make([]float64, len(goal))
	unsolved := slices.Clone(goal)
	for previous := math.Inf(1); ; {
		step, v, err := f.System.solve(ctx, unsolved)
		if err != nil {
			return nil, err
		}
		kernel.Axpy(1, step, z)
		change, err := w.Coefficients(ctx, f.System, asRow(step), asRow(v))
		if err != nil {
			return nil, err
		}
		kernel.Axpy(1, change.Data, x)
		if err := times(ctx, asRow(fitted), asRow(x), w.transposed); err != nil {
			return nil, err
		}
		// As the residual of a ridge fit is ridge·z, this is zero at the solution.
		for i := range unsolved {
			unsolved[i] = goal[i] - fitted[i] - f.settings.Ridge*z[i]
		}
		// Rows outside the basis follow from the others.
		miss := linalg.Norm(f.System.Factor.ByBasis(unsolved))
		size := linalg.Norm(goal) + f.Size(x)
		if stalled := !(miss < previous/2); stalled || miss <= enough*size {
			if !(miss <= tooMuch*size) {
				return nil, problem.ErrDeclined
			}
			return fitted, nil
		}
		previous = miss
	}
}

// Size returns the length of coefficients when the columns are scaled to length 1.
func (f *Fit) Size(x []float64) float64 { return linalg.WeightedNorm(x, f.wide.lengths) }
