package kernel

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWeighAbsent(t *testing.T) {
	const planes = 40
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 50 {
			randomByte := func() byte { return byte(rng.Uint32()) }
			tile := guarded(t, planes*PlaneBytes, 0x55, randomByte)
			starts := guarded(t, SignatureTile, 0, func() byte { return randomByte() >> (n % 3) })
			limit := uint8(254 - rng.IntN(100)*(n%2))
			var sums [SignatureTile]int
			terms := make([]uint64, n)
			for k := range terms {
				plane, weight := rng.IntN(planes), uint8(rng.IntN(min(256, 900/n)))
				terms[k] = PlaneTerm(plane, weight)
				for i := range sums {
					if tile[plane*PlaneBytes+i%PlaneBytes]>>(i/PlaneBytes)&1 == 0 {
						sums[i] += int(weight)
					}
				}
			}
			want := make([]uint64, len(SignatureHits{}))
			for i, sum := range sums {
				if sum+int(starts[i]) <= int(limit) {
					want[i/64] |= 1 << (i % 64)
				}
			}
			got := guarded(t, len(want), 7, rng.Uint64)
			WeighAbsent((*SignatureHits)(got), tile, tile, terms, (*[SignatureTile]uint8)(starts), limit)
			require.Equal(t, want, got)
		}
	})
}
