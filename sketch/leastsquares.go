package sketch

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// LeastSquares returns the coefficients that minimize ‖y − x·Coef‖, as accurately
// as Householder QR would. If x is wide or its columns are dependent, they are the
// minimizer of least norm. It chooses its [Method] from x's shape, sparsity and
// measured conditioning, and the same input always gives the same answer.
//
// For n rows and d < n columns it takes O(n·d²) time, or for sparse x usually
// O(d³) and a few passes over the entries. It does not copy x, and needs O(n + d²)
// memory. A wide x is copied, and n and d change places.
//
// A sparse x with thousands of rows and of columns is fitted by the [Iterative] method, in memory
// proportional to its entries. If that does not converge, x is factored after all, or the error
// is highdim.ErrTooLarge: the answer is never a rough one.
func LeastSquares(
	ctx context.Context, x mat.Matrix, y []float64, opts ...Option,
) (*Solution, error) {
	m, target, err := design.Arguments(ctx, x, y)
	if err != nil {
		return nil, err
	}
	r, err := lstsq.Solve(ctx, m, target, problem.Collect(opts))
	if err != nil {
		return nil, err
	}
	return solution(r, 0), nil
}

// LeastSquaresMulti is [LeastSquares] for each column of y, with one factorization
// of x.
func LeastSquaresMulti(ctx context.Context, x, y mat.Matrix, opts ...Option) ([]*Solution, error) {
	m, targets, err := multiArguments(ctx, x, y)
	if err != nil {
		return nil, err
	}
	r, err := lstsq.Solve(ctx, m, targets, problem.Collect(opts))
	if err != nil {
		return nil, err
	}
	solutions := make([]*Solution, targets.Cols)
	for target := range solutions {
		solutions[target] = solution(r, target)
	}
	return solutions, nil
}

// multiArguments checks x, all but its values, and returns y as dense float64.
func multiArguments(ctx context.Context, x, y mat.Matrix) (matrix.Matrix, linalg.Dense, error) {
	m, err := matrix.View(ctx, "x", x)
	if err != nil {
		return m, linalg.Dense{}, err
	}
	targets, err := matrix.Of(ctx, "y", y)
	if err == nil && targets.Form != matrix.Dense {
		err = memory.Fits("a dense copy of y", targets.Rows, targets.Cols, 8)
	}
	if err != nil {
		return m, linalg.Dense{}, err
	}
	return m, linalg.Of(targets.Block(0, targets.Rows, new([]float64))), nil
}
