package svd

// If A has a short side, writing out its Gram matrix once is quicker than all the products.

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/operator"
	"github.com/highdim-go/highdim/internal/parallel"
)

// BenchmarkFit sets these.
const (
	// denseProductCost is the time of multiplying a vector by a dense A and then by Aᵀ, over that
	// of writing out one column of the Gram matrix. The latter is a quarter of the arithmetic, at
	// a better rate.
	denseProductCost = 6

	// pairCost is the time of adding the product of two sparse entries to the Gram matrix, over
	// that of one entry's part in the two products with a vector.
	pairCost = 4

	// sumLength is how much of a dense A's long side makes one task.
	sumLength = 8 * linalg.GramRows
)

// writeOutIfCheaper computes the Gram matrix if that takes less time than the products that k
// components would need, and there is room for it.
func (g *gramMatrix) writeOutIfCheaper(ctx context.Context, in *input, k int) error {
	dim := g.dim()
	ctx, workers := parallel.Pin(ctx)
	// There is a sum for each worker, a spare one and the total.
	if 8*float64(workers+2)*float64(dim)*float64(dim) > float64(memory.Limit()) {
		return nil
	}
	var write func(gram linalg.Dense) error
	a, dense := g.a.(*operator.Dense)
	switch {
	case dense && dim <= denseProductCost*typicalProducts(k):
		write = func(gram linalg.Dense) error { return denseGram(ctx, gram, a, g.ofRows) }
	case !dense && !g.ofRows && sparseGramPays(&in.x, k):
		write = func(gram linalg.Dense) error { return sparseGram(ctx, gram, &in.x, in.mean) }
	default:
		return nil
	}

	gram := linalg.New(dim, dim)
	if err := write(gram); err != nil {
		return err
	}
	for i := range dim {
		for j := range i {
			gram.Row(i)[j] = gram.Row(j)[i]
		}
	}
	g.written = &gram
	return nil
}

// denseGram sets the upper triangle of gram to AᵀA or, if ofRows, to AAᵀ.
func denseGram(ctx context.Context, gram linalg.Dense, a *operator.Dense, ofRows bool) error {
	length, cols := a.Dims()
	if ofRows {
		length = cols
	}
	alone := parallel.WithWorkers(ctx, 1) // the tasks already fill the pool
	return linalg.SumBlocks(ctx, gram, length, sumLength, func(sum linalg.Dense, lo, hi int) error {
		w := workspaces.Get()
		defer workspaces.Put(w)
		for first := lo; first < hi; first += linalg.GramRows {
			end := min(hi, first+linalg.GramRows)
			if ofRows {
				w.loadColumns(a, first, end)
			} else {
				w.loadRows(a, first, end)
			}
			if err := w.block.Gram(alone, linalg.Add, sum); err != nil {
				return err
			}
		}
		return nil
	})
}

// loadRows makes the block rows [lo, hi) of A.
func (w *workspace) loadRows(a *operator.Dense, lo, hi int) {
	const step = 4 // rows that are centred in the first-level cache, on their way to the block
	_, cols := a.Dims()
	w.block.Reset(hi-lo, cols)
	for i := lo; i < hi; i += step {
		w.block.Set(i-lo, 0, a.Tile(i, min(hi, i+step), 0, cols, &w.tile))
	}
}

// loadColumns makes the block the transpose of columns [first, end) of A.
func (w *workspace) loadColumns(a *operator.Dense, first, end int) {
	const step = 24 // rows of A that fill one of the block's panels
	rows, _ := a.Dims()
	w.block.Reset(end-first, rows)
	for i := 0; i < rows; i += step {
		tile := a.Tile(i, min(rows, i+step), first, end, &w.tile)
		transposed := linalg.Scratch(&w.transposed, tile.Cols, tile.Rows)
		linalg.Transpose(transposed, tile)
		w.block.Set(0, i, transposed)
	}
}

// sparseGramPays reports whether xᵀx is smaller than x, and takes less time to write out than
// the products for k components.
func sparseGramPays(x *matrix.Matrix, k int) bool {
	pairs := 0.0
	for i := range x.Rows {
		entries := float64(x.Ptr[i+1] - x.Ptr[i])
		pairs += entries * (entries + 1) / 2
	}
	size := float64(x.Entries() + x.Rows)
	return float64(x.Cols)*float64(x.Cols) < 2*size &&
		pairCost*pairs < float64(typicalProducts(k))*size
}

// sparseGram sets the upper triangle of gram to AᵀA, where A is x less its column means, or x
// itself if mean is nil.
//
// For n rows that is xᵀx − n·mean·meanᵀ. As in package operator, the columns that every row
// stores are centred first, since only they can have an offset that would cancel every digit.
func sparseGram(ctx context.Context, gram linalg.Dense, x *matrix.Matrix, mean []float64) error {
	// before is subtracted from the stored values, and after is the mean of what that leaves.
	before, after := make([]float64, x.Cols), make([]float64, x.Cols)
	if mean != nil {
		for j, count := range storedCounts(x) {
			if count == x.Rows {
				before[j] = mean[j]
			} else {
				after[j] = mean[j]
			}
		}
	}
	taskSize := x.RowsFor(max(matrix.PassEntries, x.Cols*x.Cols/4)) // enough to repay a sum
	err := linalg.SumBlocks(ctx, gram, x.Rows, taskSize, func(sum linalg.Dense, lo, hi int) error {
		var values []float64
		for i := lo; i < hi; i++ {
			row := x.Row(i, nil)
			values = values[:0]
			for k, j := range row.Ind {
				values = append(values, row.Val[k]-before[j])
			}
			for k, j := range row.Ind {
				out := sum.Row(j)
				for l := k; l < len(values); l++ {
					out[row.Ind[l]] += values[k] * values[l]
				}
			}
		}
		return nil
	})
	for j, m := range after {
		kernel.Axpy(-float64(x.Rows)*m, after, gram.Row(j))
	}
	return err
}

// storedCounts returns the number of entries in each column of a sparse x.
func storedCounts(x *matrix.Matrix) []int {
	counts := make([]int, x.Cols)
	for _, j := range x.Ind[x.Ptr[0]:x.Ptr[x.Rows]] {
		counts[j]++
	}
	return counts
}
