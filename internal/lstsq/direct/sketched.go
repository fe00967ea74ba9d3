package direct

// Sketch-and-precondition with iterative refinement, or SPIR (Epperly, Meier and Nakatsukasa,
// 2024). The factor of a sparse sign sketch makes the normal equations well conditioned,
// conjugate gradients solve them, and solving again for the new residual makes the result
// backward stable.

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/factor"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/lstsq/triangle"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/sparsesign"
)

// sketchRows gives a distortion of about 1/√8, the factor by which each iteration shrinks
// the error.
func sketchRows(width int) int { return 8*width + 64 }

// The seed is fixed because the answer is checked: it does not rest on luck.
var sketchKey = random.New(0, "least-squares preconditioner")

// fitSketched declines unless the data confirm the sketch's rank, and the backward error of
// each answer is measured to be that of rounding.
func fitSketched(
	ctx context.Context, d *design.Design, s problem.Settings, rows int,
) (*factor.Fit, error) {
	if memory.Fits("the sketch", 2, rows, d.Width()+d.Y.Cols, 8) != nil {
		return nil, problem.ErrDeclined // QR needs less
	}
	d.ChooseShift()
	t, err := triangleOfSketch(ctx, d, rows)
	if err != nil {
		return nil, err
	}
	if !t.Finite() {
		return nil, problem.ErrDeclined
	}
	// The sketch's own solution is the start, and its factor the preconditioner.
	fit, err := factor.OfTriangle(ctx, &t, s)
	if err != nil {
		return nil, err
	}
	if err := confirmRank(ctx, d, fit.Factor, s); err != nil {
		return nil, err
	}
	// Each target iterates alone, and improves its row of the coefficients in place.
	for target := range d.Y.Cols {
		if !fit.SafeToSquare(target) {
			return nil, problem.ErrDeclined
		}
		it := iteration{d.OneTarget(target), fit.Factor, s.Ridge, fit.Coef.Row(target)}
		fit.Residual[target], err = it.run(ctx)
		if err != nil {
			return nil, err
		}
	}
	fit.Method = problem.Sketched
	return fit, nil
}

// triangleOfSketch reduces a sparse sign sketch of the design, under the design's shift.
func triangleOfSketch(ctx context.Context, d *design.Design, rows int) (triangle.Triangle, error) {
	operator := sparsesign.New(rows, sketchKey)
	sketchOf := func(x matrix.Matrix) (linalg.Dense, error) {
		out := linalg.New(rows, x.Cols)
		return out, operator.Sketch(ctx, out, sparsesign.Input{X: x, Factors: d.Roots}, nil)
	}
	sketch, err := sketchOf(d.X)
	if err == nil {
		sketch, err = d.Sketch(sketch, sketchOf)
	}
	if err != nil {
		return triangle.Triangle{}, err
	}
	small := design.Split(sketch, d.Width())
	small.Progress = d.Progress
	t, err := triangle.Of(ctx, small)
	// The sketch was shifted beforehand, and as it has no ones it chose no shift of its own.
	t.Shift = d.Shift
	return t, err
}

// confirmRank declines unless a random mixture of the sketch's null vectors is null in the
// data too.
//
// A sketch can lose a direction but not invent one, so full rank needs no check. One mixture
// stands for all the null vectors, as independent shares make it unlikely that their errors
// cancel.
func confirmRank(
	ctx context.Context, d *design.Design, f *factor.Factor, s problem.Settings,
) error {
	if f.Rank == d.Width() {
		return nil
	}
	if s.Ridge > 0 || !problem.SafeToSquare(f.Scale...) {
		return problem.ErrDeclined
	}
	mixture := linalg.New(1, d.Width())
	// A column that is zero in the sketch adds nothing to the mixture, and is checked apart.
	lengths := slices.Clone(f.Scale)
	for k, j := range f.Others() {
		// Null vector k is the combination of the basis that gives column j, less that column. Its share
		// lies in [1, 2), so that none is left out by chance.
		share := (1 + sketchKey.Float64(uint64(k))) / f.Slack(j)
		mixture.Data[j] = -share / f.Scale[j]
		for i, b := range f.Basis() {
			mixture.Data[b] += share * f.Dependent.Row(k)[i] / f.Scale[b]
		}
		if f.Gap[k] == 0 && kernel.MaxAbs(f.Dependent.Row(k)) == 0 {
			lengths[j] = 0
		}
	}
	g, err := d.WithoutTargets().Gradients(ctx, mixture)
	if err != nil {
		return err
	}
	// Each null vector may miss by the tolerance times its share, and the misses add in quadrature.
	if !(math.Sqrt(g.Squares(0)) <= 2*s.Tolerance*math.Sqrt(float64(f.Dependent.Rows))) {
		return problem.ErrDeclined
	}
	zero, err := d.AreZero(ctx, lengths)
	if err == nil && !zero {
		return problem.ErrDeclined
	}
	return err
}

