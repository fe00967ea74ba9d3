package matrix

// A NaN or Inf makes any sum that it enters NaN or Inf, and vector code sums about as fast as
// memory delivers. So values are checked through a sum of their squares, or through a result that
// was wanted anyway. Finite values can overflow such a sum too, so one that is not finite only
// starts the slow search for the place.

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/parallel"
)

// PassEntries make one task of a pass over a matrix: some tens of microseconds of work, against
// about one to start it.
const PassEntries = 1 << 16

// CheckFinite returns an error that names the first NaN or Inf in m, if any. The pool returns
// the error of the earliest task, so it is the same place for any number of workers.
func (m *Matrix) CheckFinite(ctx context.Context, name string) error {
	// One task needs no closure, so checking a single row allocates nothing.
	if m.Entries() <= PassEntries && ctx.Err() == nil {
		return m.checkRows(name, 0, m.Rows)
	}
	all := *m // keeps the receiver off the heap
	return parallel.Blocks(ctx, all.Rows, all.RowsFor(PassEntries), func(_, lo, hi int) error {
		return all.checkRows(name, lo, hi)
	})
}

// CheckValues returns an error that names the first NaN or Inf in v, if any. v has a value
// for each row, as a target does, so the place is called a row.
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
	// Vector code finds the lowest value, which usually settles it.
	if lowest, _ := kernel.Range(v); lowest >= 0 {
		return -1
	}
	return slices.IndexFunc(v, func(x float64) bool { return x < 0 })
}

// firstNonFinite returns the position of the first NaN or Inf, or -1.
func firstNonFinite(v []float64) int {
	if IsFinite(kernel.Dot(v, v)) { // the quick way to see that all are finite
		return -1
	}
	return slices.IndexFunc(v, func(x float64) bool { return !IsFinite(x) })
}

// checkRows looks at the values one by one only if their squares' sum is not finite.
func (m *Matrix) checkRows(name string, lo, hi int) error {
	if IsFinite(m.Squares(lo, hi)) {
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

// Squares returns the sum of the squares in rows [lo, hi), in no fixed order. It suits
// checks, and not results, whose bits must repeat.
func (m *Matrix) Squares(lo, hi int) (total float64) {
	if m.Entries() == 0 {
		return 0
	}
	if m.Form == Sparse {
		return kernel.Dot(m.Val[m.Ptr[lo]:m.Ptr[hi]], m.Val[m.Ptr[lo]:])
	}
	if m.Stride == m.Cols { // the rows are one long one
		var sum [1]float64
		rows := m.From(lo)
		kernel.RowSums(kernel.Times, sum[:], rows, rows, (hi-lo)*m.Cols)
		return sum[0]
	}
	// The gaps between strided rows are the caller's and may hold anything, so rows are summed apart.
	var sums [64]float64
	for ; lo < hi; lo += len(sums) {
		part := sums[:min(len(sums), hi-lo)]
		rows := m.From(lo)
		kernel.RowSums(kernel.Times, part, rows, rows, m.Cols)
		total += kernel.SumMin(part, part) // Σ min(x, x) is the plain sum
	}
	return total
}

// IsFinite reports whether v is neither NaN nor Inf. Every comparison with NaN is false, so one
// tests for both.
func IsFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// CheckImage checks m's values through image, the result of a linear map that every one of
// them reaches, in rows of cols values. That spares a pass over m. A weight of 0 is no
// gap, as 0·Inf is NaN, but a map that skips some values cannot be checked this way.
func (m *Matrix) CheckImage(ctx context.Context, name string, image []float64, cols int) error {
	result := General(len(image)/max(1, cols), cols, image)
	if err := result.CheckFinite(ctx, name); err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return m.ExplainNonFinite(ctx, name)
}

// ExplainNonFinite returns the error for a result computed from m that is not
// finite: m's first NaN or Inf or, failing that, an overflow. The two need different
// remedies from a user, and the result alone does not tell them apart.
func (m *Matrix) ExplainNonFinite(ctx context.Context, name string) error {
	if err := m.CheckFinite(ctx, name); err != nil {
		return err
	}
	return Overflow(name)
}

// Overflow returns the error for a result that is not finite although the named
// argument is.
func Overflow(name string) error {
	return errs.Inputf("%s has values so large that the result overflows float64", name)
}
