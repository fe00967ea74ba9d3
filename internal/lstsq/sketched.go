package lstsq

// Sketch-and-precondition with iterative refinement, or SPIR (Epperly, Meier and
// Nakatsukasa, 2024). The factor of a sparse sign sketch makes the normal
// equations well conditioned, conjugate gradients solve them, and solving again
// for the new residual makes the result backward stable.

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/sparsesign"
)

// sketchRows gives a distortion of about 1/√8, the factor by which each iteration
// shrinks the error.
func sketchRows(width int) int { return 8*width + 64 }

// The seed is fixed because the answer is checked: it does not rest on luck.
var sketchKey = random.New(0, "least-squares preconditioner")

// fitSketched returns nil unless the data confirm the sketch's rank, and the
// backward error of each answer is measured to be that of rounding.
func (d *design) fitSketched(ctx context.Context, s settings, rows int) (*fit, error) {
	if memory.Fits("the sketch", rows, d.width()+d.y.Cols, 8) != nil {
		return nil, nil //nolint:nilerr // QR needs less
	}
	sketch, err := d.sketch(ctx, rows)
	if err != nil {
		return nil, err
	}
	t, err := sketch.triangle(ctx)
	if err != nil || !t.finite() {
		return nil, err
	}
	t.shift = d.shift
	f, err := t.fit(ctx, s)
	if err != nil {
		return nil, err
	}
	if ok, err := d.confirmSketch(ctx, f, s); !ok {
		return nil, err
	}
	for l := range d.y.Cols {
		one := *d
		one.y = d.y.Slice(0, d.y.Rows, l, l+1)
		if d.shift != nil {
			one.shift = append(d.shift[:d.width():d.width()], d.shift[d.width()+l])
		}
		it := iteration{design: &one, factor: f.factor, settings: s, x: f.coef.Row(l)}
		if ok, err := it.run(ctx); !ok {
			return nil, err
		}
		f.residual[l] = it.residual
	}
	f.method = Sketched
	return f, nil
}

// sketch chooses d's shift and returns S times d.
func (d *design) sketch(ctx context.Context, rows int) (*design, error) {
	w := scratches.Get()
	defer scratches.Put(w)
	d.chooseShift(w)
	width := d.width()
	out, op := linalg.New(rows, width+d.y.Cols), sparsesign.New(rows, sketchKey)
	var ones matrix.Matrix
	if d.ones {
		ones = matrix.Matrix{Rows: d.x.Rows, Cols: 1, Val: []float64{1}} // every row is the same storage
	}
	j := 0
	for _, part := range []matrix.Matrix{ones, d.x, d.y.Matrix()} {
		if err := op.Sketch(ctx, out.Slice(0, rows, j, j+part.Cols), sparsesign.Input{X: part, Factors: d.factors}, nil); err != nil {
			return nil, err
		}
		j += part.Cols
	}
	for i := 0; d.shift != nil && i < rows; i++ {
		kernel.Axpy(-out.Row(i)[0], d.shift, out.Row(i))
	}
	return &design{x: out.Slice(0, rows, 0, width).Matrix(), y: out.Slice(0, rows, width, out.Cols), progress: d.progress}, nil
}

// confirmSketch reports whether the sketch's scales are safe to square, and a
// random mixture of its null vectors is null in the data too.
func (d *design) confirmSketch(ctx context.Context, f *fit, s settings) (bool, error) {
	for l := range f.coef.Rows {
		if !f.safe(l) {
			return false, nil
		}
	}
	if f.rank == d.width() || s.ridge > 0 {
		return f.rank == d.width(), nil
	}
	mixture, lengths := linalg.New(1, d.width()), slices.Clone(f.scale)
	for k, j := range f.order[f.rank:] {
		share := 1 + sketchKey.Float64(uint64(k))
		mixture.Data[j] = -share / f.scale[j]
		for i, b := range f.order[:f.rank] {
			mixture.Data[b] += share * f.dependent.Row(k)[i] / f.scale[b]
		}
		if f.gap[k] == 0 && kernel.MaxAbs(f.dependent.Row(k)) == 0 {
			lengths[j] = 0
		}
	}
	sums, err := d.residuals(ctx, mixture, false)
	if err != nil || !(math.Sqrt(sums.Data[d.width()]) <= 2*s.tolerance*math.Sqrt(float64(f.dependent.Rows))) {
		return false, err
	}
	return d.reallyZero(ctx, lengths)
}

