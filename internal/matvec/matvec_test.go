package matvec

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
)

func TestAffineMatchesGonumInEveryForm(t *testing.T) {
	for _, shape := range [][2]int{{23_001, 7}, {5, 31_003}, {401, 397}} {
		rng := testkit.Rand(1)
		x := testkit.Gaussian(rng, shape[0], shape[1])
		v := testkit.Gaussian(rng, 1, shape[1]).RawRowView(0)
		want := mat.NewVecDense(shape[0], nil)
		want.MulVec(x, mat.NewVecDense(len(v), v))
		floats.AddConst(3, want.RawVector().Data)
		single := testkit.Form{Name: "transposed float32", X: testkit.Float32(x.T()).T()}
		for _, form := range append(testkit.Forms(x), single) {
			stored, err := matrix.InPlace("x", form.X)
			require.NoError(t, err)
			got, err := Affine(t.Context(), "x", stored, v, 3)
			require.NoError(t, err)
			require.True(t, floats.EqualApprox(want.RawVector().Data, got, 1e-10), form.Name)
		}
	}
}

func TestAffineNamesABadValueOrAnOverflow(t *testing.T) {
	for want, value := range map[string]float64{"row 1, column 0": math.Inf(1), "overflows": 1e308} {
		for _, form := range testkit.Forms(mat.NewDense(2, 2, []float64{1, 2, value, 4})) {
			stored, err := matrix.InPlace("x", form.X)
			require.NoError(t, err)
			_, err = Affine(t.Context(), "x", stored, []float64{10, 0}, 0)
			require.ErrorContains(t, err, want, form.Name)
		}
	}
}
