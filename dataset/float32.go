package dataset

import (
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/matrix"
)

// Float32Matrix is a mat.Matrix over row-major float32 values, which the
// library reads in place. The zero value has no rows and no columns, and nor has
// a nil pointer, which calls that take a matrix refuse.
type Float32Matrix struct{ values matrix.Float32 }

// The input gate cannot import this type, and needs to know it to read it in place.
func init() {
	matrix.RegisterFloat32(
		func(values matrix.Float32) *Float32Matrix { return &Float32Matrix{values} },
		func(m *Float32Matrix) *matrix.Float32 { return &m.values },
	)
}

// Float32 returns a matrix over data, which holds rows × cols values one row
// after another and is not copied.
func Float32(rows, cols int, data []float32) (*Float32Matrix, error) {
	values, err := matrix.NewFloat32(rows, cols, data)
	if err != nil {
		return nil, err
	}
	return &Float32Matrix{*values}, nil
}

// orEmpty returns m's values, or an empty matrix if m is nil, as it is after Float32 has failed.
func (m *Float32Matrix) orEmpty() *matrix.Float32 {
	if m == nil {
		return &matrix.Float32{}
	}
	return &m.values
}

// Dims returns the numbers of rows and columns.
func (m *Float32Matrix) Dims() (rows, cols int) { return m.orEmpty().Dims() }

// At returns one value. Like gonum's matrices, it panics outside the matrix.
func (m *Float32Matrix) At(i, j int) float64 { return m.orEmpty().At(i, j) }

// T returns the transpose, without copying.
func (m *Float32Matrix) T() mat.Matrix { return mat.Transpose{Matrix: m} }

// RowView returns row i, without copying. It panics outside the matrix.
func (m *Float32Matrix) RowView(i int) mat.Vector { return m.orEmpty().RowView(i) }

// RawData returns the row-major values, without copying.
func (m *Float32Matrix) RawData() []float32 { return m.orEmpty().RawData() }

// Float32Vector returns a vector over data, which is not copied.
func Float32Vector(data []float32) mat.Vector { return matrix.NewFloat32Vector(data) }
