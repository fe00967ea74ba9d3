package main

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/projection"
)

func init() {
	trials["project"] = func(ctx context.Context, t *trial) {
		x := t.Matrix("x")
		var image *mat.Dense
		t.Time(func() { image = must(projector(t).Project(ctx, x)) })
		t.Answer(image)
	}
}

// projector returns the one that the arguments kind and dim describe.
func projector(t *trial) projection.Projector {
	if t.Text("kind") == "gaussian" {
		return must(projection.NewGaussian(t.Int("dim"), 1))
	}
	return must(projection.NewSparseSign(t.Int("dim"), 1))
}
