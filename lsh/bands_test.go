package lsh_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/similarity"
)

func bandKeys(t *testing.T, threshold, recall float64, seed uint64, items []uint32) []uint64 {
	bands, err := lsh.NewBands(threshold, recall, seed)
	require.NoError(t, err)
	keys, err := bands.AppendKeys(nil, items)
	require.NoError(t, err)
	return keys
}

// itemRange returns lo, lo+1, ..., hi-1: the least random items there are.
func itemRange(lo, hi int) (items []uint32) {
	for item := lo; item < hi; item++ {
		items = append(items, uint32(item))
	}
	return items
}

func TestBandsAreTheFewestThatReachTheRecall(t *testing.T) {
	for _, threshold := range []float64{0.1, 0.3, 0.5, 0.8, 0.95, 1} {
		for _, recall := range []float64{0.5, 0.9, 0.99} {
			b, err := lsh.NewBands(threshold, recall, 1)
			require.NoError(t, err)
			bands, rows := b.Dims()
			miss := 1 - math.Pow(threshold, float64(rows))
			assert.GreaterOrEqual(t, 1-math.Pow(miss, float64(bands)), recall)
			assert.Less(t, 1-math.Pow(miss, float64(bands-1)), recall)
		}
	}
}

// The rates must be those of independent MinHash values, in one band and across bands. Each
// is allowed 4.5 standard deviations, so a sound hash fails with probability 10⁻⁴.
func TestKeysCollideAsTheFormulaSays(t *testing.T) {
	const seeds = 3000
	for _, c := range []struct{ union, shared int }{{5, 4}, {10, 6}, {150, 120}, {600, 360}} {
		own := (c.union - c.shared) / 2
		a, b := itemRange(0, own+c.shared), itemRange(own, c.union)
		bandHits, setHits := 0.0, 0.0
		for seed := range uint64(seeds) {
			keysA, keysB := bandKeys(t, 0.8, 0.99, seed, a), bandKeys(t, 0.8, 0.99, seed, b)
			before := bandHits
			for band, key := range keysA[:len(keysA)-1] {
				if key == keysB[band] {
					bandHits++
				}
			}
			setHits += min(1, bandHits-before)
		}
		const bands, rows = 16, 6
		checkRate := func(hits, trials, p float64) {
			assert.InDelta(t, p, hits/trials, 4.5*math.Sqrt(p*(1-p)/trials), "%+v", c)
		}
		inOneBand := math.Pow(float64(c.shared)/float64(c.union), rows)
		checkRate(bandHits, seeds*bands, inOneBand)
		checkRate(setHits, seeds, 1-math.Pow(1-inOneBand, bands))
	}
}

// Pipelines store keys, so they are pinned.
func TestShinglesAndKeysStayTheSame(t *testing.T) {
	words, err := lsh.Shingler{}.Append(nil, "One, two, three, incomprehensibilities")
	require.NoError(t, err)
	chars, err := lsh.Shingler{Chars: true}.Append(nil, "Zoë")
	require.NoError(t, err)
	const pinned = "[b9f498f2 672d4cf0] [abe08be1 2d1a7cbd 7d629b33] " +
		"[730931cb79a0e9ea 10e24ca45e3e6f6c]"
	assert.Equal(t, pinned, fmt.Sprintf("%x %x %x", words, chars, bandKeys(t, 0.99, 0.5, 1, words)))
}

func TestShinglesGiveTheVectorizersJaccard(t *testing.T) {
	rng := testkit.Rand(1)
	words := []string{
		"a", "Bé", "be,", "東京都", "averyveryverylongword1", "averyveryverylongword2",
	}
	texts := []string{"", "?!", "??"}
	for range 60 {
		var text strings.Builder
		for range rng.IntN(30) {
			text.WriteString(words[rng.IntN(len(words))] + " ")
		}
		texts = append(texts, text.String())
	}
	for shingler, opts := range map[lsh.Shingler][]dataset.Option{
		{Size: 1}:              {dataset.WithSingleLetters()},
		{}:                     {dataset.WithSingleLetters(), dataset.WithWordGrams(3, 3)},
		{Size: 4, Chars: true}: {dataset.WithPadding(), dataset.WithCharGrams(4, 4)},
	} {
		opts = append(opts, dataset.WithoutAccents(), dataset.WithBinary(), dataset.WithCounts())
		_, x, err := dataset.FitVectorizer(t.Context(), texts, opts...)
		require.NoError(t, err)
		want, err := similarity.Pairwise(t.Context(), similarity.Jaccard{}, x, x)
		require.NoError(t, err)

		var sets []lsh.Set
		for i, text := range texts {
			shingles, err := shingler.Append(nil, text)
			require.NoError(t, err)
			sets = append(sets, lsh.NewSet(shingles))
			for j, earlier := range sets {
				require.InDelta(t, want.At(i, j), sets[i].Jaccard(earlier), 1e-12)
			}
		}
	}
}

