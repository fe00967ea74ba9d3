package model

// Given a block of rows, the whitener gives their leverages and the coefficients their residuals,
// each row by itself. So the rows of a fit can be judged in any blocks and any order, and need
// never be in memory together.

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// Block is what a Model says about some rows. Each slice has an entry for each of them.
type Block struct {
	Leverage []float64
	Residual []float64 // unweighted; nil without a target
	Roots    []float64 // the square roots of the weights, or nil
}

// Root returns the square root of row i's weight.
func (b *Block) Root(i int) float64 {
	if b.Roots == nil {
		return 1
	}
	return b.Roots[i]
}

// Evaluate takes rows with one target or none. Of the options it takes only weights, and
// needs them if the fit had some.
func (m *Model) Evaluate(
	ctx context.Context, x matrix.Matrix, y linalg.Dense, o problem.Options,
) (Block, error) {
	d, err := m.fittedDesign(ctx, x, y, o)
	if err != nil {
		return Block{}, err
	}
	return m.evaluate(ctx, d)
}

// evaluate is Evaluate for rows that have been checked.
func (m *Model) evaluate(ctx context.Context, d *design.Design) (Block, error) {
	ctx = d.Track(ctx)
	b := Block{Leverage: memory.Make[float64](d.X.Rows), Roots: d.Roots}
	if err := m.leverages(ctx, d, b.Leverage); err != nil {
		return Block{}, err
	}
	if d.Y.Cols > 0 {
		b.Residual = memory.Make[float64](d.X.Rows)
		// A row of weight 0 still has a residual, which dividing by its weight would not give back.
		unweighted := *d
		unweighted.Roots = nil
		if err := unweighted.Residuals(ctx, m.coef, b.Residual); err != nil {
			return Block{}, err
		}
	}
	if !problem.Finite(b.Leverage) || !problem.Finite(b.Residual) {
		return Block{}, problem.OutOfRange("a leverage or a residual")
	}
	d.Progress.Finish()
	return b, nil
}

// fittedDesign is designOf for rows that are weighted if the fit's were.
func (m *Model) fittedDesign(
	ctx context.Context, x matrix.Matrix, y linalg.Dense, o problem.Options,
) (*design.Design, error) {
	d, err := m.designOf(ctx, x, y, o)
	if err == nil && m.weighted && o.Weights == nil && x.Rows > 0 {
		return nil, errs.Inputf("the fit is weighted, so these rows need their weights too")
	}
	return d, err
}

// designOf checks some rows, and returns their design under the fit's shift.
func (m *Model) designOf(
	ctx context.Context, x matrix.Matrix, y linalg.Dense, o problem.Options,
) (*design.Design, error) {
	const bytesPerRow = 64 // of the largest result that is made from a Block, with the Block
	if err := o.OnlyWeights("are part of the fit"); err != nil {
		return nil, err
	}
	if err := m.checkWidth(x); err != nil {
		return nil, err
	}
	d, err := design.New(x, y, o.Weights, m.ones)
	if err != nil {
		return nil, err
	}
	// The coefficients and the whitener are for this shift, whatever would suit these rows.
	d.Shift = m.shift
	if err := memory.Fits("the results", x.Rows, bytesPerRow); err != nil {
		return nil, err
	}
	return d, x.CheckFinite(ctx, "x")
}

func (m *Model) checkWidth(x matrix.Matrix) error {
	if x.Cols != m.Coef.Cols {
		return errs.Inputf("x has %d columns but the fit has %d", x.Cols, m.Coef.Cols)
	}
	return nil
}

// leverages sets dst to the rows' leverages, with those that are 1 to rounding made exactly 1.
//
// Callers divide by 1 − leverage, and rounding must not pass for a small positive value there.
func (m *Model) leverages(ctx context.Context, d *design.Design, dst []float64) error {
	var err error
	if m.wide != nil {
		err = m.wide.Leverages(ctx, d, dst, nil)
	} else {
		err = d.RowNorms(ctx, m.rowMap, dst)
	}
	if err != nil {
		return err
	}
	// Most fits have no leverage near 1, and a vector pass shows that.
	if _, highest := kernel.Range(dst); highest > 0.5 {
		for i, h := range dst {
			if math.Abs(1-h) <= m.LeverageError {
				dst[i] = 1
			}
		}
	}
	return nil
}

// CheckFitted refuses row i of a block with a target if it cannot be one of the fit's rows.
//
// A fitted row has a leverage h of at most 1. Its weighted residual is at most the norm of
// them all and, as least squares makes them orthogonal to the columns, at most √(1 − h) times
// that.
func (m *Model) CheckFitted(b *Block, i int) error {
	margin := max(1e-6, 100*m.LeverageError) // wide, so that rounding never gets a row refused
	leverage := b.Leverage[i]
	if leverage > 1+margin {
		return errs.Inputf("row %d is not a row of the fit: its leverage is %.6g, above 1",
			i, leverage)
	}
	// Under a ridge the residuals are not orthogonal to the columns, and only the first bound holds.
	share := 1 + margin
	if m.ridge == 0 {
		share -= leverage
	}
	// What rounding and near dependences could have added to the residual does not count.
	excess := math.Abs(b.Root(i)*b.Residual[i]) - 100*m.ResidualError - 4*m.rankError
	if excess <= 0 {
		return nil
	}
	if relative := excess / m.Residual[0]; relative*relative > share {
		return errs.Inputf("row %d is not a row of the fit: its residual, %.6g, is more than "+
			"the fit's residual norm of %.6g allows", i, b.Residual[i], m.Residual[0])
	}
	return nil
}
