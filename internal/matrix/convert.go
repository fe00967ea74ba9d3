package matrix

import (
	"reflect"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
)

// convert copies a matrix of a type that is not read in place. One that can list its
// entries, or has a band, stays sparse.
func convert(x mat.Matrix) (_ Matrix, err error) {
	// gonum's and sparse's types keep their fields private, and show only by a panic that
	// they are unset or inconsistent. A panic in a user's own type is left to the user.
	if fromMatrixLibrary(x) {
		defer func() {
			if cause := recover(); cause != nil {
				err = errs.Inputf("the %T is unset or inconsistent: %v", x, cause)
			}
		}()
	}
	rows, cols := x.Dims()
	if err := checkShape(rows, cols); err != nil {
		return Matrix{}, err
	}
	// A type may be both. Listing its entries is then the quicker way.
	switch x := x.(type) {
	case mat.NonZeroDoer:
		return fromEntries(rows, cols, x.DoNonZero)
	case mat.Banded: // such as mat.DiagDense
		return fromEntries(rows, cols, bandEntries(x))
	}
	return denseCopy(x, rows, cols)
}

// fromMatrixLibrary reports whether x points to a type of gonum's or of package sparse. Going by
// the package covers the types that later versions add.
func fromMatrixLibrary(x mat.Matrix) bool {
	t := reflect.TypeOf(x)
	if t.Kind() != reflect.Pointer {
		return false
	}
	home := t.Elem().PkgPath()
	return home == reflect.TypeFor[mat.Dense]().PkgPath() ||
		home == reflect.TypeFor[sparse.CSR]().PkgPath()
}

// entries calls visit with each stored value of a matrix, as mat.NonZeroDoer does.
type entries func(visit func(i, j int, v float64))

// bandEntries lists the values in x's band that are not zero.
// Reading only the band keeps the time of a diagonal matrix linear in its order.
func bandEntries(x mat.Banded) entries {
	return func(visit func(i, j int, v float64)) {
		rows, cols := x.Dims()
		below, above := x.Bandwidth()
		for i := range rows {
			// The bound is written j − i, as i + above could overflow.
			for j := max(0, i-below); j < cols && j-i <= above; j++ {
				if v := x.At(i, j); v != 0 {
					visit(i, j, v)
				}
			}
		}
	}
}

// fromEntries collects entries in any order. The sparse package's own conversions are not used:
// they leave columns unsorted and some repeats unmerged.
func fromEntries(rows, cols int, each entries) (Matrix, error) {
	var is, js []int
	var vals []float64
	each(func(i, j int, v float64) {
		is = append(is, i)
		js = append(js, j)
		vals = append(vals, v)
	})
	return FromTriplets(rows, cols, is, js, vals)
}

// denseCopy reads every value through At, which is all that mat.Matrix promises. Each is read once,
// so a type whose At is slow, or not safe for concurrent use, serves too.
func denseCopy(x mat.Matrix, rows, cols int) (Matrix, error) {
	if err := memory.Fits("a dense copy", rows, cols, 8); err != nil {
		return Matrix{}, err
	}
	m := General(rows, cols, memory.Make[float64](rows*cols))
	for i := range rows {
		for j := range cols {
			m.Val[i*cols+j] = x.At(i, j)
		}
	}
	return m, nil
}

// FromTriplets returns the Sparse matrix with the given entries, adding up
// repeats. The three slices have one length and are not kept. It takes time and memory in
// proportion to the rows and the entries, whatever the width.
func FromTriplets(rows, cols int, is, js []int, vals []float64) (Matrix, error) {
	if err := checkShape(rows, cols); err != nil {
		return Matrix{}, err
	}
	// A type of the user's may list any position, and the sort below indexes by row.
	for k, i := range is {
		if j := js[k]; i < 0 || i >= rows || j < 0 || j >= cols {
			return Matrix{}, errs.Inputf("row %d, column %d is outside %d × %d", i, j, rows, cols)
		}
	}
	// An offset for each row, and an index and a value for each entry.
	if err := memory.FitsBytes("a sparse copy", 8*float64(rows)+16*float64(len(is))); err != nil {
		return Matrix{}, err
	}
	// A counting sort by row. With the counts two places on, ptr[i+1] starts at row i's
	// beginning, and placing the entries moves it to the row's end, where it belongs.
	ptr := make([]int, rows+2)
	for _, i := range is {
		ptr[i+2]++
	}
	for i := range rows {
		ptr[i+2] += ptr[i+1]
	}
	m := newSparse(rows, cols, ptr[:rows+1], len(is))
	for k, i := range is {
		at := ptr[i+1]
		m.Ind[at] = js[k]
		m.Val[at] = vals[k]
		ptr[i+1]++
	}
	// The sort is stable, so entries that came in order of column need no more work.
	if !m.Sorted() {
		m.Canonicalize()
	}
	return m, nil
}
