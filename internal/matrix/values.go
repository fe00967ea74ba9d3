package matrix

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/parallel"
)

// PassEntries make one task of a pass that only reads a matrix.
const PassEntries = 1 << 16

// CheckFinite returns an error that names the first NaN or Inf in m, if any.
func (m *Matrix) CheckFinite(ctx context.Context, name string) error {
	if m.Entries() <= PassEntries && ctx.Err() == nil {
		return m.checkRows(name, 0, m.Rows)
	}
	all := *m // keeps the receiver off the heap
	return parallel.Blocks(ctx, all.Rows, all.RowsFor(PassEntries), func(_, lo, hi int) error {
		return all.checkRows(name, lo, hi)
	})
}

// CheckValues returns an error that names the first NaN or Inf in v, if any.
func CheckValues(name string, v []float64) error {
	if i := firstNonFinite(v); i >= 0 {
		return named(name, errs.Inputf("%v at row %d", v[i], i))
	}
	return nil
}

// CheckWeights is CheckValues that also refuses negative values.
func CheckWeights(name string, v []float64) error {
	if err := CheckValues(name, v); err != nil {
		return err
	}
	if i := FirstNegative(v); i >= 0 {
		return named(name, errs.Inputf("%v at row %d is negative", v[i], i))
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

// checkRows looks at the values one by one only if their squares' sum is not finite.
func (m *Matrix) checkRows(name string, lo, hi int) error {
	if m.Squares(lo, hi) <= math.MaxFloat64 {
		return nil
	}
	var buf []float64
	for i := lo; i < hi; i++ {
		r := m.Row(i, &buf)
		if k := firstNonFinite(r.Val); k >= 0 {
			return named(name, errs.Inputf("%v at row %d, column %d", r.Val[k], i, r.Col(k)))
		}
	}
	return nil
}

// Squares returns the sum of the squares in rows [lo, hi), in no fixed order.
func (m *Matrix) Squares(lo, hi int) (total float64) {
	if m.Entries() == 0 {
		return 0
	}
	if m.Form == Sparse {
		return kernel.Dot(m.Val[m.Ptr[lo]:m.Ptr[hi]], m.Val[m.Ptr[lo]:])
	}
	if m.Stride == m.Cols {
		var sum [1]float64
		rows := m.From(lo)
		kernel.RowSums(kernel.Times, sum[:], rows, rows, (hi-lo)*m.Cols)
		return sum[0]
	}
	var sums [64]float64
	for ; lo < hi; lo += len(sums) {
		part, rows := sums[:min(len(sums), hi-lo)], m.From(lo)
		kernel.RowSums(kernel.Times, part, rows, rows, m.Cols)
		total += kernel.SumMin(part, part)
	}
	return total
}

// IsFinite reports whether v is neither NaN nor Inf.
func IsFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
