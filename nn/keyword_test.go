package nn_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
)

// corpus is the oracle of a keyword index: its texts by ID.
type corpus map[int]string

// bm25 returns the score of each document that shares a word with the query, by the formula.
func (c corpus) bm25(query string, k1, b float64) map[int]float64 {
	n := float64(len(c))
	meanLength := 0.0
	for _, text := range c {
		meanLength += float64(len(strings.Fields(text))) / n
	}
	scores := map[int]float64{}
	for word := range strings.FieldsSeq(query) {
		counts := map[int]float64{}
		for id, text := range c {
			for other := range strings.FieldsSeq(text) {
				if other == word {
					counts[id]++
				}
			}
		}
		df := float64(len(counts))
		idf := math.Log(1 + (n-df+0.5)/(df+0.5))
		for id, tf := range counts {
			length := float64(len(strings.Fields(c[id])))
			scores[id] += idf * tf * (k1 + 1) / (tf + k1*(1-b+b*length/meanLength))
		}
	}
	return scores
}

// zipfText returns up to so many words, of which a few are common and most are rare.
func zipfText(rng *rand.Rand, most int) string {
	words := make([]string, rng.IntN(most+1))
	for k := range words {
		words[k] = fmt.Sprint("w", int(math.Pow(2000, rng.Float64())))
	}
	return strings.Join(words, " ")
}

func zipfTexts(rng *rand.Rand, count, most int) []string {
	texts := make([]string, count)
	for i := range texts {
		texts[i] = zipfText(rng, most)
	}
	return texts
}

func newKeywords(t testing.TB, texts []string, opts ...nn.KeywordOption) *nn.KeywordIndex {
	ix, err := nn.NewKeywordIndex(t.Context(), texts, opts...)
	require.NoError(t, err)
	return ix
}

func findKeywords(
	t *testing.T, ix *nn.KeywordIndex, query string, k int, opts ...nn.Option,
) []nn.Neighbor {
	hits, err := ix.Search(t.Context(), query, k, opts...)
	require.NoError(t, err)
	return hits
}

func saveKeywords(t testing.TB, ix *nn.KeywordIndex) []byte {
	var file bytes.Buffer
	require.NoError(t, ix.Save(t.Context(), &file))
	return file.Bytes()
}

// change makes one random change to both the corpus and the index.
func (c corpus) change(t *testing.T, rng *rand.Rand, ix *nn.KeywordIndex) {
	texts := zipfTexts(rng, rng.IntN(1<<rng.IntN(8)), 20)
	var ids []int
	var err error
	switch rng.IntN(3) {
	case 0:
		ids, err = ix.Add(t.Context(), texts)
	case 1:
		ids = rng.Perm(500)[:len(texts)]
		err = ix.Upsert(t.Context(), ids, texts)
	default:
		held := ix.IDs()
		rng.Shuffle(len(held), func(i, j int) { held[i], held[j] = held[j], held[i] })
		gone := held[:min(len(held), len(texts))]
		err = ix.Remove(t.Context(), gone...)
		for _, id := range gone {
			delete(c, id)
		}
	}
	require.NoError(t, err)
	for k, id := range ids {
		c[id] = texts[k]
	}
}

func TestKeywordScoresFollowTheFormulaThroughChanges(t *testing.T) {
	rng := testkit.Rand(1)
	for _, p := range [][2]float64{{1.2, 0.75}, {0, 0}, {3, 1}} {
		k1, b := p[0], p[1]
		ix := newKeywords(t, nil, nn.WithBM25(k1, b))
		c := corpus{}
		for range 60 {
			c.change(t, rng, ix)
			require.Equal(t, len(c), ix.Len())
			query := zipfText(rng, 8)
			want := c.bm25(query, k1, b)
			got := findKeywords(t, ix, query, nn.All)
			require.Len(t, got, len(want))
			for _, hit := range got {
				require.InEpsilon(t, want[hit.ID], hit.Similarity, 1e-12)
			}
			require.True(t, slices.Equal(nn.Merge(nn.All, got), got), "best first")
		}

		// Neither the history nor saving changes a bit.
		ids := slices.Sorted(maps.Keys(c))
		require.Equal(t, ids, ix.IDs())
		texts := make([]string, len(ids))
		for k, id := range ids {
			texts[k] = c[id]
		}
		fresh := newKeywords(t, nil, nn.WithBM25(k1, b))
		require.NoError(t, fresh.Upsert(t.Context(), ids, texts))
		loaded, err := nn.LoadKeywordIndex(t.Context(), bytes.NewReader(saveKeywords(t, ix)))
		require.NoError(t, err)
		queries := zipfTexts(rng, 50, 8)
		for _, other := range []*nn.KeywordIndex{fresh, loaded} {
			lists, err := other.SearchBatch(t.Context(), queries, 10)
			require.NoError(t, err)
			for i, query := range queries {
				require.Equal(t, findKeywords(t, ix, query, 10), lists[i])
			}
		}
	}
}

