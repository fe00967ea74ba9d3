package svd

import (
	"context"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/operator"
	"github.com/highdim-go/highdim/internal/parallel"
)

// BenchmarkFit sets these sizes.
const (
	cachedRows = 48  // of a dense A stay in the cache from one product to the next
	taskRows   = 512 // of a dense A make one task of both products
)

// gramMatrix is AᵀA or, if ofRows, AAᵀ.
//
// Its eigenvalues are A's squared singular values, and its eigenvectors A's right singular vectors
// or, if ofRows, the left ones.
type gramMatrix struct {
	a      operator.Operator // A, centred if that was asked for
	ofRows bool              // A has fewer rows than columns in use
	meter  *parallel.Meter   // counts the vectors multiplied

	written *linalg.Dense // the matrix itself, or nil
	between []float64     // the block between the two products
}

// dim returns the number of rows and columns.
func (g *gramMatrix) dim() int {
	rows, cols := g.a.Dims()
	if g.ofRows {
		return rows
	}
	return cols
}

// mul sets dst to the Gram matrix times v.
func (g *gramMatrix) mul(ctx context.Context, dst, v linalg.Dense) error {
	defer g.meter.Add(v.Cols)
	if g.written != nil {
		return (&operator.Dense{X: g.written.Matrix()}).Mul(ctx, dst, v)
	}
	if a, ok := g.a.(*operator.Dense); ok && !g.ofRows {
		return mulInOnePass(ctx, a, dst, v)
	}
	// Otherwise it takes two products, and the block between them has A's longer side.
	length, cols := g.a.Dims()
	first, second := g.a.Mul, g.a.MulT
	if g.ofRows {
		length = cols
		first, second = second, first
	}
	if err := memory.Fits("a block of vectors", length, linalg.Padded(v.Cols), 8); err != nil {
		return err
	}
	between := linalg.PaddedScratch(&g.between, length, v.Cols)
	if err := first(ctx, between, v); err != nil {
		return err
	}
	return second(ctx, dst, between)
}

// workspace is what a task of a pass over a dense A needs.
type workspace struct {
	tile  []float64 // some rows of A, if they cannot be read in place
	image []float64 // their product with a block
}

var workspaces memory.Pool[workspace]

// mulInOnePass sets dst to AᵀA·v = Σ Bᵀ·(B·v) over runs of rows B. Reading A is much of the
// time, and this reads it once.
func mulInOnePass(ctx context.Context, a *operator.Dense, dst, v linalg.Dense) error {
	rows, cols := a.Dims()
	return linalg.SumBlocks(ctx, dst, rows, taskRows, func(sum linalg.Dense, lo, hi int) error {
		w := workspaces.Get()
		defer workspaces.Put(w)
		for i := lo; i < hi; i += cachedRows {
			tile := a.Tile(i, min(hi, i+cachedRows), 0, cols, &w.tile)
			image := linalg.PaddedScratch(&w.image, tile.Rows, v.Cols)
			linalg.Product(linalg.Set, image, tile, v)
			linalg.ProductT(linalg.Add, sum, tile, image)
		}
		return nil
	})
}
