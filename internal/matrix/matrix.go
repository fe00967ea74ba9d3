// Package matrix is the one input gate. It turns any mat.Matrix or mat.Vector
// into one of three checked forms that the rest of the library computes on. The
// result may share the caller's storage, so nothing may write to it.
//
//	*mat.Dense, *mat.VecDense              Dense    in place
//	dataset's float32 matrix and vector    Dense32  in place
//	*sparse.CSR                            Sparse   in place, or a sorted copy
//	*sparse.CSC, *sparse.Vector            Sparse   transposed
//	a transpose of any matrix              its own  transposed
//	any that lists entries or has a band   Sparse   a copy of the entries
//	any other                              Dense    a copy through At
//
// Three forms keep the number of loops small elsewhere: each algorithm is written for sparse rows
// and for dense ones, and float32 is widened a row or a block at a time where no kernel reads it.
//
// Checking has two halves. The structure (shape, strides, offsets, indices) is always
// checked first, since the kernels trust it. The values (NaN and Inf) cost a pass over the
// data, which many callers can fold into their own first pass:
//
//	[Of]       structure and values; rows in order
//	[View]     structure only; rows in order
//	[InPlace]  structure only; a transposed or CSC matrix is left as it lies
//	[Vector]   structure and values of one vector
//
// Errors name the argument and the place, in the caller's terms.
package matrix

import (
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
)

// Form is a storage layout.
type Form uint8

// The forms. Saved indexes hold these numbers.
const (
	Dense   Form = iota // row-major float64
	Dense32             // row-major float32
	Sparse              // CSR with strictly ascending columns; zeros may be stored
)

// ValueSize returns the bytes that one stored value takes, with its index.
func (f Form) ValueSize() int { return [...]int{Dense: 8, Dense32: 4, Sparse: 16}[f] }

// Matrix is a matrix whose structure has been checked. It is a header over shared storage: a copy
// is a view. The form is a field and not an interface, so that a caller chooses its loop once and
// the calls within it are inlined.
type Matrix struct {
	Rows, Cols int
	Form       Form
	Stride     int       // dense forms: row i starts at i*Stride
	Val        []float64 // Dense and Sparse
	Val32      []float32 // Dense32
	Ptr, Ind   []int     // Sparse: row i is Ind and Val [Ptr[i]:Ptr[i+1]]; Ptr[0] need not be 0
}

// General wraps contiguous row-major data, without checks: it is for the library's own buffers.
// The name is that of BLAS for a dense matrix with no special structure.
func General(rows, cols int, data []float64) Matrix {
	return Matrix{Rows: rows, Cols: cols, Stride: cols, Val: data}
}

// general32 is General for float32.
func general32(rows, cols int, data []float32) Matrix {
	return Matrix{Rows: rows, Cols: cols, Form: Dense32, Stride: cols, Val32: data}
}

// Row returns row i. A float32 row is widened into *buf, which grows as needed;
// other forms do not touch buf, which may then be nil. So a row is valid only until the next call
// with the same buf, and two rows in use at once need two.
func (m *Matrix) Row(i int, buf *[]float64) Row {
	switch m.Form {
	case Sparse:
		lo, hi := m.Ptr[i], m.Ptr[i+1]
		return Row{Val: m.Val[lo:hi], Ind: m.Ind[lo:hi], Sparse: true}
	case Dense32:
		kernel.Widen(memory.Sized(buf, m.Cols), m.Val32[i*m.Stride:][:m.Cols])
		return Row{Val: *buf}
	default:
		return Row{Val: m.Val[i*m.Stride:][:m.Cols]}
	}
}

