package sketch

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/lstsq/penalty"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
)

// RidgeChoice is the best ridge fit of one target, and the errors that it was chosen by.
type RidgeChoice struct {
	// Solution is the fit under Penalty. Its Cond may be that under a smaller penalty.
	Solution

	// Penalty has the least error, and is the largest of any that tie.
	Penalty float64

	// Errors holds the leave-one-out error of each penalty, in their order: the weighted mean
	// of the squared differences between each row's target and what a fit to the other rows
	// predicts. It is +Inf for a penalty so slight that some row's leverage is 1 to rounding.
	Errors []float64
}

// Predict is [Solution.Predict] for the fit under Penalty.
func (c *RidgeChoice) Predict(ctx context.Context, x mat.Matrix) ([]float64, error) {
	if c == nil { // on which a promoted method would panic
		return nil, errs.Inputf("the RidgeChoice is nil")
	}
	return c.Solution.Predict(ctx, x)
}

// ChooseRidge finds, for each column of y, the exact leave-one-out error of each ridge penalty,
// and the fit under the best. One target is a column: mat.NewVecDense(len(y), y). The penalties
// are finite and above 0, and it takes the options of [LeastSquares] but [WithRidge].
//
// One factorization serves all the targets and at least six decades of penalties, to about ten
// digits, however the columns are scaled. With m the lesser of x's dimensions, it needs O(m²)
// memory and the time of a few fits by factoring, plus O(m) for each row, penalty and target. A
// wide x is copied.
//
// To give all the targets one penalty, add up their Errors and call [LeastSquaresMulti].
func ChooseRidge(
	ctx context.Context, x, y mat.Matrix, penalties []float64, opts ...Option,
) ([]*RidgeChoice, error) {
	m, targets, err := multiArguments(ctx, x, y)
	if err != nil {
		return nil, err
	}
	found, err := penalty.Choose(ctx, m, targets, penalties, problem.Collect(opts))
	if err != nil {
		return nil, err
	}
	choices := make([]*RidgeChoice, len(found))
	for target, c := range found {
		choices[target] = &RidgeChoice{*solution(c.Result, 0), c.Penalty, c.Errors}
	}
	return choices, nil
}
