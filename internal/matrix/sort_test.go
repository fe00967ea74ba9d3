package matrix

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRowsAreSortedStablyAtEveryLengthAndWidth(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var spare []uint64
	for n := range 200 {
		for _, width := range []int{1, 2, 300, 1 << 17, math.MaxInt32, math.MaxInt} {
			cols, want := make([]int, n), make([]uint64, n)
			for k := range cols {
				cols[k], want[k] = rng.IntN(width), uint64(k)
			}
			slices.SortStableFunc(want, func(a, b uint64) int { return cmp.Compare(cols[a], cols[b]) })
			require.True(t, slices.Equal(want, SortedOrder(cols, width, nil, &spare)), "%d of %d columns", n, width)
		}
	}
}