// Block returns rows [lo, hi) in the Dense form: a view if m has that form
// already, otherwise a copy in *buf, which grows as needed. That is how code for dense
// rows serves every form, a block at a time, with no dense copy of the whole.
func (m *Matrix) Block(lo, hi int, buf *[]float64) Matrix {
	if m.Form == Dense {
		return m.Slice(lo, hi)
	}
	out := memory.Sized(buf, (hi-lo)*m.Cols)
	// Rows without gaps are widened in one run, which spares narrow ones a call each.
	if m.Form == Dense32 && m.Stride == m.Cols {
		kernel.Widen(out, m.Val32[lo*m.Stride:][:len(out)])
		return General(hi-lo, m.Cols, out)
	}
	for i := lo; i < hi; i++ {
		dst := out[(i-lo)*m.Cols:][:m.Cols]
		if m.Form == Sparse {
			m.Row(i, nil).Scatter(dst)
		} else {
			kernel.Widen(dst, m.Val32[i*m.Stride:][:m.Cols])
		}
	}
	return General(hi-lo, m.Cols, out)
}

// From returns the rows of a dense matrix from i on, as the kernels take them.
func (m *Matrix) From(i int) *kernel.Rows {
	rows := &kernel.Rows{Stride: m.Stride} // on the caller's stack, once inlined
	if m.Form == Dense32 {
		rows.Val32 = m.Val32[i*m.Stride:]
	} else {
		rows.Val = m.Val[i*m.Stride:]
	}
	return rows
}

// RowAt returns the first row of a sparse matrix that has at least so many entries
// before it, or Rows. It cuts work evenly where rows differ much in length.
func (m *Matrix) RowAt(entries int) int {
	i, _ := slices.BinarySearch(m.Ptr[:m.Rows], m.Ptr[0]+entries)
	return i
}

// Slice returns a view of rows [lo, hi). A sparse one keeps the whole of Ind and Val, so its
// offsets stay as they are and slicing takes constant time.
func (m *Matrix) Slice(lo, hi int) Matrix {
	s := *m
	s.Rows = hi - lo
	// The last row may be shorter than the stride, so an empty slice after it needs the min.
	switch m.Form {
	case Sparse:
		s.Ptr = m.Ptr[lo : hi+1]
	case Dense32:
		s.Val32 = m.Val32[min(lo*m.Stride, len(m.Val32)):]
	default:
		s.Val = m.Val[min(lo*m.Stride, len(m.Val)):]
	}
	return s
}

// SliceCols returns a view of columns [lo, hi) of a dense matrix that has rows.
func (m *Matrix) SliceCols(lo, hi int) Matrix {
	s := *m
	s.Cols = hi - lo
	if m.Form == Dense32 {
		s.Val32 = m.Val32[lo:]
	} else {
		s.Val = m.Val[lo:]
	}
	return s
}

// CopyFrom sets m's entries to those of a matrix of the same form and shape, whose
// rows have the same lengths. m must own its storage, and a sparse one has its offsets already.
func (m *Matrix) CopyFrom(src *Matrix) {
	switch {
	case m.Form == Sparse:
		copy(m.Val[m.Ptr[0]:], src.Val[src.Ptr[0]:src.Ptr[src.Rows]])
		copy(m.Ind[m.Ptr[0]:], src.Ind[src.Ptr[0]:src.Ptr[src.Rows]])
	case m.Form == Dense32: // which is never strided
		copy(m.Val32, src.Val32[:m.Entries()])
	case m.Stride == m.Cols && src.Stride == m.Cols:
		copy(m.Val, src.Val[:m.Entries()])
	default:
		kernel.CopyRows(m.Val, src.Val, m.Rows, m.Cols, m.Stride, src.Stride)
	}
}

// Entries returns the number of stored values, which is what a pass over m costs. A sparse
// matrix's stored zeros count.
func (m *Matrix) Entries() int {
	if m.Form == Sparse {
		return m.Ptr[m.Rows] - m.Ptr[0]
	}
	return m.Rows * m.Cols
}

// Longest returns the most stored values in a row, which bounds the terms of any sum over one.
func (m *Matrix) Longest() (most int) {
	if m.Form != Sparse {
		return m.Cols
	}
	for i := range m.Rows {
		most = max(most, m.Ptr[i+1]-m.Ptr[i])
	}
	return most
}

// RowsFor returns how many average rows hold about the given number of
// entries, at least one. It sizes the tasks of a pass over m.
func (m *Matrix) RowsFor(entries int) int {
	// Each max guards an empty case: no rows, no entries, or one row with more than was asked for.
	return max(1, entries/max(1, m.Entries()/max(1, m.Rows)))
}
