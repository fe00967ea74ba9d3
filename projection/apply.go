package projection

// What all projectors do around their product: checking the input, and making the result.

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// multiplier is the part in which projectors differ.
type multiplier interface {
	// Dim is 0 for a nil or zero projector.
	Dim() int

	// multiply sets dst, which holds zeros, to the image of each row of x. It refuses NaN and
	// Inf, or lets them reach dst. It may advance the meter by one for each row.
	multiply(ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter) error
}

var errZeroValue = errs.Inputf("the projector was not made by a New, Fit or Load function")

// project is Projector.Project.
func project(ctx context.Context, p multiplier, x mat.Matrix) (*mat.Dense, error) {
	m, err := matrix.View(ctx, "x", x)
	if err != nil {
		return nil, err
	}
	image, err := apply(ctx, p, "x", m)
	if err != nil {
		return nil, err
	}
	return matrix.AsDense(m.Rows, p.Dim(), image), nil
}

// projectVector is Projector.ProjectVector.
func projectVector(ctx context.Context, p multiplier, v mat.Vector) (*mat.VecDense, error) {
	row, err := matrix.Vector("v", v, new([]float64))
	if err != nil {
		return nil, err
	}
	image, err := apply(ctx, p, "v", row.Matrix(v.Len()))
	if err != nil {
		return nil, err
	}
	return mat.NewVecDense(p.Dim(), image), nil
}

// apply returns the image of x, row after row. name is the argument's, for errors.
func apply(ctx context.Context, p multiplier, name string, x matrix.Matrix) ([]float64, error) {
	if p.Dim() == 0 {
		return nil, errZeroValue
	}
	dim := p.Dim()
	if err := memory.Fits("the projection", x.Rows, dim, 8); err != nil {
		return nil, err
	}
	image := linalg.New(x.Rows, dim)
	ctx, meter := parallel.Track(ctx, x.Rows)
	if err := p.multiply(ctx, image, x, meter); err != nil {
		return nil, err
	}
	// The image is usually far smaller than x, so it is the cheaper place to look for NaN.
	if err := x.CheckImage(ctx, name, image.Data, dim); err != nil {
		return nil, err
	}
	meter.Finish()
	return image.Data, nil
}
