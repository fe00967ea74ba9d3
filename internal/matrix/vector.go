package matrix

import (
	"slices"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
)

// Row is one vector in float64: all its values or, if Sparse, those of the
// strictly ascending columns Ind. An empty sparse row may have a nil Ind, so the flag is needed.
// A sparse row does not know its width.
type Row struct {
	Val    []float64
	Ind    []int
	Sparse bool
}

// Col returns the column of r.Val[k].
func (r Row) Col(k int) int {
	if r.Sparse {
		return r.Ind[k]
	}
	return k
}

// Scatter writes the row to dst, zeros included.
func (r Row) Scatter(dst []float64) {
	if !r.Sparse {
		copy(dst, r.Val)
		return
	}
	clear(dst)
	for k, j := range r.Ind {
		dst[j] = r.Val[k]
	}
}

// Matrix returns the row as a one-row matrix of the given width.
func (r Row) Matrix(cols int) Matrix {
	if !r.Sparse {
		return General(1, cols, r.Val)
	}
	return Matrix{Rows: 1, Cols: cols, Form: Sparse, Val: r.Val, Ind: r.Ind, Ptr: []int{0, len(r.Ind)}}
}

// Vector checks v's structure and values and returns it as a Row. A dense
// vector that is not contiguous float64 is copied to *buf, which grows as
// needed. Only a sparse vector with unsorted indices allocates otherwise.
func Vector(name string, v mat.Vector, buf *[]float64) (Row, error) {
	var r Row
	if err := r.View(name, v, buf); err != nil {
		return Row{}, err
	}
	if k := firstNonFinite(r.Val); k >= 0 {
		return Row{}, named(name, errs.Inputf("%v at column %d", r.Val[k], r.Col(k)))
	}
	return r, nil
}

// View makes r the vector v, like Vector without the pass over the values. It fills r in place,
// which may be part of a larger value that a search reuses.
func (r *Row) View(name string, v mat.Vector, buf *[]float64) error {
	*r = Row{}
	return named(name, r.set(v, buf))
}

// ViewRow is View of a vector as a matrix of one row. Float32 values stay float32, since the form
// of the first rows sets an index's precision.
func ViewRow(name string, v mat.Vector) (Matrix, error) {
	if single, ok := v.(*Float32Vector); ok && single != nil {
		return general32(1, len(single.data), single.data), nil
	}
	var buf []float64
	var r Row
	if err := r.View(name, v, &buf); err != nil {
		return Matrix{}, err
	}
	return r.Matrix(v.Len()), nil
}

// set checks v's structure, and reads it in place if it can. r is the zero Row.
func (r *Row) set(v mat.Vector, buf *[]float64) (err error) {
	if errs.IsNil(v) {
		return errs.Inputf("the vector is nil")
	}
	switch v := v.(type) {
	case *mat.VecDense:
		r.Val, err = denseVector(v.RawVector(), buf)
	case *Float32Vector:
		r.Val = memory.Sized(buf, len(v.data))
		kernel.Widen(r.Val, v.data)
	case *sparse.Vector:
		*r, err = sparseVector(v)
	case mat.TransposeVec: // a vector has the same values as a row or as a column
		return r.set(v.Vector, buf)
	case *mat.TransposeVec:
		return r.set(v.Vector, buf)
	default:
		r.Val, err = copyVector(v, buf)
	}
	return err
}

// denseVector returns a vector's values, which are copied to *buf if they lie apart.
func denseVector(raw blas64.Vector, buf *[]float64) ([]float64, error) {
	if err := checkStrided(raw.N, 1, raw.Inc, len(raw.Data)); err != nil {
		return nil, err
	}
	// A column of a matrix has the matrix's stride as its step, and the kernels need a step of 1.
	if raw.Inc == 1 {
		return raw.Data[:raw.N], nil
	}
	values := memory.Sized(buf, raw.N)
	for j := range values {
		values[j] = raw.Data[j*raw.Inc]
	}
	return values, nil
}

// sparseVector reads v in place or, if its indices fall or repeat, sorts a copy.
func sparseVector(v *sparse.Vector) (Row, error) {
	val, ind := v.RawVector()
	if len(val) != len(ind) {
		return Row{}, errs.Inputf("%d indices for %d values", len(ind), len(val))
	}
	if Ascending(ind, v.Len()) {
		return Row{Val: val, Ind: ind, Sparse: true}, nil
	}
	// The indices are out of order or broken, and only the first is mended.
	if err := checkShape(v.Len(), 1); err != nil {
		return Row{}, err
	}
	if k := firstOutside(ind, v.Len()); k >= 0 {
		return Row{}, errs.Inputf("index %d is outside [0, %d)", ind[k], v.Len())
	}
	// The sparse package's own sort would change the caller's slices, and the parent matrix's.
	m := Row{Val: slices.Clone(val), Ind: slices.Clone(ind), Sparse: true}.Matrix(v.Len())
	m.Canonicalize()
	return m.Row(0, nil), nil
}

// copyVector copies a vector of any other type to *buf. A type of the user's can claim any length
// at no cost, so that is checked before it is allocated.
func copyVector(v mat.Vector, buf *[]float64) ([]float64, error) {
	if err := checkShape(v.Len(), 1); err != nil {
		return nil, err
	}
	if err := memory.Fits("a dense copy", v.Len(), 8); err != nil {
		return nil, err
	}
	values := memory.Sized(buf, v.Len())
	for j := range values {
		values[j] = v.AtVec(j)
	}
	return values, nil
}
