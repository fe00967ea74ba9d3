package svd

// The decomposition is tested through package projection, against a full SVD.

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
)

// BenchmarkFit times a fit and the projection of the same rows, by each route.
func BenchmarkFit(b *testing.B) {
	rng := testkit.Rand(1)
	for _, c := range []struct {
		name string
		x    mat.Matrix
		rank int
	}{
		{"text", testkit.Documents(rng, 20_000, 60_000, 200), 100},
		{"categories", testkit.Documents(rng, 500_000, 1000, 10), 20},
		{"tall", testkit.Gaussian(rng, 30_000, 800), 50},
		{"square", testkit.Gaussian(rng, 5000, 4000), 20},
		{"wide", testkit.Gaussian(rng, 500, 40_000), 10},
	} {
		x, err := matrix.View(b.Context(), "x", c.x)
		require.NoError(b, err)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				m, err := Fit(b.Context(), x, Options{Rank: c.rank, Centre: true})
				require.NoError(b, err)
				require.NoError(b, m.Project(b.Context(), linalg.New(x.Rows, c.rank), x, nil))
			}
		})
	}
}
