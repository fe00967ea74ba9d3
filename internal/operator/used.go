package operator

// Vectors and factors take room for every column, and a hashed text matrix has a million of which
// it uses few. So a fit drops the others first.

import (
	"github.com/highdim-go/highdim/internal/distinct"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// UsedColumns returns the columns of a sparse x that have an entry, in ascending order, and
// whether enough are unused to repay KeepColumns: an eighth or more.
func UsedColumns(x matrix.Matrix) (used []int, dropPays bool) {
	used, _ = distinct.Count(x.Ind[x.Ptr[0]:x.Ptr[x.Rows]], x.Cols)
	return used, len(used) <= x.Cols-x.Cols/8
}

// KeepColumns returns a sparse x with only its UsedColumns. The indices are copied, and the
// values shared.
func KeepColumns(x matrix.Matrix, used []int) (matrix.Matrix, error) {
	first, end := x.Ptr[0], x.Ptr[x.Rows]
	if err := memory.Fits("the numbered columns", end, 8); err != nil {
		return x, err
	}
	numbering, _, _ := distinct.Number(used) // which ascend, so that their numbers do too
	ind := memory.Make[int](end)
	for k := first; k < end; k++ {
		ind[k] = int(numbering.Number(x.Ind[k]))
	}
	x.Ind = ind
	x.Cols = len(used)
	return x, nil
}
