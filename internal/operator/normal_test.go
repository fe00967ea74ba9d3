package operator

import (
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
)

func TestNormalProductsFollowTheDefinition(t *testing.T) {
	const rows, cols, constant = 40_000, 30, 0.5
	rng := testkit.Rand(1)
	values := func(n int) []float64 { return testkit.Gaussian(rng, 1, n).RawRowView(0) }
	pairs := mat.NewDense(rows, cols, nil)
	for i := range rows {
		pairs.Set(i, rng.IntN(20), 1)
		pairs.Set(i, 20+rng.IntN(10), 1)
	}
	designs := []*sparse.CSR{testkit.CSR(pairs), testkit.Documents(rng, rows, cols, 6)}
	for _, factors := range []int{3, 5} {
		levels := cols / factors
		ones := mat.NewDense(rows, cols, nil)
		for i := range rows {
			for factor := range factors {
				ones.Set(i, factor*levels+rng.IntN(levels), 1)
			}
		}
		designs = append(designs, testkit.CSR(ones))
	}
	for _, x := range designs {
		for _, weights := range [][]float64{nil, values(rows)} {
			floats.Mul(weights, weights)
			m, err := matrix.Of(t.Context(), "x", x)
			require.NoError(t, err)
			n, err := NewNormal(t.Context(), m, weights)
			require.NoError(t, err)
			require.Greater(t, len(n.parts), 1)

			v := values(cols)
			want := make([]float64, cols)
			wantSquares := make([]float64, cols)
			var wantTotals Totals
			for i := range rows {
				row := mat.Row(nil, i, x)
				image := floats.Dot(row, v) + constant
				floats.AddScaled(want, n.weight(i)*image, row)
				wantTotals.Sum += n.weight(i) * image
				wantTotals.Squares += n.weight(i) * image * image
				floats.AddScaled(wantSquares, n.weight(i), floats.MulTo(row, row, row))
			}

			got := values(cols)
			sum, err := n.Mul(t.Context(), got, v, constant)
			require.NoError(t, err)
			require.InDeltaSlice(t, want, got, 1e-6)
			require.InDelta(t, wantTotals.Sum, sum, 1e-6)

			totals, err := n.Residual(t.Context(), got, make([]float64, rows), v, constant)
			require.NoError(t, err)
			floats.Scale(-1, got)
			require.InDeltaSlice(t, want, got, 1e-6)
			require.InDelta(t, -wantTotals.Sum, totals.Sum, 1e-6)
			require.InEpsilon(t, wantTotals.Squares, totals.Squares, 1e-11)

			_, err = n.Moments(t.Context(), values(cols), got)
			require.NoError(t, err)
			require.InEpsilonSlice(t, wantSquares, got, 1e-11)
		}
	}
}
