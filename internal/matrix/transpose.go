package matrix

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// transposeEntries make one task of a transposition.
const transposeEntries = 1 << 16

// Transpose returns a transposed copy in the same form.
func (m *Matrix) Transpose(ctx context.Context) (Matrix, error) {
	if m.Form == Sparse {
		return m.transposeSparse(ctx)
	}
	t := Matrix{Rows: m.Cols, Cols: m.Rows, Form: m.Form, Stride: m.Rows}
	if err := memory.Fits("a transposed copy", m.Rows, m.Cols, m.Form.ValueSize()); err != nil || m.Entries() == 0 {
		return t, err
	}
	if m.Form == Dense32 {
		t.Val32 = memory.Make[float32](m.Entries())
	} else {
		t.Val = memory.Make[float64](m.Entries())
	}
	if m.Entries() <= transposeEntries {
		m.transposeInto(&t)
		return t, nil
	}
	src, dst := *m, t
	if m.Rows > m.Cols {
		return t, parallel.Blocks(ctx, m.Rows, kernel.RoundUp(m.RowsFor(transposeEntries), 64), func(_, lo, hi int) error {
			from, to := src.Slice(lo, hi), dst.SliceCols(lo, hi)
			from.transposeInto(&to)
			return nil
		})
	}
	return t, parallel.Blocks(ctx, t.Rows, kernel.RoundUp(t.RowsFor(transposeEntries), 64), func(_, lo, hi int) error {
		from, to := src.SliceCols(lo, hi), dst.Slice(lo, hi)
		from.transposeInto(&to)
		return nil
	})
}

func (m *Matrix) transposeInto(t *Matrix) {
	if m.Form == Dense32 {
		kernel.TransposeAny(t.Val32, m.Val32, m.Rows, m.Cols, t.Stride, m.Stride)
	} else {
		kernel.Transpose(t.Val, m.Val, m.Rows, m.Cols, t.Stride, m.Stride)
	}
}

// transposeSparse gives each worker a run of rows, and its own share of each row of
// the result.
func (m *Matrix) transposeSparse(ctx context.Context) (Matrix, error) {
	n := m.Entries()
	if err := memory.FitsBytes("a sparse copy", 16*float64(m.Cols)+16*float64(n)); err != nil {
		return Matrix{}, err
	}
	src, t := *m, Matrix{Rows: m.Cols, Cols: m.Rows, Form: Sparse, Ptr: make([]int, m.Cols+1), Ind: memory.Make[int](n), Val: memory.Make[float64](n)}
	runs := max(1, min(parallel.Workers(ctx), n/transposeEntries, n/(4*m.Cols+1)))
	next := make([]int, runs*m.Cols) // for each run, where its next entry of each column goes
	eachRun := func(work func(next []int, lo, hi int)) error {
		return parallel.For(ctx, runs, func(_, r int) error {
			work(next[r*src.Cols:][:src.Cols], src.RowAt(n/runs*r), src.RowAt(n/runs*(r+1)+(r+1)/runs*n))
			return nil
		})
	}
	err := eachRun(func(counts []int, lo, hi int) {
		for _, j := range src.Ind[src.Ptr[lo]:src.Ptr[hi]] {
			counts[j]++
		}
	})
	if err != nil {
		return t, err
	}
	for j := range m.Cols {
		at := t.Ptr[j]
		for r := range runs {
			next[r*m.Cols+j], at = at, at+next[r*m.Cols+j]
		}
		t.Ptr[j+1] = at
	}
	return t, eachRun(func(next []int, lo, hi int) {
		ind, val := t.Ind, t.Val[:len(t.Ind)]
		for i := lo; i < hi; i++ {
			values := src.Val[src.Ptr[i]:src.Ptr[i+1]]
			for k, j := range src.Ind[src.Ptr[i]:][:len(values)] {
				at := next[j]
				ind[at], val[at], next[j] = i, values[k], at+1
			}
		}
	})
}
