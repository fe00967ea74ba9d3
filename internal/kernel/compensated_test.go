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

func TestScatterTwiceKeepsLongSums(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	places := []int{3, 0}
	high, low := make([]float64, 4), make([]float64, 4)
	var factors []float64
	terms := make([][]float64, len(places))
	for range 5000 {
		a := rng.Float64()
		x := []float64{rng.Float64(), rng.NormFloat64()}
		ScatterTwice(a, places, x, high, low)
		factors = append(factors, a)
		for k, v := range x {
			terms[k] = append(terms[k], v)
		}
	}
	// Each test here takes the result, high and low, from the exact sum, and looks at what is left.
	for k, j := range places {
		require.InDelta(t, 0, exactDot(append(terms[k], high[j], low[j]), append(factors, -1, -1)), 1e-26)
	}
	require.Equal(t, []float64{0, 0}, high[1:3])
}

func TestTwiceThePrecision(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 60 {
			x, y := guarded(t, n, 1e99, rng.NormFloat64), guarded(t, n, 2e99, rng.NormFloat64)
			high, low := DotTwice(x, y)
			require.InDelta(t, 0, exactDot(append(x, high, low), append(y, -1, -1)), 1e-28)

			before := slices.Clone(y)
			lows := guarded(t, n, 3e99, func() float64 { return 1e-17 })
			AxpyTwice(0.3, 1e-18, x, y, lows)
			for j, v := range x {
				terms := []float64{before[j], 1e-17, v, v, y[j], lows[j]}
				factors := []float64{1, 1, 0.3, 1e-18, -1, -1}
				require.InDelta(t, 0, exactDot(terms, factors), 1e-30)
			}
		}
	})
}
