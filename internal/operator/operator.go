// Package operator multiplies a matrix, or its transpose, by blocks of vectors. The matrix
// may be centred and scaled on the way, and a sparse one stays sparse. Iterative methods,
// which see a matrix only through such products, stand on it.
//
// A block is a row-major matrix with a vector in each column. Blocks of one vector, and
// those of a multiple of 8 from linalg.NewPadded, are the fastest; others are copied first.
// Results have the same bits for any number of workers.
//
// [Normal] and [Crossed] serve the iterative least-squares method, with one vector at a time.
// [Dense.Gram] writes out AᵀA or AAᵀ, where that is quicker than many products.
package operator

import (
	"context"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// Options turn a matrix x into
//
//	A = diag(RowScale) · (x − 1·Centreᵀ).
//
// Each slice may be nil, which changes nothing. The operator keeps them, and x.
type Options struct {
	Centre   []float64 // for each column
	RowScale []float64 // for each row
}

// Operator is a matrix A. Products may run concurrently, and dst must not overlap the
// block that is multiplied. Values are not checked: NaN and Inf reach the result.
type Operator interface {
	// Dims returns the shape of A.
	Dims() (rows, cols int)

	// Mul sets dst to A·v.
	Mul(ctx context.Context, dst, v linalg.Dense) error

	// MulT sets dst to Aᵀ·u.
	MulT(ctx context.Context, dst, u linalg.Dense) error
}

// New returns the operator for a matrix of any form. A dense one is read in place. A sparse
// one takes 16 more bytes an entry, or 24 with Options, and some for each column: see
// [KeepColumns] if few are in use.
func New(ctx context.Context, x matrix.Matrix, opts Options) (Operator, error) {
	if x.Form == matrix.Sparse {
		return newSparse(ctx, x, opts)
	}
	return &Dense{X: x, Options: opts}, nil
}

// scratch holds padded copies of blocks, and parts of a dense A.
var scratch memory.Pool[[]float64]

// padded returns v if its width is a multiple of the kernels', and otherwise a copy in
// *buf with zeros after each row.
func padded(v linalg.Dense, buf *[]float64) (linalg.Dense, error) {
	if v.Cols == linalg.Padded(v.Cols) {
		return v, nil
	}
	if err := memory.Fits("a block of vectors", v.Rows, linalg.Padded(v.Cols), 8); err != nil {
		return linalg.Dense{}, err
	}
	out := linalg.PaddedScratch(buf, v.Rows, v.Cols)
	clear(out.Data)
	linalg.Copy(out, v)
	return out, nil
}
