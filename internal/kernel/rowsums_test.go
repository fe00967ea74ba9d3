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
	single, double := guarded(t, n, 1e30, next), guarded(t, n, 1e99, func() float64 { return 0 })
	Widen(double, single)
	return double, single
}

func TestRowSumsHaveTheBitsOfSingleSums(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for cols := range 90 {
			n, xStride, yStride := cols%5+1, cols+cols%3, cols*(cols%2)
			next := func() float32 { return float32(rng.NormFloat64()) * float32(rng.IntN(3)) } // some are -0
			x, x32 := bothPrecisions(t, (n-1)*xStride+cols, next)
			y, y32 := bothPrecisions(t, (n-1)*yStride+cols, next)
			for op, sum := range sumOf {
				for _, rows := range [][2]Rows{{{Val: x}, {Val: y}}, {{Val32: x32}, {Val: y}}, {{Val32: x32}, {Val32: y32}}} {
					rows[0].Stride, rows[1].Stride = xStride, yStride
					dst := guarded(t, n, 2e99, rng.Float64)
					RowSums(op, dst, &rows[0], &rows[1], cols)
					for i, got := range dst {
						require.Equal(t, math.Float64bits(sum(x[i*xStride:][:cols], y[i*yStride:])), math.Float64bits(got))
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
			x, x32 := bothPrecisions(t, n, rng.Float32)
			y, y32 := bothPrecisions(t, n, rng.Float32)
			for op, sum := range sumOf {
				want := three(sum(x, y), sum(x, x), sum(y, y))
				require.Equal(t, want, three(PairSums(op, x, y)))
				require.Equal(t, want, three(PairSums32(op, x32, y32)))
			}
			at := rng.IntN(n)
			x[at], y32[at] = -1e-300, -1e-30
			require.True(t, math.IsNaN(three(PairSums(Least, x, y))[0]))
			require.True(t, math.IsNaN(three(PairSums32(Least, x32, y32))[0]))
		}
	})
}

func TestRisesMatchesACount(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 70 {
			ind, want := guarded(t, n, 99, func() int { return (rng.IntN(5) - 2) * (math.MaxInt / 2) }), 0
			for k := 1; k < n; k++ {
				if ind[k] > ind[k-1] {
					want++
				}
			}
			require.Equal(t, want, Rises(ind))
		}
	})
}

func TestRatiosMatchesAScan(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 70 {
			x, y := guarded(t, n, 1e99, rng.Float64), guarded(t, n, 1e-99, rng.Float64)
			wantLeast, wantMost := math.Inf(1), 0.0
			for j := range x {
				if rng.IntN(4) == 0 {
					x[j], y[j] = 0, 0
					continue
				}
				if rng.IntN(50) == 0 {
					y[j] = math.Copysign(0, -1)
				}
				wantLeast, wantMost = min(wantLeast, x[j]/math.Abs(y[j])), max(wantMost, x[j]/math.Abs(y[j]))
			}
			least, most, plain := Ratios(x, y)
			require.Equal(t, [2]float64{wantLeast, wantMost}, [2]float64{least, most})
			require.True(t, plain)
			for _, bad := range []float64{-1e-300, math.NaN(), math.Inf(1)}[:min(n, 3)] {
				y[n/2] = bad
				_, _, plain = Ratios(x, y)
				require.False(t, plain)
			}
		}
	})
}

func TestPartnersMatchesALookUp(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for range 500 {
			rising := func(n int) []int {
				last, gap := rng.IntN(40), 1+rng.IntN(6)
				return guarded(t, n, -1, func() int { last += 1 + rng.IntN(gap); return last })
			}
			xInd, yInd := rising(rng.IntN(50)), rising(rng.IntN(50))
			yVal, dst := guarded(t, len(yInd), 1e99, rng.NormFloat64), guarded(t, len(xInd), 2e99, func() float64 { return 0 })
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
