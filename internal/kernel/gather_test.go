package kernel

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGatherRowsSumsThePickedRows(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		const rows = 11
		for cols := 8; cols <= MaxGatherCols; cols += 8 {
			for _, n := range []int{0, 1, 37} {
				table := guarded(t, rows*cols, 1e30, rng.Float32)
				weights := guarded(t, n, 1e99, rng.NormFloat64)
				picks := guarded(t, n+cols-8, -1, func() int32 { return rng.Int32N(rows) })
				got := guarded(t, MaxGatherCols, 1e99, rng.NormFloat64)
				want := make([]float64, cols)
				for k, w := range weights {
					for j := range want {
						want[j] += w * float64(table[int(picks[k])*cols+j])
					}
				}
				GatherRows((*[MaxGatherCols]float64)(got), table, cols, picks, weights)
				require.InDeltaSlice(t, want, got[:cols], 1e-13)
			}
		}
	})
}

func TestNarrowScalesAndRounds(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := 0; n < 50; n += 8 {
			x, got := guarded(t, n, 1e99, rng.NormFloat64), guarded(t, n, 1e30, rng.Float32)
			Narrow(got, 0.3, x)
			for j, v := range x {
				require.Equal(t, float32(0.3*v), got[j])
			}
		}
	})
}
