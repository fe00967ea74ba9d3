package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTranslateASCIIStopsAtTheFirstOtherByte(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		anyByte := func() byte { return byte(rng.Uint32()) }
		for n := range 300 {
			table := guarded(t, 128, 7, anyByte)
			text := guarded(t, n, 7, func() byte { return anyByte() >> 1 })
			run := min(n, rng.IntN(2*n+1))
			if run < n {
				text[run] |= 0x80
			}
			got := guarded(t, n, 7, anyByte)
			want := slices.Clone(got)
			for k, c := range text[:run] {
				want[k] = table[c]
			}
			require.Equal(t, run, TranslateASCII(got, string(text), (*[128]byte)(table)))
			require.Equal(t, want, got)
		}
	})
}
