package matrix

import (
	"cmp"
	"context"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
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

func checkShape(rows, cols int) error {
	if rows < 0 || cols < 0 {
		return errs.Inputf("the shape %d × %d is negative", rows, cols)
	}
	return nil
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

// View makes r the vector v, like Vector without the pass over the values.
func (r *Row) View(name string, v mat.Vector, buf *[]float64) error {
	r.Val, r.Ind, r.Sparse = nil, nil, false
	return named(name, r.set(v, buf))
}

func (r *Row) set(v mat.Vector, buf *[]float64) (err error) {
	if d, ok := v.(*mat.VecDense); ok && d != nil {
		raw := d.RawVector()
		if err := checkStrided(raw.N, 1, raw.Inc, len(raw.Data)); err != nil || raw.Inc == 1 {
			r.Val = raw.Data[:max(0, min(raw.N, len(raw.Data)))]
			return err
		}
		r.Val = memory.Sized(buf, raw.N)
		for j, values, data := 0, r.Val, raw.Data; j < len(values); j++ {
			values[j] = data[j*raw.Inc]
		}
		return nil
	}
	if errs.IsNil(v) {
		return errs.Inputf("the vector is nil")
	}
	switch v := v.(type) {
	case *Float32Vector:
		r.Val = memory.Sized(buf, len(v.data))
		kernel.Widen(r.Val, v.data)
		return nil
	case *sparse.Vector:
		*r, err = sparseVector(v)
		return err
	case mat.TransposeVec:
		return r.set(v.Vector, buf)
	}
	if err := cmp.Or(checkShape(v.Len(), 1), memory.Fits("a dense copy", v.Len(), 8)); err != nil {
		return err
	}
	r.Val = memory.Sized(buf, v.Len())
	for j := range r.Val {
		r.Val[j] = v.AtVec(j)
	}
	return nil
}

// ViewRow is View of a vector as a matrix of one row.
func ViewRow(name string, v mat.Vector) (Matrix, error) {
	if single, ok := v.(*Float32Vector); ok && single != nil {
		n := len(single.data)
		return Matrix{Rows: 1, Cols: n, Form: Dense32, Stride: n, Val32: single.data}, nil
	}
	var buf []float64
	var r Row
	if err := r.View(name, v, &buf); err != nil {
		return Matrix{}, err
	}
	return r.Matrix(v.Len()), nil
}

// Public returns m as the type that the gate reads in place.
func (m *Matrix) Public() mat.Matrix {
	switch m.Form {
	case Sparse:
		return m.CSR()
	case Dense32:
		return &Float32{m.Rows, m.Cols, m.Val32[:m.Entries()]}
	}
	d := new(mat.Dense)
	d.SetRawMatrix(blas64.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Stride, Data: m.Val})
	return d
}
