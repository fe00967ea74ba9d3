package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCentreRowsMatchesTheDefinition(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for cols := 1; cols < 70; cols++ {
			n, stride := 1+cols%4, cols+cols%3
			x, x32 := bothPrecisions(t, (n-1)*stride+cols, rng.Float32)
			origin := guarded(t, cols, 1e99, rng.NormFloat64)
			for _, rows := range []Rows{{Val: x, Stride: stride}, {Val32: x32, Stride: stride}} {
				dst := guarded(t, n*cols+Lanes, 2e99, rng.Float64)
				records := guarded(t, n, Centred{Factor: 7}, func() Centred {
					return Centred{Factor: rng.NormFloat64()}
				})
				CentreRows(dst, &rows, origin, records)
				for i, record := range records {
					var squares, largest float64
					for j, o := range origin {
						v := float64(record.Factor*x[i*stride+j]) - o
						require.Equal(t, v, dst[i*cols+j])
						squares += v * v
						largest = max(largest, math.Abs(v))
					}
					require.InEpsilon(t, squares, record.Squares, 1e-14)
					require.Equal(t, largest, record.Largest)
				}
			}
		}
	})
}

func TestQuantizeRowsMatchesTheDefinition(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for cols := 1; cols < 70; cols++ {
			n := 1 + cols%3
			stride := RoundUp(cols, 4)
			offset := float64(cols % 2 * 128)
			x := guarded(t, n*cols, 1e99, rng.NormFloat64)
			dst := guarded(t, (n-1)*stride+RoundUp(cols, Lanes), 7, func() byte { return 9 })
			records := guarded(t, n, Quantized{Factor: 7}, func() Quantized {
				return Quantized{Factor: 20 + 5*rng.Float64()}
			})
			QuantizeRows(dst, stride, x, cols, records, 40, offset)
			for i, record := range records {
				row := make([]float64, stride)
				copy(row, x[i*cols:][:cols])
				var squares, above, below float64
				for j, v := range row {
					code := math.Min(40, math.Round(record.Factor*v))
					require.Equal(t, byte(int(code+offset)), dst[i*stride+j])
					e := record.Factor*v - code
					squares += e * e
					above += math.Max(e, 0)
					below += math.Max(-e, 0)
				}
				require.InDelta(t, squares, record.Squares, 1e-10)
				require.InDelta(t, above, record.Above, 1e-10)
				require.InDelta(t, below, record.Below, 1e-10)
			}
		}
	})
}

func TestFirstReachingFindsEachPlace(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 70 {
			x, y := guarded(t, n+1, 1e99, rng.Float64), guarded(t, n+1, -1e99, rng.Float64)
			y[rng.IntN(n+1)] = math.NaN()
			// 3 − 2·0.5 just reaches the threshold. It is planted at ever earlier places.
			for want := n; want >= 0; want-- {
				x[want], y[want] = 3, 0.5
				require.Equal(t, want, FirstReaching(x[:n], y, -2, 2))
			}
		}
	})
}

func TestPackSignsSetsABitForEachPositiveValue(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 200 {
			values := guarded(t, n, 1e99, func() float64 { return float64(rng.IntN(3) - 1) })
			dst := guarded(t, (n+63)/64, 7, rng.Uint64)
			want := make([]uint64, (n+63)/64)
			for j, v := range values {
				want[j/64] |= uint64(max(v, 0)) << (j % 64)
			}
			PackSigns(dst, values)
			require.Equal(t, want, dst)
		}
	})
}
