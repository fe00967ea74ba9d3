package sketch

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/matvec"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Solution is a least-squares fit: y ≈ x·Coef + Intercept.
type Solution struct {
	Coef      []float64 // one for each column of x
	Intercept float64   // 0 without WithIntercept

	// Rank is the number of independent columns, the intercept's included. A
	// ridge penalty makes them all independent, unless it is lost in rounding.
	//
	// It is UnknownRank if the Iterative method found that columns are dependent.
	Rank int

	// ResidualNorm is √Σ weight·(y − fit)², without the ridge penalty.
	ResidualNorm float64

	// Cond estimates, to within a small factor, the condition number of the
	// independent columns, centred if there is an intercept and scaled to length 1. The
	// coefficients may be that many times as sensitive to errors in the data as the fitted
	// values are.
	Cond float64

	Method Method
}

// UnknownRank is the Rank of a Solution whose columns are dependent, in a number that its method
// cannot tell. The coefficients still have the least norm. [WithRank] gets the rank.
const UnknownRank = -1

// Method names the way in which a Solution was found. Each has a backward error near
// rounding.
type Method string

// The methods.
const (
	// Cholesky factors a Gram matrix that proved well conditioned, and refines
	// the answer against the data.
	Cholesky Method = "Cholesky"
	// QR uses Householder reflections.
	QR Method = "QR"
	// Preconditioned iterates with the factor of a sparse sign sketch until the
	// backward error is measured to be that of rounding.
	Preconditioned Method = "sketch-and-precondition"
	// Dual factors the transpose of a matrix with more columns than rows.
	Dual Method = "dual"
	// Iterative runs conjugate gradients on a sparse matrix that is large both ways, until
	// the backward error is measured to be about 1e-14. Its Cond is an estimate from below,
	// and for a wide x is that of the columns in the caller's units.
	Iterative Method = "iterative"
)

// solution returns the answer for one target.
func solution(r problem.Result, target int) *Solution {
	return &Solution{
		Coef:         slices.Clip(r.Coef.Row(target)), // the next target's follow in memory
		Intercept:    r.Intercept[target],
		Rank:         r.Rank,
		ResidualNorm: r.Residual[target],
		Cond:         r.Cond,
		Method:       Method(r.Method),
	}
}

// Predict returns x·Coef + Intercept. A mat.Vector is taken as one row, unless there is only
// one coefficient; it is then a column of rows.
//
// A Solution is only its coefficients. If columns are dependent, every row gets the value under
// those of least norm; a leverage.Model tells the rows about which the data say nothing.
func (s *Solution) Predict(ctx context.Context, x mat.Matrix) ([]float64, error) {
	if s == nil {
		return nil, errs.Inputf("the solution is nil")
	}
	m, err := matrix.InPlace("x", design.AsRows(x, len(s.Coef)))
	if err != nil {
		return nil, err
	}
	if _, cols := m.Dims(); cols != len(s.Coef) {
		return nil, errs.Inputf("x has %d columns but the solution has %d coefficients",
			cols, len(s.Coef))
	}
	ctx, meter := parallel.Track(ctx, 1)
	fitted, err := matvec.Affine(ctx, "x", m, s.Coef, s.Intercept)
	if err == nil {
		meter.Finish()
	}
	return fitted, err
}
