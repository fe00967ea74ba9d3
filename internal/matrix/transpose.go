package matrix

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// transposeAlign is the multiple of rows or columns at which tasks part, so that no two
// write to one cache line.
const transposeAlign = 64

// Transpose returns a transposed copy in the same form. If m is sparse its rows need not be
// sorted; those of the result are, with any repeats next to each other.
func (m *Matrix) Transpose(ctx context.Context) (Matrix, error) {
	// Tasks work on a copy of the header, which keeps the callers' off the heap.
	if m.Form == Sparse {
		return transposeSparse(ctx, *m)
	}
	return transposeDense(ctx, *m)
}

// transposeDense cuts the work along the longer side, which gives enough tasks for a matrix
// that is tall or wide.
func transposeDense(ctx context.Context, m Matrix) (Matrix, error) {
	t := Matrix{Rows: m.Cols, Cols: m.Rows, Form: m.Form, Stride: m.Rows}
	err := memory.Fits("a transposed copy", m.Rows, m.Cols, m.Form.ValueSize())
	if err != nil || m.Entries() == 0 {
		return t, err
	}
	if m.Form == Dense32 {
		t.Val32 = memory.Make[float32](m.Entries())
	} else {
		t.Val = memory.Make[float64](m.Entries())
	}
	long, short := max(m.Rows, m.Cols), min(m.Rows, m.Cols)
	step := kernel.RoundUp(max(1, PassEntries/short), transposeAlign)
	return t, parallel.Blocks(ctx, long, step, func(_, lo, hi int) error {
		// A range of the source's rows is a range of the result's columns, and the other way round.
		if m.Rows > m.Cols {
			transposeInto(t.SliceCols(lo, hi), m.Slice(lo, hi))
		} else {
			transposeInto(t.Slice(lo, hi), m.SliceCols(lo, hi))
		}
		return nil
	})
}

// transposeInto fills a part of the result from the matching part of the source.
func transposeInto(dst, src Matrix) {
	if src.Form == Dense32 {
		kernel.TransposeAny(dst.Val32, src.Val32, src.Rows, src.Cols, dst.Stride, src.Stride)
	} else {
		kernel.Transpose(dst.Val, src.Val, src.Rows, src.Cols, dst.Stride, src.Stride)
	}
}

// transposeSparse is a counting sort by column. Each worker has a run of rows, and its own
// share of each row of the result, so the result does not depend on how many there are.
func transposeSparse(ctx context.Context, m Matrix) (Matrix, error) {
	entries := m.Entries()
	if err := memory.FitsBytes("a sparse copy", 16*(float64(m.Cols)+float64(entries))); err != nil {
		return Matrix{}, err
	}
	// A run needs a table by column, and the tables may take a quarter of the entries' room.
	runs := max(1, min(parallel.Workers(ctx), entries/PassEntries, entries/(4*m.Cols+1)))
	tables := make([]int, runs*m.Cols)
	eachRun := func(work func(table []int, lo, hi int)) error {
		return parallel.For(ctx, runs, func(_, run int) error {
			// Runs have equal numbers of entries, not of rows.
			lo, hi := m.RowAt(entries/runs*run), m.Rows
			if run < runs-1 {
				hi = m.RowAt(entries / runs * (run + 1))
			}
			work(tables[run*m.Cols:][:m.Cols], lo, hi)
			return nil
		})
	}
	// First each run counts its entries of each column.
	err := eachRun(func(counts []int, lo, hi int) {
		for _, j := range m.Ind[m.Ptr[lo]:m.Ptr[hi]] {
			counts[j]++
		}
	})
	if err != nil {
		return Matrix{}, err
	}

	// Each count becomes the place of that run's next entry of that column.
	t := newSparse(m.Cols, m.Rows, make([]int, m.Cols+1), entries)
	at := 0
	for j := range m.Cols {
		for run := range runs {
			count := tables[run*m.Cols+j]
			tables[run*m.Cols+j] = at
			at += count
		}
		t.Ptr[j+1] = at
	}
	// Runs are in order of row and so are their shares, which leaves each row of the result ascending.
	return t, eachRun(func(next []int, lo, hi int) {
		ind, val := t.Ind, t.Val[:len(t.Ind)] // with equal lengths, one bounds check serves both
		for i := lo; i < hi; i++ {
			values := m.Val[m.Ptr[i]:m.Ptr[i+1]]
			for k, j := range m.Ind[m.Ptr[i]:][:len(values)] {
				at := next[j]
				ind[at] = i
				val[at] = values[k]
				next[j] = at + 1
			}
		}
	})
}
