// Package lstsq solves least-squares problems by whichever method suits the data.
//
// The packages below it have one job each:
//
//   - problem: options, results and errors
//   - design: the weighted, shifted matrix, and passes over its rows
//   - triangle: the QR factor of any number of rows
//   - factor: rank and the minimum norm, from a triangle
//   - direct: the methods that factor the design
//   - dual: the method that factors a wide design's transpose
//   - iterative: the method for a sparse design that is large both ways
//   - accumulator: rows that come in blocks, and their saved form
//   - penalty: the leave-one-out error of many ridge penalties
//   - scores: exact and estimated leverage scores
//   - model: a fit with its uncertainty
//
// # Terms
//
// These words and letters mean the same in all of them:
//
//   - The predictors are the column of ones, if there is an intercept, and then the caller's
//     columns. Their number is the width, d in a cost; n is the number of rows.
//   - The design is the predictors and the targets, shifted and weighted. A is its predictors, y a
//     target, x or coef some coefficients, and r = y − A·x their residual.
//   - The shift is a constant taken from each column, for which the intercept makes up.
//   - A root is the square root of a row's weight.
//   - Lead and Fixed are 1 with an intercept and 0 without: the number of columns before the
//     caller's, and the number that neither the ridge nor the least norm applies to.
//   - The basis is a largest independent set of the predictors. Scaled to length 1 it is Q·R, for
//     an orthonormal Q and a triangle R.
//   - A whitener is a W with A·W = Q. The image of a row a is a·W, and its squared length is the
//     row's leverage.
//   - A leaf is the rows that one worker reduces alone, and a run is the few of them that are
//     formed at a time.
//   - A method declines, with problem.ErrDeclined, when it cannot vouch for its answer.
package lstsq

import (
	"context"
	"errors"
	"fmt"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/direct"
	"github.com/highdim-go/highdim/internal/lstsq/dual"
	"github.com/highdim-go/highdim/internal/lstsq/iterative"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// Solve fits each column of y. x's values need not have been checked.
func Solve(
	ctx context.Context, x matrix.Matrix, y linalg.Dense, o problem.Options,
) (problem.Result, error) {
	d, s, err := design.ToFit(x, y, o)
	if err != nil {
		return problem.Result{}, err
	}
	return solve(ctx, d, s)
}

// SolveSketch fits a sketch of the design d, as design.Sketch returns it.
//
// The columns were shifted before they were sketched, so the small design cannot choose a
// shift. It is told of d's instead, to restore the intercept and to judge what is rounding.
func SolveSketch(
	ctx context.Context, d *design.Design, sketch linalg.Dense, s problem.Settings,
) (problem.Result, error) {
	// The sketch's columns are the design's: the predictors, and then the targets.
	width := d.Width()
	s.PriorShift = d.Shift
	// A sketch that takes the ones to zero has lost the intercept, and with it the shift.
	if d.Ones && kernel.MaxAbs(sketch.Slice(0, sketch.Rows, 0, 1).T().Data) == 0 {
		sketch = sketch.Slice(0, sketch.Rows, 1, sketch.Cols)
		width--
		s.Fixed = 0
		s.PriorShift = nil
	}
	if err := problem.NeedRows(int64(sketch.Rows)); err != nil {
		return problem.Result{}, err
	}
	return solve(ctx, design.Split(sketch, width), s)
}

// solve is the part that every route shares. Empty columns go first, since the choice of a
// method must see the real width: a hashed text matrix has a million columns and uses few.
func solve(ctx context.Context, d *design.Design, s problem.Settings) (problem.Result, error) {
	if err := memory.Fits("the coefficients", d.X.Cols, d.Y.Cols, 8); err != nil {
		return problem.Result{}, err
	}
	ctx = d.Track(ctx)
	kept, err := d.DropEmptyColumns(ctx)
	if err != nil {
		return problem.Result{}, err
	}
	r, err := solveCheapest(ctx, d, s)
	if err != nil {
		return problem.Result{}, err
	}
	kept.Restore(&r, s.Ridge)
	d.Progress.Finish()
	return r, nil
}

// solveCheapest iterates if that promises to be much cheaper than factoring, and factors if it
// does not or the iteration gives up.
func solveCheapest(
	ctx context.Context, d *design.Design, s problem.Settings,
) (problem.Result, error) {
	steps := iterationBudget(d, s)
	if steps == 0 {
		return solveByFactoring(ctx, d, s)
	}
	// why is nil, a real error, or the reason for declining, which the user needs only if no other
	// method is left.
	r, why := iterative.Solve(ctx, d, s, steps)
	if !problem.Declined(why) {
		return r, why
	}
	r, err := solveByFactoring(ctx, d, s)
	if errors.Is(err, highdim.ErrTooLarge) {
		err = fmt.Errorf("%w; the iterative method %s, which a larger ridge penalty may cure",
			err, why.Error())
	}
	return r, err
}

// iterationBudget returns how many steps the iterative method may take, or 0 if it is not to be
// tried. When it gives up, it has then cost at most half as much as factoring does.
func iterationBudget(d *design.Design, s problem.Settings) int {
	// The comparison lstsq/small-factors sets these. Below noticeable cycles, a tenth of a second,
	// factoring is preferred because it gives the rank.
	const noticeable, usualSteps = 5e8, 200
	if d.X.Form != matrix.Sparse || s.OnlyDirect || d.Y.Cols == 0 {
		return 0
	}
	// The smaller of the design and its transpose would be factored. If there is no room for that,
	// iterating is the only way, whatever it costs.
	order := min(d.X.Rows, d.Width())
	if direct.Fits(order, d.Y.Cols, s) != nil {
		return iterative.MostSteps(d)
	}
	cycles := direct.Factoring(float64(order))
	if cycles < noticeable {
		return 0
	}
	steps := cycles / 2 / iterative.StepCost(d)
	// A budget that an ordinary problem would exhaust only adds to the time of factoring.
	if steps < usualSteps {
		return 0
	}
	return int(min(steps, float64(iterative.MostSteps(d))))
}

// solveByFactoring factors the design's transpose if that is smaller, or else the design.
func solveByFactoring(
	ctx context.Context, d *design.Design, s problem.Settings,
) (problem.Result, error) {
	wide, err := dual.Solve(ctx, d, s)
	if err == nil {
		return wide.Result, nil
	}
	if !problem.Declined(err) {
		return problem.Result{}, err
	}
	fit, err := direct.Fit(ctx, d, s)
	if err != nil {
		return problem.Result{}, err
	}
	return fit.Result(ctx)
}
