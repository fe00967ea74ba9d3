package linalg

import (
	"context"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Product updates c with a·b on the calling goroutine. It reads both where they lie, which
// beats packing when b has few columns. The rows of b must be readable to their Padded
// width. An entry's bits depend only on its own row of a and column of b.
func Product(u Update, c, a, b Dense) { productInPlace(u, c, operand{a, false}, b) }

// ProductT is Product with aᵀ in place of a.
func ProductT(u Update, c, a, b Dense) { productInPlace(u, c, operand{a, true}, b) }

// productInPlace cuts the inner dimension as Mul does.
func productInPlace(u Update, c Dense, a operand, b Dense) {
	// The loop below does not run for an empty inner dimension, whose product is zero.
	if b.Rows == 0 && u == Set {
		c.Clear()
	}
	if c.Rows == 0 {
		return
	}
	depth := depthFor(b.Rows)
	for k := 0; k < b.Rows; k += depth {
		end := min(b.Rows, k+depth)
		tiles(u, c, a.slice(0, c.Rows, k, end), b.Slice(k, end, 0, b.Cols), nil)
		// Only the first cut replaces c.
		if u == Set {
			u = Add
		}
	}
}

// PaddedScratch is Scratch with rows that start on cache lines and are readable to their
// Padded width.
func PaddedScratch(buf *[]float64, rows, cols int) Dense {
	d := Scratch(buf, rows, Padded(cols))
	d.Cols = cols
	return d
}

// NewPadded returns a zeroed matrix laid out as PaddedScratch lays it out.
func NewPadded(rows, cols int) Dense {
	buf := memory.Make[float64](rows*Padded(cols) + Padded(1)) // with room to align it
	return PaddedScratch(&buf, rows, cols)
}

// partialSums keeps the storage of SumBlocks between calls, of which an iteration makes thousands.
var partialSums memory.Pool[[]float64]

// WithRoomForSums limits the workers to as many as have room for a partial sum of the given
// shape, beside the total and a spare one.
func WithRoomForSums(ctx context.Context, rows, cols int) context.Context {
	room := float64(memory.Limit())/(8*float64(rows)*float64(cols)) - 2
	workers := min(room, float64(parallel.Workers(ctx)))
	return parallel.WithWorkers(ctx, max(1, int(workers)))
}

// SumBlocks sets dst to a sum over [0, n), cut into ranges of the given size. On the pool,
// add adds a range's terms to a matrix of zeros. Those are added up in order, so the bits
// do not depend on the number of workers.
func SumBlocks(
	ctx context.Context, dst Dense, n, size int, add func(sum Dense, lo, hi int) error,
) error {
	dst.Clear()
	blocks := CeilDiv(n, size)
	if blocks == 0 {
		return ctx.Err()
	}
	// A spare part lets a worker go on while an earlier range is unfinished.
	parts := make([]*[]float64, min(blocks, parallel.Workers(ctx)+1))
	if err := memory.Fits("the partial sums", len(parts), dst.Rows, dst.Cols, 8); err != nil {
		return err
	}
	for i := range parts {
		parts[i] = partialSums.Get()
		defer partialSums.Put(parts[i])
	}
	return parallel.Pipeline[*[]float64]{
		Parts: parts,
		Items: blocks,
		Work: func(_, i int, part **[]float64) error {
			sum := Scratch(*part, dst.Rows, dst.Cols)
			clear(sum.Data)
			return add(sum, i*size, min(n, (i+1)*size))
		},
		Commit: func(_ int, part **[]float64) error {
			sum := Scratch(*part, dst.Rows, dst.Cols)
			for i := range dst.Rows {
				Axpy(1, sum.Row(i), dst.Row(i))
			}
			return nil
		},
	}.Run(ctx)
}
