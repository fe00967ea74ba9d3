// Package dual fits a design that has fewer rows than predictors through its transpose, in
// memory that grows with the square of its number of rows.
//
// The ridge solution, and without a ridge that of least norm, is x = Aᵀ·z for
// (A·Aᵀ + ridge)·z = y. The transpose is a tall design, so package direct can factor that
// matrix. The intercept and a few very long columns are solved for apart (system.go).
package dual

import (
	"cmp"
	"context"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/direct"
	"github.com/highdim-go/highdim/internal/lstsq/factor"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// Wide is a wide design with its transpose.
type Wide struct {
	design     *design.Design
	transposed matrix.Matrix // Aᵀ, for the weighted, shifted predictors A
	lengths    []float64     // of A's columns

	// lastResort says that the design is too large to factor as it is. That way is blind to
	// the columns' lengths, and so is preferred on any doubt when it can be afforded.
	lastResort bool
}

// directWork returns about how many multiply-adds a wide design costs without its transpose:
// as a trapezoid, or under a ridge as a full triangle.
func directWork(d *design.Design, ridge float64) float64 {
	rows := float64(d.X.Rows)
	width := float64(d.Width())
	if ridge > 0 {
		return width * width * width / 2
	}
	return max(rows*rows, 256) * width
}

// Multiply-adds that take no time that a user would notice, and that take seconds.
const instantWork, slowWork = 1 << 20, 4e9

// ifItPays is New, but declines unless the design is wide, and large enough for its transpose to
// save time.
func ifItPays(ctx context.Context, d *design.Design, ridge float64) (*Wide, error) {
	if d.X.Rows >= d.Width() || directWork(d, ridge) <= instantWork {
		return nil, problem.ErrDeclined
	}
	return New(ctx, d, ridge)
}

// New chooses the design's shift and transposes it. It declines values that cannot be squared.
func New(ctx context.Context, d *design.Design, ridge float64) (*Wide, error) {
	const vectors = 8 // as long as a row
	if err := memory.Fits("a wide fit", vectors, d.Width(), 8); err != nil {
		return nil, err
	}
	d.ChooseShift()
	w := &Wide{design: d, lastResort: directWork(d, ridge) > slowWork}
	var err error
	w.transposed, w.lengths, err = d.Transpose(ctx)
	if err != nil {
		return nil, err
	}
	if !problem.SafeToSquare(w.lengths...) {
		return nil, cmp.Or(d.X.CheckFinite(ctx, "x"), problem.ErrDeclined)
	}
	return w, nil
}

// condLimit returns the largest condition number at which to trust a factor of the transpose
// in the caller's units.
//
// Up to 1e6 the dual is as accurate as the other methods. Beyond that it is used only for want
// of them, and its refinement must still show a small backward error.
func (w *Wide) condLimit() float64 {
	if w.lastResort {
		return 1e12
	}
	return 1e6
}

// factorScaled returns the factor of A·diag(scales)²·Aᵀ + ridge.
//
// Scaling A's columns is weighting the rows of its transpose. The factor's columns stand for
// A's rows, so none of them is an intercept or has a shift.
//
// It asks for an exact factor, as nothing refines the leverages that may come from it.
func (w *Wide) factorScaled(
	ctx context.Context, scales []float64, s problem.Settings,
) (*factor.Factor, error) {
	d := design.Unlabelled(w.transposed)
	d.Roots = scales
	d.Progress = w.design.Progress
	s.Fixed = 0
	s.PriorShift = nil
	s.ExactFactor = true
	fit, err := direct.Fit(ctx, d, s)
	if err != nil {
		return nil, err
	}
	return fit.Factor, nil
}

// unitScales returns the scales that give each column that is not zero the length 1.
func (w *Wide) unitScales() []float64 {
	scales := make([]float64, len(w.lengths))
	for j, length := range w.lengths {
		if length > 0 {
			scales[j] = 1 / length
		}
	}
	return scales
}

// factorUnitColumns returns the factor of the design with unit columns and no ridge. Its rank is
// the design's, and its row space the design's column space.
//
// It declines if the rank may rest on the rounding of some column's offset.
//
// Rank must not depend on the columns' units, while the least norm must. So a fit without a ridge
// takes two factors: this one, and that of the System.
func (w *Wide) factorUnitColumns(ctx context.Context, s problem.Settings) (*factor.Factor, error) {
	// A shifted column's slack belongs to a row of the transpose, where package factor cannot apply
	// it. So the largest is applied to the whole, as a limit on the smallest singular value.
	mostSlack := 1.0
	if shift := w.shift(s); shift != nil {
		for j, length := range w.lengths {
			if length > 0 {
				_, slack := factor.Allowance(shift[j], length/w.lengths[0], s)
				mostSlack = max(mostSlack, slack)
			}
		}
	}
	// The factor scales A's rows. A short one must not be magnified, or its rounding errors would pass
	// for rank.
	s.LeastScale = 1
	f, err := w.factorScaled(ctx, w.unitScales(), s)
	if err != nil || mostSlack == 1 {
		return f, err
	}
	unscale := f.ByBasis(f.Scale)
	for k, scale := range unscale {
		unscale[k] = 1 / scale
	}
	leastSingular := 1 / linalg.Spectral(f.Inverse, unscale, nil)
	if leastSingular <= mostSlack*s.Tolerance {
		return nil, problem.ErrDeclined
	}
	return f, nil
}

// shift returns what has been subtracted from each column, or nil.
//
// A sketch has none of its own, but was shifted before it was made.
func (w *Wide) shift(s problem.Settings) []float64 {
	if w.design.Shift != nil {
		return w.design.Shift
	}
	return s.PriorShift
}

// Scores sets the leverage scores of a design without an intercept, and returns its rank. If
// that is the number of rows and there is no ridge, it leaves dst alone: they are all 1.
// It declines as Solve does.
func Scores(ctx context.Context, d *design.Design, dst []float64, s problem.Settings) (int, error) {
	w, err := ifItPays(ctx, d, s.Ridge)
	if err != nil {
		return 0, err
	}
	if s.Ridge > 0 {
		return len(dst), w.ridgeScores(ctx, dst, s)
	}
	f, err := w.factorUnitColumns(ctx, s)
	if err != nil {
		return 0, err
	}
	if f.Rank == len(dst) {
		return f.Rank, nil
	}
	// The scores are the diagonal of the projection on the column space, which is the transpose's row
	// space.
	space, err := f.RowSpace(ctx)
	if err != nil {
		return 0, err
	}
	return f.Rank, space.Diagonal(ctx, dst)
}

// ridgeScores sets dst to the diagonal of I − ridge·(A·Aᵀ + ridge)⁻¹.
//
// That equals A·(AᵀA + ridge)⁻¹·Aᵀ, the hat matrix, and needs no further pass over the
// design.
func (w *Wide) ridgeScores(ctx context.Context, dst []float64, s problem.Settings) error {
	sys, err := w.NewRidgeSystem(ctx, s)
	if err != nil {
		return err
	}
	f := sys.Factor
	// First the diagonal of M⁻¹, from which the explicit columns' part is then taken.
	for k, sensitivity := range f.Sensitivities() {
		length := sensitivity / f.Scale[f.Order[k]] // of the whitener's row
		dst[f.Order[k]] = length * length
	}
	whitener, err := sys.explicitWhitener(ctx)
	if err != nil {
		return err
	}
	unwhiten := func(c []float64) []float64 {
		z := make([]float64, len(dst))
		f.AddSolution(z, c)
		return z
	}
	SubtractExplicit(dst, sys.whitened, whitener, unwhiten)
	for i, v := range dst {
		dst[i] = 1 - s.Ridge*v
	}
	return nil
}
