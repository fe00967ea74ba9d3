// Package matvec multiplies a checked matrix of any form by one vector, as the matrix lies in
// memory. It suits a single product; package operator prepares a matrix for many.
package matvec

import (
	"context"
	"errors"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Mul sets dst to m·v on the pool. NaN and Inf in a row reach its entry.
func Mul(ctx context.Context, dst []float64, m *matrix.Matrix, v []float64) error {
	return parallel.Blocks(ctx, m.Rows, m.RowsFor(matrix.PassEntries), func(_, lo, hi int) error {
		Dots(dst[lo:hi], m, lo, v)
		return nil
	})
}

// Dots sets dst to the products of v with m's rows from first on.
func Dots(dst []float64, m *matrix.Matrix, first int, v []float64) {
	if m.Form != matrix.Sparse {
		// v has a stride of 0, so every row is paired with the same values.
		kernel.RowSums(kernel.Times, dst, m.From(first), &kernel.Rows{Val: v}, m.Cols)
		return
	}
	ptr := m.Ptr[first:][:len(dst)+1]
	for i := range dst {
		dst[i] = SparseDot(m.Ind[ptr[i]:ptr[i+1]], m.Val[ptr[i]:], v)
	}
}

// SparseDot returns Σ val[k]·v[ind[k]], summed in order of k. val may be longer than ind.
func SparseDot(ind []int, val, v []float64) (sum float64) {
	val = val[:len(ind)] // which removes the loop's bounds check on val
	for k, j := range ind {
		sum += val[k] * v[j]
	}
	return sum
}

// A task reads at least this many values of each column of a transposed matrix, so that its
// reads are long runs while its sums stay in the first-level cache.
const minColumnRun = 2048

// errNotFinite stops the other tasks. The error that a user sees needs a pass over x.
var errNotFinite = errors.New("a result is not finite")

// Affine returns x·v + constant. It checks x's values through the result, which every one of
// them reaches. name is the argument's.
func Affine(
	ctx context.Context, name string, x matrix.Stored, v []float64, constant float64,
) ([]float64, error) {
	rows, _ := x.Dims()
	if err := memory.Fits("the result", rows, 8); err != nil {
		return nil, err
	}
	out := memory.Make[float64](rows)
	// Each entry is summed by one task in a fixed order, so the tasks' size changes no bit.
	err := parallel.Blocks(ctx, rows, taskRows(&x), func(_, lo, hi int) error {
		dst := out[lo:hi]
		if x.Transposed {
			addColumns(dst, &x.Matrix, lo, v)
		} else {
			Dots(dst, &x.Matrix, lo, v)
		}
		for i := range dst {
			dst[i] += constant
			if !matrix.IsFinite(dst[i]) {
				return errNotFinite
			}
		}
		return nil
	})
	// Either x has a NaN or Inf, whose place a second pass finds, or the sums overflowed.
	if errors.Is(err, errNotFinite) {
		err = x.CheckFinite(ctx, name)
		if err == nil {
			err = matrix.Overflow(name)
		}
	}
	if err != nil {
		return nil, err
	}
	return out, nil
}

// taskRows returns how many of the argument's rows make one task.
func taskRows(x *matrix.Stored) int {
	rows, cols := x.Dims()
	switch {
	case !x.Transposed:
		return x.RowsFor(matrix.PassEntries)
	case x.Form == matrix.Sparse: // a column's entries go to any row, so there is one task
		return max(1, rows)
	}
	return max(minColumnRun, matrix.PassEntries/max(1, cols))
}

// addColumns adds to dst the rows of tᵀ·v from first on. If t is sparse, those are all of them.
// Each row of t is a column of the argument, so this reads t in the order of its memory.
func addColumns(dst []float64, t *matrix.Matrix, first int, v []float64) {
	if t.Form == matrix.Sparse {
		for j, weight := range v {
			column := t.Row(j, nil)
			for k, i := range column.Ind {
				dst[i] += column.Val[k] * weight
			}
		}
		return
	}
	if t.Rows == 0 {
		return
	}
	var buf []float64
	// The argument's rows are t's columns.
	part := t.SliceCols(first, first+len(dst))
	for j, weight := range v {
		kernel.Axpy(weight, part.Row(j, &buf).Val, dst)
	}
}
