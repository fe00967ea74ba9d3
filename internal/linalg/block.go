package linalg

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/parallel"
)

// The rows of a Block that suit each use: a Gram matrix keeps ten panels in the
// second-level cache, while reflections need only two, and have more set-up to repay.
const (
	GramRows   = maxDepth
	AbsorbRows = 2 * maxDepth
)

// panelCols is a multiple of the height and the width of every tile.
const panelCols = 24

// Block is a few rows of a tall matrix on their way into its Gram matrix or its
// triangular factor. They are stored as panels of adjacent columns, so that the
// kernel can take them as either side of a product. The zero value is ready for
// Reset.
type Block struct {
	rows, cols int
	data       []float64 // the panels in turn, each row-major and padded
	buf        []float64 // the storage behind data

	// Next is memory that the caller will read after this block, to be fetched
	// during the arithmetic.
	Next []float64
}

// Reset gives the block a shape, with at least one row. The caller then sets
// every entry.
func (b *Block) Reset(rows, cols int) {
	b.rows, b.cols = rows, cols
	b.Next = nil
	b.data = Aligned(&b.buf, rows*Padded(cols))
	// The kernels read the padding, where stale values could be NaN or slow subnormals.
	if cols < kernel.ProductPad {
		clear(b.data)
	} else if cols%kernel.ProductPad != 0 {
		last := b.from(Padded(cols) - kernel.StripCols)
		for i := range rows {
			*(*kernel.Strip)(last.Data[i*last.Stride:]) = kernel.Strip{}
		}
	}
}

// from views the columns from j to the end of j's panel.
func (b *Block) from(j int) Dense {
	// Every earlier panel is full, so together they take start·rows values.
	start := j - j%panelCols
	width := min(panelCols, b.cols-start)
	return Dense{
		Rows: b.rows, Cols: start + width - j,
		Data: b.data[start*b.rows+j-start:], Stride: Padded(width),
	}
}

// Set copies src to the place whose corner is (i, j).
func (b *Block) Set(i, j int, src Dense) {
	for done := 0; done < src.Cols; {
		panel := b.from(j + done)
		n := min(panel.Cols, src.Cols-done)
		kernel.CopyRows(panel.from(i, 0), src.from(0, done), src.Rows, n, panel.Stride, src.Stride)
		done += n
	}
}

// SetT is Set for the transpose of src.
func (b *Block) SetT(i, j int, src Dense) {
	for done := 0; done < src.Rows; {
		panel := b.from(j + done)
		n := min(panel.Cols, src.Rows-done)
		Transpose(panel.Slice(i, b.rows, 0, n), src.Slice(done, done+n, 0, src.Cols))
		done += n
	}
}

// Column copies column j into dst.
func (b *Block) Column(dst []float64, j int) {
	panel := b.from(j)
	for i := range dst[:b.rows] {
		dst[i] = panel.Data[i*panel.Stride]
	}
}

// Gram updates g with the first g.Rows rows of bᵀ·b, on and above the diagonal.
// Entries just below it are overwritten.
func (b *Block) Gram(ctx context.Context, u Update, g Dense) error {
	if b.cols <= blockCols {
		b.gram(u, g, 0, b.Next)
		return ctx.Err()
	}
	blocks := CeilDiv(b.cols, blockCols)
	return parallel.For(ctx, blocks, func(_, task int) error {
		b.gram(u, g, (blocks-1-task)*blockCols, nil) // the tallest first
		return nil
	})
}

// gram does the block of columns that starts at j0, a tile's height of g's rows at a time. It
// prefetches fetch meanwhile.
func (b *Block) gram(u Update, g Dense, j0 int, fetch []float64) {
	height, _ := kernel.ProductShape()
	j1 := min(b.cols, j0+blockCols)
	for i := 0; i < min(g.Rows, j1); i += height {
		left := b.from(i)
		left.Cols = min(height, g.Rows-i)
		// The panels left of the block are read only once, so the next one is not in the cache.
		if i%panelCols == 0 && b.cols > blockCols && i+panelCols < j0 {
			fetch = b.from(i + panelCols).Data[:panelCols*b.rows]
		}
		// A row of tiles starts at the last whole vector that is not past the diagonal.
		for j := max(j0, i-i%kernel.ProductPad); j < j1; {
			right := b.from(j)
			part := g.Slice(i, i+left.Cols, j, j+right.Cols)
			fetch = tiles(u, part, operand{Dense: left, transposed: true}, right, fetch)
			j += right.Cols
		}
	}
}

// tiles updates c with a·b where they lie, for a short inner dimension and a b
// whose rows are padded. It fetches some of fetch and returns the rest.
func tiles(u Update, c Dense, a operand, b Dense, fetch []float64) []float64 {
	height, width := kernel.ProductShape()
	// One call of the kernel covers all of c's rows, and a tile's width of its columns.
	t := u.product(0)
	t.Rows = c.Rows
	t.Depth = b.Rows
	t.CStride, t.BStride = c.Stride, b.Stride
	t.FetchStep = lineValues
	t.ARow, t.AStep = a.steps()
	for j := 0; j < c.Cols; j += width {
		t.Cols = min(width, c.Cols-j)
		t.Fetch = fetch
		t.Run(c.Data[j:], a.Data, b.Data[j:])
		fetched := CeilDiv(c.Rows, height) * (t.Depth / 2) * t.FetchStep // a line for two steps
		fetch = fetch[min(len(fetch), fetched):]
	}
	return fetch
}
