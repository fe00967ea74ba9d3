package dataset_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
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
	for name, o := range map[string]dataset.Option{"words": {}, "pairs": dataset.WithWordGrams(1, 2), "chars": dataset.WithCharGrams(2, 3)} {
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
			words = append(words, pick(rng, "w", "é", "fourteenletter", "averyveryverylongstart")+fmt.Sprint(rng.IntN(1+rng.IntN(3000))))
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
		nil, {dataset.WithWordGrams(1, 3), dataset.WithoutUnseen()}, {dataset.WithCharGrams(2, 4), dataset.WithPadding()},
		{dataset.WithHashing(1000)}, {dataset.WithHashing(1 << 30)},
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

		var file bytes.Buffer
		require.NoError(t, v.Save(&file))
		loaded, err := dataset.LoadVectorizer(&file)
		require.NoError(t, err)
		fresh := append(texts[:50:50], "Unseen W1 wörds")
		assert.Equal(t, transform(t, v, fresh...).RawMatrix(), transform(t, loaded, fresh...).RawMatrix(), "loaded")
	}
}

func TestUnseenTermsCountTowardsTheLength(t *testing.T) {
	v, known := fit(t, []string{"Acme", "Bolt Works"})
	x := transform(t, v, "Acme Quarry", "Quarry", "Mill", "?!", "quarry")
	acme, unseen := math.Log(3.0/2)+1, math.Log(3)+1
	assert.InDelta(t, acme/math.Hypot(acme, unseen), dot(x, 0, known, 0), 1e-15)
	assert.Zero(t, dot(x, 1, x, 2), "different unseen terms")
	assert.Equal(t, 1.0, dot(x, 1, x, 4), "the same unseen term")
	assert.Zero(t, x.RowNNZ(3))

	v, known = fit(t, []string{"Acme", "Bolt Works"}, dataset.WithoutUnseen())
	assert.Equal(t, rowsOf(known)[0], rowsOf(transform(t, v, "Acme Quarry"))[0])

	v, _ = fit(t, nil)
	assert.Equal(t, []float64{0.6, 0.8}, slices.Sorted(slices.Values(transform(t, v, "aa aa aa bb bb bb bb").RawMatrix().Data)))
}

func TestTextRules(t *testing.T) {
	for _, c := range []struct {
		text, terms string
		opts        opts
	}{
		{"STRASSE Straße ΟΔΟΣ οδος İzmir", "izmir|strasse|οδοσ", nil},
		{"Cafe\u0301 café ＣＡＦÉ ca\u00adfé ca\u200bfé cafe", "cafe|café", nil},
		{"Acme™ ﬁrm m² o'neil\u00a0co", "acme|co|firm|m2|neil", nil},
		{"हिन्दी 李 김 ｶﾞス я 😀", "हिन्दी|ガス|李|김", nil},
		{"Łódź Søren Ёж हिन्दी ガス", "lodz|soren|еж|हिन्दी|ガス", opts{dataset.WithoutAccents()}},
		{"Bill bill", "Bill|bill", opts{dataset.WithCase()}},
		{"m² m2 e\u0301a éa", "m2|m²|éa", opts{dataset.WithNFC()}},
		{"J. Doe", "doe|j", opts{dataset.WithSingleLetters()}},
		{"one, a two three", "one two|two three", opts{dataset.WithWordGrams(2, 2)}},
		{" É\t\n-b ", " -b|é -", opts{dataset.WithCharGrams(3, 3)}},
		{"Li", "", opts{dataset.WithCharGrams(3, 3)}},
		{"Li", " li|li ", opts{dataset.WithCharGrams(3, 3), dataset.WithPadding()}},
		{" \t", "", opts{dataset.WithCharGrams(1, 2), dataset.WithPadding()}},
	} {
		v, _ := fit(t, []string{c.text}, c.opts...)
		assert.Equal(t, c.terms, strings.Join(v.Terms(), "|"), c.text)
	}
}

func TestVectorizerRefusals(t *testing.T) {
	for _, o := range []opts{
		{dataset.WithCharGrams(0, 1)}, {dataset.WithWordGrams(3, 2)}, {dataset.WithCharGrams(1, 33)}, {dataset.WithHashing(0)},
		{dataset.WithPadding()}, {dataset.WithHashing(8), dataset.WithoutUnseen()}, {dataset.WithDropBlanks()},
	} {
		_, _, err := dataset.FitVectorizer(t.Context(), nil, o...)
		assert.ErrorIs(t, err, highdim.ErrInput)
	}
	_, _, err := dataset.FitVectorizer(t.Context(), []string{"ok", "M\xfcller"})
	assert.ErrorContains(t, err, "text 1 is not UTF-8")
	_, err = new(dataset.Vectorizer).Transform(t.Context(), nil)
	assert.ErrorIs(t, err, highdim.ErrInput)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err = dataset.FitVectorizer(ctx, []string{"ok"})
	assert.ErrorIs(t, err, context.Canceled)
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
		assert.True(t, mat.Equal(counts, mat.DenseCopyOf(form.X)) || form.Name == "untidy csr", form.Name)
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
