package matrix

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/memory"
)

// NewDense returns a zeroed result matrix if it fits. Unlike mat.NewDense, it
// accepts zero rows or columns.
func NewDense(what string, rows, cols int) (*mat.Dense, error) {
	if err := memory.Fits(what, rows, cols, 8); err != nil {
		return nil, err
	}
	return AsDense(rows, cols, memory.Make[float64](rows*cols)), nil
}

// AsDense wraps row-major data, which may have zero rows or columns.
func AsDense(rows, cols int, data []float64) *mat.Dense {
	d := new(mat.Dense)
	d.SetRawMatrix(blas64.General{Rows: rows, Cols: cols, Stride: cols, Data: data})
	return d
}
