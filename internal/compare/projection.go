package main

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/projection"
)

func init() {
	trials["project"] = func(ctx context.Context, t *trial) {
		x := t.Form("x")
		t.Loop(func() { must(projector(t).Project(ctx, x)) })
	}
	trials["project-vector"] = func(ctx context.Context, t *trial) {
		p, v := projector(t), t.Matrix("x").(interface{ RowView(int) mat.Vector }).RowView(0)
		t.Loop(func() { must(p.ProjectVector(ctx, v)) })
	}
}

func projector(t *trial) projection.Projector {
	if t.Text("kind") == "gaussian" {
		return must(projection.NewGaussian(t.Int("dim"), 1))
	}
	return must(projection.NewSparseSign(t.Int("dim"), 1))
}
