package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSumsMatchTheLaneDefinition(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 100 {
			x, y := guarded(t, n, 1e99, rng.NormFloat64), guarded(t, n, 2e99, rng.NormFloat64)
			sum := func(term func(a, b float64) float64) float64 {
				var s [Lanes]float64
				for j := range x {
					s[j%Lanes] += float64(term(x[j], y[j]))
				}
				for half := Lanes / 2; half > 0; half /= 2 {
					for j := range half {
						s[j] += s[j+half]
					}
				}
				return s[0]
			}
			require.Equal(t, sum(func(a, b float64) float64 { return a * b }), Dot(x, y))
			require.Equal(t, sum(func(a, b float64) float64 { return (a - b) * (a - b) }), Distance(x, y))
			require.Equal(t, sum(math.Min), SumMin(x, y))
			lowest, highest := Range(x)
			require.Equal(t, slices.Min(append(x, 0)), lowest)
			require.Equal(t, slices.Max(append(x, 0)), highest)
		}
	})
}

func TestElementwise(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 100 {
			x, y := guarded(t, n, 1e99, rng.NormFloat64), guarded(t, n, 2e99, rng.NormFloat64)
			before := slices.Clone(y)
			Axpy(0.3, x, y)
			for j := range x {
				require.InDelta(t, before[j]+0.3*x[j], y[j], 1e-15)
			}
			Scale(y, 0.3, x)
			for j := range x {
				require.Equal(t, 0.3*x[j], y[j])
			}
			Divide(y, 0.7)
			for j := range x {
				require.Equal(t, 0.3*x[j]/0.7, y[j])
			}
			single := guarded(t, n, 1e30, rng.Float32)
			Widen(y, single)
			for j, v := range single {
				require.Equal(t, float64(v), y[j])
			}
		}
	})
}
