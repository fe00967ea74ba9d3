package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestButterfly(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 50 {
			next := func() []float64 { return guarded(t, n, 1e99, rng.NormFloat64) }
			sum, difference, x, y := next(), next(), next(), next()
			Butterfly(sum, difference, -1, x, 2, y, 1<<20)
			for j := range x {
				require.Equal(t, -x[j]+2*y[j], sum[j])
				require.Equal(t, -x[j]-2*y[j], difference[j])
			}
		}
	})
}

func TestRotateAddsAngles(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 50 {
			angles := func(step float64) Angles {
				a := Angles{guarded(t, n, 1e99, rng.Float64), guarded(t, n, 1e99, rng.Float64)}
				for j := range n {
					a.Sin[j], a.Cos[j] = math.Sincos(step * float64(j))
				}
				return a
			}
			got, want := angles(0.25), angles(1)
			Rotate(got, got, angles(0.75))
			require.InDeltaSlice(t, want.Cos, got.Cos, 1e-15)
			require.InDeltaSlice(t, want.Sin, got.Sin, 1e-15)
		}
	})
}
