package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMinProductsFollowTheirDefinition(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 40 {
			least := guarded(t, MinHashBlock, 7, rng.Uint32)
			factors := guarded(t, MinHashBlock, 7, rng.Uint32)
			items := guarded(t, n, 0, rng.Uint32)
			want := slices.Clone(least)
			for _, item := range items {
				for j, factor := range factors {
					want[j] = min(want[j], factor*item)
				}
			}
			MinProducts((*[MinHashBlock]uint32)(least), (*[MinHashBlock]uint32)(factors), items)
			require.Equal(t, want, least)
		}
	})
}
