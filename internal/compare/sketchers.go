package main

import (
	"context"
	"slices"

	"github.com/highdim-go/highdim/sketch"
)

func init() {
	trials["sketch"] = func(ctx context.Context, t *trial) {
		x := t.Form("x")
		n, _ := x.Dims()
		weights := slices.Repeat([]float64{1}, n)
		t.Loop(func() {
			if t.Text("kind") == "sampler" {
				must(must(sketch.NewRowSampler(weights, t.Int("rows"), 1)).Sketch(ctx, x))
			} else {
				must(sketcher(t).Sketch(ctx, x))
			}
		})
	}
}

// sketcher returns the Sketcher that the arguments kind and rows describe.
func sketcher(t *trial) sketch.Sketcher {
	return map[string]sketch.Sketcher{
		"dct":         sketch.DCT{Rows: t.Int("rows"), Seed: 1},
		"sparse-sign": sketch.SparseSign{Rows: t.Int("rows"), Seed: 1},
	}[t.Text("kind")]
}
