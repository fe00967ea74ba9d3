package matrix

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
)

// Of checks x's structure and values. name is the argument's name in errors. A public call
// passes each argument through the gate once, and internal packages take the Matrix on trust.
func Of(ctx context.Context, name string, x mat.Matrix) (Matrix, error) {
	m, err := View(ctx, name, x)
	if err != nil {
		return m, err
	}
	return m, m.CheckFinite(ctx, name)
}

// View is Of without the pass over the values. It is for callers whose own
// first pass shows NaN and Inf; they then call CheckFinite to name the place.
func View(ctx context.Context, name string, x mat.Matrix) (Matrix, error) {
	var s Stored
	if err := s.set(x); err != nil {
		return Matrix{}, named(name, err)
	}
	return s.ByRows(ctx, name)
}

// set checks x's structure, and reads it in place if it has one of the three forms.
//
// It goes by concrete type and not by interfaces such as mat.RawMatrixer. A user's type that embeds
// a mat.Dense has that method too, but may give other values through its own At.
func (s *Stored) set(x mat.Matrix) (err error) {
	// A nil *mat.Dense in the interface is not nil to ==, and would panic in RawMatrix.
	if errs.IsNil(x) {
		return errs.Inputf("the matrix is nil")
	}
	switch x := unwrapFloat32(x).(type) {
	case *mat.Dense:
		raw := x.RawMatrix()
		return s.setStrided(raw.Rows, raw.Cols, raw.Stride, raw.Data)
	case *mat.VecDense: // a column, whose step is the stride
		raw := x.RawVector()
		return s.setStrided(raw.N, 1, raw.Inc, raw.Data)
	case *Float32:
		s.Matrix = general32(x.rows, x.cols, x.data)
	case *Float32Vector:
		s.Matrix = general32(len(x.data), 1, x.data)
	case *sparse.CSR:
		return s.setCompressed(x.RawMatrix(), "row", "column")
	case *sparse.CSC:
		// RawMatrix does not tell CSC from CSR: it gives the rows of the transpose.
		s.Transposed = true
		return s.setCompressed(x.RawMatrix(), "column", "row")
	case *sparse.Vector: // a column, and so the transpose of one sparse row
		var r Row
		r, err = sparseVector(x)
		s.Matrix = r.Matrix(x.Len())
		s.Transposed = true
	case mat.Untransposer: // a wrapper, which may hold nil or another wrapper
		err = s.set(x.Untranspose())
		s.Transposed = !s.Transposed
	default:
		s.Matrix, err = convert(x)
	}
	return err
}

// setStrided checks row-major storage, and takes it. SetRawMatrix accepts any header, and the
// assembly kernels check no bounds, so a wrong one would read outside the slice.
func (s *Stored) setStrided(rows, cols, stride int, data []float64) error {
	s.Matrix = General(rows, cols, nil)
	if rows != 0 && cols != 0 { // an empty matrix may have any stride
		s.Stride = stride
		s.Val = data
	}
	return checkStrided(rows, cols, stride, len(data))
}

// checkShape accepts zero rows or columns, which gonum's constructors do not.
func checkShape(rows, cols int) error {
	if rows < 0 || cols < 0 {
		return errs.Inputf("the shape %d × %d is negative", rows, cols)
	}
	return nil
}

// checkStrided checks that stride·(rows − 1) + cols ≤ values, without overflow. The last row
// needs no room for a whole stride, as in a view of a larger matrix's corner. A stride below cols
// would make rows overlap.
func checkStrided(rows, cols, stride, values int) error {
	if rows <= 0 || cols <= 0 {
		return checkShape(rows, cols)
	}
	overflow, lastRow := bits.Mul(uint(stride), uint(rows-1))
	if stride < cols || values < cols || overflow != 0 || lastRow > uint(values-cols) {
		return errs.Inputf("%d values cannot hold %d × %d with stride %d", values, rows, cols, stride)
	}
	return nil
}

// named puts an argument's name before an error, if there is one. The checks below the gate
// leave it out, so that they need no name to pass around.
func named(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}
