package projection

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/gaussian"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Gaussian is a Projector whose entries are independent normal numbers of variance
// 1/dim, rounded to float32 so that more of them stay in the cache. It takes dim
// float64 multiply-adds for each stored value.
//
// The entries are made when needed. For dense input, a projector keeps those of the
// last width that it met, if they take at most 16 MiB.
type Gaussian struct {
	dim      int
	operator *gaussian.Operator
}

// NewGaussian returns the Gaussian projector to dim dimensions that the seed
// defines.
func NewGaussian(dim int, seed uint64) (*Gaussian, error) {
	if err := checkDim(dim); err != nil {
		return nil, err
	}
	return &Gaussian{dim: dim, operator: gaussian.New(dim, seed)}, nil
}

// Dim returns the number of columns in a result.
func (p *Gaussian) Dim() int {
	if p == nil {
		return 0
	}
	return p.dim
}

// Project maps each row of x.
func (p *Gaussian) Project(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return project(ctx, p, x)
}

// ProjectVector maps one point, as Project maps a row.
func (p *Gaussian) ProjectVector(ctx context.Context, v mat.Vector) (*mat.VecDense, error) {
	return projectVector(ctx, p, v)
}

func (p *Gaussian) multiply(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter,
) error {
	// dst holds zeros already, and the operator needs some entries.
	if x.Entries() == 0 {
		return ctx.Err()
	}
	return p.operator.Multiply(ctx, dst, x, meter)
}