// iteration improves the coefficients x for a design with one target.
type iteration struct {
	design *design.Design
	sketch *factor.Factor // of the design's sketch, with any ridge
	ridge  float64
	x      []float64
}

// run returns the residual norm once x has become backward stable.
//
// The first round leaves a small forward error, and it takes the second to make the backward
// error small too.
func (it *iteration) run(ctx context.Context) (float64, error) {
	const leastRounds, mostRounds = 2, 6
	for round := 0; ; round++ {
		gradient, residual, err := it.gradient(ctx, it.design, it.x)
		if err != nil {
			return 0, err
		}
		if round >= leastRounds {
			backward, err := it.backwardError(ctx, gradient, residual)
			if err != nil {
				return 0, err
			}
			// Later rounds may be held up by the rounding of the gradient itself.
			if backward <= problem.Epsilon*float64(round-1)/3 {
				return residual, nil
			}
		}
		if round == mostRounds {
			return 0, problem.ErrDeclined
		}
		if err := it.correct(ctx, gradient, residual); err != nil {
			return 0, err
		}
	}
}

// gradient returns Aᵀ·r − ridge·z and ‖r‖, for the residual r of z in the given design.
func (it *iteration) gradient(
	ctx context.Context, d *design.Design, z []float64,
) (gradient []float64, residual float64, err error) {
	g, err := d.Gradients(ctx, linalg.Wrap(1, len(z), z))
	if err != nil {
		return nil, 0, err
	}
	gradient = g.Gradient(0)
	kernel.Axpy(-it.ridge, z[it.sketch.Fixed:], gradient[it.sketch.Fixed:])
	return gradient, math.Sqrt(g.Squares(0)), nil
}

// correct solves the preconditioned normal equations for a gradient by conjugate gradients,
// as far as rounding allows. It declines if they converge too slowly for the sketch to be a
// fair one.
//
// With the sketch's R, the equations are (A·R⁻¹)ᵀ·(A·R⁻¹)·u = R⁻ᵀ·gradient,
// and the correction is R⁻¹·u. Their condition number is about 4, whatever A's is. Each
// step is one pass over the design.
func (it *iteration) correct(ctx context.Context, gradient []float64, residual float64) error {
	const mostSteps = 60
	f := it.sketch
	predictors := it.design.WithoutTargets()
	unsolved := f.Coordinates(gradient) // what the correction so far leaves unsolved
	direction := slices.Clone(unsolved)
	total := make([]float64, f.Rank)
	squares := kernel.Dot(unsolved, unsolved)

	// It stops when the rest would not change the fitted values, or when the products' own errors are
	// as large as what is unsolved. The next round starts from a fresh residual.
	lost := problem.Epsilon / 8 * (f.Size(it.x) + residual)
	attainable := min(1e-3, f.Cond*problem.Epsilon) * math.Sqrt(squares)
	for step := 0; !(math.Sqrt(squares) <= max(lost, attainable)); step++ {
		if step == mostSteps {
			return problem.ErrDeclined
		}
		z := make([]float64, len(it.x))
		f.AddSolution(z, slices.Clone(direction))
		negated, _, err := it.gradient(ctx, predictors, z) // −(AᵀA + ridge)·z
		if err != nil {
			return err
		}
		// The image is negated too, so the step's length needs a minus sign and its update a plus.
		image := f.Coordinates(negated)
		length := -squares / kernel.Dot(direction, image)
		kernel.Axpy(length, direction, total)
		kernel.Axpy(length, image, unsolved)
		before := squares
		squares = kernel.Dot(unsolved, unsolved)
		kernel.Scale(direction, squares/before, direction)
		kernel.Axpy(1, unsolved, direction)
	}
	f.AddSolution(it.x, total)
	return nil
}

// backwardError is Karlson and Waldén's estimate, with the sketch standing in for the scaled
// predictors A: ‖(AᵀA + μ²)^(-1/2)·Aᵀr‖/(‖A‖·‖x‖) for μ = ‖r‖/‖x‖. A
// sketch that has shrunk a direction only makes it larger.
func (it *iteration) backwardError(
	ctx context.Context, gradient []float64, residual float64,
) (float64, error) {
	size := it.sketch.Size(it.x)
	if size == 0 {
		return kernel.MaxAbs(gradient), nil
	}
	// The triangle of R stacked on μ·I is the factor of AᵀA + μ².
	damped := *it.sketch
	r, err := triangle.Damped(ctx, damped.R, damped.Rank, 0, residual/size)
	if err != nil {
		return 0, err
	}
	damped.R = r
	// That is ‖R‖, which stands in for ‖A‖.
	norm := it.sketch.Cond / it.sketch.InverseNorm
	return linalg.Norm(damped.Coordinates(gradient)) / size / norm, nil
}
