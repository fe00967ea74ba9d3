package matrix

import (
	"math"

	"github.com/james-bowman/sparse/blas"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/radix"
)

// newSparse returns a sparse matrix with the given offsets and room for its entries.
func newSparse(rows, cols int, ptr []int, entries int) Matrix {
	return Matrix{
		Rows: rows, Cols: cols, Form: Sparse,
		Ptr: ptr, Ind: memory.Make[int](entries), Val: memory.Make[float64](entries),
	}
}

// setCompressed checks CSR storage, or CSC storage read as its transpose; major
// and minor name its two directions in errors.
//
// Package sparse checks little of this when it makes a matrix, and its operations may leave indices
// unsorted or repeated. Such a matrix is valid, as in SciPy, and is only marked here.
func (s *Stored) setCompressed(raw *blas.SparseMatrix, major, minor string) error {
	m := &s.Matrix
	*m = Matrix{Rows: raw.I, Cols: raw.J, Form: Sparse, Ptr: raw.Indptr, Ind: raw.Ind, Val: raw.Data}
	if err := checkShape(m.Rows, m.Cols); err != nil {
		return err
	}
	if m.Rows == 0 && len(m.Ptr) == 0 { // the zero value
		m.Ptr = []int{0}
	}
	switch {
	case len(m.Ptr)-1 != m.Rows:
		return errs.Inputf("%d %s offsets for %d %ss", len(m.Ptr), major, m.Rows, major)
	case len(m.Ind) != len(m.Val):
		return errs.Inputf("%d %s indices for %d values", len(m.Ind), minor, len(m.Val))
	case m.Ptr[0] != 0:
		return errs.Inputf("%s 0 starts at offset %d, not 0", major, m.Ptr[0])
	case m.Sorted(): // the usual case, which also proves every offset and index in range
		return nil
	}
	// The rows are out of order or broken. Only a slower pass tells which, and where.
	s.unsorted = true
	for i := range m.Rows {
		lo, hi := m.Ptr[i], m.Ptr[i+1]
		if hi < lo || hi > len(m.Ind) {
			return errs.Inputf("%s %d has offsets %d to %d among %d values",
				major, i, lo, hi, len(m.Ind))
		}
		if k := firstOutside(m.Ind[lo:hi], m.Cols); k >= 0 {
			return errs.Inputf("%s %d has %s %d, outside [0, %d)", major, i, minor, m.Ind[lo+k], m.Cols)
		}
	}
	return nil
}

// Sorted reports whether a sparse matrix has offsets that never fall, and rows that rise
// strictly within its width.
//
// A loop over each row would mispredict the row's end. So vector code counts the rises in a
// run of rows at once, and the count must be that of every step within a row, plus the steps
// from one row to the next that happen to rise. The rows [2 5] [7] [1 4] have two steps within
// rows and one rise between them, from 5 to 7. So 2 5 7 1 4 must rise three times, and does.
func (m *Matrix) Sorted() bool {
	const runEntries = 2048 // still in the first-level cache when they are counted
	ind, cols := m.Ind, uint(m.Cols)
	for ptr := m.Ptr; len(ptr) > 1; {
		first := ptr[0]
		wanted := 0
		previous := math.MaxInt // the last index before this row
		for ; len(ptr) > 1 && ptr[0]-first < runEntries; ptr = ptr[1:] {
			lo, hi := ptr[0], ptr[1]
			if hi == lo {
				continue
			}
			// If a row rises, its first and last index bound the rest. As a uint, a negative one is huge.
			if hi < lo || hi > len(ind) || uint(ind[lo]) >= cols || uint(ind[hi-1]) >= cols {
				return false
			}
			wanted += hi - lo - 1 + kernel.OneIf(ind[lo] > previous)
			previous = ind[hi-1]
		}
		// Steps between rows are counted alike on both sides, so a shortfall lies within a row.
		if kernel.Rises(ind[first:ptr[0]]) != wanted {
			return false
		}
	}
	return true
}

// Ascending reports whether ind rises strictly within [0, n). If it rises, its two ends bound
// the rest. A negative n is a broken length, and fails even with no indices.
func Ascending(ind []int, n int) bool {
	if len(ind) == 0 {
		return n >= 0
	}
	return ind[0] >= 0 && ind[len(ind)-1] < n && kernel.Rises(ind) == len(ind)-1
}

// firstOutside returns the position of the first index outside [0, n), or -1. As a uint a negative
// index is huge, so one comparison tests both ends.
func firstOutside(ind []int, n int) int {
	for k, j := range ind {
		if uint(j) >= uint(n) {
			return k
		}
	}
	return -1
}

// Canonicalize sorts each row of a sparse matrix by column and adds up repeats
// in their stored order. It works in place, so m must own its storage.
//
// The order of a sum decides its rounding, so the sort is stable. Repeats that cancel leave a
// stored zero.
func (m *Matrix) Canonicalize() {
	var order, spare []uint64
	var cols []int // a copy of one row, as the result may overwrite it
	var vals []float64
	kept := 0 // entries so far; rows only shrink, so this never passes lo
	lo := m.Ptr[0]
	m.Ptr[0] = 0
	for i := range m.Rows {
		hi := m.Ptr[i+1]
		// A row that is in order only closes the gap that earlier repeats have left.
		if Ascending(m.Ind[lo:hi], m.Cols) {
			copy(m.Ind[kept:], m.Ind[lo:hi])
			copy(m.Val[kept:], m.Val[lo:hi])
			kept += hi - lo
		} else {
			cols = append(cols[:0], m.Ind[lo:hi]...)
			vals = append(vals[:0], m.Val[lo:hi]...)
			order = radix.Order(cols, m.Cols, order[:0], &spare)
			kept += mergeRepeats(m.Ind[kept:], m.Val[kept:], cols, vals, order)
		}
		m.Ptr[i+1] = kept
		lo = hi
	}
	m.Ind = m.Ind[:kept]
	m.Val = m.Val[:kept]
}

// mergeRepeats writes a row's entries to ind and val in the given order, with one for each
// column, and returns how many that makes. order lists positions in cols and vals by rising column,
// so repeats come one after another.
func mergeRepeats(ind []int, val []float64, cols []int, vals []float64, order []uint64) (n int) {
	for _, k := range order {
		if n > 0 && ind[n-1] == cols[k] {
			val[n-1] += vals[k]
			continue
		}
		ind[n] = cols[k]
		val[n] = vals[k]
		n++
	}
	return n
}
