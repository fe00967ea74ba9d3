package model

// The fitted value of a row and a contrast of the terms are the same kind of thing: l·coef for
// some weights l. Both become rows of a design under the fit's shift, and then take one route to
// their value, their standard error, and whether the data determine them.

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/matvec"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Combinations are estimates of linear combinations of the terms, such as the fitted values of
// rows.
type Combinations struct {
	Value        []float64 // NaN if undetermined
	StdErr       []float64 // likewise
	Undetermined []bool    // equally good fits give it different values
}

// Forecast returns the fitted values of any rows, and the standard deviation of each row's own
// noise. Of the options it takes only weights, which do not affect the fitted values.
func (u *Uncertainty) Forecast(
	ctx context.Context, x matrix.Matrix, o problem.Options,
) (c Combinations, noise []float64, err error) {
	d, err := u.designOf(ctx, x, linalg.Dense{Rows: x.Rows}, o)
	if err != nil {
		return Combinations{}, nil, err
	}
	_, sigma := u.Noise()
	if u.weighted && o.Weights == nil {
		// Weights have no natural unit, so assuming 1 would give a width that means nothing.
		sigma = math.NaN()
	}
	noise = make([]float64, x.Rows)
	for i := range noise {
		// A target's variance is sigma²/weight, which is infinite for a weight of 0.
		noise[i] = sigma / d.Root(i)
	}
	// A fitted value is that of the row itself, whatever its weight.
	d.Roots = nil
	c, err = u.estimate(ctx, d, u.rowCheck.Passes)
	for i := range c.Value {
		c.Value[i] += u.targetShift()
	}
	return c, noise, err
}

// targetShift returns what was subtracted from the target.
func (m *Model) targetShift() float64 {
	if !m.ones {
		return 0
	}
	return m.shift[len(m.coef)]
}

// Contrasts returns the combinations whose weights are the rows of l, which has checked values and
// a column for each term.
func (u *Uncertainty) Contrasts(ctx context.Context, l matrix.Matrix) (Combinations, error) {
	shifted, err := u.shifted(l)
	if err != nil {
		return Combinations{}, err
	}
	c, err := u.estimate(ctx, design.Unlabelled(shifted.Matrix()), u.contrastHolds)
	// The target's shift belongs to the intercept, whose weight comes first.
	if u.ones {
		for i := range c.Value {
			c.Value[i] += shifted.Row(i)[0] * u.targetShift()
		}
	}
	return c, err
}

// shifted returns the weights on the terms of the shifted design that make the same contrasts.
// The caller's intercept is the shifted one less shift·coef, so its weight moves to each slope.
func (m *Model) shifted(l matrix.Matrix) (linalg.Dense, error) {
	if l.Cols != len(m.coef) {
		return linalg.Dense{}, errs.Inputf("a contrast has %d weights but the fit has %d terms, "+
			"of which an intercept is the first", l.Cols, len(m.coef))
	}
	if err := memory.Fits("the contrasts", 3, l.Rows, l.Cols, 8); err != nil {
		return linalg.Dense{}, err
	}
	shifted := linalg.Of(l.Block(0, l.Rows, new([]float64))).Clone()
	if m.ones {
		for i := range shifted.Rows {
			row := shifted.Row(i)
			linalg.Axpy(-row[0], m.shift[1:len(row)], row[1:])
		}
	}
	return shifted, nil
}

// runRows have their images formed at a time, which then stay in the cache.
const runRows = 240

// estimate returns the combinations whose weights are the predictors of a design.
//
// For a row a the value is a·coef, and the standard error follows from its image. The values are
// for the shifted target, so callers add its shift.
func (u *Uncertainty) estimate(
	ctx context.Context, d *design.Design, holds judge,
) (Combinations, error) {
	n := d.X.Rows
	ctx, meter := parallel.Track(ctx, n)
	c := Combinations{make([]float64, n), make([]float64, n), make([]bool, n)}
	shortcut, err := u.shortcutFor(ctx, d)
	if err != nil {
		return Combinations{}, err
	}
	// The runs of rows already take all the workers.
	alone := parallel.WithWorkers(ctx, 1)
	err = parallel.Blocks(ctx, n, runRows, func(_, lo, hi int) error {
		work := design.Scratches.Get()
		defer design.Scratches.Put(work)
		defer meter.Add(hi - lo)
		a := d.Predictors(lo, hi, work)
		matvec.Dots(c.Value[lo:hi], &a, 0, u.coef)
		if err := u.markUndetermined(alone, a, holds, c.Undetermined[lo:hi]); err != nil {
			return err
		}
		return u.setStdErrs(alone, c.StdErr[lo:hi], a, shortcut, work)
	})
	if err != nil {
		return Combinations{}, err
	}
	if !problem.Finite(c.Value) {
		return Combinations{}, problem.OutOfRange("a fitted value")
	}
	for i, undetermined := range c.Undetermined {
		if undetermined {
			c.Value[i] = math.NaN()
			c.StdErr[i] = math.NaN()
		}
	}
	return c, nil
}

// shortcutFor returns W·middle if forming it pays, or else an empty map. A sparse row times that
// is its image times middle, at the cost of rank for each entry in place of rank².
func (u *Uncertainty) shortcutFor(ctx context.Context, d *design.Design) (*design.RowMap, error) {
	// The shortcut's products round apart from the images, which only a well-conditioned fit can
	// afford. Forming it costs as much as the products of d rows.
	wellConditioned := u.LeverageError <= 1e-10
	manySparse := d.X.Form == matrix.Sparse && d.X.Rows > 2*d.Width()
	if u.middle.Data == nil || !wellConditioned || !manySparse {
		return new(design.RowMap), nil
	}
	product, err := u.timesMiddle(ctx, u.rowMap.W)
	if err != nil {
		return nil, err
	}
	return design.NewRowMap(product), nil
}

// setStdErrs sets the standard errors of the combinations whose weights are a's rows.
func (u *Uncertainty) setStdErrs(
	ctx context.Context, dst []float64, a matrix.Matrix, shortcut *design.RowMap, work *design.Scratch,
) error {
	if u.wide != nil { // which has no estimate of the noise
		for i := range dst {
			dst[i] = math.NaN()
		}
		return nil
	}
	var products linalg.Dense
	if shortcut.W.Data != nil {
		second := design.Scratches.Get() // the images need w
		defer design.Scratches.Put(second)
		products = shortcut.Images(a, second)
	}
	stdErrs, err := u.stdErrs(ctx, u.rowMap.Images(a, work), products)
	copy(dst, stdErrs)
	return err
}
