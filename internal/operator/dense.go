package operator

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
)

// A is made from x one tile at a time. BenchmarkProducts sets these sizes.
const (
	tileRows = 48   // a multiple of the height of every product kernel
	tileCols = 1024 // with tileRows, well within a second-level cache
	sumRows  = 16 * tileRows

	rowsAhead = 2 // that Tile prefetches
)

// Dense is the Operator for a matrix in either dense form. It subtracts the centre from
// the values themselves, so a column with a large offset loses no digits. A row of Mul's
// result has the same bits whatever other rows X has.
type Dense struct {
	X matrix.Matrix
	Options
}

// Dims returns the shape of A.
func (a *Dense) Dims() (rows, cols int) { return a.X.Rows, a.X.Cols }

// Mul sets dst to A·v.
func (a *Dense) Mul(ctx context.Context, dst, v linalg.Dense) error {
	vBuf := scratch.Get()
	defer scratch.Put(vBuf)
	v, err := padded(v, vBuf)
	if err != nil {
		return err
	}
	// A task owns its rows of dst, and adds up their tiles from left to right.
	taskRows := kernel.RoundUp(a.X.RowsFor(matrix.PassEntries), tileRows)
	return parallel.Blocks(ctx, a.X.Rows, taskRows, func(_, lo, hi int) error {
		dst.Slice(lo, hi, 0, dst.Cols).Clear()
		return a.eachTile(ctx, lo, hi, 0, a.X.Cols, func(tile linalg.Dense, i, j int) {
			out := dst.Slice(i, i+tile.Rows, 0, dst.Cols)
			linalg.Product(linalg.Add, out, tile, v.Slice(j, j+tile.Cols, 0, v.Cols))
		})
	})
}

// MulT sets dst to Aᵀ·u. Workers share out the columns of a wide A, and the rows of a
// tall one.
func (a *Dense) MulT(ctx context.Context, dst, u linalg.Dense) error {
	uBuf := scratch.Get()
	defer scratch.Put(uBuf)
	u, err := padded(u, uBuf)
	if err != nil {
		return err
	}
	// add adds the terms of rows [lo, hi) to rows [first, end) of sum.
	add := func(sum linalg.Dense, lo, hi, first, end int) error {
		return a.eachTile(ctx, lo, hi, first, end, func(tile linalg.Dense, i, j int) {
			out := sum.Slice(j, j+tile.Cols, 0, sum.Cols)
			linalg.ProductT(linalg.Add, out, tile, u.Slice(i, i+tile.Rows, 0, u.Cols))
		})
	}
	// A column of A gives one row of dst, so tasks by columns need no sums of their own.
	if a.X.Cols > a.X.Rows {
		dst.Clear()
		return parallel.Blocks(ctx, a.X.Cols, tileCols/2, func(_, first, end int) error {
			return add(dst, 0, a.X.Rows, first, end)
		})
	}
	taskRows := max(sumRows, a.X.RowsFor(matrix.PassEntries))
	return linalg.SumBlocks(ctx, dst, a.X.Rows, taskRows, func(sum linalg.Dense, lo, hi int) error {
		return add(sum, lo, hi, 0, a.X.Cols)
	})
}

// CombineRows sets dst to weights·A, which is MulT for vectors that are rows. A few are not
// padded to a block, so they take no longer than reading A.
func (a *Dense) CombineRows(ctx context.Context, dst, weights linalg.Dense) error {
	if weights.Rows > kernel.ProductPad/2 {
		columns := linalg.New(a.X.Cols, weights.Rows)
		err := a.MulT(ctx, columns, weights.T())
		linalg.Transpose(dst, columns)
		return err
	}
	dst.Clear()
	return parallel.Blocks(ctx, a.X.Cols, tileCols, func(_, first, end int) error {
		buf := scratch.Get()
		defer scratch.Put(buf)
		for i := range a.X.Rows {
			row := a.Tile(i, i+1, first, end, buf).Row(0)
			for k := range weights.Rows {
				kernel.Axpy(weights.Row(k)[i], row, dst.Row(k)[first:])
			}
		}
		return nil
	})
}

// eachTile calls use for the tiles of A that cover rows [lo, hi) and columns [first, end),
// each with the place of its corner.
func (a *Dense) eachTile(
	ctx context.Context, lo, hi, first, end int, use func(tile linalg.Dense, i, j int),
) error {
	buf := scratch.Get()
	defer scratch.Put(buf)
	for i := lo; i < hi; i += tileRows {
		for j := first; j < end; j += tileCols {
			use(a.Tile(i, min(hi, i+tileRows), j, min(end, j+tileCols), buf), i, j)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// Tile returns rows [lo, hi) and columns [first, end) of A, neither empty. They are a view
// of X if it holds them as they are, and otherwise lie in *buf.
func (a *Dense) Tile(lo, hi, first, end int, buf *[]float64) linalg.Dense {
	x := a.X.SliceCols(first, end)
	if a.Centre == nil && a.RowScale == nil {
		return linalg.Of(x.Block(lo, hi, buf))
	}
	tile := linalg.PaddedScratch(buf, hi-lo, end-first)
	for i := lo; i < hi; i++ {
		row := tile.Row(i - lo)
		// The processor cannot foresee the jump to a later row, and callers go down the matrix.
		if later := i + rowsAhead; later < x.Rows && x.Form == matrix.Dense32 {
			kernel.Prefetch(x.Val32[later*x.Stride:][:len(row)])
		} else if later < x.Rows {
			kernel.Prefetch(x.Val[later*x.Stride:][:len(row)])
		}
		if x.Form == matrix.Dense32 {
			kernel.Widen(row, x.Val32[i*x.Stride:][:len(row)])
		} else {
			copy(row, x.Val[i*x.Stride:])
		}
		if a.Centre != nil {
			kernel.Axpy(-1, a.Centre[first:end], row)
		}
		if a.RowScale != nil {
			kernel.Scale(row, a.RowScale[i], row)
		}
	}
	return tile
}
