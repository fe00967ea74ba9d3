package matrix_test

import (
	"math"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
)

func TestEveryFormGivesTheSameRows(t *testing.T) {
	x := testkit.Gaussian(testkit.Rand(1), 141, 19)
	x.Apply(func(_, _ int, v float64) float64 { return max(v, 0) }, x)
	for _, f := range testkit.Forms(x) {
		m, err := matrix.Of(t.Context(), "x", f.X)
		require.NoError(t, err, f.Name)
		var buf, blockBuf []float64
		got := make([]float64, m.Cols)
		block := m.Block(5, 141, &blockBuf)
		for i := 5; i < m.Rows; i++ {
			m.Row(i, &buf).Scatter(got)
			require.Equal(t, x.RawRowView(i), got, f.Name)
			require.Equal(t, got, block.Row(i-5, nil).Val, f.Name)
		}
	}
}

func TestBadValuesAreNamed(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
		for _, f := range testkit.Forms(mat.NewDense(3, 2, []float64{1e300, 0, 1, 2, 0, bad})) {
			_, err := matrix.Of(t.Context(), "x", f.X)
			require.ErrorIs(t, err, highdim.ErrInput, f.Name)
			require.ErrorContains(t, err, "row 2, column 1", f.Name)
		}
	}
}

func TestBrokenStructureIsRefused(t *testing.T) {
	one := []float64{1}
	for want, x := range map[string]mat.Matrix{
		"is nil":                 (*mat.Dense)(nil),
		"2 row offsets for 2":    sparse.NewCSR(2, 2, []int{0, 1}, []int{0}, one),
		"row 0 has column 2":     sparse.NewCSR(1, 2, []int{0, 1}, []int{2}, one),
		"row 0 has column -1":    sparse.NewCSR(1, 2, []int{0, 1}, []int{-1}, one),
		"row 1 has offsets 1 to": sparse.NewCSR(2, 2, []int{0, 1, 0}, []int{0}, one),
		"2 column indices for 1": sparse.NewCSR(1, 2, []int{0, 1}, []int{0, 1}, one),
		"column 0 has row 5":     sparse.NewCSC(2, 1, []int{0, 1}, []int{5}, one),
		"row 4, column 0":        sparse.NewCOO(2, 2, []int{4}, []int{0}, one),
		"is unset or incons":     sparse.NewCOO(2, 2, []int{0}, []int{0}, []float64{1, 2}),
		"index 9 is outside":     sparse.NewVector(3, []int{9}, one),
	} {
		_, err := matrix.Of(t.Context(), "x", x)
		require.ErrorIs(t, err, highdim.ErrInput, want)
		require.ErrorContains(t, err, want)
	}
}

func TestRepeatsAddUpInACopy(t *testing.T) {
	ind, val := []int{2, 0, 2, 2}, []float64{100, 5, -100, 1}
	r, err := matrix.Vector("v", sparse.NewVector(3, ind, val), nil)
	require.NoError(t, err)
	require.Equal(t, matrix.Row{Val: []float64{5, 1}, Ind: []int{0, 2}, Sparse: true}, r)
	require.Equal(t, []int{2, 0, 2, 2}, ind)
	require.Equal(t, []float64{100, 5, -100, 1}, val)
}

func TestBandsStaySparse(t *testing.T) {
	const n = 200_000 // 320 GB if it were made dense
	values := make([]float64, 3*n)
	for i := range values {
		values[i] = float64(i + 1)
	}
	diagonal := mat.NewDiagDense(n, values[:n])
	for _, x := range []mat.Matrix{
		diagonal,
		diagonal.T(),
		mat.NewBandDense(n, n, 1, 1, values),
		mat.NewSymBandDense(n, 2, values),
		mat.NewTriBandDense(n, 2, mat.Lower, values),
		mat.NewTridiag(n, values[:n-1], values[:n], values[1:n]),
		sparse.NewDIA(n, n, values[:n]),
	} {
		m, err := matrix.Of(t.Context(), "x", x)
		require.NoError(t, err, "%T", x)
		require.Equal(t, matrix.Sparse, m.Form, "%T", x)
		got, want := make([]float64, n), make([]float64, n)
		for _, i := range []int{0, 77, n - 1} {
			m.Row(i, nil).Scatter(got)
			for j := range want {
				want[j] = x.At(i, j)
			}
			require.True(t, slices.Equal(want, got), "%T", x)
		}
	}
}
