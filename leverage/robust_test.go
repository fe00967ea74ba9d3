package leverage_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

func TestASecondPassGivesTheSameBitsForAnyBlocks(t *testing.T) {
	const rows, cols = 7000, 19
	ctx, rng := t.Context(), testkit.Rand(1)
	x, y := testkit.Gaussian(rng, rows, cols), testkit.Gaussian(rng, rows, 1).RawMatrix().Data
	groups := make([]int, rows)
	for i := range groups {
		groups[i] = rng.IntN(3000)
	}
	m := must(leverage.Fit(ctx, x, y, sketch.WithIntercept()))
	wantRobust := must(m.Robust(ctx, x, y, leverage.HC3))
	wantClustered := must(m.Clustered(ctx, x, y, groups))
	for _, size := range []int{7, 2048, 5000} {
		robust, clustered := m.RobustPass(leverage.HC3), m.ClusteredPass()
		for lo := 0; lo < rows; lo += size {
			hi := min(rows, lo+size)
			require.NoError(t, robust.Add(ctx, x.Slice(lo, hi, 0, cols), y[lo:hi]))
			require.NoError(t, clustered.Add(ctx, x.Slice(lo, hi, 0, cols), y[lo:hi], groups[lo:hi]))
		}
		require.Equal(t, wantRobust.StdErr, must(robust.Inference(ctx)).StdErr)
		require.Equal(t, wantClustered.StdErr, must(clustered.Inference(ctx)).StdErr)
	}
}
