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

// Rows with more than about d/16 entries cost less by reflections, whose time is level.
func BenchmarkAccumulatorThinRows(b *testing.B) {
	const rows, cols = 50_000, 400
	for _, words := range []int{4, 16, 32, 64} {
		rng := testkit.Rand(1)
		x := testkit.Documents(rng, rows, cols, words)
		y := noise(rng, rows)
		b.Run(fmt.Sprint(words, " words"), func(b *testing.B) {
			for b.Loop() {
				var a sketch.Accumulator
				require.NoError(b, a.Add(b.Context(), x, y))
			}
		})
	}
}

// The allocations show memory in proportion to the 2.4 million entries.
func BenchmarkLeastSquaresTwoFactors(b *testing.B) {
	const rows = 1_200_000
	rng := testkit.Rand(1)
	x := twoFactors(rng, rows, 150_000, 25_000)
	y := noise(rng, rows)
	for _, ridge := range []float64{1, 0} {
		b.Run(fmt.Sprint("ridge ", ridge), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := sketch.LeastSquares(b.Context(), x, y, sketch.WithRidge(ridge))
				require.NoError(b, err)
			}
		})
	}
}

// The allocations show that x, of 3.7 GB, is not copied.
func BenchmarkLeastSquaresMemory(b *testing.B) {
	const rows, cols = 5_153_450, 90
	rng := testkit.Rand(1)
	x := testkit.Gaussian(rng, rows, cols)
	y := noise(rng, rows)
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
	x := testkit.Gaussian(rng, rows, cols)
	truth := testkit.Gaussian(rng, cols, 1).ColView(0)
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
