package matrix_test

import (
	"math"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
)

// largeForms adds a transposed float32 matrix to the forms of x.
func largeForms(x mat.Matrix) []testkit.Form {
	return append(testkit.Forms(x), testkit.Form{Name: "transposed float32", X: testkit.Float32(x.T()).T()})
}

func TestLargeMatricesReadTheSameInEveryForm(t *testing.T) {
	for _, shape := range [][2]int{{23_001, 7}, {5, 31_003}, {401, 397}} {
		rng := testkit.Rand(1)
		x, v := testkit.Gaussian(rng, shape[0], shape[1]), testkit.Gaussian(rng, shape[1], 1).ColView(0).(*mat.VecDense)
		var want mat.VecDense
		want.MulVec(x, v)
		floats.AddConst(3, want.RawVector().Data)
		for i, form := range largeForms(x) {
			ctx := highdim.WithWorkers(t.Context(), 2+i%2)
			m, err := matrix.Of(ctx, "x", form.X)
			require.NoError(t, err)
			var buf []float64
			block := m.Block(0, m.Rows, &buf)
			require.True(t, mat.Equal(x, block.Public()), form.Name)

			stored, err := matrix.InPlace("x", form.X)
			require.NoError(t, err)
			got, err := stored.Affine(ctx, "x", v.RawVector().Data, 3)
			require.NoError(t, err)
			require.True(t, floats.EqualApprox(want.RawVector().Data, got, 1e-10), form.Name)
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
		_, err = stored.Affine(t.Context(), "x", make([]float64, 250), 0)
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
		m, want := matrix.Matrix{Rows: raw.I, Cols: raw.J, Form: matrix.Sparse, Ptr: raw.Indptr, Ind: raw.Ind, Val: raw.Data}, true
		for i := range m.Rows {
			fenced := slices.Concat([]int{-1}, m.Row(i, nil).Ind, []int{m.Cols})
			want = want && slices.IsSorted(fenced) && len(slices.Compact(fenced)) == len(fenced)
		}
		require.Equal(t, want, m.Sorted())
		if _, err := matrix.InPlace("x", sparse.NewCSR(m.Rows, m.Cols, m.Ptr, m.Ind, m.Val)); want {
			require.NoError(t, err)
		}
	}
}
