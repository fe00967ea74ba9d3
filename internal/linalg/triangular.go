package linalg

import (
	"context"
	"math"
)

// bandRows is how many rows a triangular routine does by row operations between
// two products.
const bandRows = 48

// Cholesky replaces g, the upper trapezoid of the first rows of a Gram matrix,
// by the r for which rᵀ·r has those rows. A column whose squared distance from
// the span of the earlier ones is at most floor times its squared length, or is
// NaN, gets a row of zeros.
func Cholesky(ctx context.Context, g Dense, floor float64) error {
	for lo := 0; lo < g.Rows; lo += bandRows {
		hi := min(g.Rows, lo+bandRows)
		var least [bandRows]float64
		for i := lo; i < hi; i++ {
			least[i-lo] = floor * g.Row(i)[i]
		}
		if lo > 0 {
			err := mul(ctx, Subtract, g.Slice(lo, hi, lo, g.Cols), operand{g.Slice(0, lo, lo, hi), true}, operand{g.Slice(0, lo, lo, g.Cols), false})
			if err != nil {
				return err
			}
		}
		for i := lo; i < hi; i++ {
			clear(g.Row(i)[:i])
			row := g.Row(i)[i:]
			for k := lo; k < i; k++ {
				above := g.Row(k)[i:]
				Axpy(-above[0], above, row)
			}
			if row[0] > least[i-lo] {
				Scale(1/math.Sqrt(row[0]), row)
			} else {
				clear(row)
			}
		}
	}
	return nil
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

// solveUpper skips the zeros of b if it is upper triangular too.
func solveUpper(ctx context.Context, r, b Dense, triangular bool) error {
	n := b.Rows
	for hi := n; hi > 0; hi -= bandRows {
		lo, from := max(0, hi-bandRows), 0
		if triangular {
			from = hi
		}
		if hi < n {
			err := mul(ctx, Subtract, b.Slice(lo, hi, from, b.Cols), operand{r.Slice(lo, hi, hi, n), false}, operand{b.Slice(hi, n, from, b.Cols), false})
			if err != nil {
				return err
			}
		}
		for i := hi - 1; i >= lo; i-- {
			if triangular {
				from = i
			}
			row, factors := b.Row(i)[from:], r.Row(i)
			for k := i + 1; k < hi; k++ {
				Axpy(-factors[k], b.Row(k)[from:], row)
			}
			Scale(1/factors[i], row)
		}
	}
	return nil
}

// Backward replaces x by r⁻¹·x for an upper triangular r.
func Backward(r Dense, x []float64) {
	for i := len(x) - 1; i >= 0; i-- {
		row := r.Row(i)
		x[i] = (x[i] - Dot(x[i+1:], row[i+1:])) / row[i]
	}
}

// Forward replaces x by r⁻ᵀ·x for an upper triangular r.
func Forward(r Dense, x []float64) {
	for i := range x {
		row := r.Row(i)
		x[i] /= row[i]
		Axpy(-x[i], row[i+1:len(x)], x[i+1:])
	}
}
