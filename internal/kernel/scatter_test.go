package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestScatterSignedMatchesBucket(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for cols := 8; cols <= MaxScatterCols; cols += 8 {
			for _, n := range []int{0, 1, 37} {
				height := 1 + rng.IntN(9)
				sums, rows := guarded(t, height*cols, 1e99, rng.NormFloat64), guarded(t, n*cols, 1e99, rng.NormFloat64)
				words, want := guarded(t, n, 7, rng.Uint64), slices.Clone(sums)
				copy(words, []uint64{1<<64 - 1, 0})
				for at, v := range rows {
					row, signed := Bucket(words[at/cols], height, v)
					want[row*cols+at%cols] += signed
				}
				ScatterSigned(sums, rows, cols, words, rows[:n], 1000)
				require.Equal(t, want, sums)
			}
		}
	})
}
