//go:build !race

// The race detector makes sync.Pool drop items, so these tests are left out there.

package nn_test

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// allocsPerSearch returns the allocations of a search that finds its workspace in the pools.
func allocsPerSearch(t *testing.T, search func() ([]nn.Neighbor, error)) float64 {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection would empty the pools
	// The mean is rounded down, which forgives a helper that first gets work in a later run.
	return testing.AllocsPerRun(200, func() {
		if _, err := search(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestSearchAllocatesOnlyItsResult(t *testing.T) {
	rng := testkit.Rand(1)
	ctx := highdim.WithWorkers(t.Context(), 2)
	odd := func(id int) bool { return id%2 == 1 }
	for _, m := range []similarity.Metric{similarity.Cosine{}, similarity.L2{}} {
		for _, x := range []mat.RowViewer{
			testkit.Gaussian(rng, 10, 8), testkit.Float32(testkit.Gaussian(rng, 40000, 100)),
			testkit.Documents(rng, 5000, 9000, 40),
		} {
			ix := newIndex(t, m, x.(mat.Matrix))
			q := x.RowView(3)
			allocs := allocsPerSearch(t, func() ([]nn.Neighbor, error) {
				return ix.Search(ctx, q, 10, nn.WithFloor(-1e9), nn.WithFilter(odd))
			})
			require.Equal(t, 1.0, allocs, "%T on %T", m, x)
		}
	}
}

func TestASearchOfPartitionsAllocatesOnlyItsResult(t *testing.T) {
	e := newEmbedder(1, 6)
	ix := partitioned(t, similarity.Cosine{}, e.draw(5000))
	q := e.draw(1).RowView(0)
	stats := make([]nn.Stats, 1)
	allocs := allocsPerSearch(t, func() ([]nn.Neighbor, error) {
		return ix.Search(t.Context(), q, 10, nn.WithRecall(0.9), nn.WithStats(&stats))
	})
	require.Equal(t, 1.0, allocs)
	require.Equal(t, nn.Partitions, stats[0].Strategy)
}
