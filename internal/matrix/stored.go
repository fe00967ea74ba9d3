package matrix

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/memory"
)

// Stored is a checked matrix as it lies in memory. It is for the calls whose work
// costs less than a transposition, such as one product with a vector. They handle both
// orientations; any other call takes ByRows.
type Stored struct {
	Matrix
	Transposed bool // the Matrix has a row for each column of the argument

	unsorted bool // a sparse row's indices fall or repeat
}

// InPlace is View without the copy of a transposed or CSC matrix. The latter's
// indices do not repeat within a column, but may be in any order.
func InPlace(name string, x mat.Matrix) (Stored, error) {
	var s Stored
	err := s.set(x)
	// Callers take a column's entries one by one, so their order does not matter. Repeats do.
	if err == nil && s.unsorted && (!s.Transposed || s.mayRepeat()) {
		err = s.sort()
	}
	return s, named(name, err)
}

// mayRepeat is false if no sparse row has an index twice. The sparse package makes
// such a CSC out of order, and finding that out is much quicker than sorting it.
func (s *Stored) mayRepeat() bool {
	if s.Cols/4 > s.Entries() || s.Rows >= math.MaxInt32 {
		return true // the table below would be too large, or its numbers too small
	}
	// Marking each index with its row means that the table needs no clearing between rows.
	lastRow := make([]int32, s.Cols) // that had each index, counting from 1
	for i := range s.Rows {
		row := int32(i + 1)
		for _, j := range s.Ind[s.Ptr[i]:s.Ptr[i+1]] {
			if lastRow[j] == row {
				return true
			}
			lastRow[j] = row
		}
	}
	return false
}

// sort replaces rows that are out of order by a sorted copy. The caller's own slices are never
// sorted: other goroutines may be reading them.
func (s *Stored) sort() error {
	if !s.unsorted {
		return nil
	}
	if err := memory.Fits("a sorted copy", s.Entries()+s.Rows, 16); err != nil {
		return err
	}
	s.Ptr = slices.Clone(s.Ptr)
	s.Ind = slices.Clone(s.Ind)
	s.Val = slices.Clone(s.Val)
	s.Canonicalize()
	s.unsorted = false
	return nil
}

// Dims returns the argument's shape, while the fields Rows and Cols give the stored one.
func (s *Stored) Dims() (rows, cols int) {
	if s.Transposed {
		return s.Cols, s.Rows
	}
	return s.Rows, s.Cols
}

// ByRows returns the matrix with the argument's rows, which is a copy if s is
// transposed. name is the argument's. An unsorted CSC needs no sort first, as the transposition
// puts it in order.
func (s *Stored) ByRows(ctx context.Context, name string) (Matrix, error) {
	if !s.Transposed {
		err := s.sort()
		return s.Matrix, named(name, err)
	}
	m, err := s.Transpose(ctx)
	// A cancellation is no fault of the argument, and does not get its name.
	if ctx.Err() != nil {
		return m, ctx.Err()
	}
	if err == nil && s.unsorted && !m.Sorted() {
		m.Canonicalize() // repeats are neighbours by now, and nothing else is out of order
	}
	return m, named(name, err)
}

// CheckFinite names the place of a NaN or Inf in the argument's terms.
func (s *Stored) CheckFinite(ctx context.Context, name string) error {
	err := s.Matrix.CheckFinite(ctx, name)
	if err == nil || !s.Transposed {
		return err
	}
	// The first by row may be another, and only failing calls pay for this copy.
	m, err := s.ByRows(ctx, name)
	if err != nil {
		return err
	}
	return m.CheckFinite(ctx, name)
}
