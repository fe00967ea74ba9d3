package sketch

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Sketcher shortens a tall matrix to a few random combinations of its rows.
//
// Sketch returns S·x. S depends only on the Sketcher's settings and on x's number
// of rows, so a matrix and its right-hand side meet the same one. The sketchers
// of this package are scaled so that ‖S·v‖² is ‖v‖² on average, and are safe for
// concurrent use.
type Sketcher interface {
	Sketch(ctx context.Context, x mat.Matrix) (*mat.Dense, error)
}

// newSketch checks x's structure and returns it with a zeroed result. The values
// are left to finishSketch.
func newSketch(ctx context.Context, x mat.Matrix, rows int) (matrix.Matrix, *mat.Dense, error) {
	if err := checkSketchRows(rows); err != nil {
		return matrix.Matrix{}, nil, err
	}
	m, err := matrix.View(ctx, "x", x)
	if err != nil {
		return m, nil, err
	}
	out, err := matrix.NewDense("the sketch", rows, m.Cols)
	return m, out, err
}

func checkSketchRows(rows int) error {
	if rows < 1 {
		return errs.Inputf("a sketch needs at least one row, not %d", rows)
	}
	return nil
}

// finishSketch returns the sketch of m if it is finite.
func finishSketch(
	ctx context.Context, m *matrix.Matrix, out *mat.Dense, meter *parallel.Meter,
) (*mat.Dense, error) {
	if err := m.CheckImage(ctx, "x", out.RawMatrix().Data, m.Cols); err != nil {
		return nil, err
	}
	meter.Finish()
	return out, nil
}
