package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRisesMatchesACount(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 70 {
			ind := guarded(t, n, 99, func() int { return (rng.IntN(5) - 2) * (math.MaxInt / 2) })
			want := 0
			for k := 1; k < n; k++ {
				if ind[k] > ind[k-1] {
					want++
				}
			}
			require.Equal(t, want, Rises(ind))
		}
	})
}

func TestPartnersMatchesALookUp(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for range 500 {
			rising := func(n int) []int {
				last := rng.IntN(40)
				gap := 1 + rng.IntN(6)
				return guarded(t, n, -1, func() int {
					last += 1 + rng.IntN(gap)
					return last
				})
			}
			xInd, yInd := rising(rng.IntN(50)), rising(rng.IntN(50))
			yVal := guarded(t, len(yInd), 1e99, rng.NormFloat64)
			dst := guarded(t, len(xInd), 2e99, func() float64 { return 0 })
			Partners(dst, xInd, yInd, yVal)
			for a, j := range xInd {
				want := 0.0
				if b := slices.Index(yInd, j); b >= 0 {
					want = yVal[b]
				}
				require.Equal(t, want, dst[a])
			}
		}
	})
}
