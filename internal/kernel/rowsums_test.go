package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// sumOf is the function whose bits RowSums and PairSums give.
var sumOf = map[Op]func(x, y []float64) float64{Times: Dot, Least: SumMin}

func TestRowSumsHaveTheBitsOfSingleSums(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for cols := range 90 {
			n, xStride, yStride := cols%5+1, cols+cols%3, cols*(cols%2)
			// Some values are -0.
			next := func() float32 { return float32(rng.NormFloat64()) * float32(rng.IntN(3)) }
			x, x32 := bothPrecisions(t, (n-1)*xStride+cols, next)
			y, y32 := bothPrecisions(t, (n-1)*yStride+cols, next)
			for op, sum := range sumOf {
				for _, rows := range [][2]Rows{
					{{Val: x}, {Val: y}}, {{Val32: x32}, {Val: y}}, {{Val32: x32}, {Val32: y32}},
				} {
					rows[0].Stride, rows[1].Stride = xStride, yStride
					dst := guarded(t, n, 2e99, rng.Float64)
					RowSums(op, dst, &rows[0], &rows[1], cols)
					for i, got := range dst {
						want := sum(x[i*xStride:][:cols], y[i*yStride:])
						require.Equal(t, math.Float64bits(want), math.Float64bits(got))
					}
				}
			}
		}
	})
}

func TestPairSumsHaveTheBitsOfSingleSums(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		three := func(xy, xx, yy float64) [3]float64 { return [3]float64{xy, xx, yy} }
		for n := 1; n < 90; n++ {
			x, _ := bothPrecisions(t, n, rng.Float32)
			y, _ := bothPrecisions(t, n, rng.Float32)
			for op, sum := range sumOf {
				want := three(sum(x, y), sum(x, x), sum(y, y))
				require.Equal(t, want, three(PairSums(op, x, y)))
			}
			at := rng.IntN(n)
			x[at] = -1e-300
			require.True(t, math.IsNaN(three(PairSums(Least, x, y))[0]))
		}
	})
}
