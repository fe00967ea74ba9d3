package tfidf

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// copyCounts checks x and returns a sparse copy of its non-zero values. A stored zero must
// go, as it would add to its column's document frequency.
func copyCounts(ctx context.Context, x mat.Matrix) (matrix.Matrix, error) {
	// The first pass checks the values, so the gate need not.
	m, err := matrix.View(ctx, "counts", x)
	if err != nil {
		return m, err
	}
	if err := memory.Fits("the row offsets", m.Rows, 8); err != nil {
		return m, err
	}
	out := matrix.Matrix{Rows: m.Rows, Cols: m.Cols, Form: matrix.Sparse}
	out.Ptr = make([]int, m.Rows+1)
	// The first pass counts each row's entries, and the second copies them to their places.
	err = eachRow(ctx, &m, func(i int, row matrix.Row) (err error) {
		out.Ptr[i+1], err = countNonZeros(i, row)
		return err
	})
	if err != nil {
		return out, err
	}
	if err := AllocateRows(&out); err != nil {
		return out, err
	}
	return out, eachRow(ctx, &m, func(i int, row matrix.Row) error {
		copyNonZeros(out.Row(i, nil), row)
		return nil
	})
}

// eachRow calls visit for every row of m, in parallel.
func eachRow(ctx context.Context, m *matrix.Matrix, visit func(int, matrix.Row) error) error {
	return parallel.Blocks(ctx, m.Rows, m.RowsFor(matrix.PassEntries), func(_, lo, hi int) error {
		var widened []float64
		for i := lo; i < hi; i++ {
			if err := visit(i, m.Row(i, &widened)); err != nil {
				return err
			}
		}
		return nil
	})
}

// countNonZeros checks the values of row i, and returns how many are not zero.
func countNonZeros(i int, row matrix.Row) (int, error) {
	n := 0
	for k, v := range row.Val {
		// NaN fails the comparisons, and is refused with Inf and the negative values.
		if v > 0 && v <= math.MaxFloat64 {
			n++
		} else if v != 0 {
			return 0, errs.Inputf(
				"counts has %v at row %d, column %d; a count is finite and not negative",
				v, i, row.Col(k))
		}
	}
	return n, nil
}

// copyNonZeros fills dst, which has a place for each non-zero value of src.
func copyNonZeros(dst, src matrix.Row) {
	// A sparse row without stored zeros is copied as it is.
	if src.Sparse && len(dst.Val) == len(src.Val) {
		copy(dst.Ind, src.Ind)
		copy(dst.Val, src.Val)
		return
	}
	n := 0
	for k, v := range src.Val {
		if v != 0 {
			dst.Ind[n] = src.Col(k)
			dst.Val[n] = v
			n++
		}
	}
}

// AllocateRows turns the row lengths in m.Ptr[1:] into offsets, and makes room for the
// entries.
func AllocateRows(m *matrix.Matrix) error {
	entries := 0.0 // an int could overflow on 32-bit platforms
	for i := range m.Rows {
		entries += float64(m.Ptr[i+1])
		m.Ptr[i+1] += m.Ptr[i]
	}
	if err := memory.FitsBytes("the result", 16*entries); err != nil {
		return err
	}
	m.Ind = memory.Make[int](m.Ptr[m.Rows])
	m.Val = memory.Make[float64](m.Ptr[m.Rows])
	return nil
}
