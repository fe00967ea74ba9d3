package main

import (
	"context"

	"github.com/highdim-go/highdim/leverage"
)

func init() {
	trials["approximate-leverage"] = func(ctx context.Context, t *trial) {
		x := t.Form("x")
		var e leverage.LeverageEstimator = leverage.Approximate{Sketcher: sketcher(t), ProjectionDim: t.Int("dim"), Seed: 1}
		if t.Text("kind") == "exact" {
			e = leverage.Exact{}
		}
		var scores []float64
		t.Loop(func() { scores = must(e.Scores(ctx, x)) })
		t.Figures["β"] = must(leverage.Beta(must(leverage.Exact{}.Scores(ctx, x)), scores))
	}
}
