// Package gaussian multiplies rows by a matrix of normal numbers that a seed defines. It serves
// package projection and the hyperplanes of package lsh.
//
// An entry depends only on the seed, its input column and its output, so the matrix is never stored
// whole. Sparse rows need only the entries of the columns that they use, which package tabulated
// arranges. Dense rows take matrix products (dense.go).
package gaussian

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/tabulated"
)

// Operator is a linear map to dim outputs. Its entries are independent normal numbers of variance
// 1/dim, rounded to float32. It is safe for concurrent use.
type Operator struct {
	dim  int
	key  random.Key
	kept atomic.Pointer[denseOperator] // for the last dense width, if that is small
}

// New returns the operator that a seed defines, for dim ≥ 1.
func New(dim int, seed uint64) *Operator {
	return &Operator{dim: dim, key: random.New(seed, "gaussian projection")}
}

// Multiply writes the image of each row of x, which has some entries, to dst. It may advance the
// meter by one for each row. NaN and Inf in x reach dst.
func (g *Operator) Multiply(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter,
) error {
	if x.Form == matrix.Sparse {
		return tabulated.Operator{Dim: g.dim, Entries: g.entries}.Multiply(ctx, dst, x, meter)
	}
	op, err := g.operator(ctx, x.Cols)
	if err != nil {
		return err
	}
	return op.multiply(ctx, dst, x, meter)
}

// entries is a tabulated.EntryFunc. Each input column has its own stream, indexed by output.
func (g *Operator) entries(dst []float32, work []float64, j, first int) {
	g.key.Sub(uint64(j)).Normals(work, uint64(first))
	kernel.Narrow(dst, 1/math.Sqrt(float64(g.dim)), work)
}
