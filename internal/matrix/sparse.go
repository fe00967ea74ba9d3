package matrix

import (
	"math"
	"slices"

	"github.com/james-bowman/sparse"
	"github.com/james-bowman/sparse/blas"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/radix"
)

// sort replaces rows that are out of order by a sorted copy.
func (s *Stored) sort() error {
	if !s.unsorted {
		return nil
	}
	if err := memory.Fits("a sorted copy", s.Entries()+s.Rows, 16); err != nil {
		return err
	}
	s.Ptr, s.Ind, s.Val, s.unsorted = slices.Clone(s.Ptr), slices.Clone(s.Ind), slices.Clone(s.Val), false
	s.Canonicalize()
	return nil
}

// setCompressed checks CSR storage, or CSC storage read as its transpose; major
// and minor name its two directions in errors.
func (s *Stored) setCompressed(raw *blas.SparseMatrix, major, minor string) error {
	m := &s.Matrix
	*m = Matrix{Rows: raw.I, Cols: raw.J, Form: Sparse, Ptr: raw.Indptr, Ind: raw.Ind, Val: raw.Data}
	if err := checkShape(m.Rows, m.Cols); err != nil {
		return err
	}
	if m.Rows == 0 && len(m.Ptr) == 0 {
		m.Ptr = []int{0}
	}
	switch {
	case len(m.Ptr)-1 != m.Rows:
		return errs.Inputf("%d %s offsets for %d %ss", len(m.Ptr), major, m.Rows, major)
	case len(m.Ind) != len(m.Val):
		return errs.Inputf("%d %s indices for %d values", len(m.Ind), minor, len(m.Val))
	case m.Ptr[0] != 0:
		return errs.Inputf("%s 0 starts at offset %d, not 0", major, m.Ptr[0])
	}
	if s.unsorted = !m.Sorted(); !s.unsorted {
		return nil
	}
	for i := range m.Rows {
		lo, hi := m.Ptr[i], m.Ptr[i+1]
		if hi < lo || hi > len(m.Ind) {
			return errs.Inputf("%s %d has offsets %d to %d among %d values", major, i, lo, hi, len(m.Ind))
		}
		if k := outside(m.Ind[lo:hi], m.Cols); k >= 0 {
			return errs.Inputf("%s %d has %s %d, outside [0, %d)", major, i, minor, m.Ind[lo+k], m.Cols)
		}
	}
	return nil
}

// Sorted reports whether a sparse matrix has offsets that never fall, and rows that
// rise strictly within its width. It counts the rises in runs of rows, as a loop
// over each row would mispredict its end.
func (m *Matrix) Sorted() bool {
	ind, cols := m.Ind, uint(m.Cols)
	for ptr := m.Ptr; len(ptr) > 1; {
		first, lo, wanted, last := ptr[0], ptr[0], 0, math.MaxInt
		for ; len(ptr) > 1 && lo-first < 2048; lo, ptr = ptr[1], ptr[1:] {
			hi := ptr[1]
			if hi == lo {
				continue
			}
			if hi < lo || hi > len(ind) || uint(ind[lo]) >= cols || uint(ind[hi-1]) >= cols {
				return false
			}
			wanted, last = wanted+hi-lo-1+kernel.OneIf(ind[lo] > last), ind[hi-1]
		}
		if kernel.Rises(ind[first:lo]) != wanted {
			return false
		}
	}
	return true
}

func sparseVector(v *sparse.Vector) (Row, error) {
	val, ind := v.RawVector()
	if len(val) != len(ind) {
		return Row{}, errs.Inputf("%d indices for %d values", len(ind), len(val))
	}
	if Ascending(ind, v.Len()) {
		return Row{Val: val, Ind: ind, Sparse: true}, nil
	}
	if err := checkShape(v.Len(), 1); err != nil {
		return Row{}, err
	}
	if k := outside(ind, v.Len()); k >= 0 {
		return Row{}, errs.Inputf("index %d is outside [0, %d)", ind[k], v.Len())
	}
	m := Row{Val: slices.Clone(val), Ind: slices.Clone(ind), Sparse: true}.Matrix(v.Len())
	m.Canonicalize()
	return m.Row(0, nil), nil
}

