package svd

// Before the iteration, a matrix loses its unused columns, is measured, and is rescaled if its
// values are extreme. The measuring pass doubles as the check for NaN and Inf.

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/operator"
	"github.com/highdim-go/highdim/internal/random"
)

// input is the caller's matrix, made ready for the iteration.
type input struct {
	x        matrix.Matrix // the caller's times 2^−exponent, perhaps without unused columns
	exponent int           // 0 unless the values had to be rescaled
	columns  []int         // the caller's number for each column of x, or nil if none is left out
	active   []int         // the columns of x that hold a value other than zero

	mean    []float64 // of each column of x, or nil if it is not to be centred
	squares float64   // the sum of the squares of x, after any centring
}

// prepare checks x's values and measures them.
func prepare(ctx context.Context, x matrix.Matrix, centre bool) (*input, error) {
	in := &input{x: x}
	if err := in.dropUnusedColumns(); err != nil {
		return nil, err
	}
	if err := in.measure(ctx, centre); err != nil {
		return nil, err
	}
	// The iteration takes fourth powers of the values, and of their rounding errors. NaN and
	// Inf fail this test too.
	if !(in.squares > 1e-60 && in.squares < 1e60) {
		if err := x.CheckFinite(ctx, "x"); err != nil {
			return nil, err
		}
		if err := in.rescale(); err != nil {
			return nil, err
		}
		if err := in.measure(ctx, centre); err != nil {
			return nil, err
		}
	}
	in.active = activeColumns(&in.x)
	return in, nil
}

// dropUnusedColumns keeps only the columns that a sparse x uses, unless that is nearly all. Each
// column costs a value in every component.
func (in *input) dropUnusedColumns() (err error) {
	if in.x.Form != matrix.Sparse {
		return nil
	}
	if used, dropPays := operator.UsedColumns(in.x); dropPays {
		in.columns = used
		in.x, err = operator.KeepColumns(in.x, used)
	}
	return err
}

// rescale replaces x by a copy whose largest magnitude is near 1. The factor is a power of 2,
// which changes no digit.
func (in *input) rescale() error {
	x := &in.x
	if err := memory.Fits("a rescaled copy", x.Entries(), 8); err != nil {
		return err
	}
	// The copy keeps the values at their offsets, so Ptr and Ind can be shared.
	if x.Form == matrix.Sparse {
		values := make([]float64, x.Ptr[x.Rows])
		copy(values[x.Ptr[0]:], x.Val[x.Ptr[0]:])
		x.Val = values
	} else {
		*x = linalg.Of(x.Block(0, x.Rows, new([]float64))).Clone().Matrix()
	}
	_, in.exponent = math.Frexp(kernel.MaxAbs(x.Val))
	for k, v := range x.Val {
		x.Val[k] = math.Ldexp(v, -in.exponent)
	}
	return nil
}

// measure finds the sum of squares and, if wanted, the means.
//
// It sums the distances d from an origin among the rows, so that a large offset cancels no
// digits and a constant column gives exact zeros. With δ the mean of d, the column's mean is
// origin + δ, and its sum of squares about that is Σd² − n·δ².
func (in *input) measure(ctx context.Context, centre bool) error {
	x := &in.x
	var origin []float64
	if centre {
		origin = make([]float64, x.Cols)
		x.Row(0, new([]float64)).Scatter(origin)
	}
	sumDistances := denseDistances
	if x.Form == matrix.Sparse {
		sumDistances = sparseDistances
	}
	sums, squares, err := sumDistances(ctx, x, origin)
	if err != nil {
		return err
	}
	for j := range origin {
		delta := sums[j] / float64(x.Rows)
		origin[j] += delta
		squares -= sums[j] * delta
	}
	in.mean = origin
	in.squares = max(0, squares)
	return nil
}

// denseDistances returns Σd for each column, and Σd² over them all. If origin is nil, d is the
// value itself and only the squares count.
func denseDistances(
	ctx context.Context, x *matrix.Matrix, origin []float64,
) (sums []float64, squares float64, err error) {
	a := operator.Dense{X: *x, Options: operator.Options{Centre: origin}}
	total := linalg.New(1, x.Cols+1) // the squares come last
	taskSize := max(16, x.RowsFor(matrix.PassEntries))
	err = linalg.SumBlocks(ctx, total, x.Rows, taskSize, func(sum linalg.Dense, lo, hi int) error {
		w := workspaces.Get()
		defer workspaces.Put(w)
		for i := lo; i < hi; i++ {
			row := a.Tile(i, i+1, 0, x.Cols, &w.tile).Row(0)
			kernel.Axpy(1, row, sum.Data)
			sum.Data[x.Cols] += kernel.Dot(row, row)
		}
		return nil
	})
	return total.Data[:x.Cols], total.Data[x.Cols], err
}

// sparseDistances is denseDistances for a sparse x.
func sparseDistances(
	ctx context.Context, x *matrix.Matrix, origin []float64,
) (sums []float64, squares float64, err error) {
	first, end := x.Ptr[0], x.Ptr[x.Rows]
	values := x.Val[first:end]
	if origin == nil {
		return nil, kernel.Dot(values, values), ctx.Err()
	}
	sums = make([]float64, x.Cols)
	for k, j := range x.Ind[first:end] {
		d := values[k] - origin[j]
		sums[j] += d
		squares += d * d
	}
	// Each zero that is not stored lies at the distance −origin.
	for j, stored := range storedCounts(x) {
		zeros := float64(x.Rows - stored)
		sums[j] -= zeros * origin[j]
		squares += zeros * origin[j] * origin[j]
	}
	return sums, squares, ctx.Err()
}

// activeColumns returns the columns that hold a value other than zero, in ascending order.
func activeColumns(x *matrix.Matrix) (active []int) {
	seen := make([]bool, x.Cols)
	if x.Form == matrix.Sparse {
		for k := x.Ptr[0]; k < x.Ptr[x.Rows]; k++ {
			if x.Val[k] != 0 {
				seen[x.Ind[k]] = true
			}
		}
	} else {
		// Most columns show a value within a few rows, so only the others are looked at.
		unseen := make([]int, x.Cols)
		for j := range unseen {
			unseen[j] = j
		}
		var buf []float64
		for i := 0; i < x.Rows && len(unseen) > 0; i++ {
			row := x.Row(i, &buf).Val
			unseen = slices.DeleteFunc(unseen, func(j int) bool {
				seen[j] = row[j] != 0
				return seen[j]
			})
		}
	}
	for j := range seen {
		if seen[j] {
			active = append(active, j)
		}
	}
	return active
}

// randomStart fills a block that has a row for each row of x or, unless ofRows, for each
// column. A column's numbers follow from the caller's number for it, and one without values
// keeps its zeros, so leaving those out changes nothing.
func (in *input) randomStart(dst linalg.Dense, ofRows bool, key random.Key) {
	if ofRows {
		for i := range dst.Rows {
			key.Sub(uint64(i)).Normals(dst.Row(i), 0)
		}
		return
	}
	for _, j := range in.active {
		number := j
		if in.columns != nil {
			number = in.columns[j]
		}
		key.Sub(uint64(number)).Normals(dst.Row(j), 0)
	}
}
