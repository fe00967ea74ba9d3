package design

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Transpose returns Aᵀ in storage of its own, sparse if X is, and the length of each of its rows.
// NaN and Inf in X reach those.
func (d *Design) Transpose(ctx context.Context) (matrix.Matrix, []float64, error) {
	if d.X.Form == matrix.Sparse {
		return d.transposeSparse(ctx)
	}
	if err := memory.Fits("a transposed copy", d.Width(), d.X.Rows, 8); err != nil {
		return matrix.Matrix{}, nil, err
	}
	t := linalg.New(d.Width(), d.X.Rows)
	lengths := make([]float64, d.Width())
	// finish shifts, weights and measures column j while it is in the cache.
	finish := func(j int) {
		column := t.Row(j)
		if d.Shift != nil && d.Shift[j] != 0 {
			floats.AddConst(-d.Shift[j], column)
		}
		if d.Roots != nil {
			floats.Mul(column, d.Roots)
		}
		lengths[j] = linalg.Norm(column)
	}
	lead := d.Lead()
	// t starts as zeros, so adding 1 makes the ones.
	if d.Ones {
		floats.AddConst(1, t.Row(0))
		finish(0)
	}
	size := kernel.RoundUp(1+matrix.PassEntries/d.X.Rows, 64) // whole cache lines of X
	err := parallel.Blocks(ctx, d.X.Cols, size, func(_, lo, hi int) error {
		work := Scratches.Get()
		defer Scratches.Put(work)
		columns := d.X.SliceCols(lo, hi)
		linalg.Transpose(t.Slice(lead+lo, lead+hi, 0, t.Cols),
			linalg.Of(columns.Block(0, columns.Rows, &work.raw)))
		for j := lo; j < hi; j++ {
			finish(lead + j)
		}
		return nil
	})
	return t.Matrix(), lengths, err
}

// transposeSparse forms A first, as the ones and a shift change which entries there are.
func (d *Design) transposeSparse(ctx context.Context) (matrix.Matrix, []float64, error) {
	// A and its transpose, with their indices.
	if err := memory.Fits("a transposed copy", d.X.Entries()+d.X.Rows, 32); err != nil {
		return matrix.Matrix{}, nil, err
	}
	a := d.Predictors(0, d.X.Rows, new(Scratch))
	t, err := a.Transpose(ctx)
	if err != nil {
		return t, nil, err
	}
	lengths := make([]float64, t.Rows)
	for j := range lengths {
		lengths[j] = linalg.Norm(t.Row(j, nil).Val)
	}
	return t, lengths, nil
}
