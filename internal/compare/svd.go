package main

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/projection"
)

func init() {
	// A fit of k components and the projection of the same rows, as scikit-learn's fit_transform.
	trials["svd"] = func(ctx context.Context, t *trial) {
		x, k := t.Matrix("x"), t.Int("k")
		fit := projection.FitSVD
		if t.Text("kind") == "pca" {
			fit = projection.FitPCA
		}
		var image *mat.Dense
		t.Time(func() { image = must(must(fit(ctx, x, k, 1)).Project(ctx, x)) })
		t.Answer(image)
	}
}
