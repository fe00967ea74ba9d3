package kernel

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// exactDot returns the correctly rounded sum of products.
func exactDot(x, y []float64) float64 {
	sum := new(big.Float).SetPrec(400)
	for j, v := range x {
		sum.Add(sum, new(big.Float).SetPrec(400).Mul(big.NewFloat(v), big.NewFloat(y[j])))
	}
	rounded, _ := sum.Float64()
	return rounded
}

func TestTwiceThePrecision(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 60 {
			x, y := guarded(t, n, 1e99, rng.NormFloat64), guarded(t, n, 2e99, rng.NormFloat64)
			high, low := DotTwice(x, y)
			require.InDelta(t, 0, exactDot(append(x, high, low), append(y, -1, -1)), 1e-28)

			before, lows := slices.Clone(y), guarded(t, n, 3e99, func() float64 { return 1e-17 })
			AxpyTwice(0.3, 1e-18, x, y, lows)
			for j, v := range x {
				require.InDelta(t, 0, exactDot([]float64{before[j], 1e-17, v, v, y[j], lows[j]}, []float64{1, 1, 0.3, 1e-18, -1, -1}), 1e-30)
			}
		}
	})
}
