package operator

import (
	"context"
	"errors"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// The comparisons svd/pca-fashion and lstsq/ridge-* set these sizes.
const (
	// sumLength is the most of A's long side that makes one task.
	sumLength = 8 * linalg.GramRows

	// mostSummed is the largest order at which each worker has a Gram matrix of its own. Past it,
	// one block's product is enough work for all to share.
	mostSummed = 1200
)

// Gram returns the upper triangle of AᵀA or, if ofRows, of AAᵀ. What lies below the diagonal is
// unspecified. The caller makes sure that there is room for four such matrices.
func (a *Dense) Gram(ctx context.Context, ofRows bool) (linalg.Dense, error) {
	// The result is order × order, and each entry is a sum of length terms.
	length, order := a.Dims()
	if ofRows {
		length, order = order, length
	}
	pool := linalg.WithRoomForSums(ctx, order, order)
	// Small whole numbers have a quicker way, which gives up at the first value that is not one.
	if !ofRows && a.RowScale == nil {
		gram, err := a.wholeGram(pool)
		if !errors.Is(err, errNotWhole) {
			return gram, err
		}
	}

	gram := linalg.New(order, order)
	if order > mostSummed {
		return gram, a.addGram(ctx, gram, ofRows, 0, length)
	}
	// Equal tasks that two or four workers can share. The cut affects rounding, so it cannot go by
	// the workers there are.
	tasks := kernel.RoundUp(linalg.CeilDiv(length, sumLength), 4)
	size := max(linalg.GramRows, linalg.CeilDiv(length, tasks))
	alone := parallel.WithWorkers(ctx, 1)
	return gram, linalg.SumBlocks(pool, gram, length, size, func(sum linalg.Dense, lo, hi int) error {
		return a.addGram(alone, sum, ofRows, lo, hi)
	})
}

var blocks memory.Pool[linalg.Block]

// addGram adds the terms of rows [lo, hi) of A or, if ofRows, of those columns.
func (a *Dense) addGram(ctx context.Context, sum linalg.Dense, ofRows bool, lo, hi int) error {
	block := blocks.Get()
	defer blocks.Put(block)
	load := a.loadRows
	if ofRows {
		load = a.loadColumns
	}
	for first := lo; first < hi; first += linalg.GramRows {
		if err := load(ctx, block, first, min(hi, first+linalg.GramRows)); err != nil {
			return err
		}
		if err := block.Gram(ctx, linalg.Add, sum); err != nil {
			return err
		}
	}
	return nil
}

// loadRows makes the block rows [lo, hi) of A.
func (a *Dense) loadRows(ctx context.Context, block *linalg.Block, lo, hi int) error {
	const step = 4 // rows that are centred in the first-level cache, on their way to the block
	block.Reset(hi-lo, a.X.Cols)
	return parallel.Blocks(ctx, hi-lo, step, func(_, first, end int) error {
		buf := scratch.Get()
		defer scratch.Put(buf)
		block.Set(first, 0, a.Tile(lo+first, lo+end, 0, a.X.Cols, buf))
		return nil
	})
}

// loadColumns makes the block the transpose of columns [first, end) of A.
func (a *Dense) loadColumns(ctx context.Context, block *linalg.Block, first, end int) error {
	const step = 8 // rows of A, which become a cache line in each row of the block
	block.Reset(end-first, a.X.Rows)
	return parallel.Blocks(ctx, a.X.Rows, step, func(_, lo, hi int) error {
		buf := scratch.Get()
		defer scratch.Put(buf)
		block.SetT(0, lo, a.Tile(lo, hi, first, end, buf))
		return nil
	})
}
