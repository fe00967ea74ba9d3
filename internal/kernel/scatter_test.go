package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestScatterMatchesBucket(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		bounds := []int{0, 1, 8, 11}
		for cols := 8; cols <= MaxScatterCols; cols += 8 {
			for _, n := range []int{1, 37} {
				stride := cols + 3
				sums := guarded(t, 11*cols, 1e99, rng.NormFloat64)
				rows := guarded(t, n*stride-3, 1e99, rng.NormFloat64)
				words := guarded(t, 3*n+1, 7, rng.Uint64)
				want := slices.Clone(sums)
				copy(words[n:], []uint64{1<<64 - 1, 0})
				for at, word := range words[:3*n] {
					k, i := at/n, at%n
					for j, v := range rows[i*stride:][:cols] {
						row, signed := Bucket(word, bounds[k+1]-bounds[k], v)
						want[(bounds[k]+row)*cols+j] += signed
					}
				}
				s := Scatter{Cols: cols, Bounds: bounds, Fetch: rows[:n-1], FetchStride: 1000}
				s.Run(sums, rows, n, stride, words)
				require.Equal(t, want, sums)
			}
		}
	})
}
