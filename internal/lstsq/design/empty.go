package design

import (
	"context"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/operator"
)

// Kept records which of the caller's columns a design still has. The zero value means all.
type Kept struct {
	columns []int // the caller's number for each, ascending
	of      int   // the caller's number of columns
}

// DropEmptyColumns removes the columns without entries from a sparse design that has many,
// as they would cost as much as the others. The design has no shift yet.
//
// An empty column has the coefficient 0 under a ridge and in the answer of least norm, and no
// effect on leverage. Only the indices are copied.
func (d *Design) DropEmptyColumns(ctx context.Context) (Kept, error) {
	x := d.X
	// With few columns, counting them would take a good share of the whole fit.
	if x.Form != matrix.Sparse || x.Cols <= min(2048, max(256, x.Rows)) {
		return Kept{}, nil
	}
	used, dropPays := operator.UsedColumns(x)
	if !dropPays {
		return Kept{}, nil
	}
	// Only now can an error still name the caller's column.
	if err := x.CheckFinite(ctx, "x"); err != nil {
		return Kept{}, err
	}
	var err error
	d.X, err = operator.KeepColumns(x, used)
	return Kept{used, x.Cols}, err
}

// Restore gives the dropped columns coefficients of zero. Under a ridge they also count
// towards the rank, as the penalty determines them.
func (k Kept) Restore(r *problem.Result, ridge float64) {
	if k.of == 0 {
		return
	}
	all := linalg.New(r.Coef.Rows, k.of)
	for target := range all.Rows {
		for at, j := range k.columns {
			all.Row(target)[j] = r.Coef.Row(target)[at]
		}
	}
	r.Coef = all
	if ridge > 0 {
		r.Rank += k.of - len(k.columns)
	}
}
