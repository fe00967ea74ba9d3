package lstsq

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/testkit"
)

const thinCols = 150

// thinProblem has two pairs of entries in each row. The columns of a pair differ by
// the share gap, so the condition number is about 1/gap.
func thinProblem(rng *rand.Rand, rows int, gap, residual float64) (*mat.Dense, []float64) {
	x, y, coef := mat.NewDense(rows, thinCols, nil), make([]float64, rows), testkit.Gaussian(rng, thinCols, 1).ColView(0)
	for i := range y {
		for range 2 {
			j, v := 2*rng.IntN(thinCols/2), rng.NormFloat64()
			x.Set(i, j, v)
			x.Set(i, j+1, v*(1+gap*rng.NormFloat64()))
		}
		y[i] = mat.Dot(x.RowView(i), coef) + residual*rng.NormFloat64()
	}
	return x, y
}

// streamThin adds the rows in blocks, and requires that they were taken as thin.
func streamThin(t *testing.T, x mat.Matrix, y, weights []float64, block, workers int) *Accumulator {
	t.Helper()
	a, ctx := new(Accumulator), parallel.WithWorkers(t.Context(), workers)
	m, err := matrix.View(ctx, "x", x)
	require.NoError(t, err)
	for lo := 0; lo < len(y); lo += block {
		hi, o := min(len(y), lo+block), Options{}
		if weights != nil {
			o.Weights = weights[lo:hi]
		}
		require.NoError(t, a.Add(ctx, m.Slice(lo, hi), linalg.Wrap(hi-lo, 1, y[lo:hi]), o))
	}
	require.NotNil(t, a.done.thin)
	return a
}

func TestThinRowsAreAsBackwardStableAsQR(t *testing.T) {
	rng := testkit.Rand(1)
	for k, gap := range []float64{1, 1e-4, 1e-8, 1e-11} {
		x, y := thinProblem(rng, 2500, gap, []float64{0, 1e3, 1e-8, 1}[k])
		x.Apply(func(_, j int, v float64) float64 { return v * math.Pow10(j*7%19-9) }, x)
		res, err := streamThin(t, x, y, nil, len(y), 2).Solve(t.Context(), Options{})
		require.NoError(t, err)
		require.Equal(t, thinCols, res.Rank, gap)
		backward := backwardErrors(t, x, y)
		require.Less(t, backward(res.Coef.Row(0)), 5*max(epsilon/8, backward(testkit.SolveByQR(x, y))), gap)
	}
}

func TestThinRowsKeepTheirRank(t *testing.T) {
	x, y := thinProblem(testkit.Rand(2), 4096, 0, 0)
	a := streamThin(t, x, y, nil, len(y), 2)
	m, err := matrix.View(t.Context(), "x", testkit.CSR(x))
	require.NoError(t, err)
	for range 100 {
		require.NoError(t, a.Add(t.Context(), m, linalg.Wrap(len(y), 1, y), Options{}))
	}
	res, err := a.Solve(t.Context(), Options{Tolerance: 1e-14})
	require.NoError(t, err)
	require.Equal(t, thinCols/2, res.Rank)
	require.Less(t, res.Residual[0], 1e-14*10*linalg.Norm(y))
	for j := 0; j < thinCols; j += 2 { // the least norm shares a pair's coefficient equally
		require.InDelta(t, res.Coef.Row(0)[j], res.Coef.Row(0)[j+1], 1e-13)
	}
}

// Leaves differ in their offset, their weights, and in whether they are thin at all.
func TestThinRowsBesideOthers(t *testing.T) {
	const leaf = 2048
	rng := testkit.Rand(3)
	x, y := thinProblem(rng, 5*leaf+100, 1, 1)
	weights := make([]float64, len(y))
	for i := range y {
		weights[i] = (1 + rng.Float64()) * []float64{1e-30, 1, 0, 1, 1, 1}[i/leaf]
		x.Set(i, 0, []float64{1.4e12, 1e12, 0, 1e12, 1e12, 1e12}[i/leaf]+float64(rng.IntN(9)))
	}
	x.Set(3*leaf+5, 9, 1e-200)
	a := streamThin(t, x, y, weights, len(y), 1)
	want, err := a.Marshal()
	require.NoError(t, err)
	for _, block := range []int{1, 3000} {
		for _, form := range []mat.Matrix{x, testkit.CSR(x)} {
			got, err := streamThin(t, form, y, weights, block, 3).Marshal()
			require.NoError(t, err)
			require.Equal(t, want, got, fmt.Sprintf("%T in blocks of %d", form, block))
		}
	}
	rows, _ := a.Dims()
	require.EqualValues(t, len(y)-leaf, rows)

	// The oracle is QR of the same problem, weighted and with the offset taken out.
	plain, target := mat.NewDense(len(y), 1+thinCols, nil), make([]float64, len(y))
	for i, w := range weights {
		row := plain.RawRowView(i)
		copy(row[1:], x.RawRowView(i))
		row[0], row[1], target[i] = 1, row[1]-1e12, y[i]*math.Sqrt(w)
		linalg.Scale(math.Sqrt(w), row)
	}
	res, err := a.Solve(t.Context(), Options{Intercept: true})
	require.NoError(t, err)
	require.InDeltaSlice(t, testkit.SolveByQR(plain, target)[1:], res.Coef.Row(0), 1e-13)
}
