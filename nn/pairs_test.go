package nn_test

import (
	"context"
	"errors"
	"iter"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

func pairStream(pairs ...nn.Pair) iter.Seq2[nn.Pair, error] {
	return func(yield func(nn.Pair, error) bool) {
		for _, p := range pairs {
			if !yield(p, nil) {
				return
			}
		}
	}
}

func TestShuffledPairsGiveTheGroupsOfTheIndex(t *testing.T) {
	rng := testkit.Rand(1)
	ix, err := nn.NewIndex(t.Context(), similarity.L2{}, testkit.Gaussian(rng, 400, 2))
	require.NoError(t, err)
	for _, threshold := range []float64{-0.05, -0.15, -0.4} {
		pairs := []nn.Pair{{A: 7, B: 7}}
		for p, err := range ix.Join(t.Context(), threshold) {
			require.NoError(t, err)
			pairs = append(pairs, nn.Pair{A: p.B, B: p.A})
			if rng.IntN(3) == 0 {
				pairs = append(pairs, p)
			}
		}
		rng.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })

		want, err := ix.Duplicates(t.Context(), threshold)
		require.NoError(t, err)
		got, err := nn.ConnectPairs(t.Context(), pairStream(pairs...))
		require.NoError(t, err)
		assert.Equal(t, want, got)

		want, err = ix.Groups(t.Context(), threshold)
		require.NoError(t, err)
		got, err = nn.GroupPairs(t.Context(), pairStream(pairs...))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestGroupsOfPairsDependOnlyOnTheOrderOfTheIDs(t *testing.T) {
	const ids = 3000
	rng := testkit.Rand(1)
	// The new IDs are close together at first, then far apart, and end at the largest.
	spread := func(id int) int {
		if id < ids/2 {
			return 3 * id
		}
		return math.MaxInt - (ids-1-id)*100_000
	}
	var pairs, spreadPairs []nn.Pair
	for range ids / 2 {
		a, b := rng.IntN(ids), rng.IntN(ids)
		pairs = append(pairs, nn.Pair{A: a, B: b})
		spreadPairs = append(spreadPairs, nn.Pair{A: spread(a), B: spread(b)})
	}
	for _, group := range []func(context.Context, iter.Seq2[nn.Pair, error]) ([][]int, error){
		nn.GroupPairs, nn.ConnectPairs,
	} {
		want, err := group(t.Context(), pairStream(pairs...))
		require.NoError(t, err)
		for _, members := range want {
			for i, id := range members {
				members[i] = spread(id)
			}
		}
		got, err := group(t.Context(), pairStream(spreadPairs...))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestABadStreamOfPairsIsRefused(t *testing.T) {
	failure := errors.New("a shard failed")
	failing := func(yield func(nn.Pair, error) bool) { yield(nn.Pair{}, failure) }
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, group := range []func(context.Context, iter.Seq2[nn.Pair, error]) ([][]int, error){
		nn.GroupPairs, nn.ConnectPairs,
	} {
		_, err := group(t.Context(), failing)
		assert.ErrorIs(t, err, failure)
		_, err = group(t.Context(), nil)
		assert.ErrorIs(t, err, highdim.ErrInput)
		_, err = group(t.Context(), pairStream(nn.Pair{A: 1, B: -1}))
		assert.ErrorIs(t, err, highdim.ErrInput)
		_, err = group(cancelled, pairStream())
		assert.ErrorIs(t, err, context.Canceled)
	}
}
