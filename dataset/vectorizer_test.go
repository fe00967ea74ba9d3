package dataset_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
)

func fit(t *testing.T, texts []string, o ...dataset.Option) (*dataset.Vectorizer, *sparse.CSR) {
	t.Helper()
	v, x, err := dataset.FitVectorizer(t.Context(), texts, o...)
	require.NoError(t, err)
	return v, x
}

func transform(t *testing.T, v *dataset.Vectorizer, texts ...string) *sparse.CSR {
	t.Helper()
	x, err := v.Transform(t.Context(), texts)
	require.NoError(t, err)
	return x
}

// dot is the cosine of two rows of length 1.
func dot(x *sparse.CSR, i int, y *sparse.CSR, k int) (sum float64) {
	x.DoRowNonZero(i, func(_, j int, v float64) { sum += v * y.At(k, j) })
	return sum
}

func TestWeightsAreScikitLearns(t *testing.T) {
	var saved struct {
		Texts   []string
		Weights map[string]struct {
			Terms   []string
			Columns []int
			Values  []float64
		}
	}
	require.NoError(t, json.Unmarshal(fileBytes(t, "sklearn.json"), &saved))
	for name, o := range map[string]dataset.Option{
		"words": {},
		"pairs": dataset.WithWordGrams(1, 2),
		"chars": dataset.WithCharGrams(2, 3),
	} {
		v, x := fit(t, saved.Texts, o)
		want := saved.Weights[name]
		assert.Equal(t, want.Terms, v.Terms(), name)
		assert.Equal(t, want.Columns, x.RawMatrix().Ind, name)
		assert.InDeltaSlice(t, want.Values, x.RawMatrix().Data, 1e-13, name)
	}
}

// randomTexts has short and long words, many with a long common start, in texts
// of very different lengths.
func randomTexts(n int) []string {
	rng := testkit.Rand(1)
	texts := make([]string, n)
	for i := range texts {
		var words []string
		for range pick(rng, 0, 1, 5, 12, 12, 100) {
			start := pick(rng, "w", "é", "fourteenletter", "averyveryverylongstart")
			words = append(words, start+fmt.Sprint(rng.IntN(1+rng.IntN(3000))))
		}
		texts[i] = strings.Join(words, " ")
	}
	return texts
}

func TestCountsAreThoseOfAPlainScan(t *testing.T) {
	texts := randomTexts(1500)
	v, x := fit(t, texts, dataset.WithCounts())
	terms := v.Terms()
	assert.True(t, slices.IsSorted(terms))
	for i, text := range texts {
		want, got := map[string]float64{}, map[string]float64{}
		for _, word := range strings.Fields(text) {
			want[word]++
		}
		x.DoRowNonZero(i, func(_, j int, v float64) { got[terms[j]] = v })
		require.Equal(t, want, got)
	}
}

func TestEveryRouteGivesTheSameBits(t *testing.T) {
	texts := randomTexts(500)
	for _, o := range []opts{
		nil,
		{dataset.WithWordGrams(1, 3), dataset.WithoutUnseen()},
		{dataset.WithCharGrams(2, 4), dataset.WithPadding(), dataset.WithBinary()},
		{dataset.WithMinDocuments(2), dataset.WithStopWords("w1"), dataset.WithSublinearCounts()},
		{dataset.WithHashing(1000)},
		{dataset.WithHashing(1 << 30)},
	} {
		v, want, err := dataset.FitVectorizer(highdim.WithWorkers(t.Context(), 1), texts, o...)
		require.NoError(t, err)
		_, x, err := dataset.FitVectorizer(highdim.WithWorkers(t.Context(), 5), texts, o...)
		require.NoError(t, err)
		assert.Equal(t, want.RawMatrix(), x.RawMatrix(), "five workers")
		assert.Equal(t, want.RawMatrix(), transform(t, v, texts...).RawMatrix(), "Transform")

		_, counts := fit(t, texts, append(opts{dataset.WithCounts()}, o...)...)
		_, x, err = dataset.FitTFIDF(t.Context(), counts)
		require.NoError(t, err)
		assert.Equal(t, want.RawMatrix(), x.RawMatrix(), "FitTFIDF")

		loaded, err := dataset.LoadVectorizer(bytes.NewReader(saveVectorizer(t, v)))
		require.NoError(t, err)
		fresh := append(texts[:50:50], "Unseen W1 wörds")
		assert.Equal(t, transform(t, v, fresh...), transform(t, loaded, fresh...), "loaded")
	}
}

