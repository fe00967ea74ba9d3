package leverage_test

import (
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

// Its residuals are the targets, and there is nothing to be uncertain of.
func TestAModelWithoutTermsAnswersEveryCall(t *testing.T) {
	ctx := t.Context()
	x := sparse.NewCSR(4, 0, make([]int, 5), nil, nil)
	y := []float64{1, 1, -1, 1}
	m := reloaded(t, must(leverage.Fit(ctx, x, y)))
	require.InDelta(t, 1, m.Sigma, 1e-15)
	for _, in := range []*leverage.Inference{
		&m.Inference,
		must(m.Robust(ctx, x, y, leverage.HC3)),
		must(m.Clustered(ctx, x, y, []int{0, 0, 1, 1})),
	} {
		require.Empty(t, in.StdErr)
		require.True(t, must(in.Covariance(ctx)).IsEmpty())
		require.Zero(t, must(in.Contrast(ctx, nil, 0.95)).Value)
		require.Zero(t, must(in.Intervals(ctx, x, 0.95))[0].StdErr)
	}
}

// Under a ridge the rank is the width, and a matrix of that order would take 80 GB.
func TestAnEmptyPassOverAWideModelIsRefused(t *testing.T) {
	ctx := t.Context()
	x := testkit.Gaussian(testkit.Rand(1), 3, 100_000)
	m := must(leverage.Fit(ctx, x, []float64{1, 2, 3}, sketch.WithRidge(1e5)))
	_, err := m.RobustPass(leverage.HC0).Inference(ctx)
	require.ErrorContains(t, err, "ridge")
}

func TestASecondPassGivesTheSameBitsForAnyBlocks(t *testing.T) {
	const rows, cols = 7000, 19
	ctx := t.Context()
	rng := testkit.Rand(1)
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
