package matrix

import (
	"context"
	"reflect"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Of checks x's structure and values. name is the argument's name in errors.
func Of(ctx context.Context, name string, x mat.Matrix) (Matrix, error) {
	m, err := View(ctx, name, x)
	if err == nil {
		err = m.CheckFinite(ctx, name)
	}
	return m, err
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

// IsNil reports whether an interface value is nil or holds a nil pointer.
func IsNil[T any](x T) bool {
	v := reflect.ValueOf(x)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

func checkShape(rows, cols int) error {
	if rows < 0 || cols < 0 {
		return Errorf("the shape %d × %d is negative", rows, cols)
	}
	return nil
}

// Vector checks v's structure and values and returns it as a Row. A dense
// vector that is not contiguous float64 is copied to *buf, which grows as
// needed. Only a sparse vector with unsorted indices allocates otherwise.
func Vector(name string, v mat.Vector, buf *[]float64) (Row, error) {
	r, err := ViewVector(name, v, buf)
	if k := firstNonFinite(r.Val); k >= 0 {
		return Row{}, named(name, Errorf("%v at column %d", r.Val[k], r.Col(k)))
	}
	return r, err
}

// ViewVector is Vector without the pass over the values; see View.
func ViewVector(name string, v mat.Vector, buf *[]float64) (Row, error) {
	r, err := vector(v, buf)
	return r, named(name, err)
}

func vector(v mat.Vector, buf *[]float64) (Row, error) {
	if d, ok := v.(*mat.VecDense); ok && d != nil {
		if r := d.RawVector(); r.Inc == 1 && r.N >= 0 && len(r.Data) >= r.N {
			return Row{Val: r.Data[:r.N]}, nil
		}
	}
	if IsNil(v) {
		return Row{}, Errorf("the vector is nil")
	}
	switch v := v.(type) {
	case *mat.VecDense:
		r := v.RawVector()
		if err := checkStrided(r.N, 1, r.Inc, len(r.Data)); err != nil {
			return Row{}, err
		}
		values := parallel.Sized(buf, r.N)
		for j := range values {
			values[j] = r.Data[j*r.Inc]
		}
		return Row{Val: values}, nil
	case *Float32Vector:
		kernel.Widen(parallel.Sized(buf, len(v.data)), v.data)
		return Row{Val: *buf}, nil
	case *sparse.Vector:
		return sparseVector(v)
	case mat.TransposeVec:
		return vector(v.Vector, buf)
	}
	if err := checkShape(v.Len(), 1); err != nil {
		return Row{}, err
	}
	if err := Fits("a dense copy", v.Len(), 8); err != nil {
		return Row{}, err
	}
	for j := range parallel.Sized(buf, v.Len()) {
		(*buf)[j] = v.AtVec(j)
	}
	return Row{Val: *buf}, nil
}

// ViewRow is View of a vector as a matrix of one row.
func ViewRow(name string, v mat.Vector) (Matrix, error) {
	if single, ok := v.(*Float32Vector); ok && single != nil {
		n := len(single.data)
		return Matrix{Rows: 1, Cols: n, Form: Dense32, Stride: n, Val32: single.data}, nil
	}
	var buf []float64
	r, err := ViewVector(name, v, &buf)
	if err != nil {
		return Matrix{}, err
	}
	return r.Matrix(v.Len()), nil
}

// Public returns a whole matrix, not a slice of one, as the type that the gate
// reads in place.
func (m *Matrix) Public() mat.Matrix {
	switch m.Form {
	case Sparse:
		return m.CSR()
	case Dense32:
		return &Float32{m.Rows, m.Cols, m.Val32}
	}
	d := new(mat.Dense)
	d.SetRawMatrix(blas64.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Stride, Data: m.Val})
	return d
}
