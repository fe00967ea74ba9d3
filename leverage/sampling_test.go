package leverage_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

func TestSampleSizeKeepsItsPromiseWhereUniformSamplingFails(t *testing.T) {
	const rows, rank, epsilon, delta, trials = 5000, 6, 0.4, 0.1, 100
	x := testkit.Gaussian(testkit.Rand(1), rows, rank)
	for j := range rank - 1 {
		x.Set(700*j, j, 1e5)
	}
	basis := testkit.Orthonormal(x)
	scores := estimate(t, leverage.Exact{}, x)
	coherence, err := leverage.Coherence(scores)
	require.NoError(t, err)
	require.InDelta(t, 1, coherence, 1e-5)
	size, err := leverage.SampleSize(rank, epsilon, delta)
	require.NoError(t, err)

	failures := func(weights []float64) (n int) {
		for seed := range uint64(trials) {
			sampler, err := sketch.NewRowSampler(weights, size, seed)
			require.NoError(t, err)
			sample, err := sampler.Sketch(t.Context(), basis)
			require.NoError(t, err)
			var svd mat.SVD
			require.True(t, svd.Factorize(sample, mat.SVDNone))
			if s := svd.Values(nil); s[0]*s[0] > 1+epsilon || s[rank-1]*s[rank-1] < 1-epsilon {
				n++
			}
		}
		return n
	}
	require.LessOrEqual(t, failures(scores), int(delta*trials))
	require.Equal(t, trials, failures(slices.Repeat([]float64{1}, rows)))
}

func TestSamplingRefusesBadArguments(t *testing.T) {
	for _, c := range [][3]float64{
		{0, 0.5, 0.5}, {1, 0, 0.5}, {1, 1, 0.5}, {1, math.NaN(), 0.5}, {1, 0.5, 0}, {1, 0.5, 1},
	} {
		_, err := leverage.SampleSize(int(c[0]), c[1], c[2])
		require.ErrorIs(t, err, highdim.ErrInput, c)
	}
	for _, epsilon := range []float64{1e-12, 1e-300} {
		_, err := leverage.SampleSize(10, epsilon, 0.1)
		require.ErrorIs(t, err, highdim.ErrTooLarge)
	}
	for _, bad := range []float64{-1, math.NaN()} {
		_, err := leverage.Coherence([]float64{0.5, bad})
		require.ErrorContains(t, err, "row 1")
	}
}
