package linalg

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/testkit"
)

// eachBlock loads the rows of a into a Block, some at a time.
func eachBlock(a Dense, rows int, visit func(b *Block)) {
	var b Block
	for lo := 0; lo < a.Rows; lo += rows {
		hi := min(a.Rows, lo+rows)
		b.Reset(hi-lo, a.Cols)
		b.Set(0, 0, a.Slice(lo, hi, 0, a.Cols/3))
		b.Set(0, a.Cols/3, a.Slice(lo, hi, a.Cols/3, a.Cols))
		visit(&b)
	}
}

// absorbed returns the triangle of a's first reflected columns, from blocks of so many rows.
func absorbed(t *testing.T, a Dense, reflected, rows int) Dense {
	t.Helper()
	r := New(reflected, a.Cols)
	eachBlock(a, rows, func(b *Block) { require.NoError(t, b.Absorb(t.Context(), r)) })
	return r
}

func TestHouseholderAndCholeskyFactorTheGramMatrix(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, s := range []struct{ rows, predictors, targets int }{
			{5, 1, 0}, {20, 3, 1}, {70, 8, 1}, {90, 23, 9}, {300, 24, 30}, {300, 53, 2}, {330, 270, 1},
		} {
			n := s.predictors
			a := gaussian(rng, s.rows, n+s.targets)
			want := plainProduct(transposeOf(a), a).Slice(0, n, 0, a.Cols)
			r := absorbed(t, a, n, min(AbsorbRows, 1+s.rows/2))
			requireClose(t, want, plainProduct(transposeOf(r.Slice(0, n, 0, n)), r), 1e-11)

			g := New(n, a.Cols)
			eachBlock(a, 200, func(b *Block) { require.NoError(t, b.Gram(t.Context(), Add, g)) })
			require.NoError(t, Cholesky(t.Context(), g, 0))
			requireClose(t, r, g, 1e-11)
		}
	})
}

func TestAbsorbIsBlindToTheScaleOfColumns(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		a := gaussian(rng, 90, 40)
		want := absorbed(t, a, 39, 7)
		scales := make([]float64, a.Cols)
		for j := range scales {
			scales[j] = math.Ldexp(1, []int{0, 40, -40, 500, -500, 900, -900}[rng.IntN(7)])
			for i := range a.Rows {
				a.Row(i)[j] *= scales[j]
			}
		}
		got := absorbed(t, a, 39, 7)
		for i := range got.Data {
			got.Data[i] /= scales[i%a.Cols]
		}
		requireClose(t, want, got, 1e-12)
	})
}

func TestDependentColumns(t *testing.T) {
	rng := testkit.Rand(1)
	a := plainProduct(gaussian(rng, 80, 7), gaussian(rng, 7, 60))
	gram := plainProduct(transposeOf(a), a)

	r := absorbed(t, a, 60, 3)
	requireClose(t, gram, plainProduct(transposeOf(r), r), 1e-10)

	r = gram.Clone()
	require.NoError(t, Cholesky(t.Context(), r, 1e-9))
	requireClose(t, New(53, 60), r.Slice(7, 60, 0, 60), 0)

	at := a.T()
	rank, err := Pivoting{Order: rng.Perm(60), Floor: 1e-11, Most: 60}.Factor(t.Context(), at)
	require.NoError(t, err)
	require.Equal(t, 7, rank)
	top := at.Slice(0, 60, 0, 7)
	requireClose(t, gram, plainProduct(top, transposeOf(top)), 1e-10)
}

func TestTriangularSolves(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, n := range []int{1, 9, 49, 280} {
			r := absorbed(t, gaussian(rng, 2*n, n), n, AbsorbRows)
			x := gaussian(rng, n, 5)
			b := plainProduct(r, x)
			column := transposeOf(b).Row(0)
			Backward(r, column)
			require.InDeltaSlice(t, transposeOf(x).Row(0), column, 1e-12)
			require.NoError(t, SolveUpper(t.Context(), r, b))
			requireClose(t, x, b, 1e-12)

			inv := New(n, n)
			require.NoError(t, InvertUpper(t.Context(), inv, r))
			rows := plainProduct(transposeOf(x), r)
			var p Packed
			p.PackUpper(inv)
			got := New(5, n)
			p.Mul(got, rows)
			requireClose(t, transposeOf(x), got, 1e-12)
			Forward(r, rows.Row(0))
			require.InDeltaSlice(t, got.Row(0), rows.Row(0), 1e-12)

			var svd mat.SVD
			require.True(t, svd.Factorize(mat.NewDense(n, n, inv.Data), mat.SVDNone))
			require.InEpsilon(t, svd.Values(nil)[0], Spectral(inv, nil, nil), 0.3)
		}
	})
}

func TestNormSurvivesExtremeScales(t *testing.T) {
	for _, scale := range []float64{1e-300, 1, 1e300} {
		x := []float64{3, 0, -4}
		kernel.Scale(x, scale, x)
		require.InEpsilon(t, 5*scale, Norm(x), 1e-15)
	}
	require.Zero(t, Norm(nil))
}
