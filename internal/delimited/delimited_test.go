package delimited

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/testkit"
)

func TestSplitReadsWhatEncodingCSVWrites(t *testing.T) {
	rng := testkit.Rand(1)
	texts := []string{"", "a", "1,5", "a;b", `6" pipe`, `""x`, "two\nlines", "a\tb", `a\`}
	for range 1000 {
		d := Dialect{Delimiter: "\t;,|"[rng.IntN(4)]}
		want := make([]string, 1+rng.IntN(4))
		for j := range want {
			want[j] = texts[rng.IntN(len(texts))]
		}
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma = rune(d.Delimiter)
		require.NoError(t, w.WriteAll([][]string{want}))

		var r Record
		d.Split([]byte(text.String()+"next\n"), &r)
		require.NoError(t, r.Err)
		require.Equal(t, text.Len(), r.Length)
		var got []string
		for _, c := range r.Cells {
			got = append(got, string(c.Text))
		}
		require.Equal(t, want, got)
	}
}

// The shortcuts of WholeRecords must agree with reading every record, also on stray quotes.
func TestWholeRecordsEndWhereReadingDoes(t *testing.T) {
	rng := testkit.Rand(2)
	const alphabet = "\"\"\"\n\naa,; \t\\#"
	for range 20_000 {
		d := Dialect{Delimiter: "\t;, \n"[rng.IntN(5)], Comment: '#', Width: 2}
		text := make([]byte, rng.IntN(16))
		for i := range text {
			text[i] = alphabet[rng.IntN(len(alphabet))]
		}
		text = append(text, '\n')
		want := 0
		for r := (Record{Length: 1}); want < len(text) && r.Length > 0; want += r.Length {
			d.Read(text[want:], &r)
		}
		require.Equal(t, want, d.WholeRecords(text), "%q at %q", text, d.Delimiter)
	}
}
