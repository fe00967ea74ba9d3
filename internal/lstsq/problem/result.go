package problem

import (
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
)

// The names of the methods.
const (
	Cholesky  = "Cholesky"
	QR        = "QR"
	Sketched  = "sketch-and-precondition"
	Dual      = "dual"
	Iterative = "iterative"
)

// UnknownRank is the rank of a result whose method found dependent columns, but not how many.
const UnknownRank = -1

// Result is the answer for each target.
type Result struct {
	Coef      linalg.Dense // a row for each target
	Intercept []float64    // 0 without one
	Residual  []float64    // the weighted norms, without any penalty
	Rank      int          // of the predictors, or UnknownRank
	Cond      float64      // an estimate for the independent predictors, scaled to length 1
	Method    string       // one of the names above
}

// SetCoef sets the coefficients and the intercepts from those of a shifted design, a row for
// each target, and keeps their storage. If fixed is 1, column 0 is the intercept's.
//
// shift, which may be nil, holds s for the predictors and then t for the targets. As
// y − t = b + (x − s)·coef, the caller's intercept is b + t − s·coef.
func (r *Result) SetCoef(coef linalg.Dense, fixed int, shift []float64) error {
	r.Coef = coef.Slice(0, coef.Rows, fixed, coef.Cols)
	r.Intercept = make([]float64, coef.Rows)
	for target := range coef.Rows {
		row := coef.Row(target)
		if fixed > 0 {
			r.Intercept[target] = row[0]
		}
		// The shift of the ones is 0, so the product may take in the intercept's entry.
		if shift != nil {
			r.Intercept[target] += shift[coef.Cols+target] - kernel.Dot(row, shift)
		}
		if !Finite(row) {
			return OutOfRange("a coefficient")
		}
	}
	if !Finite(r.Intercept) {
		return OutOfRange("a coefficient")
	}
	return nil
}

// OneTarget returns the result for the given target alone, in storage of its own.
func (r Result) OneTarget(target int) Result {
	r.Coef = r.Coef.Slice(target, target+1, 0, r.Coef.Cols).Clone()
	r.Intercept = []float64{r.Intercept[target]}
	r.Residual = []float64{r.Residual[target]}
	return r
}