func TestUnseenTermsCountTowardsTheLength(t *testing.T) {
	v, known := fit(t, []string{"Acme", "Bolt Works"})
	x := transform(t, v, "Acme Quarry", "Quarry", "Mill", " ", "quarry")
	acme, unseen := math.Log(3.0/2)+1, math.Log(3)+1
	assert.InDelta(t, acme/math.Hypot(acme, unseen), dot(x, 0, known, 0), 1e-15)
	assert.Zero(t, dot(x, 1, x, 2), "different unseen terms")
	assert.Equal(t, 1.0, dot(x, 1, x, 4), "the same unseen term")
	assert.Zero(t, x.RowNNZ(3))
	assert.Equal(t, 3+1<<20, x.RawMatrix().J)

	v, known = fit(t, []string{"Acme", "Bolt Works"}, dataset.WithoutUnseen())
	assert.Equal(t, rowsOf(known)[0], rowsOf(transform(t, v, "Acme Quarry"))[0])

	v, _ = fit(t, nil)
	x = transform(t, v, "aa aa aa bb bb bb bb")
	assert.ElementsMatch(t, []float64{0.6, 0.8}, x.RawMatrix().Data)
}

func TestCountsBecomeOnesOrLogarithms(t *testing.T) {
	texts := []string{"aa aa aa bb"}
	_, x := fit(t, texts, dataset.WithCounts(), dataset.WithBinary())
	assert.Equal(t, []float64{1, 1}, x.RawMatrix().Data)
	_, x = fit(t, texts, dataset.WithCounts(), dataset.WithSublinearCounts())
	assert.Equal(t, []float64{1 + math.Log(3), 1}, x.RawMatrix().Data)

	// The IDF weights then apply as they do to any counts.
	texts = randomTexts(100)
	for _, o := range []dataset.Option{dataset.WithBinary(), dataset.WithSublinearCounts()} {
		_, counts := fit(t, texts, o, dataset.WithCounts())
		_, want, err := dataset.FitTFIDF(t.Context(), counts)
		require.NoError(t, err)
		_, got := fit(t, texts, o)
		assert.Equal(t, want.RawMatrix(), got.RawMatrix())
	}
}

func TestRareTermsAreDropped(t *testing.T) {
	texts := randomTexts(600)
	documents := map[string]int{}
	for _, text := range texts {
		for _, word := range slices.Compact(slices.Sorted(strings.FieldsSeq(text))) {
			documents[word]++
		}
	}
	maps.DeleteFunc(documents, func(_ string, n int) bool { return n < 3 })
	v, x := fit(t, texts, dataset.WithMinDocuments(3))
	assert.Equal(t, slices.Sorted(maps.Keys(documents)), v.Terms())
	assert.Equal(t, len(documents), x.RawMatrix().J)
}

func TestSharedTermsAddUpToTheCosine(t *testing.T) {
	const a, b = "Acme Quarry and Mill, Acme Road", "the quarry of acme"
	for _, o := range []dataset.Option{{}, dataset.WithCounts(), dataset.WithHashing(1 << 20)} {
		v, _ := fit(t, []string{"Acme Road", "Mill Road"}, o)
		shared, err := v.SharedTerms(t.Context(), a, b)
		require.NoError(t, err)
		require.Len(t, shared, 2)
		terms := []string{shared[0].Term, shared[1].Term}
		assert.ElementsMatch(t, []string{"acme", "quarry"}, terms)
		assert.GreaterOrEqual(t, shared[0].Contribution, shared[1].Contribution)
		assert.InDelta(t, cosine(t, v, a, b), shared[0].Contribution+shared[1].Contribution, 1e-15)
	}
}

