package lsh_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/lsh"
)

// crowdedRows returns sets of a header and a few other items, and keys that put them into buckets
// of every size. One row in ten has no keys.
func crowdedRows(rng *rand.Rand, rows int) (sets []lsh.Set, keys [][]uint64) {
	keys = make([][]uint64, rows)
	for i := range rows {
		items := itemRange(0, 12)
		for range 4 + rng.IntN(8) {
			items = append(items, 100+rng.Uint32N(40))
		}
		sets = append(sets, lsh.NewSet(items))
		if i >= 2 && rng.IntN(10) > 0 {
			keys[i] = []uint64{rng.Uint64N(1000) << 40, rng.Uint64N(1+rng.Uint64N(20)) << 40}
			keys[i] = append(keys[i], rng.Uint64N(2)*rng.Uint64())
		}
	}
	return sets, keys
}

func shareAKey(a, b []uint64) bool {
	for band := range min(len(a), len(b)) {
		if a[band] == b[band] {
			return true
		}
	}
	return false
}

// Match may also find a pair that shares no key, so the oracle follows its choice of leaders.
func TestMatchLosesNoPairThatSharesAKey(t *testing.T) {
	const threshold = 0.75
	for trial := range 8 {
		chain, reloads := trial%2 == 1, trial%4 >= 2
		sets, keys := crowdedRows(testkit.Rand(uint64(trial)), 500)
		needed := make([]bool, len(sets))
		reload := func(row int) (lsh.Set, error) {
			require.True(t, needed[row])
			return sets[row], nil
		}
		matching := lsh.Matching{Threshold: threshold, Chain: chain, Reload: reload}
		c := must(lsh.FindCandidates(t.Context(), keySequence(keys, nil), matching))
		require.Equal(t, len(sets), c.Len())
		if reloads {
			lsh.LeaveSetsToReload(c)
		}

		var leaders []int
		for row, set := range sets {
			var matches []int
			var err error
			matches, needed[row], err = c.Match(nil, row, set)
			require.NoError(t, err)
			require.True(t, slices.IsSorted(matches))
			require.True(t, chain || len(matches) <= 1)
			for _, match := range matches {
				require.Contains(t, leaders, match)
				require.True(t, needed[match] && c.SharesKey(row))
				require.GreaterOrEqual(t, set.Jaccard(sets[match]), threshold)
			}
			for _, leader := range leaders {
				if !shareAKey(keys[leader], keys[row]) || set.Jaccard(sets[leader]) < threshold {
					continue
				}
				if !chain {
					require.NotEmpty(t, matches)
					require.LessOrEqual(t, matches[0], leader)
				} else if len(matches) < 16 {
					require.Contains(t, matches, leader)
				}
			}
			if chain || len(matches) == 0 {
				leaders = append(leaders, row)
			}
		}
	}
}

func TestMatchRefusesRowsOutOfOrderAndEndsWithAFailedReload(t *testing.T) {
	failure := errors.New("the disk failed")
	reload := func(int) (lsh.Set, error) { return lsh.Set{}, failure }
	keys := keySequence([][]uint64{{1}, {1}, {1}}, nil)
	c := must(lsh.FindCandidates(t.Context(), keys, lsh.Matching{Threshold: 1, Reload: reload}))
	lsh.LeaveSetsToReload(c)
	match := func(row int) error {
		_, _, err := c.Match(nil, row, lsh.NewSet([]uint32{7}))
		return err
	}
	assert.NoError(t, match(0))
	assert.ErrorIs(t, match(0), highdim.ErrInput)
	assert.ErrorIs(t, match(1), failure)
	assert.ErrorIs(t, match(2), failure)
	assert.ErrorIs(t, match(3), highdim.ErrInput)
}
