package main

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

func init() {
	trials["product"] = func(ctx context.Context, t *trial) {
		a, b := linalg.Raw(t.Matrix("a").(*mat.Dense)), linalg.Raw(t.Matrix("b").(*mat.Dense))
		c := linalg.New(a.Rows, b.Rows)
		t.Loop(func() { check(linalg.MulT(ctx, c, a, b)) })
	}
	trials["least-squares"] = func(ctx context.Context, t *trial) {
		x, y, opts := t.Form("x"), t.Values("y"), t.fitOptions()
		var s *sketch.Solution
		t.Loop(func() { s = must(sketch.LeastSquares(ctx, x, y, opts...)) })
		t.Figures[string(s.Method)+" rank"] = float64(s.Rank)
	}
	trials["least-squares-multi"] = func(ctx context.Context, t *trial) {
		x, y := t.Form("x"), t.Matrix("y")
		t.Loop(func() { must(sketch.LeastSquaresMulti(ctx, x, y)) })
	}
	trials["gonum-solve"] = func(_ context.Context, t *trial) {
		x, y := t.Matrix("x"), t.Matrix("y")
		t.Loop(func() { check(new(mat.Dense).Solve(x, y)) })
	}
	trials["accumulate"] = func(ctx context.Context, t *trial) {
		x, y, size := t.Matrix("x").(*mat.Dense), t.Values("y"), t.Int("block")
		rows, cols := x.Dims()
		t.Time(func() {
			var a sketch.Accumulator
			for lo := 0; lo < rows; lo += size {
				hi := min(rows, lo+size)
				check(a.Add(ctx, x.Slice(lo, hi, 0, cols), y[lo:hi]))
			}
			must(a.Solve(ctx))
		})
	}
	trials["exact-leverage"] = func(ctx context.Context, t *trial) {
		x := t.Form("x")
		t.Loop(func() { must(leverage.Exact{}.Scores(ctx, x)) })
	}
	trials["gonum-leverage"] = func(_ context.Context, t *trial) {
		x := t.Matrix("x")
		rows, _ := x.Dims()
		t.Loop(func() {
			var svd mat.SVD
			var u mat.Dense
			svd.Factorize(x, mat.SVDThinU)
			svd.UTo(&u)
			scores := make([]float64, rows)
			for i := range scores {
				for _, v := range u.RawRowView(i) {
					scores[i] += v * v
				}
			}
		})
	}
	trials["influence"] = func(ctx context.Context, t *trial) {
		x, y := t.Form("x"), t.Values("y")
		t.Loop(func() { must(must(leverage.Fit(ctx, x, y)).Influence(ctx, x, y)) })
	}
}

// fitOptions reads the optional arguments "intercept", "weights" and "ridge".
func (t *trial) fitOptions() (opts []sketch.Option) {
	if t.args["intercept"] != "" {
		opts = append(opts, sketch.WithIntercept())
	}
	if t.args["weights"] != "" {
		opts = append(opts, sketch.WithWeights(t.Values("weights")))
	}
	if t.args["ridge"] != "" {
		opts = append(opts, sketch.WithRidge(t.Float("ridge")))
	}
	return opts
}
