// Package projection maps points to fewer dimensions by a random linear map,
// which nearly keeps their distances and angles.
//
// A projector is only a dimension and a seed, so there is nothing to fit or save:
// the same two numbers give the same map in any process. What it does with column
// j depends on j alone, so a vocabulary may grow without moving the points already
// projected, and unused sparse columns cost nothing. A row's result has the same
// bits alone or in any batch.
//
// [Dimension] gives the dimension that guarantees a stated distortion. Far fewer
// often serve: each squared distance has a relative standard deviation of
// √(2/dim) at most.
package projection

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Projector is a linear map to Dim dimensions. The projectors of this package are
// scaled so that squared lengths are kept on average, and are safe for concurrent
// use.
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
	dim := math.Ceil(4 * math.Log(float64(n)) / (0.5 - eps/3) / eps / eps)
	if dim >= math.MaxInt64 {
		return 0, fmt.Errorf("%w: ε = %v needs %.3g dimensions", highdim.ErrTooLarge, eps, dim)
	}
	return max(1, int64(dim)), nil
}

func checkDim(dim int) error {
	if dim < 1 {
		return errs.Inputf("the dimension is %d, not positive", dim)
	}
	return nil
}

// linearMap writes the image of each row of x to dst, and may advance the meter by one
// for each row. NaN and Inf in x reach dst.
type linearMap func(ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter) error

func (f linearMap) project(ctx context.Context, dim int, x mat.Matrix) (*mat.Dense, error) {
	m, err := matrix.View(ctx, "x", x)
	if err != nil {
		return nil, err
	}
	out, err := f.apply(ctx, dim, "x", &m)
	if err != nil {
		return nil, err
	}
	return matrix.AsDense(m.Rows, dim, out), nil
}

func (f linearMap) projectVector(ctx context.Context, dim int, v mat.Vector) (*mat.VecDense, error) {
	buf := vectors.Get()
	defer vectors.Put(buf)
	r, err := matrix.Vector("v", v, buf)
	if err != nil {
		return nil, err
	}
	m := r.Matrix(v.Len())
	out, err := f.apply(ctx, dim, "v", &m)
	if err != nil {
		return nil, err
	}
	return mat.NewVecDense(dim, out), nil
}

var vectors memory.Pool[[]float64]

func (f linearMap) apply(ctx context.Context, dim int, name string, x *matrix.Matrix) ([]float64, error) {
	if dim == 0 {
		return nil, errs.Inputf("the projector was not made by NewGaussian or NewSparseSign")
	}
	if err := memory.Fits("the projection", x.Rows, dim, 8); err != nil {
		return nil, err
	}
	out := memory.Make[float64](x.Rows * dim)
	ctx, meter := parallel.Track(ctx, x.Rows)
	if x.Entries() == 0 {
		clear(out)
	} else if err := f(ctx, linalg.Wrap(x.Rows, dim, out), *x, meter); err != nil {
		return nil, err
	}
	if err := x.CheckImage(ctx, name, out, dim); err != nil {
		return nil, err
	}
	meter.Finish()
	return out, nil
}
