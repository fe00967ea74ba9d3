package linalg

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// bandRows is how many rows a triangular routine does by row operations before a
// product carries them to the other rows of its group. A deeper product, which runs
// nearer the processor's peak, then carries the group to the rest. The comparison
// lstsq/square sets both.
const bandRows, groupRows = 16, 128

var bands memory.Pool[Block]

// Cholesky replaces g, the upper trapezoid of the first rows of a Gram matrix,
// by the r for which rᵀ·r has those rows. A column whose squared distance from
// the span of the earlier ones is at most floor times its squared length, or is
// NaN, gets a row of zeros.
func Cholesky(ctx context.Context, g Dense, floor float64) error {
	// The elimination overwrites the diagonal, so the floors are taken first.
	least := make([]float64, g.Rows)
	for i := range least {
		least[i] = floor * g.Row(i)[i]
	}
	band := bands.Get()
	defer bands.Put(band)
	return choleskyBands(ctx, g, least, band, groupRows)
}

// choleskyBands factors step rows at a time, and takes their Gram matrix from the rest. A
// pivot must exceed its entry of least. band is room for the rows of one step.
func choleskyBands(ctx context.Context, g Dense, least []float64, band *Block, step int) error {
	for lo := 0; lo < g.Rows; lo += step {
		hi := min(g.Rows, lo+step)
		// Block.Gram leaves stray values below the diagonal.
		for i := lo; i < hi; i++ {
			clear(g.Row(i)[:lo])
		}
		rows := g.Slice(lo, hi, lo, g.Cols)
		if step == bandRows {
			choleskyRows(rows, least[lo:])
		} else if err := choleskyBands(ctx, rows, least[lo:], band, bandRows); err != nil {
			return err
		}
		if hi == g.Rows {
			break
		}
		band.Reset(hi-lo, g.Cols-hi)
		band.Set(0, 0, g.Slice(lo, hi, hi, g.Cols))
		if err := band.Gram(ctx, Subtract, g.Slice(hi, g.Rows, hi, g.Cols)); err != nil {
			return err
		}
	}
	return nil
}

// choleskyRows factors a few rows by row operations.
func choleskyRows(g Dense, least []float64) {
	for i := range g.Rows {
		clear(g.Row(i)[:i])
		row := g.Row(i)[i:]
		// Row i loses what the finished rows explain, and is then divided by the root of its pivot.
		for k := range i {
			above := g.Row(k)[i:]
			Axpy(-above[0], above, row)
		}
		if row[0] > least[i] {
			Scale(1/math.Sqrt(row[0]), row)
		} else {
			clear(row)
		}
	}
}

// SolveUpper replaces b by r⁻¹·b for an upper triangular r.
func SolveUpper(ctx context.Context, r, b Dense) error { return solveUpper(ctx, r, b, false) }

// InvertUpper sets inv, which holds zeros, to r⁻¹, such that r·inv − I is small.
func InvertUpper(ctx context.Context, inv, r Dense) error {
	for i := range inv.Rows {
		inv.Row(i)[i] = 1
	}
	return solveUpper(ctx, r, inv, true)
}

// solveUpper gives each task some columns of b, and skips their zeros if b is
// upper triangular too.
func solveUpper(ctx context.Context, r, b Dense, triangular bool) error {
	const width = 4 * panelCols
	if b.Cols <= width {
		return substitute(ctx, r, b, groupRows)
	}
	return parallel.Blocks(ctx, b.Cols, width, func(_, lo, hi int) error {
		// Tasks go from the right, where a triangle's columns are tallest.
		first, end := b.Cols-hi, b.Cols-lo
		rows := b.Rows
		// The solution is triangular too, so these columns are zero from row end down.
		if triangular {
			rows = end
		}
		part := b.Slice(0, rows, first, end)
		buf := compactCopies.Get()
		defer compactCopies.Put(buf)
		compact := Scratch(buf, part.Rows, part.Cols) // whose rows share pages
		Copy(compact, part)
		err := substitute(ctx, r, compact, groupRows)
		Copy(part, compact)
		return err
	})
}

var compactCopies memory.Pool[[]float64]

// substitute is SolveUpper on the calling goroutine. It solves step rows at a time, from the
// bottom, and takes their product with r from the rows above.
func substitute(ctx context.Context, r, b Dense, step int) error {
	for hi := b.Rows; hi > 0; hi -= step {
		lo := max(0, hi-step)
		corner := r.Slice(lo, hi, lo, hi)
		rows := b.Slice(lo, hi, 0, b.Cols)
		if step == bandRows {
			substituteRows(corner, rows)
		} else if err := substitute(ctx, corner, rows, bandRows); err != nil {
			return err
		}
		if lo == 0 {
			break
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		p := packs.Get()
		p.Pack(rows)
		p.Apply(Subtract, b.Slice(0, lo, 0, b.Cols), r.Slice(0, lo, lo, hi))
		packs.Put(p)
	}
	return nil
}

// substituteRows solves a few rows by row operations.
func substituteRows(r, b Dense) {
	for i := b.Rows - 1; i >= 0; i-- {
		row := b.Row(i)
		for k := i + 1; k < b.Rows; k++ {
			Axpy(-r.Row(i)[k], b.Row(k), row)
		}
		Scale(1/r.Row(i)[i], row)
	}
}

// Backward replaces x by r⁻¹·x for an upper triangular r.
func Backward(r Dense, x []float64) {
	for i := len(x) - 1; i >= 0; i-- {
		row := r.Row(i)
		x[i] = (x[i] - Dot(x[i+1:], row[i+1:])) / row[i]
	}
}

// Forward replaces x by r⁻ᵀ·x for an upper triangular r.
//
// It goes by the columns of rᵀ, which are r's rows and so lie in order.
func Forward(r Dense, x []float64) {
	for i := range x {
		row := r.Row(i)
		x[i] /= row[i]
		Axpy(-x[i], row[i+1:len(x)], x[i+1:])
	}
}
