// Package projection maps points to fewer dimensions.
//
// # Random projections
//
// [Gaussian] and [SparseSign] nearly keep all distances and angles, whatever the data.
// Each is only a dimension and a seed, so there is nothing to fit or save:
// the same two numbers give the same map in any process. What it does with column
// j depends on j alone, so a vocabulary may grow without moving the points already
// projected, and unused sparse columns cost nothing.
//
// They are scaled so that squared lengths are kept on average. [Dimension] gives the
// dimension that guarantees a stated distortion. Far fewer often serve: each squared
// distance has a relative standard deviation of √(2/dim) at most.
//
// # Fitted projections
//
// [FitSVD] and [FitPCA] find the directions in which the data varies most. In a few dozen
// or hundred dimensions they keep far more of its structure than a random map does. The
// price is a fit, and a model to save.
package projection

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
)

// Projector is a map to Dim dimensions, linear but for the centring of [FitPCA]. The
// projectors of this package are safe for concurrent use, and give a row's result the same
// bits alone or in any batch.
type Projector interface {
	// Dim returns the number of columns in a result.
	Dim() int

	// Project maps each row of x.
	Project(ctx context.Context, x mat.Matrix) (*mat.Dense, error)

	// ProjectVector maps one point, as Project maps a row.
	ProjectVector(ctx context.Context, v mat.Vector) (*mat.VecDense, error)
}

// Dimension returns the Johnson–Lindenstrauss dimension for n points,
//
//	⌈4 ln n / (ε²/2 − ε³/3)⌉,  0 < ε < 1,
//
// and at least 1. At that dimension a [Gaussian] projection changes any one squared
// distance by a factor outside 1 ± ε with probability at most 2/n² (Dasgupta and
// Gupta, 2003). It does not depend on the number of columns, and may exceed it.
func Dimension(n int, eps float64) (int64, error) {
	if n < 1 {
		return 0, errs.Inputf("the number of points is %d, not positive", n)
	}
	if !(eps > 0 && eps < 1) {
		return 0, errs.Inputf("ε is %v, outside (0, 1)", eps)
	}
	// Dividing by ε twice keeps a tiny one from underflowing.
	dim := math.Ceil(4 * math.Log(float64(n)) / (0.5 - eps/3) / eps / eps)
	if dim >= math.MaxInt64 {
		return 0, errs.TooLargef("ε = %v needs %.3g dimensions", eps, dim)
	}
	return max(1, int64(dim)), nil
}

func checkDim(dim int) error {
	if dim < 1 {
		return errs.Inputf("the dimension is %d, not positive", dim)
	}
	return nil
}
