package main

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

func init() {
	// The figure's name tells which method the library chose.
	trials["least-squares"] = func(ctx context.Context, t *trial) {
		x, y := t.Matrix("x"), t.Values("y")
		var s *sketch.Solution
		t.Time(func() { s = must(sketch.LeastSquares(ctx, x, y)) })
		t.Figures[string(s.Method)+" rank"] = float64(s.Rank)
		t.AnswerValues(s.Coef)
	}
	// A ridge fit of each column of y. The answer has their coefficients, one fit after another.
	trials["regression"] = func(ctx context.Context, t *trial) {
		x, y := t.Matrix("x"), t.Matrix("y")
		opts := []sketch.Option{sketch.WithRidge(t.Float("ridge"))}
		if t.Int("intercept") != 0 {
			opts = append(opts, sketch.WithIntercept())
		}
		var all []*sketch.Solution
		t.Time(func() { all = must(sketch.LeastSquaresMulti(ctx, x, y, opts...)) })
		t.Figures[string(all[0].Method)+" cond"] = all[0].Cond
		var coef []float64
		for _, s := range all {
			coef = append(coef, s.Coef...)
		}
		t.AnswerValues(coef)
	}
	// The answer is each penalty's leave-one-out error, and then the best fit's coefficients.
	trials["choose-ridge"] = func(ctx context.Context, t *trial) {
		x, y := t.Matrix("x"), t.Matrix("y")
		penalties := floats.LogSpan(make([]float64, 20), 1e-3, 1e3)
		var choices []*sketch.RidgeChoice
		t.Time(func() {
			choices = must(sketch.ChooseRidge(ctx, x, y, penalties, sketch.WithIntercept()))
		})
		t.AnswerValues(append(choices[0].Errors, choices[0].Coef...))
	}
	// A streamed fit, whose rows arrive in blocks of the given size.
	trials["accumulate"] = func(ctx context.Context, t *trial) {
		x, y, size := t.Matrix("x").(*mat.Dense), t.Values("y"), t.Int("block")
		rows, cols := x.Dims()
		var s *sketch.Solution
		t.Time(func() {
			var a sketch.Accumulator
			for lo := 0; lo < rows; lo += size {
				hi := min(rows, lo+size)
				check(a.Add(ctx, x.Slice(lo, hi, 0, cols), y[lo:hi]))
			}
			s = must(a.Solve(ctx))
		})
		t.AnswerValues(s.Coef)
	}
	trials["exact-leverage"] = func(ctx context.Context, t *trial) {
		t.timeScores(ctx, leverage.Exact{})
	}
	// rows is the size of the sketch, and dim that of the projection.
	trials["approximate-leverage"] = func(ctx context.Context, t *trial) {
		e := leverage.Approximate{ProjectionDim: t.Int("dim"), Seed: 1}
		e.Sketcher = sketch.SparseSign{Rows: t.Int("rows"), Seed: 1}
		if t.Text("kind") == "dct" {
			e.Sketcher = sketch.DCT{Rows: t.Int("rows"), Seed: 1}
		}
		t.timeScores(ctx, e)
	}
}

// timeScores times the leverage scores of the input x.
func (t *trial) timeScores(ctx context.Context, e leverage.LeverageEstimator) {
	x := t.Matrix("x")
	var scores []float64
	t.Time(func() { scores = must(e.Scores(ctx, x)) })
	t.AnswerValues(scores)
}
