//go:build !race

package nn_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// The race detector makes sync.Pool drop items, so this test is left out there.
func TestSearchAllocatesOnlyItsResult(t *testing.T) {
	rng, ctx := testkit.Rand(1), highdim.WithWorkers(t.Context(), 2)
	for _, m := range []similarity.Metric{similarity.Cosine{}, similarity.L2{}} {
		for _, x := range []mat.RowViewer{
			testkit.Gaussian(rng, 10, 8), testkit.Float32(testkit.Gaussian(rng, 40000, 100)),
			testkit.Documents(rng, 5000, 9000, 40),
		} {
			ix, q, odd := newIndex(
				t,
				m,
				x.(mat.Matrix),
			), x.RowView(
				3,
			), func(id int) bool { return id%2 == 1 }
			require.Equal(t, 1.0, testing.AllocsPerRun(200, func() {
				if _, err := ix.Search(ctx, q, 10, nn.WithFloor(-1e9), nn.WithFilter(odd)); err != nil {
					t.Fatal(err)
				}
			}), "%T on %T", m, x)
		}
	}
}

func TestASearchOfPartitionsAllocatesOnlyItsResult(t *testing.T) {
	e := newEmbedder(1, 6)
	ix, q := partitioned(t, similarity.Cosine{}, e.draw(5000)), e.draw(1).RowView(0)
	stats := make([]nn.Stats, 1)
	require.Equal(t, 1.0, testing.AllocsPerRun(200, func() {
		if _, err := ix.Search(t.Context(), q, 10, nn.WithRecall(0.9), nn.WithStats(&stats)); err != nil {
			t.Fatal(err)
		}
	}))
	require.Equal(t, nn.Partitions, stats[0].Strategy)
}
