package text

import (
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/testkit"
)

var someForms = []form{
	{keep: keepWordChars},
	{keep: keepWordChars, unify: true},
	{keep: keepVisible, unify: true},
	{keep: keepLetters, unify: true, stripAccents: true},
	{keep: keepWordChars, keepCase: true, keepForms: true},
	{keep: keepVisible, keepForms: true, stripAccents: true},
}

func checkNormalizer(t *testing.T, n *normalizer, text string) {
	got, ok := n.append(nil, text)
	require.Equal(t, utf8.ValidString(text), ok)
	want := n.form.normalize(text)
	if ok && string(got) != want {
		require.Failf(t, "wrong normal form", "%+q under %+v gave %+q, not %+q",
			text, n.form, got, want)
	}
}

func TestClustersGiveWhatTheWholeTextWould(t *testing.T) {
	rng := testkit.Rand(1)
	blocks := [][2]rune{
		{0, 0x7f}, {'a', 'z'}, {0x80, 0x24f}, {0x300, 0x3ff}, {0x590, 0x6ff}, {0x640, 0x655},
		{0x900, 0xdff}, {0x1100, 0x11ff}, {0x1f00, 0x2130}, {0x3040, 0x318f}, {0xac00, 0xac40},
		{0xfb00, 0xffef}, {0xfe70, 0xfe7f}, {0, unicode.MaxRune},
	}
	for _, f := range someForms {
		n := new(normalizer)
		n.setForm(f)
		for range 3000 {
			var text []rune
			for range 6 {
				block := blocks[rng.IntN(len(blocks))]
				text = append(text, block[0]+rng.Int32N(block[1]-block[0]+1))
			}
			checkNormalizer(t, n, string(text))
		}
	}
}

func FuzzNormalizer(f *testing.F) {
	f.Add("İe\u0301\u200d\u0323 ｶﾞ 각ㅏ\xff")
	normalizers := make([]normalizer, len(someForms))
	f.Fuzz(func(t *testing.T, text string) {
		for k, f := range someForms {
			normalizers[k].setForm(f)
			checkNormalizer(t, &normalizers[k], text)
		}
	})
}
