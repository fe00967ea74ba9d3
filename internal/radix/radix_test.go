package radix

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOrderIsThatOfAStableSort(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var spare []uint64
	for _, width := range []int{1, 7, 300, 70_000, math.MaxInt32, math.MaxInt} {
		for _, n := range []int{0, 1, 2, 3, 17, mostRanked, mostRanked + 1, 199, 1000} {
			cols, want := make([]int, n), make([]uint64, n)
			for k := range cols {
				cols[k] = rng.IntN(width)
				want[k] = uint64(k)
			}
			slices.SortStableFunc(want, func(a, b uint64) int { return cmp.Compare(cols[a], cols[b]) })
			require.Equal(t, want, Order(cols, width, []uint64{}, &spare))
		}
	}
}

func BenchmarkSortKeys(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	keys := make([]uint64, 1<<16)
	for k := range keys {
		keys[k] = rng.Uint64N(100_000) << 32
	}
	for _, n := range []int{10, mostRanked, mostRanked + 1, 200} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var row, spare []uint64
			for b.Loop() {
				row = append(row[:0], keys[rng.IntN(len(keys)-n):][:n]...)
				SortKeys(row, &spare)
			}
		})
	}
}
