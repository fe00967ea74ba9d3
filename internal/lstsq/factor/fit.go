package factor

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/lstsq/triangle"
)

// Fit is a factor with a minimizer for each target.
type Fit struct {
	*Factor
	Coef     linalg.Dense // a row for each target, for the shifted design; any minimizer
	Residual []float64    // the norms
	Method   string       // one of the names in package problem
}

// OfTriangle solves the problem that t stands for.
func OfTriangle(ctx context.Context, t *triangle.Triangle, s problem.Settings) (*Fit, error) {
	width := t.R.Rows
	m := reduced{
		rows: t.R, width: width, mostRank: int(min(t.Rows, int64(width))),
		shift: t.Shift, triangular: true,
	}
	var fit *Fit
	var err error
	if s.Ridge > 0 {
		fit, err = m.fitRidge(ctx, s)
	} else {
		fit, _, err = m.fit(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	fit.measure(t.R, t.Tail)
	return fit, nil
}

// OfRows solves, without a ridge, the problem whose rows are given whole: width predictors,
// then the targets. observations counts those of positive weight.
func OfRows(
	ctx context.Context, rows linalg.Dense, width, observations int, shift []float64,
	s problem.Settings,
) (*Fit, error) {
	fit, _, err := reduced{rows: rows, width: width, mostRank: observations, shift: shift}.fit(ctx, s)
	if err != nil {
		return nil, err
	}
	fit.measure(rows, make([]float64, rows.Cols-width))
	return fit, nil
}

// reduced is a small matrix with the inner products of a design's columns.
type reduced struct {
	rows       linalg.Dense // the predictors' columns, and then the targets'
	width      int          // the number of predictors
	mostRank   int          // that the number of rows allows, whatever rounding suggests
	shift      []float64    // the design's, or nil
	triangular bool         // the rows are upper triangular, and so may be the factor as they are
}

// fit finds the rank, and the minimizers that use only the basis. It also returns a row for
// each of the design's columns, scaled, which starts with its coordinates in Q.
func (m reduced) fit(ctx context.Context, s problem.Settings) (*Fit, linalg.Dense, error) {
	columns := m.rows.T()
	f := New(columns.Slice(0, m.width, 0, columns.Cols), m.shift, s)
	if !problem.Finite(f.Scale) {
		return nil, columns, problem.OutOfRange("a column's length")
	}
	f.ScaleColumns(columns)
	full := false
	var err error
	if m.triangular && m.mostRank == m.width {
		full, err = f.tryFullRank(ctx, columns, s.Tolerance)
	}
	if err == nil && !full {
		columns, err = f.pivot(ctx, columns, m.mostRank, s.Tolerance)
	}
	if err != nil {
		return nil, columns, err
	}
	targets := m.rows.Cols - m.width
	fit := &Fit{f, linalg.New(targets, m.width), make([]float64, targets), problem.QR}
	coordinates := make([]float64, f.Rank)
	// Any reflections have acted on the targets too, so their first Rank entries are Qᵀ·y.
	for target := range targets {
		copy(coordinates, columns.Row(m.width+target))
		f.AddSolution(fit.Coef.Row(target), coordinates)
	}
	return fit, columns, nil
}

// fitRidge is fit under a ridge.
//
// Where columns are dependent, m has rounding errors in place of zeros. A ridge that is small
// beside the columns' squared lengths would fit the residual with those, by large
// coefficients that cancel. So the dependence is first found without the ridge, and made exact.
func (m reduced) fitRidge(ctx context.Context, s problem.Settings) (*Fit, error) {
	// The error is about ε·InverseNorm² times the residual, which is 2e-11 at this limit.
	const harmless = 300
	fit, err := m.fitDamped(ctx, s)
	if err != nil || fit.InverseNorm <= harmless && fit.Rank == m.width {
		return fit, err
	}
	undamped := s
	undamped.Ridge = 0
	undamped.Tolerance = min(s.Tolerance, problem.DefaultTolerance)
	plain, columns, err := m.fit(ctx, undamped)
	if err != nil || plain.Rank == m.width {
		return fit, err
	}
	// Cutting every column off at the rank discards the rounding errors that hid the dependence. What
	// a target loses is residual, which no coefficient could have fitted.
	columns = columns.Slice(0, columns.Rows, 0, plain.Rank)
	for j, scale := range plain.Scale {
		linalg.Scale(scale, columns.Row(j))
	}
	m.rows = columns.T()
	fit, err = m.fitDamped(ctx, s)
	if err != nil {
		return nil, err
	}
	// A ridge solution has no part in the null space, so whatever it has there is error.
	return fit, plain.LeastNorm(ctx, fit.Coef)
}

// fitDamped fits m's rows together with the ridge's.
//
// The penalty ridge·‖x‖² is the squared residual of the rows √ridge·I with targets of
// zero. Taking those in by reflections never squares a column.
func (m reduced) fitDamped(ctx context.Context, s problem.Settings) (*Fit, error) {
	rows, err := triangle.Damped(ctx, m.rows, m.width, s.Fixed, math.Sqrt(s.Ridge))
	if err != nil {
		return nil, err
	}
	damped := reduced{rows: rows, width: m.width, mostRank: m.width, shift: m.shift, triangular: true}
	fit, _, err := damped.fit(ctx, s)
	return fit, err
}

// measure sets the residual norms from a reduced design and the norms of what it leaves out.
//
// It uses the rows without the ridge's, so the norms leave the penalty out.
func (f *Fit) measure(rows linalg.Dense, tail []float64) {
	residual := make([]float64, rows.Rows)
	for target := range f.Coef.Rows {
		for i := range residual {
			row := rows.Row(i)
			residual[i] = row[f.Coef.Cols+target] - linalg.Dot(f.Coef.Row(target), row)
		}
		f.Residual[target] = math.Hypot(tail[target], linalg.Norm(residual))
	}
}

// SafeToSquare reports whether the columns, and a target's fit and residual, are.
func (f *Fit) SafeToSquare(target int) bool {
	return problem.SafeToSquare(f.Scale...) &&
		problem.SafeToSquare(f.Size(f.Coef.Row(target)), f.Residual[target])
}

// Result makes Coef the minimizers of least norm, and returns them for the unshifted design.
// The result shares Coef's storage.
func (f *Fit) Result(ctx context.Context) (problem.Result, error) {
	if f.Rank < f.Coef.Cols {
		if err := f.LeastNorm(ctx, f.Coef); err != nil {
			return problem.Result{}, err
		}
	}
	r := problem.Result{Residual: f.Residual, Rank: f.Rank, Cond: f.CentredCond(), Method: f.Method}
	err := r.SetCoef(f.Coef, f.Fixed, f.Shift)
	return r, err
}

// RowMap returns the map from a design's predictors to their leverage. sparse says whether
// most rows will be sparse.
func (f *Fit) RowMap(ctx context.Context, sparse bool) (*design.RowMap, error) {
	w, err := f.Whitener()
	if err != nil {
		return nil, err
	}
	m := design.NewRowMap(w)
	if sparse && f.Method == problem.Cholesky { // whose errors are those of the square already
		err = m.Square(ctx)
	}
	return m, err
}
