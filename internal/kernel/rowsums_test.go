package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// sumOf is the function whose bits RowSums and PairSums give.
var sumOf = map[Op]func(x, y []float64) float64{Times: Dot, Least: SumMin}

// bothPrecisions returns the same guarded values as float64 and as float32.
func bothPrecisions(t *testing.T, n int, next func() float32) ([]float64, []float32) {
	t.Helper()
	single := guarded(t, n, 1e30, next)
	double := guarded(t, n, 1e99, func() float64 { return 0 })
	Widen(double, single)
	return double, single
}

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
						require.Equal(
							t,
							math.Float64bits(sum(x[i*xStride:][:cols], y[i*yStride:])),
							math.Float64bits(got),
						)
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

func TestRisesMatchesACount(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 70 {
			ind := guarded(t, n, 99, func() int { return (rng.IntN(5) - 2) * (math.MaxInt / 2) })
			want := 0
			for k := 1; k < n; k++ {
				if ind[k] > ind[k-1] {
					want++
				}
			}
			require.Equal(t, want, Rises(ind))
		}
	})
}

func TestPartnersMatchesALookUp(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for range 500 {
			rising := func(n int) []int {
				last := rng.IntN(40)
				gap := 1 + rng.IntN(6)
				return guarded(t, n, -1, func() int { last += 1 + rng.IntN(gap); return last })
			}
			xInd, yInd := rising(rng.IntN(50)), rising(rng.IntN(50))
			yVal := guarded(t, len(yInd), 1e99, rng.NormFloat64)
			dst := guarded(t, len(xInd), 2e99, func() float64 { return 0 })
			Partners(dst, xInd, yInd, yVal)
			for a, j := range xInd {
				want := 0.0
				if b := slices.Index(yInd, j); b >= 0 {
					want = yVal[b]
				}
				require.Equal(t, want, dst[a])
			}
		}
	})
}
