package distinct

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNumberAndCountAgreeWithAMap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, width := range []int{1, 50, 5000, 1 << 30} {
		for _, n := range []int{0, 1, 700} {
			ind := make([]int, n)
			want := map[int]int{}
			for k := range ind {
				ind[k] = rng.IntN(min(width, 300)) * max(1, width/300)
				want[ind[k]]++
			}

			used, counts := Count(ind, width)
			require.True(t, slices.Equal(slices.Sorted(maps.Keys(want)), used))
			for k, j := range used {
				require.Equal(t, want[j], counts[k])
			}

			numbering, numbers, byNumber := Number(ind)
			list := numbering.List()
			require.Len(t, list, len(want))
			for k, j := range ind {
				require.Equal(t, j, list[numbers[k]])
				require.Equal(t, numbers[k], numbering.Number(j))
				require.EqualValues(t, want[j], byNumber[numbers[k]])
			}
			require.EqualValues(t, -1, numbering.Number(width))
		}
	}
}
