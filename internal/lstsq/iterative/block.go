package iterative

import (
	"context"
	"slices"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/operator"
	"github.com/highdim-go/highdim/internal/parallel"
)

// blockProduct multiplies AᵀA by many vectors at once, which reads the matrix once for all and
// suits vector instructions. The zero value is ready to use.
type blockProduct struct {
	weighted operator.Operator // √W·X
	roots    linalg.Dense      // a column of the square roots of the weights

	vectors        int          // that there is room for
	padded, images linalg.Dense // a column for each vector, and zeros after those
}

// prepare makes the operator when it is first needed, and room for so many vectors.
func (b *blockProduct) prepare(ctx context.Context, sys *system, vectors int) error {
	if b.weighted == nil {
		roots := sys.design.Roots
		weighted, err := operator.New(ctx, sys.x, operator.Options{RowScale: roots})
		if err != nil {
			return err
		}
		b.weighted = weighted
		if roots == nil {
			roots = slices.Repeat([]float64{1}, sys.x.Rows)
		}
		b.roots = linalg.Wrap(len(roots), 1, roots)
	}
	if b.vectors != vectors {
		b.vectors = vectors
		b.padded = linalg.NewPadded(sys.x.Cols, linalg.Padded(vectors))
		b.images = linalg.NewPadded(sys.x.Rows, linalg.Padded(vectors))
	}
	return nil
}

// normal sets each row of dst to AᵀA times that of v.
//
// The solver keeps a vector in each row and the operator one in each column, so the block is
// transposed on its way in and out.
func (b *blockProduct) normal(ctx context.Context, sys *system, dst, v linalg.Dense) error {
	const taskColumns = 2048 // whose part of a block stays in the second-level cache
	if err := b.prepare(ctx, sys, v.Rows); err != nil {
		return err
	}
	err := parallel.Blocks(ctx, v.Cols, taskColumns, func(_, lo, hi int) error {
		linalg.Transpose(b.padded.Slice(lo, hi, 0, v.Rows), v.Slice(0, v.Rows, lo, hi))
		return nil
	})
	if err != nil {
		return err
	}
	if err := b.weighted.Mul(ctx, b.images, b.padded); err != nil {
		return err
	}
	if sys.design.Ones {
		if err := b.centre(ctx, sys.weight); err != nil {
			return err
		}
	}
	if err := b.weighted.MulT(ctx, b.padded, b.images); err != nil {
		return err
	}
	return parallel.Blocks(ctx, v.Cols, taskColumns, func(_, lo, hi int) error {
		linalg.Transpose(dst.Slice(0, v.Rows, lo, hi), b.padded.Slice(lo, hi, 0, v.Rows))
		return nil
	})
}

// centre takes its weighted mean from each image. That projection centres the columns on both
// sides of the product at once.
func (b *blockProduct) centre(ctx context.Context, weight float64) error {
	// An image is weighted, so it loses roots·(rootsᵀ·image)/Σ weights.
	means := linalg.NewPadded(1, b.images.Cols)
	roots := operator.Dense{X: b.roots.Matrix()}
	if err := roots.MulT(ctx, means, b.images); err != nil {
		return err
	}
	linalg.Scale(1/weight, means.Row(0))
	linalg.Product(linalg.Subtract, b.images, b.roots, means)
	return nil
}
