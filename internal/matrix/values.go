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
	all := *m // keeps the receiver off the heap
	return parallel.Blocks(ctx, all.Rows, all.RowsFor(1<<16), func(_, lo, hi int) error {
		return all.checkRows(name, lo, hi)
	})
}

// CheckValues returns an error that names the first NaN or Inf in v, if any.
func CheckValues(name string, v []float64) error {
	if i := firstNonFinite(v); i >= 0 {
		return fmt.Errorf("%s: %w", name, Errorf("%v at row %d", v[i], i))
	}
	return nil
}

// CheckWeights is CheckValues that also refuses negative values.
func CheckWeights(name string, v []float64) error {
	if err := CheckValues(name, v); err != nil {
		return err
	}
	if i := FirstNegative(v); i >= 0 {
		return fmt.Errorf("%s: %w", name, Errorf("%v at row %d is negative", v[i], i))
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

// checkRows looks at the rows as one block, and row by row only if that is
// strided or holds a bad value.
func (m *Matrix) checkRows(name string, lo, hi int) error {
	buf := widened.Get()
	defer widened.Put(buf)
	if m.Form == Sparse {
		if firstNonFinite(m.Val[m.Ptr[lo]:m.Ptr[hi]]) < 0 {
			return nil
		}
	} else if b := m.Block(lo, hi, buf); b.Stride == b.Cols && firstNonFinite(b.Val[:b.Rows*b.Cols]) < 0 {
		return nil
	}
	for i := lo; i < hi; i++ {
		r := m.Row(i, buf)
		if k := firstNonFinite(r.Val); k >= 0 {
			return fmt.Errorf("%s: %w", name, Errorf("%v at row %d, column %d", r.Val[k], i, r.Col(k)))
		}
	}
	return nil
}
