package dct

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
)

func BenchmarkSketch(b *testing.B) {
	rng := testkit.Rand(1)
	for _, c := range []struct {
		name string
		x    mat.Matrix
	}{
		{"tall", testkit.Gaussian(rng, 1<<17, 91)},
		{"narrow", testkit.Gaussian(rng, 1<<21, 2)},
		{"sparse", testkit.Documents(rng, 20_000, 2000, 5)},
	} {
		x, err := matrix.View(b.Context(), "x", c.x)
		require.NoError(b, err)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, Sketch(b.Context(), linalg.New(1500, x.Cols), x, 1, nil))
			}
		})
	}
}
