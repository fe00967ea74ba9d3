package matrix

import (
	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
)

// convert copies a matrix of any other type: through DoNonZero if it has that,
// otherwise through At.
func convert(x mat.Matrix) (Matrix, error) {
	rows, cols := x.Dims()
	if nz, ok := x.(mat.NonZeroDoer); ok {
		return listed(nz, rows, cols)
	}
	if err := checkShape(rows, cols); err != nil {
		return Matrix{}, err
	}
	if err := Fits("a dense copy", rows, cols, 8); err != nil {
		return Matrix{}, err
	}
	m := General(rows, cols, make([]float64, rows*cols))
	for i := range rows {
		for j := range cols {
			m.Val[i*cols+j] = x.At(i, j)
		}
	}
	return m, nil
}

func listed(x mat.NonZeroDoer, rows, cols int) (_ Matrix, err error) {
	if _, ok := x.(*sparse.COO); ok { // it shows its slices' lengths in no other way
		defer func() {
			if recover() != nil {
				err = Errorf("the COO has fewer indices than values")
			}
		}()
	}
	var is, js []int
	var vals []float64
	x.DoNonZero(func(i, j int, v float64) {
		is, js, vals = append(is, i), append(js, j), append(vals, v)
	})
	return FromTriplets(rows, cols, is, js, vals)
}

// Transpose returns a transposed copy in the same form.
func (m *Matrix) Transpose() (Matrix, error) {
	if m.Form == Sparse {
		t, err := bucketed(m.Cols, m.Rows, m.Ind[m.Ptr[0]:m.Ptr[m.Rows]])
		if err != nil {
			return t, err
		}
		for i := range m.Rows {
			for k := m.Ptr[i]; k < m.Ptr[i+1]; k++ {
				t.place(m.Ind[k], i, m.Val[k])
			}
		}
		return t, nil
	}
	t := Matrix{Rows: m.Cols, Cols: m.Rows, Form: m.Form, Stride: m.Rows}
	if err := Fits("a transposed copy", m.Rows, m.Cols, m.Form.ValueSize()); err != nil {
		return t, err
	}
	if m.Form == Dense32 {
		t.Val32 = Make[float32](m.Entries())
		kernel.TransposeAny(t.Val32, m.Val32, m.Rows, m.Cols, t.Stride, m.Stride)
	} else {
		t.Val = Make[float64](m.Entries())
		kernel.Transpose(t.Val, m.Val, m.Rows, m.Cols, t.Stride, m.Stride)
	}
	return t, nil
}

// ValueSize returns the bytes that one stored value takes, with its index.
func (f Form) ValueSize() int { return [...]int{Dense: 8, Dense32: 4, Sparse: 16}[f] }
