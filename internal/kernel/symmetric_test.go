package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
)

func TestMulBothWaysIsTheTwoProducts(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 40 {
			stride := n + 3
			band := guarded(t, 3*stride+n, 1e99, rng.NormFloat64)
			x, y := guarded(t, n, 1e99, rng.NormFloat64), guarded(t, n, 1e99, rng.NormFloat64)
			weights := [BothWaysRows]float64{2, -3, 0.5, 7}
			want := slices.Clone(y)
			dots := MulBothWays(y, x, band, stride, &weights)
			for i, weight := range weights {
				row := band[i*stride:][:n]
				floats.AddScaled(want, weight, row)
				require.InDelta(t, floats.Dot(row, x), dots[i], 1e-13)
			}
			require.InDeltaSlice(t, want, y, 1e-13)
		}
	})
}
