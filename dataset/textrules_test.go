package dataset_test

import (
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/similarity"
)

var (
	trigrams  = opts{dataset.WithCharGrams(3, 3)}
	nameGrams = opts{dataset.WithCharGrams(3, 3), dataset.WithPadding()}
)

func cosine(t *testing.T, v *dataset.Vectorizer, a, b string) float64 {
	t.Helper()
	x := transform(t, v, a, b)
	score, err := similarity.Cosine{}.Similarity(x.RowView(0), x.RowView(1))
	require.NoError(t, err)
	return score
}

func TestTextRules(t *testing.T) {
	wordPairs := dataset.WithWordGrams(2, 2)
	for _, c := range []struct {
		text, terms string
		opts        opts
	}{
		// Normal forms
		{"STRASSE Straße ΟΔΟΣ οδος İzmir", "izmir|strasse|οδοσ", nil},
		{"Cafe\u0301 café ＣＡＦÉ ca\u00adfé ca\u200bfé cafe", "cafe|café", nil},
		{"Acme™ ﬁrm m² o'neil\u00a0co", "acme|co|firm|m2|neil", nil},
		{"हिन्दी 李 김 ｶﾞス я 😀", "हिन्दी|ガス|李|김", nil},
		{"Łódź Søren Ёж ガス", "lodz|soren|еж|ガス", opts{dataset.WithoutAccents()}},
		{"हिन्दी", "हिन्दी", opts{dataset.WithoutAccents()}},
		{"Bill bill", "Bill|bill", opts{dataset.WithCase()}},
		{"m² m2 e\u0301a éa", "m2|m²|éa", opts{dataset.WithNFC()}},

		// Words
		{"J. Doe", "doe|j", opts{dataset.WithSingleLetters()}},
		{"one, a two three", "one two|two three", opts{wordPairs}},
		{"one THE two isn't", "one two", opts{wordPairs, dataset.WithStopWords("The", "isn’t")}},
		{"C++\tİs  ", "c++|c++ is|is",
			opts{dataset.WithTokenizer(strings.Fields), dataset.WithWordGrams(1, 2)}},

		// Scripts without spaces
		{"東京都に、iPhone版", "iphone|京都|東京|版|都に", nil},
		{"コーヒー", "コー|ヒー|ーヒ", nil},
		{"กินข้าว", "กิน|ข้า|นข้|าว", nil},
		{"กิน\u200bข้าว", "กิน|ข้า|าว", nil},
		{"ขา๒๕๖๗", "ขา|๒๕๖๗", nil},
		{"ភាសា\u200bខ្មែរ", "ខ្មែ|ភាសា|មែរ", nil},

		// Characters
		{" É\t\n-b ", " -b|é -", trigrams},
		{"Li", " li|li ", nameGrams},
		{"Ab, c_de", " ab|abc|bcd|cde|de ", nameGrams},
		{"Ab-cd", " ab| cd|ab |abc|bcd|cd ", nameGrams},
		{"Ab-c", " ab|-c |ab-|b-c", append(opts{dataset.WithPunctuation()}, nameGrams...)},
		{"Li Ltd.", " li|li ", append(opts{dataset.WithStopWords("ltd")}, nameGrams...)},
		{" \t\u200b", "", opts{dataset.WithCharGrams(1, 2), dataset.WithPadding()}},

		// Texts that are too short for a term
		{"BP", "bp", trigrams},
		{"404: Page not found", "404 page not found", opts{dataset.WithWordGrams(5, 5)}},
		{" H&M ", "h&m", nil},
		{"The  Who", "the who", opts{dataset.WithStopWords("the", "who")}},
		{"™", "™", nil},
	} {
		v, _ := fit(t, []string{c.text}, c.opts...)
		assert.Equal(t, c.terms, strings.Join(v.Terms(), "|"), c.text)
	}
}

func TestEveryTextThatIsNotBlankMatchesItself(t *testing.T) {
	rng := testkit.Rand(1)
	pieces := []string{
		" ", "a", "B", "the", "7", "&", "_", "\u0301", "™", "😀", "の", "猫", "ั", "ـ", "\u200b",
	}
	texts := make([]string, 2000)
	for i := range texts {
		for range 1 + rng.IntN(4) {
			texts[i] += pick(rng, pieces...)
		}
	}
	isBlank := func(c rune) bool { return unicode.IsSpace(c) || c == '\u200b' }
	for _, o := range []opts{
		nil,
		trigrams,
		nameGrams,
		{dataset.WithCharGrams(6, 7), dataset.WithPadding(), dataset.WithoutAccents()},
		{dataset.WithWordGrams(5, 5), dataset.WithHashing(1 << 20)},
		{dataset.WithStopWords("the")},
		{dataset.WithTokenizer(func(string) []string { return nil })},
	} {
		v, fitted := fit(t, texts[:1000], o...)
		x := transform(t, v, texts...)
		for i, text := range texts {
			blank := strings.TrimFunc(text, isBlank) == ""
			require.Equal(t, blank, x.RowNNZ(i) == 0, "%+q", text)
			if i < 1000 && !blank {
				require.InDelta(t, 1, dot(fitted, i, x, i), 1e-14, "%+q", text)
			}
		}
	}
}

func TestTypographicVariantsAreTheSame(t *testing.T) {
	for _, o := range []opts{nil, trigrams, nameGrams} {
		for _, pair := range [][2]string{
			{"Miller’s Bar", "Miller's Bar"},
			{"‹so› said", "'so' said"},
			{"\u05e6\u05d4\u05f4\u05dc \u05d2\u05f3", "\u05e6\u05d4\"\u05dc \u05d2'"},
			{"Miller´s Bar", "Millerʼs Bar"},
			{"“Rolls–Royce”", `"Rolls-Royce"`},
			{"\u0643تاب عل\u064a ١٤", "\u06a9تاب عل\u06cc ۱۴"},
			{"محـــمد", "محمد"},
		} {
			v, _ := fit(t, pair[:], o...)
			assert.Equal(t, 1.0, cosine(t, v, pair[0], pair[1]), pair[0])
		}
	}
}

func TestNamesMatchAcrossPunctuationSpacingAndOrder(t *testing.T) {
	v, _ := fit(t, nil, nameGrams...)
	for _, c := range []struct {
		a, b  string
		least float64
	}{
		{"Apple, Inc.", "Apple Inc", 1},
		{"Acme Co.,Ltd", "ACME CO., LTD.", 1},
		{"I.B.M.", "IBM", 1},
		{"Energy ICT", "EnergyICT", 0.9},
		{"Smith, John", "John Smith", 0.8},
	} {
		assert.GreaterOrEqual(t, cosine(t, v, c.a, c.b), c.least, c.a)
	}
}

func TestARepeatedPhraseDoesNotMakeSetsAlike(t *testing.T) {
	refrain := strings.Repeat(" click here", 10)
	a := "rain fell on northern hills all through that cold grey morning" + refrain
	b := "bake bread with rye flour salt water yeast and some honey" + refrain
	counts, _ := fit(t, nil)
	sets, _ := fit(t, nil, dataset.WithBinary())
	assert.Greater(t, cosine(t, counts, a, b), 0.9)
	assert.InDelta(t, 2.0/13, cosine(t, sets, a, b), 1e-15)
}