// With k = All nothing is pruned, and the test above checks that answer.
func TestKeywordPruningLosesNothing(t *testing.T) {
	rng := testkit.Rand(2)
	for _, k1 := range []float64{1.2, 0} { // at 0 many scores tie, and reach their bounds
		ix := newKeywords(t, zipfTexts(rng, 4000, 20), nn.WithBM25(k1, 0.75))
		for range 30 {
			corpus{}.change(t, rng, ix)
		}
		for range 150 {
			query := zipfText(rng, 1<<rng.IntN(7))
			all := findKeywords(t, ix, query, nn.All)
			k := 1 + rng.IntN(1<<rng.IntN(7))
			check := func(o nn.Option, allowed func(nn.Neighbor) bool) {
				want := slices.DeleteFunc(slices.Clone(all), func(n nn.Neighbor) bool {
					return !allowed(n)
				})
				require.Equal(t, want[:min(k, len(want))], findKeywords(t, ix, query, k, o))
			}
			check(nil, func(nn.Neighbor) bool { return true })
			check(nn.WithFilter(func(id int) bool { return id%7 == 0 }),
				func(n nn.Neighbor) bool { return n.ID%7 == 0 })
			ids := append(rng.Perm(5000)[:1<<rng.IntN(10)], -1, 3, 3)
			listed := func(n nn.Neighbor) bool { return slices.Contains(ids, n.ID) }
			check(nn.WithIDs(ids), listed)
			check(nn.WithIDLists([][]int{ids}), listed)
			if len(all) > 0 {
				floor := all[min(len(all)-1, rng.IntN(2*k))].Similarity
				check(nn.WithFloor(floor), func(n nn.Neighbor) bool { return n.Similarity >= floor })
			}
		}
	}
}

func TestKeywordsComeAndGoWithTheirDocuments(t *testing.T) {
	ix := newKeywords(t, []string{"vitamin C", "vitamin D", ""})
	assert.Empty(t, findKeywords(t, ix, "quarry", 5))
	assert.Empty(t, findKeywords(t, ix, "", 5))
	assert.Empty(t, findKeywords(t, ix, "vitamin", 5, nn.WithIDLists([][]int{nil})))
	assert.Equal(t, 1, findKeywords(t, ix, "Vitamin-D?", 1)[0].ID)

	ids, err := ix.Add(t.Context(), []string{"A secret quarry"})
	require.NoError(t, err)
	assert.Equal(t, 3, findKeywords(t, ix, "quarry", 5)[0].ID)
	require.NoError(t, ix.Remove(t.Context(), ids[0], ids[0]))
	assert.Empty(t, findKeywords(t, ix, "quarry", 5))

	file := saveKeywords(t, ix)
	assert.NotContains(t, string(file), "secret")
	ix, err = nn.LoadKeywordIndex(t.Context(), bytes.NewReader(file))
	require.NoError(t, err)
	ids, err = ix.Add(t.Context(), []string{"another"})
	require.NoError(t, err)
	assert.Equal(t, []int{4}, ids, "an ID is not used again")
}

func TestKeywordOptionsAreSaved(t *testing.T) {
	tokenizer := nn.WithTokenizer(strings.Fields)
	texts := []string{"the C++ café", "the C# bar"}
	ix := newKeywords(t, texts, tokenizer, nn.WithStopWords("THE"), nn.WithoutAccents())
	file := saveKeywords(t, ix)
	ix, err := nn.LoadKeywordIndex(t.Context(), bytes.NewReader(file), tokenizer)
	require.NoError(t, err)
	hits := findKeywords(t, ix, "the c++ CAFÈ", 5)
	require.Len(t, hits, 1)
	assert.InDelta(t, 2*math.Ln2, hits[0].Similarity, 1e-15)

	for _, opts := range [][]nn.KeywordOption{nil, {tokenizer, nn.WithoutAccents()}} {
		_, err = nn.LoadKeywordIndex(t.Context(), bytes.NewReader(file), opts...)
		assert.ErrorContains(t, err, "WithTokenizer")
	}
}

func TestAKeywordSearchSeesOneState(t *testing.T) {
	ix := newKeywords(t, []string{"red fish", "red bird"})
	want := findKeywords(t, ix, "red", 5)
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			for range 300 {
				assert.NoError(t, ix.Upsert(t.Context(), []int{1, 0}, []string{"red ox", "red ant"}))
			}
		})
	}
	for range 300 {
		require.Equal(t, want, findKeywords(t, ix, "red", 5))
	}
	group.Wait()

	// A filter may change the index, and its panic harms no later search.
	assert.Panics(t, func() {
		findKeywords(t, ix, "red", 5, nn.WithFilter(func(int) bool {
			assert.NoError(t, ix.Upsert(t.Context(), []int{0}, []string{"red fox"}))
			panic("in the filter")
		}))
	})
	assert.Equal(t, want, findKeywords(t, ix, "red", 5))
}

