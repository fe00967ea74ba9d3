package matrix

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/parallel"
)

// CheckFinite returns an error that names the first NaN or Inf in m, if any.
func (m *Matrix) CheckFinite(ctx context.Context, name string) error {
	return m.check(ctx, name, "", firstNonFinite)
}

// CheckNonNegative returns an error that names the first negative value in m,
// if any, followed by why.
func (m *Matrix) CheckNonNegative(ctx context.Context, name, why string) error {
	return m.check(ctx, name, ": "+why, FirstNegative)
}

// CheckValues returns an error that names the first NaN or Inf in v, if any.
func CheckValues(name string, v []float64) error {
	if i := firstNonFinite(v); i >= 0 {
		return fmt.Errorf("%s: %w", name, Errorf("%v at row %d", v[i], i))
	}
	return nil
}

// FirstNegative returns the position of the first value below zero, or -1.
func FirstNegative(v []float64) int {
	if lowest, _ := kernel.Range(v); lowest >= 0 {
		return -1
	}
	return slices.IndexFunc(v, func(x float64) bool { return x < 0 })
}

func firstNonFinite(v []float64) int {
	if kernel.Dot(v, v) <= math.MaxFloat64 {
		return -1
	}
	return slices.IndexFunc(v, func(x float64) bool { return x-x != 0 })
}

var widened parallel.Pool[[]float64]

// check looks for a bad value a block at a time, and row by row only in a block
// that is strided or holds one.
func (m *Matrix) check(ctx context.Context, name, why string, firstBad func([]float64) int) error {
	all := *m // keeps the receiver off the heap
	return parallel.Blocks(ctx, all.Rows, all.RowsFor(1<<16), func(_, lo, hi int) error {
		buf := widened.Get()
		defer widened.Put(buf)
		if all.Form == Sparse {
			if firstBad(all.Val[all.Ptr[lo]:all.Ptr[hi]]) < 0 {
				return nil
			}
		} else if b := all.Block(lo, hi, buf); b.Stride == b.Cols && firstBad(b.Val[:b.Rows*b.Cols]) < 0 {
			return nil
		}
		for i := lo; i < hi; i++ {
			r := all.Row(i, buf)
			if k := firstBad(r.Val); k >= 0 {
				return fmt.Errorf("%s: %w", name, Errorf("%v at row %d, column %d%s", r.Val[k], i, r.Col(k), why))
			}
		}
		return nil
	})
}
