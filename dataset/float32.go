package dataset

import (
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/matrix"
)

// Float32Matrix is a mat.Matrix over row-major float32 values, which the
// library reads in place. Besides Dims, At and T it has two methods, neither of
// which copies:
//
//	RowView(i int) mat.Vector
//	RawData() []float32
type Float32Matrix = matrix.Float32

// Float32 returns a matrix over data, which holds rows × cols values one row
// after another and is not copied.
func Float32(rows, cols int, data []float32) (*Float32Matrix, error) {
	return matrix.NewFloat32(rows, cols, data)
}

// Float32Vector returns a vector over data, which is not copied.
func Float32Vector(data []float32) mat.Vector { return matrix.NewFloat32Vector(data) }
