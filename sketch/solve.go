package sketch

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Solve minimizes ‖S·y − S·x·Coef‖ for the sketch S. That is only near the best fit to the
// data: with a fair sketch of c rows and d columns, the squared residual is larger by a factor
// of about 1 + d/(c − d). [LeastSquares] has no such error.
//
// The Solution's rank, residual norm and condition number are those of the sketched problem.
// A small sketch often loses rank, and then gives the answer of least norm. Weights are applied
// before sketching, to a copy of x.
func Solve(
	ctx context.Context, s Sketcher, x mat.Matrix, y []float64, opts ...Option,
) (*Solution, error) {
	if err := errs.NotNil("the sketcher", s); err != nil {
		return nil, err
	}
	m, target, err := design.Arguments(ctx, x, y)
	if err != nil {
		return nil, err
	}
	d, settings, err := design.ToFit(m, target, problem.Collect(opts))
	if err != nil {
		return nil, err
	}
	ctx, meter := parallel.Track(ctx, 2)
	sketch, err := sketchDesign(ctx, s, x, d)
	if err != nil {
		return nil, err
	}
	meter.Add(1)
	r, err := lstsq.SolveSketch(ctx, d, sketch, settings)
	if err != nil {
		return nil, err
	}
	meter.Finish()
	return solution(r, 0), nil
}

// sketchDesign chooses d's shift and returns S times d. x is the caller's form of d.X, which a
// sketcher may read faster.
func sketchDesign(
	ctx context.Context, s Sketcher, x mat.Matrix, d *design.Design,
) (linalg.Dense, error) {
	predictors, err := sketchWeighted(ctx, s, x, d.X, d.Roots)
	if err != nil {
		return linalg.Dense{}, err
	}
	// The sketcher has seen x by now, and has named any bad value. The ones, the shifted columns and y
	// then meet the same S in further calls.
	d.ChooseShift()
	return d.Sketch(predictors, func(columns matrix.Matrix) (linalg.Dense, error) {
		image, err := sketchWeighted(ctx, s, columns.Public(), columns, d.Roots)
		if err == nil && image.Rows != predictors.Rows {
			err = errs.Inputf("the sketcher gave %d rows for x but %d for y",
				predictors.Rows, image.Rows)
		}
		return image, err
	})
}

// sketchWeighted returns S·diag(roots)·x, where m is x checked and roots may be nil. The
// sketcher may be a user's, so it checks what that returns.
func sketchWeighted(
	ctx context.Context, s Sketcher, x mat.Matrix, m matrix.Matrix, roots []float64,
) (linalg.Dense, error) {
	var err error
	if roots != nil {
		x, err = weighted(ctx, m, roots)
		if err != nil {
			return linalg.Dense{}, err
		}
	}
	out, err := s.Sketch(ctx, x)
	if err != nil {
		return linalg.Dense{}, err
	}
	sketch, err := matrix.Of(ctx, "the sketch", out)
	if err == nil && sketch.Cols != m.Cols {
		err = errs.Inputf("the sketcher turned %d columns into %d", m.Cols, sketch.Cols)
	}
	return linalg.Of(sketch), err
}

// weighted returns a copy of m with each row multiplied by its root.
func weighted(ctx context.Context, m matrix.Matrix, roots []float64) (mat.Matrix, error) {
	if err := m.CheckFinite(ctx, "x"); err != nil {
		return nil, err
	}
	if err := memory.Fits("a weighted copy", m.Entries(), 8); err != nil {
		return nil, err
	}
	values := memory.Make[float64](m.Entries())
	filled := 0
	var buf []float64
	for i, root := range roots {
		row := m.Row(i, &buf).Val
		kernel.Scale(values[filled:], root, row)
		filled += len(row)
	}
	if m.Form != matrix.Sparse {
		return matrix.AsDense(m.Rows, m.Cols, values), nil
	}
	// A whole matrix's entries start at 0, so the copy can share its structure.
	m.Ind = slices.Clip(m.Ind[:filled])
	m.Val = values
	return m.CSR(), nil
}
