package kernel

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRowSquaresMatchesTheDefinition(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for shape := range 30 {
			n, cols := shape%5, shape/5*ProductPad
			rows := guarded(t, n*cols, 1e99, func() float64 { return float64(rng.IntN(199) - 99) })
			dst, want := guarded(t, n, 2e99, rng.Float64), make([]float64, n)
			for k, v := range rows {
				want[k/cols] += v * v
			}
			RowSquares(dst, rows, cols)
			require.Equal(t, want, dst)
		}
	})
}
