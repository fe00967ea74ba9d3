package operator

import (
	"fmt"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/testkit"
)

func mustNew(tb testing.TB, x mat.Matrix, opts Options) Operator {
	tb.Helper()
	m, err := matrix.Of(tb.Context(), "x", x)
	require.NoError(tb, err)
	a, err := New(tb.Context(), m, opts)
	require.NoError(tb, err)
	return a
}

// explicit returns A by its definition.
func explicit(x mat.Matrix, o Options) *mat.Dense {
	or := func(values []float64, i int, otherwise float64) float64 {
		if values == nil {
			return otherwise
		}
		return values[i]
	}
	var a mat.Dense
	a.Apply(func(i, j int, v float64) float64 {
		return or(o.RowScale, i, 1) * (v - or(o.Centre, j, 0))
	}, x)
	return &a
}

// products returns A·v and Aᵀ·u, written over other values.
func products(t *testing.T, a Operator, workers int, v, u *mat.Dense) (av, atu *mat.Dense) {
	t.Helper()
	ctx := parallel.WithWorkers(t.Context(), workers)
	av, atu = mat.DenseCopyOf(u), mat.DenseCopyOf(v)
	require.NoError(t, a.Mul(ctx, linalg.Raw(av), linalg.Raw(v)))
	require.NoError(t, a.MulT(ctx, linalg.Raw(atu), linalg.Raw(u)))
	return av, atu
}

func TestProductsFollowTheDefinition(t *testing.T) {
	rng := testkit.Rand(1)
	values := func(n int) []float64 { return testkit.Gaussian(rng, 1, n).RawRowView(0) }
	for _, c := range []struct{ rows, cols, vectors int }{
		{1, 1, 1}, {7, 5, 3}, {60, 1100, 1}, {50, 1100, 8}, {2500, 40, 20}, {90, 70, 41},
	} {
		// Half of x is zero, and its first column is full, with a large offset.
		x := testkit.Gaussian(rng, c.rows, c.cols)
		x.Apply(func(i, j int, v float64) float64 {
			if j == 0 {
				return float64(1<<23 + i%5)
			}
			return max(v, 0)
		}, x)
		centre := values(c.cols)
		centre[0] = 1<<23 + 2
		v, u := testkit.Gaussian(rng, c.cols, c.vectors), testkit.Gaussian(rng, c.rows, c.vectors)

		for _, opts := range []Options{
			{}, {Centre: centre}, {Centre: centre, RowScale: values(c.rows)},
		} {
			whole := explicit(x, opts)
			tolerance := 1e-14 * mat.Norm(whole, 2)
			var wantAV, wantATU mat.Dense
			wantAV.Mul(whole, v)
			wantATU.Mul(whole.T(), u)
			for _, form := range []mat.Matrix{x, testkit.Float32(x), testkit.CSR(x)} {
				a := mustNew(t, form, opts)
				for path := range kernel.Paths() {
					name := fmt.Sprintf("%+v %T %s", c, form, path)
					av, atu := products(t, a, 1, v, u)
					require.True(t, mat.EqualApprox(&wantAV, av, tolerance), name)
					require.True(t, mat.EqualApprox(&wantATU, atu, tolerance), name)
					av3, atu3 := products(t, a, 3, v, u)
					require.True(t, mat.Equal(av, av3) && mat.Equal(atu, atu3), name)
				}
			}
		}
	}
}

func TestAMatrixWithoutEntriesGivesZeros(t *testing.T) {
	rng := testkit.Rand(1)
	a := mustNew(t, sparse.NewCSR(3, 2, make([]int, 4), nil, nil), Options{})
	av, atu := products(t, a, 1, testkit.Gaussian(rng, 2, 4), testkit.Gaussian(rng, 3, 4))
	require.Zero(t, mat.Norm(av, 2)+mat.Norm(atu, 2))
}

func BenchmarkProducts(b *testing.B) {
	rng := testkit.Rand(1)
	for name, x := range map[string]mat.Matrix{
		"text": testkit.Documents(rng, 20_000, 60_000, 200),
		"tall": testkit.Gaussian(rng, 10_000, 2000),
		"wide": testkit.Gaussian(rng, 500, 40_000),
	} {
		rows, cols := x.Dims()
		a := mustNew(b, x, Options{Centre: testkit.Gaussian(rng, 1, cols).RawRowView(0)})
		for _, vectors := range []int{1, 16, 100} {
			v, u := linalg.New(cols, vectors), linalg.New(rows, vectors)
			b.Run(fmt.Sprintf("%s/%d/Mul", name, vectors), func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, a.Mul(b.Context(), u, v))
				}
			})
			b.Run(fmt.Sprintf("%s/%d/MulT", name, vectors), func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, a.MulT(b.Context(), v, u))
				}
			})
		}
	}
}
