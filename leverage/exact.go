// Package leverage measures how much each row matters to a least-squares fit.
//
// The leverage score of row i of X is entry (i, i) of the projection on X's column
// space, xᵢ·(XᵀX)⁺·xᵢᵀ: the share that the row's own target has in its fitted
// value. Scores lie in [0, 1] and add up to the rank.
//
// [Exact] computes them and [Approximate] estimates them from a sketch. Drawing
// rows in proportion to them, with a sketch.RowSampler of [SampleSize] rows, gives
// a small problem that stands in for the whole. Wide data has exact scores of 1, and
// [LowRank] scores its rows, or its columns, within the leading components.
//
// [Fit] and [FitAccumulated] give a regression as a [Model] that can be saved. It has
// standard errors, tests and intervals ([Inference]), also robust and clustered ones, and
// each row's [Influence]: what leaving it out would change, without refitting.
//
// Rank is judged as in package sketch, after scaling the columns, with the same
// tolerance.
package leverage

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/lstsq/scores"
	"github.com/highdim-go/highdim/internal/matrix"
)

// LeverageEstimator computes or estimates the leverage score of each row of x.
type LeverageEstimator interface {
	Scores(ctx context.Context, x mat.Matrix) ([]float64, error)
}

// Exact computes leverage scores to rounding, for any shape and rank. For weights
// or an intercept, see [Model.Scores].
type Exact struct {
	// Ridge, if positive, gives the ridge scores xᵢ·(XᵀX + Ridge·I)⁻¹·xᵢᵀ, which add
	// up to the effective number of coefficients of a fit with that penalty.
	Ridge float64

	// Tolerance is the rank tolerance of sketch.WithTolerance; 0 means 1e-13.
	Tolerance float64

	// QR takes the scores from a QR factorization, as sketch.WithQR does, even where
	// the Gram matrix of a well-conditioned x would give them faster.
	QR bool
}

// Scores returns the score of each row. Their relative error is about 1e-11 at
// worst, or 1e-16 times the condition number of the scaled columns if that is more,
// as with Householder QR.
//
// For n rows and d < n columns it takes O(n·d²) time, or for sparse, well
// conditioned x O(d³) and the squares of the rows' entry counts. It does not copy
// x, and needs O(n + d²) memory. A wide x is copied, and n and d change places.
func (e Exact) Scores(ctx context.Context, x mat.Matrix) ([]float64, error) {
	m, err := matrix.View(ctx, "x", x)
	if err != nil {
		return nil, err
	}
	return scores.Exact(ctx, m, problem.Options{Ridge: e.Ridge, Tolerance: e.Tolerance, QR: e.QR})
}
