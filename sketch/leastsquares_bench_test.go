package sketch_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/sketch"
)

func BenchmarkLeastSquaresSmall(b *testing.B) {
	for _, shape := range [][2]int{{20, 3}, {100, 5}, {180, 10}, {500, 10}} {
		rng := testkit.Rand(1)
		x, y := testkit.Gaussian(rng, shape[0], shape[1]), testkit.Gaussian(rng, shape[0], 1)
		b.Run(fmt.Sprintf("%dx%d/highdim", shape[0], shape[1]), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := sketch.LeastSquares(b.Context(), x, y.RawMatrix().Data); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprintf("%dx%d/gonum", shape[0], shape[1]), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := new(mat.Dense).Solve(x, y); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// The allocations show that x, of 3.7 GB, is not copied.
func BenchmarkLeastSquaresMemory(b *testing.B) {
	const rows, cols = 5_153_450, 90
	rng := testkit.Rand(1)
	x, y := testkit.Gaussian(rng, rows, cols), testkit.Gaussian(rng, rows, 1).RawMatrix().Data
	for _, name := range []string{"well-conditioned", "ill-conditioned"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(8 * rows * cols)
			for b.Loop() {
				_, err := sketch.LeastSquares(b.Context(), x, y, sketch.WithIntercept())
				require.NoError(b, err)
			}
		})
		for i := range rows {
			x.Set(i, 1, x.At(i, 0)+1e-10*x.At(i, 1))
		}
	}
}

// Run it alone: peak-MB is all the memory that the process has taken from the system.
func BenchmarkAccumulator20MillionRows(b *testing.B) {
	const blocks, rows, cols = 2000, 10_000, 90
	rng := testkit.Rand(1)
	x, truth := testkit.Gaussian(rng, rows, cols), testkit.Gaussian(rng, cols, 1).ColView(0)
	y := mat.NewVecDense(rows, nil)
	y.MulVec(x, truth)
	b.ReportAllocs()
	b.SetBytes(8 * blocks * rows * cols)
	for b.Loop() {
		var a sketch.Accumulator
		for block := range blocks {
			for i, j := 0, block%cols; i < rows; i++ { // a new column makes every row new
				v := rng.NormFloat64()
				y.SetVec(i, y.AtVec(i)+(v-x.At(i, j))*truth.AtVec(j))
				x.Set(i, j, v)
			}
			require.NoError(b, a.Add(b.Context(), x, y.RawVector().Data))
		}
		s, err := a.Solve(b.Context())
		require.NoError(b, err)
		require.InDeltaSlice(b, mat.Col(nil, 0, truth), s.Coef, 1e-12)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	b.ReportMetric(float64(stats.Sys)/1e6, "peak-MB")
}
