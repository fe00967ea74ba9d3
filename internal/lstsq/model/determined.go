package model

// Where predictors are dependent, many sets of coefficients fit equally well. They all give one
// value to a row that obeys the dependences, as every fitted row does, and any value at all to
// another row. Such a row is undetermined.

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/matvec"
	"github.com/highdim-go/highdim/internal/parallel"
)

// hasOneBestFit reports whether the fit determines every row. A ridge sees to that.
func (m *Model) hasOneBestFit() bool { return m.ridge > 0 || m.Rank == len(m.coef) }

// MayRefuseRows reports whether a prediction needs CheckDetermined. With fewer rows than terms it
// does not: hardly any new row is then determined, and the least norm is what the caller fitted.
func (m *Model) MayRefuseRows() bool {
	return !m.hasOneBestFit() && m.rows >= int64(len(m.coef))
}

// CheckDetermined refuses the first undetermined row of x, whose values have been checked.
func (m *Model) CheckDetermined(ctx context.Context, x matrix.Matrix) error {
	if err := m.checkWidth(x); err != nil {
		return err
	}
	undetermined, err := m.undeterminedRows(ctx, x)
	if err != nil {
		return err
	}
	if i := slices.Index(undetermined, true); i >= 0 {
		return errs.Inputf("the fit does not determine row %d of x, which uses a column that was all "+
			"zero or breaks a dependence among the columns; Intervals flags each such row", i)
	}
	return nil
}

// Scores returns the leverage of any rows. That of an undetermined one is +Inf, its limit under
// ever smaller ridges, unless its weight is 0. Options are as for Evaluate.
func (m *Model) Scores(ctx context.Context, x matrix.Matrix, o problem.Options) ([]float64, error) {
	b, err := m.Evaluate(ctx, x, linalg.Dense{Rows: x.Rows}, o)
	if err != nil {
		return nil, err
	}
	if !m.hasOneBestFit() {
		undetermined, err := m.undeterminedRows(ctx, x)
		if err != nil {
			return nil, err
		}
		for i := range undetermined {
			if undetermined[i] && b.Root(i) > 0 {
				b.Leverage[i] = math.Inf(1)
			}
		}
	}
	return b.Leverage, nil
}

// undeterminedRows marks those of x, which has the fit's width and checked values.
func (m *Model) undeterminedRows(ctx context.Context, x matrix.Matrix) ([]bool, error) {
	// The rows are shifted as the fit's were. A weight would only scale a row, so none is applied.
	d := design.Unlabelled(x)
	d.Ones = m.ones
	d.Shift = m.shift
	undetermined := make([]bool, x.Rows)
	alone := parallel.WithWorkers(ctx, 1) // the runs of rows already take all the workers
	return undetermined, parallel.Blocks(ctx, x.Rows, runRows, func(_, lo, hi int) error {
		work := design.Scratches.Get()
		defer design.Scratches.Put(work)
		return m.markUndetermined(alone, d.Predictors(lo, hi, work), m.rowCheck.Passes,
			undetermined[lo:hi])
	})
}

// judge reports whether a combination obeys the dependences, given the length of its image or a
// lower bound on that. *buf is workspace.
type judge func(weights matrix.Row, length float64, buf *[]float64) bool

// setRowCheck completes a model that has a row map and its dependences.
func (m *Model) setRowCheck() {
	rows := float64(m.rows)
	weight := math.Exp(m.logWeight / rows) // the geometric mean
	if math.IsNaN(weight) {                // an accumulator of format version 1 did not keep it
		weight = 1
	}
	m.rowCheck = m.dependences.RowCheck(m.rowMap.W, m.shift, rows, weight)
}

// contrastHolds is the judge of contrasts, whose weights are exact and have no natural size.
func (m *Model) contrastHolds(weights matrix.Row, length float64, buf *[]float64) bool {
	// A fitted row's weights must pass, although its image is only about 1/√rows long.
	return m.dependences.Hold(weights, math.Sqrt(float64(m.rows))*length, buf)
}

// markUndetermined judges the combinations whose weights on the shifted design are a's rows.
func (m *Model) markUndetermined(
	ctx context.Context, a matrix.Matrix, holds judge, undetermined []bool,
) error {
	if m.wide != nil {
		return m.markOutsideRowSpace(ctx, a, undetermined)
	}
	if m.Rank == a.Cols { // no column is dependent
		return nil
	}
	// A combination may miss a dependence in proportion to the length of its image.
	// An image is no shorter than one of its entries, which costs far less and passes most rows.
	// As W is triangular, the last entry is the one that the most columns reach.
	last := make([]float64, a.Cols)
	if m.Rank > 0 {
		for j := range last {
			last[j] = m.rowMap.W.Row(j)[m.Rank-1]
		}
	}
	entries := make([]float64, a.Rows)
	matvec.Dots(entries, &a, 0, last)
	var buf []float64
	for i, entry := range entries {
		row := a.Row(i, nil)
		if !holds(row, math.Abs(entry), &buf) {
			undetermined[i] = !holds(row, linalg.Norm(m.imageOf(row)), &buf)
		}
	}
	return nil
}

// markOutsideRowSpace is markUndetermined for a wide model, which lists no dependences. Without
// a ridge, the data fix only what lies in the span of their rows.
func (m *Model) markOutsideRowSpace(
	ctx context.Context, a matrix.Matrix, undetermined []bool,
) error {
	if m.ridge > 0 {
		return nil
	}
	leverages := make([]float64, a.Rows)
	outside := make([]float64, a.Rows)
	if err := m.wide.Leverages(ctx, design.Unlabelled(a), leverages, outside); err != nil {
		return err
	}
	for i, distance := range outside {
		undetermined[i] = distance > 100*m.wide.Error
	}
	return nil
}