func TestVectorizerRefusals(t *testing.T) {
	chars := dataset.WithCharGrams(3, 3)
	for k, o := range []opts{
		{dataset.WithCharGrams(0, 1)},
		{dataset.WithWordGrams(3, 2)},
		{dataset.WithCharGrams(1, 33)},
		{dataset.WithHashing(0)},
		{dataset.WithPadding()},
		{dataset.WithPunctuation()},
		{dataset.WithHashing(8), dataset.WithoutUnseen()},
		{dataset.WithHashing(8), dataset.WithMinDocuments(2)},
		{dataset.WithMinDocuments(0)},
		{dataset.WithBinary(), dataset.WithSublinearCounts()},
		{dataset.WithTokenizer(nil)},
		{chars, dataset.WithTokenizer(strings.Fields)},
		{chars, dataset.WithStopWords("the")},
		{dataset.WithStopWords("f\xfcr")},
		{dataset.WithTokenizer(func(text string) []string { return []string{text[:1]} })},
		{dataset.WithDropBlanks()},
	} {
		_, _, err := dataset.FitVectorizer(t.Context(), []string{"é"}, o...)
		assert.ErrorIs(t, err, highdim.ErrInput, "case %d", k)
	}
	_, _, err := dataset.FitVectorizer(t.Context(), []string{"ok", "M\xfcller"})
	assert.ErrorContains(t, err, "text 1 is not UTF-8")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err = dataset.FitVectorizer(ctx, []string{"ok"})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestUnfittedValuesGiveErrors(t *testing.T) {
	for _, v := range []*dataset.Vectorizer{nil, {}} {
		_, err := v.Transform(t.Context(), nil)
		assert.ErrorIs(t, err, highdim.ErrInput)
		_, err = v.SharedTerms(t.Context(), "a", "b")
		assert.ErrorIs(t, err, highdim.ErrInput)
		assert.ErrorIs(t, v.Save(io.Discard), highdim.ErrInput)
		assert.Empty(t, v.Terms())
	}
	for _, w := range []*dataset.TFIDF{nil, {}} {
		_, err := w.Transform(t.Context(), mat.NewDense(1, 1, nil))
		assert.ErrorIs(t, err, highdim.ErrInput)
		assert.ErrorIs(t, w.Save(io.Discard), highdim.ErrInput)
	}
}

func TestTFIDFFollowsItsFormulaInEveryForm(t *testing.T) {
	counts := mat.NewDense(3, 3, []float64{2, 1, 0, 0, 0, 0, 3, 0, 0})
	common, rare, unseen := math.Log(4.0/3)+1, math.Log(2)+1, math.Log(4)+1
	length := math.Hypot(2*common, rare)
	want := mat.NewDense(3, 3, []float64{2 * common / length, rare / length, 0, 0, 0, 0, 1, 0, 0})
	for _, form := range testkit.Forms(counts) {
		w, x, err := dataset.FitTFIDF(t.Context(), form.X)
		require.NoError(t, err)
		assert.True(t, mat.EqualApprox(want, x, 1e-15), form.Name)
		if form.Name != "untidy csr" { // whose At does not add up repeats
			assert.True(t, mat.Equal(counts, mat.DenseCopyOf(form.X)), form.Name)
		}
		for _, scale := range []float64{1, 1e308, 1e-320} {
			x, err = w.Transform(t.Context(), mat.NewDense(1, 3, []float64{scale, 0, scale}))
			require.NoError(t, err)
			assert.InDelta(t, common/math.Hypot(common, unseen), x.At(0, 0), 1e-15)
		}
		_, err = w.Transform(t.Context(), mat.NewDense(1, 2, nil))
		assert.ErrorContains(t, err, "2 columns")
	}
	for _, bad := range []float64{-1, math.NaN(), math.Inf(1)} {
		_, _, err := dataset.FitTFIDF(t.Context(), mat.NewDense(2, 1, []float64{1, bad}))
		assert.ErrorContains(t, err, "row 1, column 0")
	}
}