// Ascending reports whether ind rises strictly within [0, n).
func Ascending(ind []int, n int) bool {
	if len(ind) == 0 {
		return n >= 0
	}
	return ind[0] >= 0 && ind[len(ind)-1] < n && kernel.Rises(ind) == len(ind)-1
}

func outside(ind []int, n int) int {
	for k, j := range ind {
		if uint(j) >= uint(n) {
			return k
		}
	}
	return -1
}

// Canonicalize sorts each row of a sparse matrix by column and adds up repeats
// in their stored order. It works in place, so m must own its storage.
func (m *Matrix) Canonicalize() {
	var order, spare []uint64
	var cols []int
	var vals []float64
	n, lo := 0, m.Ptr[0]
	m.Ptr[0] = 0
	for i := range m.Rows {
		ind, val := m.Ind[lo:m.Ptr[i+1]], m.Val[lo:m.Ptr[i+1]]
		if Ascending(ind, m.Cols) {
			copy(m.Ind[n:], ind)
			n += copy(m.Val[n:], val)
		} else {
			cols, vals = append(cols[:0], ind...), append(vals[:0], val...)
			order = radix.Order(cols, m.Cols, order[:0], &spare)
			first := n
			for _, k := range order {
				if n > first && m.Ind[n-1] == cols[k] {
					m.Val[n-1] += vals[k]
				} else {
					m.Ind[n], m.Val[n] = cols[k], vals[k]
					n++
				}
			}
		}
		lo, m.Ptr[i+1] = m.Ptr[i+1], n
	}
	m.Ind, m.Val = m.Ind[:n], m.Val[:n]
}

// FromTriplets returns the Sparse matrix with the given entries, adding up
// repeats. The three slices have one length and are not kept.
func FromTriplets(rows, cols int, is, js []int, vals []float64) (Matrix, error) {
	if err := checkShape(rows, cols); err != nil {
		return Matrix{}, err
	}
	for k, i := range is {
		if j := js[k]; i < 0 || i >= rows || j < 0 || j >= cols {
			return Matrix{}, errs.Inputf("row %d, column %d is outside %d × %d", i, j, rows, cols)
		}
	}
	m, err := bucketed(rows, cols, is)
	if err != nil {
		return m, err
	}
	for k, i := range is {
		m.place(i, js[k], vals[k])
	}
	if !m.Sorted() {
		m.Canonicalize()
	}
	return m, nil
}

// bucketed allocates a sparse matrix with one entry for each element of rowOf.
// Ptr[i+1] starts at row i's beginning, and place moves it to the row's end.
func bucketed(rows, cols int, rowOf []int) (Matrix, error) {
	if err := memory.FitsBytes("a sparse copy", 8*float64(rows)+16*float64(len(rowOf))); err != nil {
		return Matrix{}, err
	}
	ptr := make([]int, rows+2)
	for _, i := range rowOf {
		ptr[i+2]++
	}
	for i := range rows {
		ptr[i+2] += ptr[i+1]
	}
	return Matrix{
		Rows: rows, Cols: cols, Form: Sparse,
		Ptr: ptr[:rows+1], Ind: memory.Make[int](len(rowOf)), Val: memory.Make[float64](len(rowOf)),
	}, nil
}

func (m *Matrix) place(i, j int, v float64) {
	at := m.Ptr[i+1]
	m.Ind[at], m.Val[at], m.Ptr[i+1] = j, v, at+1
}

// CSR wraps a Sparse matrix as the public type. The offsets of a slice are copied.
func (m *Matrix) CSR() *sparse.CSR {
	ptr, first, end := m.Ptr, m.Ptr[0], m.Ptr[m.Rows]
	if first != 0 {
		ptr = make([]int, len(ptr))
		for i, at := range m.Ptr {
			ptr[i] = at - first
		}
	}
	return sparse.NewCSR(m.Rows, m.Cols, ptr, m.Ind[first:end], m.Val[first:end])
}
