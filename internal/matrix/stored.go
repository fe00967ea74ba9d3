package matrix

import (
	"context"
	"fmt"
	"math"
	"math/bits"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
)

// Stored is a checked matrix as it lies in memory. It is for the calls whose work
// costs less than a transposition.
type Stored struct {
	Matrix
	Transposed bool // the Matrix has a row for each column of the argument

	unsorted bool // a sparse row's indices fall or repeat
}

// InPlace is View without the copy of a transposed or CSC matrix. The latter's
// indices do not repeat within a column, but may be in any order.
func InPlace(name string, x mat.Matrix) (s Stored, err error) {
	if err = s.set(x); err == nil && s.unsorted && (!s.Transposed || s.mayRepeat()) {
		err = s.sort()
	}
	return s, named(name, err)
}

// mayRepeat is false if no sparse row has an index twice. The sparse package makes
// such a CSC out of order, and finding that out is much quicker than sorting it.
func (s *Stored) mayRepeat() bool {
	if s.Cols/4 > s.Entries() || s.Rows >= math.MaxInt32 {
		return true
	}
	seenIn := make([]int32, s.Cols)
	for i := range s.Rows {
		for _, j := range s.Ind[s.Ptr[i]:s.Ptr[i+1]] {
			if seenIn[j] > int32(i) {
				return true
			}
			seenIn[j] = int32(i + 1)
		}
	}
	return false
}

func named(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

// Dims returns the argument's shape.
func (s *Stored) Dims() (rows, cols int) {
	if s.Transposed {
		return s.Cols, s.Rows
	}
	return s.Rows, s.Cols
}

// ByRows returns the matrix with the argument's rows, which is a copy if s is
// transposed. name is the argument's.
func (s *Stored) ByRows(ctx context.Context, name string) (Matrix, error) {
	if !s.Transposed {
		err := s.sort()
		return s.Matrix, named(name, err)
	}
	m, err := s.Transpose(ctx)
	if err == nil && s.unsorted && !m.Sorted() {
		m.Canonicalize() // repeats are neighbours by now, and nothing else is out of order
	}
	if ctx.Err() != nil {
		return m, ctx.Err()
	}
	return m, named(name, err)
}

// CheckFinite names the place of a NaN or Inf in the argument's terms.
func (s *Stored) CheckFinite(ctx context.Context, name string) error {
	if err := s.Matrix.CheckFinite(ctx, name); err == nil || !s.Transposed {
		return err
	}
	m, err := s.ByRows(ctx, name)
	if err != nil {
		return err
	}
	return m.CheckFinite(ctx, name)
}

func (s *Stored) set(x mat.Matrix) (err error) {
	if d, ok := x.(*mat.Dense); ok && d != nil {
		r := d.RawMatrix()
		return s.setStrided(r.Rows, r.Cols, r.Stride, r.Data)
	}
	if errs.IsNil(x) {
		return errs.Inputf("the matrix is nil")
	}
	switch x := x.(type) {
	case *mat.VecDense:
		r := x.RawVector()
		return s.setStrided(r.N, 1, r.Inc, r.Data)
	case *Float32:
		s.Matrix = Matrix{Rows: x.rows, Cols: x.cols, Form: Dense32, Stride: x.cols, Val32: x.data}
	case *Float32Vector:
		s.Matrix = Matrix{Rows: len(x.data), Cols: 1, Form: Dense32, Stride: 1, Val32: x.data}
	case *sparse.CSR:
		return s.setCompressed(x.RawMatrix(), "row", "column")
	case *sparse.CSC:
		s.Transposed = true
		return s.setCompressed(x.RawMatrix(), "column", "row")
	case *sparse.Vector:
		var r Row
		r, err = sparseVector(x)
		s.Matrix, s.Transposed = r.Matrix(x.Len()), true
	case mat.Untransposer:
		err = s.set(x.Untranspose())
		s.Transposed = !s.Transposed
	default:
		s.Matrix, err = convert(x)
	}
	return err
}

func (s *Stored) setStrided(rows, cols, stride int, data []float64) error {
	if s.Rows, s.Cols, s.Stride, s.Val = rows, cols, stride, data; rows == 0 || cols == 0 {
		s.Stride, s.Val = cols, nil
	}
	return checkStrided(rows, cols, stride, len(data))
}

func checkStrided(rows, cols, stride, values int) error {
	if rows == 0 || cols == 0 {
		return checkShape(rows, cols)
	}
	if rows < 0 || cols < 0 || stride < cols || values < cols || !productWithin(stride, rows-1, values-cols) {
		return errs.Inputf("%d values cannot hold %d × %d with stride %d", values, rows, cols, stride)
	}
	return nil
}

// productWithin reports whether a·b ≤ limit, for numbers that are not negative.
func productWithin(a, b, limit int) bool {
	high, low := bits.Mul(uint(a), uint(b))
	return high == 0 && low <= uint(limit)
}
