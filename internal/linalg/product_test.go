package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/testkit"
)

// eachPath runs a subtest on each set of kernels that the processor has.
func eachPath(t *testing.T, test func(t *testing.T, rng *rand.Rand)) {
	t.Helper()
	for name := range kernel.Paths() {
		t.Run(name, func(t *testing.T) { test(t, testkit.Rand(1)) })
	}
}

// gaussian returns a strided matrix with NaN between its rows.
func gaussian(rng *rand.Rand, rows, cols int) Dense {
	d := New(rows, cols+rng.IntN(12))
	for i := range d.Data {
		d.Data[i] = math.NaN()
		if i%d.Stride < cols {
			d.Data[i] = rng.NormFloat64()
		}
	}
	return d.Slice(0, rows, 0, cols)
}

func transposeOf(a Dense) Dense {
	t := New(a.Cols, a.Rows)
	for i := range a.Rows {
		for j, v := range a.Row(i) {
			t.Row(j)[i] = v
		}
	}
	return t
}

func plainProduct(a, b Dense) Dense {
	c := New(a.Rows, b.Cols)
	for i := range a.Rows {
		out := c.Row(i)
		for k, v := range a.Row(i) {
			for j, w := range b.Row(k) {
				out[j] += v * w
			}
		}
	}
	return c
}

func requireClose(t *testing.T, want, got Dense, delta float64) {
	t.Helper()
	require.Equal(t, [2]int{want.Rows, want.Cols}, [2]int{got.Rows, got.Cols})
	for i := range want.Rows {
		for j, v := range want.Row(i) {
			if w := got.Row(i)[j]; !(math.Abs(v-w) <= delta) {
				require.Failf(t, "entries differ", "(%d, %d) of %d × %d: want %v, got %v", i, j, want.Rows,
					want.Cols, v, w)
			}
		}
	}
}

// shape is that of a product.
type shape struct{ rows, inner, cols int }

func TestProductsAgreeBitForBit(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, s := range []shape{
			{0, 3, 2}, {3, 0, 2}, {3, 2, 0}, {1, 1, 1}, {23, 600, 37}, {15, 257, 500}, {1700, 30, 50},
		} {
			a, b := gaussian(rng, s.rows, s.inner), gaussian(rng, s.inner, s.cols)
			first, c := gaussian(rng, s.rows, s.cols), gaussian(rng, s.rows, s.cols)
			require.NoError(t, Mul(parallel.WithWorkers(t.Context(), 1), first, a, b))
			requireClose(t, plainProduct(a, b), first, 1e-12)

			require.NoError(t, MulT(parallel.WithWorkers(t.Context(), 5), c, a, transposeOf(b)))
			requireClose(t, first, c, 0)

			var p Packed
			p.Pack(b)
			c = gaussian(rng, s.rows, s.cols)
			for i := range a.Rows {
				p.Mul(c.Slice(i, i+1, 0, c.Cols), a.Slice(i, i+1, 0, a.Cols))
			}
			requireClose(t, first, c, 0)
			p.Apply(Add, c, a)
			p.Apply(Subtract, c, a)
			requireClose(t, first, c, 1e-12)
		}
	})
}

func BenchmarkMulT(b *testing.B) {
	for _, s := range []shape{
		{64, 64, 64}, {2000, 2000, 2000}, {1024, 1024, 1024}, {2000, 784, 10000},
		{131072, 91, 91}, {60000, 784, 32},
	} {
		b.Run(fmt.Sprint([]int{s.rows, s.inner, s.cols}), func(b *testing.B) {
			rng := testkit.Rand(1)
			x := Raw(testkit.Gaussian(rng, s.rows, s.inner))
			y := Raw(testkit.Gaussian(rng, s.cols, s.inner))
			c := New(s.rows, s.cols)
			for b.Loop() {
				require.NoError(b, MulT(b.Context(), c, x, y))
			}
			flops := 2 * float64(s.rows) * float64(s.inner) * float64(s.cols) * float64(b.N)
			b.ReportMetric(flops/1e9/b.Elapsed().Seconds(), "GFLOP/s")
		})
	}
}