func TestKeywordRefusalsChangeNothing(t *testing.T) {
	ctx := t.Context()
	for _, o := range []nn.KeywordOption{
		nn.WithBM25(-1, 0), nn.WithBM25(math.Inf(1), 0), nn.WithBM25(1, math.NaN()),
		nn.WithBM25(1, 1.5), nn.WithTokenizer(nil),
	} {
		_, err := nn.NewKeywordIndex(ctx, nil, o)
		assert.ErrorIs(t, err, highdim.ErrInput)
	}

	ix := newKeywords(t, []string{"one", "two"})
	before := saveKeywords(t, ix)
	_, err := ix.Add(ctx, []string{"ok", "M\xfcller"})
	assert.ErrorContains(t, err, "text 1 is not UTF-8")
	for _, ids := range [][]int{{0}, {0, 0}, {0, -1}} {
		assert.ErrorIs(t, ix.Upsert(ctx, ids, []string{"a", "b"}), highdim.ErrInput)
	}
	assert.ErrorIs(t, ix.Remove(ctx, 0, 2), highdim.ErrUnknownID)
	_, err = ix.Search(ctx, "one", 0)
	assert.ErrorIs(t, err, highdim.ErrInput)
	_, err = ix.SearchBatch(ctx, []string{"one", "\xff"}, 1)
	assert.ErrorContains(t, err, "query 1")
	_, err = ix.SearchBatch(ctx, []string{"one"}, 1, nn.WithIDLists([][]int{{0}, {1}}))
	assert.ErrorIs(t, err, highdim.ErrInput)

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	_, err = ix.Add(cancelled, []string{"three"})
	assert.ErrorIs(t, err, context.Canceled)
	assert.ErrorIs(t, ix.Remove(cancelled, 0), context.Canceled)
	_, err = ix.Search(cancelled, "one", 1)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, before, saveKeywords(t, ix))

	require.NoError(t, ix.Upsert(ctx, []int{math.MaxInt}, []string{"last"}))
	_, err = ix.Add(ctx, []string{"past the last"})
	assert.ErrorIs(t, err, highdim.ErrTooLarge)
}

func TestKeywordsKeepToTheMemoryLimit(t *testing.T) {
	texts := zipfTexts(testkit.Rand(1), 20_000, 20)
	ix := newKeywords(t, texts)
	file := saveKeywords(t, ix)

	defer debug.SetMemoryLimit(debug.SetMemoryLimit(2 << 20))
	_, err := ix.Add(t.Context(), texts)
	assert.ErrorIs(t, err, highdim.ErrTooLarge)
	assert.Equal(t, len(texts), ix.Len())
	_, err = ix.SearchBatch(t.Context(), texts, nn.All)
	assert.ErrorIs(t, err, highdim.ErrTooLarge)
	_, err = nn.LoadKeywordIndex(t.Context(), bytes.NewReader(file))
	assert.ErrorIs(t, err, highdim.ErrTooLarge)
}

// A batch of this size is cut into several segments, which several workers build.
func TestALargeBatchScoresAsSmallOnesDo(t *testing.T) {
	rng := testkit.Rand(1)
	texts := zipfTexts(rng, 70_000, 3)
	whole := newKeywords(t, texts)
	grown := newKeywords(t, nil)
	for batch := range slices.Chunk(texts, 9000) {
		_, err := grown.Add(t.Context(), batch)
		require.NoError(t, err)
	}
	for _, query := range zipfTexts(rng, 30, 5) {
		require.Equal(t, findKeywords(t, grown, query, 20), findKeywords(t, whole, query, 20))
	}
}

func TestRepeatsAddNothingAtK1Zero(t *testing.T) {
	var texts []string
	for repeats := 1; repeats <= 50; repeats++ {
		texts = append(texts, strings.Repeat("word ", repeats))
	}
	ix, err := nn.NewKeywordIndex(t.Context(), texts, nn.WithBM25(0, 0.75))
	require.NoError(t, err)
	hits, err := ix.Search(t.Context(), "word", nn.All)
	require.NoError(t, err)
	require.Len(t, hits, len(texts))
	for id, hit := range hits {
		require.Equal(t, nn.Neighbor{ID: id, Similarity: hits[0].Similarity}, hit)
	}
}

func BenchmarkKeywordIndex(b *testing.B) {
	rng := testkit.Rand(1)
	texts, queries := zipfTexts(rng, 120_000, 24), zipfTexts(rng, 1000, 12)
	b.Run("build", func(b *testing.B) {
		for b.Loop() {
			newKeywords(b, texts)
		}
	})
	ix := newKeywords(b, texts)
	b.Run("search", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			_, err := ix.Search(b.Context(), queries[i%len(queries)], 10)
			require.NoError(b, err)
		}
	})
	b.Run("replace one", func(b *testing.B) {
		for b.Loop() {
			i := rng.IntN(len(texts))
			require.NoError(b, ix.Upsert(b.Context(), []int{i}, texts[i:i+1]))
		}
	})
}
