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

// largeForms adds a transposed float32 matrix to the forms of x.
func largeForms(x mat.Matrix) []testkit.Form {
	transposed := testkit.Form{Name: "transposed float32", X: testkit.Float32(x.T()).T()}
	return append(testkit.Forms(x), transposed)
}

func TestLargeMatricesReadTheSameInEveryForm(t *testing.T) {
	for _, shape := range [][2]int{{23_001, 7}, {5, 31_003}, {401, 397}} {
		x := testkit.Gaussian(testkit.Rand(1), shape[0], shape[1])
		for i, form := range largeForms(x) {
			ctx := highdim.WithWorkers(t.Context(), 2+i%2)
			m, err := matrix.Of(ctx, "x", form.X)
			require.NoError(t, err)
			var buf []float64
			block := m.Block(0, m.Rows, &buf)
			require.True(t, mat.Equal(x, block.Public()), form.Name)
		}
	}
}

func TestTheFirstBadValueIsNamedByRowInEveryForm(t *testing.T) {
	x := testkit.Gaussian(testkit.Rand(2), 300, 250)
	x.Set(280, 240, math.Inf(1))
	x.Set(290, 3, math.Inf(1))
	for _, form := range largeForms(x) {
		stored, err := matrix.InPlace("x", form.X)
		require.NoError(t, err)
		err = stored.CheckFinite(t.Context(), "x")
		require.ErrorContains(t, err, "row 280, column 240", form.Name)
	}
}

func TestSortedFindsAnyOneFault(t *testing.T) {
	rng := testkit.Rand(3)
	for trial := range 300 {
		raw := testkit.Documents(rng, 1+trial%2*700, 50, 1+trial%7).RawMatrix()
		if len(raw.Ind) > 0 && trial%5 > 0 {
			raw.Ind[rng.IntN(len(raw.Ind))] = rng.IntN(54) - 2
		}
		m := matrix.Matrix{
			Rows: raw.I, Cols: raw.J, Form: matrix.Sparse, Ptr: raw.Indptr, Ind: raw.Ind, Val: raw.Data,
		}
		want := true
		for i := range m.Rows {
			fenced := slices.Concat([]int{-1}, m.Row(i, nil).Ind, []int{m.Cols})
			want = want && slices.IsSorted(fenced) && len(slices.Compact(fenced)) == len(fenced)
		}
		require.Equal(t, want, m.Sorted())
		if want {
			_, err := matrix.InPlace("x", sparse.NewCSR(m.Rows, m.Cols, m.Ptr, m.Ind, m.Val))
			require.NoError(t, err)
		}
	}
}
