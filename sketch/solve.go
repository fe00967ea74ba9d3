package sketch

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Solve minimizes ‖S·y − S·x·Coef‖ for the sketch S. That is only near the best
// fit to the data: with a fair sketch of c rows and d columns, the squared residual
// is larger by a factor of about 1 + d/(c − d). [LeastSquares] has no such error.
//
// The Solution's rank, residual norm and condition number are those of the
// sketched problem. A small sketch often loses rank, and then gives the answer of
// least norm. Weights are applied before sketching, to a copy of x.
func Solve(ctx context.Context, s Sketcher, x mat.Matrix, y []float64, opts ...Option) (*Solution, error) {
	if s == nil {
		return nil, errs.Inputf("the sketcher is nil")
	}
	m, _, err := lstsq.Problem(ctx, x, y)
	if err != nil {
		return nil, err
	}
	o := lstsq.Collect(opts)
	factors, err := lstsq.Factors(o.Weights, m.Rows)
	if err != nil {
		return nil, err
	}
	ctx, meter := parallel.Track(ctx, 3)
	if factors != nil {
		if x, err = weighted(ctx, m, factors); err != nil {
			return nil, err
		}
	}
	predictors, err := sketchOf(ctx, s, x, m.Cols)
	if err != nil {
		return nil, err
	}
	meter.Add(1)
	columns := sideColumns(y, factors, o.Intercept)
	side, err := sketchOf(ctx, s, matrix.AsDense(columns.Rows, columns.Cols, columns.Data), columns.Cols)
	if err != nil {
		return nil, err
	}
	if side.Rows != predictors.Rows {
		return nil, errs.Inputf("the sketcher gave %d rows for x but %d for y", predictors.Rows, side.Rows)
	}
	meter.Add(1)
	if o.Intercept {
		both := linalg.New(side.Rows, 1+m.Cols)
		linalg.Copy(both, side.Slice(0, side.Rows, 1, 2))
		linalg.Copy(both.Slice(0, both.Rows, 1, both.Cols), predictors)
		predictors = both
	}
	o.Weights = nil
	r, err := lstsq.SolveSketch(ctx, predictors.Matrix(), side.Slice(0, side.Rows, 0, 1), o)
	if err != nil {
		return nil, err
	}
	meter.Finish()
	return solution(r, 0), nil
}

// sketchOf calls a sketcher, which may be a user's, and checks what it returns.
func sketchOf(ctx context.Context, s Sketcher, x mat.Matrix, cols int) (linalg.Dense, error) {
	out, err := s.Sketch(ctx, x)
	if err != nil {
		return linalg.Dense{}, err
	}
	m, err := matrix.Of(ctx, "the sketch", out)
	if err == nil && m.Cols != cols {
		err = errs.Inputf("the sketcher turned %d columns into %d", cols, m.Cols)
	}
	return linalg.Of(m), err
}

// sideColumns returns y, and ones if there is an intercept, times any factors.
func sideColumns(y, factors []float64, intercept bool) linalg.Dense {
	if factors == nil && !intercept {
		return linalg.Wrap(len(y), 1, y)
	}
	columns := linalg.New(len(y), 1)
	if intercept {
		columns = linalg.New(len(y), 2)
	}
	for i, v := range y {
		factor := 1.0
		if factors != nil {
			factor = factors[i]
		}
		copy(columns.Row(i), []float64{factor * v, factor})
	}
	return columns
}

// weighted returns a copy of m with each row multiplied by its factor.
func weighted(ctx context.Context, m matrix.Matrix, factors []float64) (mat.Matrix, error) {
	if err := m.CheckFinite(ctx, "x"); err != nil {
		return nil, err
	}
	if err := memory.Fits("a weighted copy", m.Entries(), 8); err != nil {
		return nil, err
	}
	values, at := make([]float64, m.Entries()), 0
	var buf []float64
	for i, factor := range factors {
		row := m.Row(i, &buf).Val
		kernel.Scale(values[at:], factor, row)
		at += len(row)
	}
	if m.Form != matrix.Sparse {
		return matrix.AsDense(m.Rows, m.Cols, values), nil
	}
	m.Ind, m.Val = slices.Clip(m.Ind[:at]), values
	return m.CSR(), nil
}
