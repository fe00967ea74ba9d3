package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestScores(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 40 {
			for _, c := range []struct {
				routine func([]float64, float64, []float64, float64)
				want    func(v, other float64) (score float64, spoiled bool)
			}{
				{Cosines, func(v, o float64) (float64, bool) { return 2 * v * o, 4*v*o*v*o > 0.4 }},
				{Jaccards, func(v, o float64) (float64, bool) { return v / (2 + o - v), v/(2+o-v) > 0.4 }},
				{Distances, func(v, o float64) (float64, bool) {
					return -math.Sqrt(2 + o - 2*v), 2+o-2*v < 0.4*(2+o)
				}},
			} {
				dst, others := guarded(t, n, 1e99, rng.Float64), guarded(t, n, 1e99, rng.Float64)
				before := slices.Clone(dst)
				c.routine(dst, 2, others, 0.4)
				for j, got := range dst {
					want, spoiled := c.want(before[j], others[j])
					require.Equal(t, spoiled, math.IsNaN(got))
					require.True(t, spoiled || math.Abs(want-got) < 1e-15)
				}
			}
		}
	})
}
