package text

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/testkit"
)

// zipfTexts returns texts of about so many words, which follow Zipf's law.
func zipfTexts(count, words int) []string {
	counts := testkit.Documents(testkit.Rand(1), count, 60_000, words)
	texts := make([]string, count)
	for i := range texts {
		var text strings.Builder
		counts.DoRowNonZero(i, func(_, j int, n float64) {
			text.WriteString(strings.Repeat(fmt.Sprintf("w%x ", j), int(n)))
		})
		texts[i] = text.String()
	}
	return texts
}

func BenchmarkFit(b *testing.B) {
	texts := zipfTexts(120_000, 11)
	for name, rules := range map[string]Rules{
		"words":      DefaultRules(),
		"word pairs": {Version: Version, Shortest: 1, Longest: 2},
		"names":      {Version: Version, Shortest: 3, Longest: 3, Flags: ByChars | Padded},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _, err := Fit(b.Context(), texts, rules)
				require.NoError(b, err)
			}
		})
	}
}
