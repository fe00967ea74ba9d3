package projection

import (
	"context"
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
)

// Gaussian is a Projector whose entries are independent normal numbers of variance
// 1/dim, rounded to float32 so that more of them stay in the cache. It takes dim
// float64 multiply-adds for each stored value.
//
// The entries are made when needed. For dense input, a projector keeps those of the
// last width that it met, if they take at most 16 MiB.
type Gaussian struct {
	dim  int
	key  random.Key
	kept atomic.Pointer[denseOperator]
}

// NewGaussian returns the Gaussian projector to dim dimensions that the seed
// defines.
func NewGaussian(dim int, seed uint64) (*Gaussian, error) {
	if err := checkDim(dim); err != nil {
		return nil, err
	}
	return &Gaussian{dim: dim, key: random.New(seed, "gaussian projection")}, nil
}

// Dim returns the number of columns in a result.
func (p *Gaussian) Dim() int { return p.dim }

// Project maps each row of x.
func (p *Gaussian) Project(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return linearMap(p.multiply).project(ctx, p.dim, x)
}

// ProjectVector maps one point, as Project maps a row.
func (p *Gaussian) ProjectVector(ctx context.Context, v mat.Vector) (*mat.VecDense, error) {
	return linearMap(p.multiply).projectVector(ctx, p.dim, v)
}

func (p *Gaussian) multiply(ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter) error {
	if x.Form == matrix.Sparse {
		return tabulated{p.dim, p.entries}.multiply(ctx, dst, x, meter)
	}
	return p.multiplyDense(ctx, dst, x, meter)
}

// entries is as in tabulated.
func (p *Gaussian) entries(dst []float32, values []float64, j, first int) {
	p.key.Sub(uint64(j)).Normals(values, uint64(first))
	kernel.Narrow(dst, 1/math.Sqrt(float64(p.dim)), values)
}
