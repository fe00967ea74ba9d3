package svd

import (
	"context"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/operator"
	"github.com/highdim-go/highdim/internal/parallel"
)

// BenchmarkFit sets these.
const (
	// productCost is the time of multiplying a vector by a dense A and then by Aᵀ, over that of
	// writing out one column of AᵀA. The latter is a quarter of the arithmetic, at a better rate.
	productCost = 6

	// cachedRows of a dense A stay in the cache from one product to the next.
	cachedRows = 48

	// sumRows of a dense A make one task of a sum over its rows.
	sumRows = 8 * linalg.GramRows
)

// gramMatrix is AᵀA or, if ofRows, AAᵀ.
type gramMatrix struct {
	a      operator.Operator
	ofRows bool
	meter  *parallel.Meter // counts the vectors multiplied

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
	tile, image []float64
	block       linalg.Block
}

var workspaces memory.Pool[workspace]

// mulInOnePass sets dst to AᵀA·v = Σ Bᵀ·(B·v) over runs of rows B. Reading A is much of the
// time, and this reads it once.
func mulInOnePass(ctx context.Context, a *operator.Dense, dst, v linalg.Dense) error {
	rows, cols := a.Dims()
	return linalg.SumBlocks(ctx, dst, rows, sumRows/4, func(sum linalg.Dense, lo, hi int) error {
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

// writeOutIfCheaper computes AᵀA for a dense A with so few columns that this takes less time
// than the products that k components would need.
func (g *gramMatrix) writeOutIfCheaper(ctx context.Context, k int) error {
	a, dense := g.a.(*operator.Dense)
	rows, cols := g.a.Dims()
	if !dense || g.ofRows || cols > productCost*typicalProducts(k) {
		return nil
	}
	if memory.Fits("the Gram matrix", parallel.Workers(ctx)+2, cols, cols, 8) != nil {
		return nil //nolint:nilerr // the products need less memory
	}
	gram := linalg.New(cols, cols)
	alone := parallel.WithWorkers(ctx, 1) // the tasks already fill the pool
	err := linalg.SumBlocks(ctx, gram, rows, sumRows, func(sum linalg.Dense, lo, hi int) error {
		return addGram(alone, sum, a, lo, hi)
	})
	if err != nil {
		return err
	}
	for i := range cols {
		for j := range i {
			gram.Row(i)[j] = gram.Row(j)[i]
		}
	}
	g.written = &gram
	return nil
}

// addGram adds the terms of rows [lo, hi) to the upper triangle of sum.
func addGram(ctx context.Context, sum linalg.Dense, a *operator.Dense, lo, hi int) error {
	const tileRows = 4 // centred in the first-level cache, on their way into the block
	w := workspaces.Get()
	defer workspaces.Put(w)
	for first := lo; first < hi; first += linalg.GramRows {
		end := min(hi, first+linalg.GramRows)
		w.block.Reset(end-first, sum.Cols)
		for i := first; i < end; i += tileRows {
			w.block.Set(i-first, 0, a.Tile(i, min(end, i+tileRows), 0, sum.Cols, &w.tile))
		}
		if err := w.block.Gram(ctx, linalg.Add, sum); err != nil {
			return err
		}
	}
	return nil
}
