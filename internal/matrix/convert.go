package matrix

import (
	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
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
	if err := memory.Fits("a dense copy", rows, cols, 8); err != nil {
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
				err = errs.Inputf("the COO has fewer indices than values")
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

// ValueSize returns the bytes that one stored value takes, with its index.
func (f Form) ValueSize() int { return [...]int{Dense: 8, Dense32: 4, Sparse: 16}[f] }
