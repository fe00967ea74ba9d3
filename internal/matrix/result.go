package matrix

// The way out: checked matrices and results as the public types.

import (
	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/memory"
)

// NewDense returns a zeroed result matrix if it fits. Unlike mat.NewDense, it
// accepts zero rows or columns, so that an empty batch gives an empty result of the right width.
// what names it in the error.
func NewDense(what string, rows, cols int) (*mat.Dense, error) {
	if err := memory.Fits(what, rows, cols, 8); err != nil {
		return nil, err
	}
	return AsDense(rows, cols, memory.Make[float64](rows*cols)), nil
}

// AsDense wraps row-major data, which may have zero rows or columns: SetRawMatrix, unlike
// mat.NewDense, does not panic on those.
func AsDense(rows, cols int, data []float64) *mat.Dense {
	d := new(mat.Dense)
	d.SetRawMatrix(blas64.General{Rows: rows, Cols: cols, Stride: cols, Data: data})
	return d
}

// Public returns m as the type that the gate reads in place. It shares m's storage, so m must not
// be a view of an index's rows if the result goes to a user.
func (m *Matrix) Public() mat.Matrix {
	switch m.Form {
	case Sparse:
		return m.CSR()
	case Dense32:
		return wrapFloat32(Float32{m.Rows, m.Cols, m.Val32[:m.Entries()]})
	}
	d := new(mat.Dense)
	d.SetRawMatrix(blas64.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Stride, Data: m.Val})
	return d
}

// CSR wraps a Sparse matrix as the public type, whose offsets start at 0. Those of a slice
// are therefore copied.
func (m *Matrix) CSR() *sparse.CSR {
	first, end := m.Ptr[0], m.Ptr[m.Rows]
	ptr := m.Ptr
	if first != 0 {
		ptr = make([]int, len(m.Ptr))
		for i, at := range m.Ptr {
			ptr[i] = at - first
		}
	}
	return sparse.NewCSR(m.Rows, m.Cols, ptr, m.Ind[first:end], m.Val[first:end])
}
