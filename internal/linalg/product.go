package linalg

// The products keep a block of the right side, packed into panels as wide as
// the kernel's tile, in the second-level cache, and run the left side's rows past
// it where they lie (after Goto and van de Geijn, 2008).
//
// The inner dimension is cut by its length alone. An entry is the sum, in order,
// of one chain of multiply-adds for each cut, so its bits depend only on its own
// row and column and on the processor: not on the other rows and columns, its
// position or the number of workers.

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// BenchmarkMulT sets these sizes.
const (
	maxDepth  = 256     // the longest chain of multiply-adds
	blockCols = 240     // with maxDepth, 480 KiB; a multiple of every tile's width
	taskRows  = 1536    // enough rows to repay packing a block
	taskWork  = 1 << 20 // multiply-adds that repay starting a goroutine
)

// depthFor returns the length of the cuts of an inner dimension.
//
// They are equal, so that none is too short to repay a pass over the result.
func depthFor(inner int) int {
	cuts := max(1, CeilDiv(inner, maxDepth))
	return max(1, CeilDiv(inner, cuts))
}

// Roundings returns the r for which an entry of a product with the given inner
// dimension is within r·u/(1 − r·u) · Σ|a·b| of the truth, where u = 2⁻⁵³ and
// underflow is left aside.
func Roundings(inner int) int { return depthFor(inner) + CeilDiv(inner, maxDepth) }

// Update says what a product does to its destination.
type Update int

// The updates: c = a·b, c += a·b and c −= a·b.
const (
	Set Update = iota
	Add
	Subtract
)

// product returns the kernel's settings for the cut that starts at k.
func (u Update) product(k int) kernel.Product {
	if u == Subtract {
		return kernel.Product{Sign: -1, Add: true}
	}
	return kernel.Product{Sign: 1, Add: u == Add || k > 0}
}

// Mul sets c = a·b on the pool. c must not overlap a or b.
func Mul(ctx context.Context, c, a, b Dense) error { return mul(ctx, c, a, operand{b, false}) }

// MulT sets c = a·bᵀ on the pool. c must not overlap a or b.
func MulT(ctx context.Context, c, a, b Dense) error { return mul(ctx, c, a, operand{b, true}) }

// packs keeps the storage of packed blocks between calls.
var packs memory.Pool[Packed]

// mul gives each task a rectangle of c. A task packs its own columns of b, one cut at a time, so
// tasks share nothing that they write.
func mul(ctx context.Context, c, a Dense, b operand) error {
	inner, cols := b.dims()
	checkShapes(c, a, inner, cols)
	if c.Rows == 0 || cols == 0 {
		return ctx.Err()
	}
	height, width := taskShape(c.Rows, cols, inner, parallel.Workers(ctx))
	across := CeilDiv(cols, width)
	depth := depthFor(inner)
	return parallel.For(ctx, CeilDiv(c.Rows, height)*across, func(_, task int) error {
		i0, j0 := task/across*height, task%across*width
		i1, j1 := min(c.Rows, i0+height), min(cols, j0+width)
		p := packs.Get()
		defer packs.Put(p)
		update := Set
		for k := 0; k == 0 || k < inner; k += depth { // an empty product must still clear c
			if err := ctx.Err(); err != nil {
				return err
			}
			end := min(inner, k+depth)
			p.pack(b.slice(k, end, j0, j1))
			p.Apply(update, c.Slice(i0, i1, j0, j1), a.Slice(i0, i1, k, end))
			update = Add
		}
		return nil
	})
}

// taskShape cuts a result into nearly equal tasks, a multiple of the workers in
// number if it is large enough.
func taskShape(rows, cols, inner, workers int) (height, width int) {
	down, across := CeilDiv(rows, taskRows), CeilDiv(cols, blockCols)
	work := float64(rows) * float64(cols) * float64(inner)
	workers = int(min(float64(workers), 1+work/taskWork))
	// Cutting the longer side keeps tasks nearly square, which packs the least.
	for tasks := down * across; tasks%workers != 0 && tasks < 8*workers; tasks = down * across {
		if rows/down > cols/across {
			down++
		} else {
			across++
		}
	}
	tileRows, tileCols := kernel.ProductShape()
	height = kernel.RoundUp(CeilDiv(rows, down), tileRows)
	width = kernel.RoundUp(CeilDiv(cols, across), tileCols)
	return height, width
}

func checkShapes(c, a Dense, inner, cols int) {
	if a.Rows != c.Rows || a.Cols != inner || c.Cols != cols {
		panic("linalg: the shapes of a product do not agree")
	}
}
