package lstsq

import (
	"context"
	"slices"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
)

// dropEmptyColumns removes the columns without entries from a sparse design that
// has many, as they would cost as much as the others. It returns the columns that
// remain, or nil if it changed nothing.
func (d *design) dropEmptyColumns(ctx context.Context) ([]int, error) {
	x := d.x
	if x.Form != matrix.Sparse || x.Cols <= min(2048, max(256, x.Rows)) {
		return nil, nil
	}
	ind := x.Ind[x.Ptr[0]:x.Ptr[x.Rows]]
	used := usedColumns(ind, x.Cols)
	if len(used) > x.Cols-x.Cols/8 {
		return nil, nil
	}
	if err := x.CheckFinite(ctx, "x"); err != nil { // while errors can name the caller's column
		return nil, err
	}
	d.x.Cols, d.x.Ind = len(used), make([]int, x.Ptr[x.Rows])
	for k, j := range ind {
		d.x.Ind[x.Ptr[0]+k], _ = slices.BinarySearch(used, j)
	}
	return used, nil
}

// usedColumns returns the different values of ind in order, never nil.
func usedColumns(ind []int, cols int) []int {
	used := []int{}
	if cols/8 > len(ind) {
		used = append(used, ind...)
		slices.Sort(used)
		return slices.Compact(used)
	}
	seen := make([]bool, cols)
	for _, j := range ind {
		seen[j] = true
	}
	for j, s := range seen {
		if s {
			used = append(used, j)
		}
	}
	return used
}

// restoreColumns gives the dropped columns coefficients of zero.
func (r *Result) restoreColumns(used []int, cols int, s settings) {
	all := linalg.New(r.Coef.Rows, cols)
	for l := range all.Rows {
		for k, j := range used {
			all.Row(l)[j] = r.Coef.Row(l)[k]
		}
	}
	r.Coef = all
	if s.ridge > 0 {
		r.Rank += cols - len(used)
	}
}