// iteration improves the coefficients x for a design with one target.
type iteration struct {
	design   *design
	factor   *factor
	settings settings
	x        []float64
	residual float64
}

// run reports whether x has become backward stable.
func (it *iteration) run(ctx context.Context) (bool, error) {
	const mostRounds = 6
	for round := 0; ; round++ {
		g, squares, err := it.gradient(ctx, it.x, true)
		if err != nil {
			return false, err
		}
		it.residual = math.Sqrt(squares)
		if round >= 2 {
			backward, err := it.backwardError(ctx, g)
			// Later rounds may be held up by the rounding of the gradient itself.
			if err != nil || backward <= epsilon*float64(round-1)/3 {
				return err == nil, err
			}
		}
		if round == mostRounds {
			return false, nil
		}
		if ok, err := it.correct(ctx, g); !ok {
			return false, err
		}
	}
}

// gradient is design.residuals for one vector, with the penalty's share.
func (it *iteration) gradient(ctx context.Context, z []float64, target bool) (g []float64, squares float64, err error) {
	sums, err := it.design.residuals(ctx, linalg.Wrap(1, len(z), z), target)
	if err != nil {
		return nil, 0, err
	}
	fixed := it.settings.fixed
	kernel.Axpy(-it.settings.ridge, z[fixed:], sums.Data[fixed:])
	return sums.Data[:len(z)], sums.Data[len(z)], nil
}

// correct solves the preconditioned normal equations for the gradient g by
// conjugate gradients, as far as rounding allows. It reports false if they converge
// too slowly for the sketch to be a fair one.
func (it *iteration) correct(ctx context.Context, g []float64) (bool, error) {
	const mostSteps = 60
	f := it.factor
	work := linalg.New(4, f.rank)
	left, direction, total, image := f.coordinates(work.Row(0), g), work.Row(1), work.Row(2), work.Row(3)
	copy(direction, left)
	z, squares := make([]float64, len(g)), kernel.Dot(left, left)
	goal := max(epsilon/8*(f.size(it.x)+it.residual), min(1e-3, f.cond*epsilon)*math.Sqrt(squares))
	for step := 0; !(math.Sqrt(squares) <= goal); step++ {
		if step == mostSteps {
			return false, nil
		}
		clear(z)
		f.addSolution(z, image[:copy(image, direction)])
		negated, _, err := it.gradient(ctx, z, false)
		if err != nil {
			return false, err
		}
		length := -squares / kernel.Dot(direction, f.coordinates(image, negated))
		kernel.Axpy(length, direction, total)
		kernel.Axpy(length, image, left)
		before := squares
		squares = kernel.Dot(left, left)
		kernel.Scale(direction, squares/before, direction)
		kernel.Axpy(1, left, direction)
	}
	f.addSolution(it.x, total)
	return true, nil
}

// backwardError is Karlson and Waldén's estimate, with the sketch standing in for
// the scaled predictors A: ‖(AᵀA + μ²)^(-1/2)·Aᵀr‖/(‖A‖·‖x‖) for μ = ‖r‖/‖x‖. A sketch
// that has shrunk a direction only makes it larger.
func (it *iteration) backwardError(ctx context.Context, g []float64) (float64, error) {
	f, size := *it.factor, it.factor.size(it.x)
	if size == 0 {
		return kernel.MaxAbs(g), nil
	}
	var err error
	if f.r, err = damped(ctx, f.r, 0, it.residual/size); err != nil {
		return 0, err
	}
	return linalg.Norm(f.coordinates(f.work, g)) / size / (f.cond / f.inverseNorm), nil
}
