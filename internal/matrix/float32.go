package matrix

import (
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
)

// Float32 is a mat.Matrix over row-major float32 values. gonum has none, and widening embeddings
// would double their memory and the time to read them.
type Float32 struct {
	rows, cols int
	data       []float32
}

// Users know a Float32 inside a dataset.Float32Matrix, a type that this package cannot import.
// These two convert between them. They change only while package dataset is initialised, and
// a program without that package has no use for its type.
var (
	wrapFloat32   = func(m Float32) mat.Matrix { return &m }
	unwrapFloat32 = func(x mat.Matrix) mat.Matrix { return x }
)

// RegisterFloat32 makes P the public type of float32 matrices. The gate goes by concrete
// type, so one that embeds P is read through its own At.
func RegisterFloat32[P mat.Matrix](wrap func(Float32) P, unwrap func(P) *Float32) {
	wrapFloat32 = func(m Float32) mat.Matrix { return wrap(m) }
	unwrapFloat32 = func(x mat.Matrix) mat.Matrix {
		if public, ok := x.(P); ok {
			return unwrap(public)
		}
		return x
	}
}

// NewFloat32 wraps data, which must hold exactly rows × cols values. The fields cannot change
// afterwards, so the gate need not check the shape again.
func NewFloat32(rows, cols int, data []float32) (*Float32, error) {
	if err := checkShape(rows, cols); err != nil {
		return nil, err
	}
	// As ints, a product that overflows could equal the length.
	if float64(rows)*float64(cols) != float64(len(data)) {
		return nil, errs.Inputf("%d values for a %d × %d matrix", len(data), rows, cols)
	}
	return &Float32{rows, cols, data}, nil
}

// Dims returns the numbers of rows and columns.
func (m *Float32) Dims() (rows, cols int) { return m.rows, m.cols }

// At returns one value. Like gonum's matrices, it panics outside the matrix.
func (m *Float32) At(i, j int) float64 { return float64(m.row(i)[j]) }

// T returns the transpose, without copying.
func (m *Float32) T() mat.Matrix { return mat.Transpose{Matrix: m} }

// RowView returns row i, without copying.
func (m *Float32) RowView(i int) mat.Vector { return NewFloat32Vector(m.row(i)) }

// RawData returns the row-major values, without copying.
func (m *Float32) RawData() []float32 { return m.data }

// row panics as gonum does. A slice expression alone would let a row past the end read spare
// capacity.
func (m *Float32) row(i int) []float32 {
	if i < 0 || i >= m.rows {
		panic(mat.ErrRowAccess)
	}
	return m.data[i*m.cols : (i+1)*m.cols]
}

// Float32Vector is a mat.Vector over float32 values.
type Float32Vector struct{ data []float32 }

// NewFloat32Vector wraps data.
func NewFloat32Vector(data []float32) *Float32Vector { return &Float32Vector{data} }

// Len returns the number of values.
func (v *Float32Vector) Len() int { return len(v.data) }

// Dims returns Len and 1: a gonum vector is a column.
func (v *Float32Vector) Dims() (rows, cols int) { return len(v.data), 1 }

// AtVec returns value i. It panics outside the vector.
func (v *Float32Vector) AtVec(i int) float64 { return float64(v.data[i]) }

// At returns value i of column 0. It panics outside the vector.
func (v *Float32Vector) At(i, j int) float64 {
	if j != 0 {
		panic(mat.ErrColAccess)
	}
	return v.AtVec(i)
}

// T returns the vector as a row, without copying.
func (v *Float32Vector) T() mat.Matrix { return mat.TransposeVec{Vector: v} }

// RawData returns the values, without copying.
func (v *Float32Vector) RawData() []float32 { return v.data }
