package svd

// If A has a short side, writing out its Gram matrix once is quicker than all the products.

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/operator"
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
)

// writeOutIfCheaper computes the Gram matrix if that takes less time than the products that k
// components would need, and there is room for it.
func (g *gramMatrix) writeOutIfCheaper(ctx context.Context, in *input, k int) error {
	dim := g.dim()
	// The choice affects rounding, so it must not depend on the number of workers.
	if 4*8*float64(dim)*float64(dim) > float64(memory.Limit()) {
		return nil
	}
	// A sparse AAᵀ is never written out, as its pairs of entries lie in different rows.
	var gram linalg.Dense
	var err error
	a, dense := g.a.(*operator.Dense)
	switch {
	case dense && dim <= denseProductCost*typicalProducts(k):
		gram, err = a.Gram(ctx, g.ofRows)
	case !dense && !g.ofRows && sparseGramPays(&in.x, k):
		gram = linalg.New(dim, dim)
		err = sparseGram(linalg.WithRoomForSums(ctx, dim, dim), gram, &in.x, in.mean)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	// Products read the whole matrix, and only its upper triangle has been set.
	for i := range dim {
		for j := range i {
			gram.Row(i)[j] = gram.Row(j)[i]
		}
	}
	g.written = &gram
	return nil
}

// sparseGramPays reports whether xᵀx is smaller than x, and takes less time to write out than
// the products for k components.
func sparseGramPays(x *matrix.Matrix, k int) bool {
	pairs := 0.0
	for i := range x.Rows {
		entries := float64(x.Ptr[i+1] - x.Ptr[i])
		pairs += entries * (entries + 1) / 2
	}
	// The work of one vector's two products, in which a row counts as an entry.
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
	// Take away n·after·afterᵀ, which completes the centring.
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
