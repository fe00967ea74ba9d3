package dataset

import (
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/testkit"
)

var someRules = []textFlags{0, byChars, byChars | stripAccents, keepCase | keepForms, byChars | keepForms | stripAccents}

func checkNormalizer(t *testing.T, n *normalizer, text string) {
	got, ok := n.append(nil, text)
	require.Equal(t, utf8.ValidString(text), ok)
	if want := n.rules.normalize(text); ok && string(got) != want {
		require.Failf(t, "wrong normal form", "%+q under %b gave %+q, not %+q", text, n.rules.flags, got, want)
	}
}

func TestClustersGiveWhatTheWholeTextWould(t *testing.T) {
	rng := testkit.Rand(1)
	ranges := [][2]rune{
		{0, 0x7f}, {'a', 'z'}, {0x80, 0x24f}, {0x300, 0x3ff}, {0x590, 0x6ff}, {0x900, 0xdff}, {0x1100, 0x11ff}, {0x1f00, 0x2130},
		{0x3040, 0x318f}, {0xac00, 0xac40}, {0xfb00, 0xffef}, {0, unicode.MaxRune},
	}
	for _, flags := range someRules {
		n := new(normalizer)
		n.setRules(textRules{flags: flags})
		for range 3000 {
			var text []rune
			for range 6 {
				r := ranges[rng.IntN(len(ranges))]
				text = append(text, r[0]+rng.Int32N(r[1]-r[0]+1))
			}
			checkNormalizer(t, n, string(text))
		}
	}
}

func FuzzNormalizer(f *testing.F) {
	f.Add("İe\u0301\u200d\u0323 ｶﾞ 각ㅏ\xff")
	normalizers := make([]normalizer, len(someRules))
	f.Fuzz(func(t *testing.T, text string) {
		for k, flags := range someRules {
			normalizers[k].setRules(textRules{flags: flags})
			checkNormalizer(t, &normalizers[k], text)
		}
	})
}
