package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReflectMatchesTheDefinition(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		whole := func() float64 { return float64(rng.IntN(199) - 99) } // so that sums are exact
		for rows := 1; rows < 40; rows++ {
			stride := StripCols + rng.IntN(20)
			col, next := rng.IntN(StripCols), rng.IntN(StripCols)
			strip := guarded(t, (rows-1)*stride+StripCols, 1e99, whole)
			keep := (*Strip)(guarded(t, StripCols, 2e99, whole))
			gain := (*Strip)(guarded(t, StripCols, 3e99, whole))
			dots := (*Strip)(guarded(t, StripCols, 4e99, whole))
			keep[next] = 1
			want := slices.Clone(strip)
			wantDots := Strip{}
			for i := range rows {
				for j := range StripCols {
					want[i*stride+j] = keep[j]*strip[i*stride+j] + strip[i*stride+col]*gain[j]
				}
				for j := range StripCols {
					wantDots[j] += want[i*stride+next] * want[i*stride+j]
				}
			}
			Reflect(strip, rows, stride, col, next, keep, gain, dots)
			require.Equal(t, want, strip)
			require.Equal(t, wantDots, *dots)
		}
	})
}
