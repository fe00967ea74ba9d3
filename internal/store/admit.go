package store

// This file takes a caller's rows in: it checks them, and brings them into the store's form.

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// View is matrix.View for rows or queries, whose values it leaves unchecked. A vector counts as one
// row, except in a dense store of width 1, where it is a column of rows.
func (l *Layout) View(ctx context.Context, name string, x mat.Matrix) (matrix.Matrix, error) {
	if v, ok := x.(mat.Vector); ok && (l.MinCols != 1 || l.Form == matrix.Sparse) {
		return matrix.ViewRow(name, v)
	}
	return matrix.View(ctx, name, x)
}

// Fits checks that so many rows and entries fit the memory limit with the least that their
// search structures take: a byte for a dense entry, and a posting for a sparse one.
func (l *Layout) Fits(rows int, entries float64) error {
	perEntry := l.Form.ValueSize() + 1
	if l.Form == matrix.Sparse {
		perEntry = l.Form.ValueSize() + 4
	}
	return memory.FitsBytes("the index", float64(perEntry)*entries+rowOverhead*float64(rows))
}

// admit returns the rows of x checked, measured and in the store's form. The result has no
// IDs yet, and may share x's storage.
func (l *Layout) admit(ctx context.Context, x *matrix.Matrix) (*Segment, error) {
	entries := l.storedEntries(x)
	if err := l.Fits(x.Rows, entries); err != nil {
		return nil, err
	}
	// Measuring the rows is also what checks their values.
	sizes, err := l.Kind.Sizes(ctx, "x", *x)
	if err != nil {
		return nil, err
	}
	admitted := &Segment{Rows: *x, Sizes: sizes}
	switch l.Form {
	case x.Form: // no conversion
	case matrix.Dense:
		admitted.Rows = x.Block(0, x.Rows, new([]float64))
	case matrix.Sparse:
		admitted.Rows = toSparse(x, int(entries))
	case matrix.Dense32:
		admitted.Rows, err = toFloat32(x)
	}
	return admitted, err
}

// storedEntries returns how many values x will have in the store's form. It is a float, as a
// sparse x that is made dense may have more than an int holds.
func (l *Layout) storedEntries(x *matrix.Matrix) float64 {
	switch {
	case l.Form != matrix.Sparse:
		return float64(x.Rows) * float64(x.Cols)
	case x.Form == matrix.Sparse:
		return float64(x.Entries())
	}
	return float64(countNonZero(x))
}

// countNonZero returns how many of a dense matrix's values are not zero.
func countNonZero(x *matrix.Matrix) int {
	var buf []float64
	n := 0
	for i := range x.Rows {
		for _, v := range x.Row(i, &buf).Val {
			if v != 0 {
				n++
			}
		}
	}
	return n
}

// toSparse returns a sparse copy of a dense x that has so many entries that are not zero.
func toSparse(x *matrix.Matrix, entries int) matrix.Matrix {
	out := matrix.Matrix{
		Rows: x.Rows, Cols: x.Cols, Form: matrix.Sparse,
		Ptr: make([]int, x.Rows+1), Ind: make([]int, 0, entries), Val: make([]float64, 0, entries),
	}
	var buf []float64
	for i := range x.Rows {
		out.Ind, out.Val = AppendNonZero(out.Ind, out.Val, x.Row(i, &buf).Val)
		out.Ptr[i+1] = len(out.Ind)
	}
	return out
}

// toFloat32 returns a dense float32 copy of x. It refuses to round, as scores would then not be
// those of the caller's rows.
func toFloat32(x *matrix.Matrix) (matrix.Matrix, error) {
	out := matrix.Matrix{Rows: x.Rows, Cols: x.Cols, Form: matrix.Dense32, Stride: x.Cols}
	out.Val32 = make([]float32, x.Rows*x.Cols)
	var buf []float64
	for i := range x.Rows {
		row := x.Row(i, &buf)
		for k, v := range row.Val {
			if float64(float32(v)) != v {
				const rounded = "%v at row %d, column %d would be rounded by a float32 index"
				return out, fmt.Errorf("x: %w", errs.Inputf(rounded, v, i, row.Col(k)))
			}
			out.Val32[i*x.Cols+row.Col(k)] = float32(v)
		}
	}
	return out, nil
}

// AppendNonZero appends the columns and values of a dense row's entries that are not zero.
func AppendNonZero(ind []int, val, dense []float64) ([]int, []float64) {
	for j, v := range dense {
		if v != 0 {
			ind = append(ind, j)
			val = append(val, v)
		}
	}
	return ind, val
}
