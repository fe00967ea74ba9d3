package kernel

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSplitMixMatchesMix(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 70 {
			state := rng.Uint64()
			got := guarded(t, n, 7, rng.Uint64)
			SplitMix(got, state)
			for i, u := range got {
				require.Equal(t, Mix(state+uint64(i)*Gamma), u)
			}
		}
	})
}

func TestZigguratDrawsMatchOneDraw(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		edges := (*[ZigguratLayers + 1]float64)(guarded(t, ZigguratLayers+1, 1e99, rng.Float64))
		for n := range 65 {
			words, got := guarded(t, 64, 7, rng.Uint64), guarded(t, n, 1e99, rng.Float64)
			copy(words[n/2:], []uint64{0, 1 << 63, 1<<63 - 1, 1<<64 - 1})
			outside := ZigguratDraws(got, (*[64]uint64)(words), edges)
			require.Zero(t, outside>>n)
			for i := range got {
				x, inside := ZigguratDraw(words[i], edges)
				require.Equal(t, x, got[i])
				require.Equal(t, inside, outside>>i&1 == 0)
			}
		}
	})
}
