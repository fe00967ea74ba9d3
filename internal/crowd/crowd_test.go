package crowd

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/testkit"
)

// text returns the items below header, and so many distinct others out of a vocabulary.
func text(rng *rand.Rand, header, own, vocabulary int) []uint32 {
	var items []uint32
	for item := range header {
		items = append(items, uint32(item))
	}
	for len(items) < header+own {
		if item := uint32(header + rng.IntN(vocabulary)); !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

func similarity(a, b []uint32) float64 {
	shared := 0
	for _, item := range a {
		if slices.Contains(b, item) {
			shared++
		}
	}
	return float64(shared) / float64(len(a)+len(b)-shared)
}

// Small sets have many pairs exactly at these thresholds. Forgetting the recent items now and then
// lets short lists fill up.
func TestSearchesAgreeWithComparingAllPairs(t *testing.T) {
	rng := testkit.Rand(1)
	for trial := range 36 {
		threshold := []float64{1e-300, 0.3, 0.6, 0.7, 0.8, 1}[trial%6]
		header, vocabulary := rng.IntN(12), 10<<rng.IntN(6)
		ix := New(threshold)
		var sets [][]uint32
		for range 200 {
			items := text(rng, header, 1+rng.IntN(8), vocabulary)
			var want []int
			for set, earlier := range sets {
				if similarity(earlier, items) >= threshold {
					want = append(want, set)
				}
			}
			matches := func(set int) bool { return slices.Contains(want, set) }
			if trial%5 > 0 {
				clear(ix.recent)
			}
			if trial%12 < 6 {
				before := rng.IntN(len(sets) + 1)
				require.Equal(t, slices.Min(append(want, before)), ix.First(items, before, matches))
			} else {
				all := ix.AppendAll(nil, items, matches)
				require.Subset(t, want, all)
				for _, set := range want { // it was found now, or was in a pair before
					require.True(t, ix.members[set].paired)
				}
				require.Equal(t, len(want) > 0, len(all) > 0)
			}
			require.NoError(t, ix.Add(false))
			sets = append(sets, items)
		}
	}
}

// All the texts of the crowd match each other. An extended one matches only its original.
func TestAppendAllFindsTheOnlyPartnerOfATextInACrowd(t *testing.T) {
	const threshold, crowd = 0.75, 200
	rng := testkit.Rand(1)
	ix := New(threshold)
	var sets [][]uint32
	search := func(items []uint32) []int {
		return ix.AppendAll(nil, items, func(set int) bool {
			return similarity(sets[set], items) >= threshold
		})
	}
	for range crowd {
		items := text(rng, 40, 6, 200)
		require.NoError(t, ix.Add(len(search(items)) > 0))
		sets = append(sets, items)
	}
	for set, items := range sets {
		extended := slices.Clone(items)
		for own := range uint32(15) { // 46/61 reaches the threshold, and 45/62 does not
			extended = append(extended, 1000+own)
		}
		require.Contains(t, search(extended), set)
	}
}

// Texts with 8 items of their own match no other such text, and those with 1 match every text.
func TestASharedHeaderCostsLinearWork(t *testing.T) {
	const texts = 4000
	for _, all := range []bool{false, true} {
		rng := testkit.Rand(1)
		ix := New(0.8)
		var sizes []int
		work := 0
		for k := range texts {
			items := text(rng, 40, []int{8, 8, 8, 1}[k%4], 1<<30)
			matches := func(set int) bool { return Jaccard(40, sizes[set]+len(items)) >= 0.8 }
			if all {
				assert.Equal(t, k >= 3, len(ix.AppendAll(nil, items, matches)) > 0)
			} else {
				assert.Equal(t, k >= 3, ix.First(items, k, matches) < k)
			}
			work += len(ix.touched)
			require.NoError(t, ix.Add(all && k >= 3))
			sizes = append(sizes, len(items))
		}
		assert.Less(t, work, 100*texts)
	}
}
