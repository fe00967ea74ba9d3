package matrix

import (
	"context"
	"fmt"
	"reflect"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Of checks x's structure and values. name is the argument's name in errors.
func Of(ctx context.Context, name string, x mat.Matrix) (Matrix, error) {
	m, err := View(name, x)
	if err == nil {
		err = m.CheckFinite(ctx, name)
	}
	return m, err
}

// View is Of without the pass over the values. It is for callers whose own
// first pass shows NaN and Inf; they then call CheckFinite to name the place.
func View(name string, x mat.Matrix) (Matrix, error) {
	m, err := view(x)
	if err != nil {
		return Matrix{}, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

func view(x mat.Matrix) (Matrix, error) {
	if IsNil(x) {
		return Matrix{}, Errorf("the matrix is nil")
	}
	switch x := x.(type) {
	case *mat.Dense:
		r := x.RawMatrix()
		return strided(r.Rows, r.Cols, r.Stride, r.Data)
	case *mat.VecDense:
		r := x.RawVector()
		return strided(r.N, 1, r.Inc, r.Data)
	case *Float32:
		return Matrix{Rows: x.rows, Cols: x.cols, Form: Dense32, Stride: x.cols, Val32: x.data}, nil
	case *Float32Vector:
		return Matrix{Rows: len(x.data), Cols: 1, Form: Dense32, Stride: 1, Val32: x.data}, nil
	case *sparse.CSR:
		return fromCSR(x.RawMatrix())
	case *sparse.CSC:
		return fromCSC(x.RawMatrix())
	case *sparse.Vector:
		r, err := sparseVector(x)
		if err != nil {
			return Matrix{}, err
		}
		m := r.Matrix(x.Len())
		return m.Transpose()
	case mat.Untransposer:
		if v, ok := x.Untranspose().(*sparse.Vector); ok && v != nil {
			r, err := sparseVector(v) // a column first would cost its whole length
			return r.Matrix(v.Len()), err
		}
		m, err := view(x.Untranspose())
		if err != nil {
			return m, err
		}
		return m.Transpose()
	}
	return convert(x)
}

// IsNil reports whether an interface value is nil or holds a nil pointer.
func IsNil[T any](x T) bool {
	v := reflect.ValueOf(x)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

func strided(rows, cols, stride int, data []float64) (Matrix, error) {
	if rows == 0 || cols == 0 {
		return Matrix{Rows: rows, Cols: cols, Stride: cols}, checkShape(rows, cols)
	}
	if rows < 0 || cols < 0 || stride < cols || len(data) < cols || (len(data)-cols)/stride < rows-1 {
		return Matrix{}, Errorf("%d values cannot hold %d × %d with stride %d", len(data), rows, cols, stride)
	}
	return Matrix{Rows: rows, Cols: cols, Stride: stride, Val: data}, nil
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
		return Row{}, fmt.Errorf("%s: %w", name, Errorf("%v at column %d", r.Val[k], r.Col(k)))
	}
	return r, err
}

// ViewVector is Vector without the pass over the values; see View.
func ViewVector(name string, v mat.Vector, buf *[]float64) (Row, error) {
	r, err := vector(v, buf)
	if err != nil {
		return Row{}, fmt.Errorf("%s: %w", name, err)
	}
	return r, nil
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
		if _, err := strided(r.N, 1, r.Inc, r.Data); err != nil {
			return Row{}, err
		}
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