func TestReachesAgreesWithCountingTheItems(t *testing.T) {
	rng := testkit.Rand(1)
	for range 500 {
		size := 1 + rng.IntN(1<<rng.IntN(12))
		var items [2][]uint32
		in := map[uint32]int{} // a bit for each set
		for side := range items {
			for range rng.IntN(3 * size) {
				item := math.MaxUint32 - rng.Uint32N(uint32(size))
				items[side] = append(items[side], item)
				in[item] |= 1 << side
			}
		}
		shared := 0
		for _, sides := range in {
			shared += sides / 3
		}
		want := float64(shared) / float64(max(1, len(in)))
		a, b := lsh.NewSet(items[0]), lsh.NewSet(items[1])
		require.Equal(t, want, a.Jaccard(b))
		require.True(t, a.Reaches(b, want))
		require.False(t, a.Reaches(b, math.Nextafter(want, 2)))
	}
}

func keySequence(rows [][]uint64, last error) iter.Seq2[[]uint64, error] {
	return func(yield func([]uint64, error) bool) {
		for _, keys := range rows {
			if !yield(keys, nil) {
				return
			}
		}
		if last != nil {
			yield(nil, last)
		}
	}
}

func TestBandRefusals(t *testing.T) {
	for _, c := range [][2]float64{
		{0, 0.9}, {1.1, 0.9}, {math.NaN(), 0.9}, {0.8, 1}, {0.8, 0}, {0.01, 0.9}, {1e-200, 0.9},
	} {
		_, err := lsh.NewBands(c[0], c[1], 1)
		assert.ErrorIs(t, err, highdim.ErrInput, c)
	}
	for _, b := range []*lsh.Bands{nil, {}} {
		_, err := b.AppendKeys(nil, []uint32{1})
		assert.ErrorIs(t, err, highdim.ErrInput)
	}
	for _, c := range []*lsh.Candidates{nil, {}} {
		_, _, err := c.Match(nil, 0, lsh.Set{})
		assert.ErrorIs(t, err, highdim.ErrInput)
	}
	_, err := lsh.Shingler{Size: 33}.Append(nil, "text")
	assert.ErrorIs(t, err, highdim.ErrInput)
	_, err = lsh.Shingler{}.Append(nil, "M\xfcller")
	assert.ErrorContains(t, err, "not UTF-8")

	matching := lsh.Matching{Threshold: 0.8}
	_, err = lsh.FindCandidates(t.Context(), nil, matching)
	assert.ErrorIs(t, err, highdim.ErrInput)
	_, err = lsh.FindCandidates(t.Context(), keySequence(nil, nil), lsh.Matching{})
	assert.ErrorContains(t, err, "the threshold is 0")
	_, err = lsh.FindCandidates(t.Context(), keySequence([][]uint64{{1}, {1, 2}}, nil), matching)
	assert.ErrorContains(t, err, "row 1 has 2 keys")
	failure := errors.New("the disk failed")
	_, err = lsh.FindCandidates(t.Context(), keySequence([][]uint64{{1}}, failure), matching)
	assert.ErrorIs(t, err, failure)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = lsh.FindCandidates(ctx, keySequence([][]uint64{{1}}, nil), matching)
	assert.ErrorIs(t, err, context.Canceled)
}

func BenchmarkBandKeys(b *testing.B) {
	rng := testkit.Rand(1)
	texts := make([]string, 1000)
	for i := range texts {
		for range 150 {
			texts[i] += fmt.Sprintf("%x ", rng.Uint64()>>(24+rng.IntN(36)))
		}
	}
	bands, err := lsh.NewBands(0.8, 0.99, 1)
	require.NoError(b, err)
	var shingles []uint32
	var keys []uint64
	b.Run("shingles of 150 words", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			shingles, err = lsh.Shingler{}.Append(shingles[:0], texts[i%len(texts)])
		}
		require.NoError(b, err)
	})
	b.Run("their keys", func(b *testing.B) {
		for b.Loop() {
			keys, err = bands.AppendKeys(keys[:0], shingles)
		}
		require.NoError(b, err)
	})
}
