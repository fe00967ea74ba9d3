package sketch_test

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/sketch"
)

// sketcherFunc is a user's own Sketcher.
type sketcherFunc func(x mat.Matrix) *mat.Dense

func (f sketcherFunc) Sketch(_ context.Context, x mat.Matrix) (*mat.Dense, error) {
	return f(x), nil
}

func TestSolveFitsTheSketchedProblem(t *testing.T) {
	eachSketcher(t, func(t *testing.T, build builder) {
		rng := testkit.Rand(1)
		x, y := testkit.Gaussian(rng, 2000, 8), noise(rng, 2000)
		for _, rows := range []int{5, 400} {
			s := build(2000, rows, 1)
			want := testkit.Regression{
				X: sketchOf(t, s, x),
				Y: sketchOf(t, s, mat.NewVecDense(2000, y)).RawMatrix().Data,
			}.Solve()
			got, err := sketch.Solve(t.Context(), s, x, y)
			require.NoError(t, err)
			require.InDeltaSlice(t, want.Coef, got.Coef, 1e-11)
			require.InDelta(t, floats.Sum(want.Leverage), got.Rank, 1e-9)
			require.InDelta(t, want.Residual, got.ResidualNorm, 1e-10)
		}
	})
}

func TestSolveWithARotationIsLeastSquares(t *testing.T) {
	rng := testkit.Rand(2)
	rotation := testkit.Orthonormal(testkit.Gaussian(rng, 40, 40))
	rotate := sketcherFunc(func(x mat.Matrix) *mat.Dense {
		var out mat.Dense
		out.Mul(rotation, mat.DenseCopyOf(x))
		return &out
	})
	y, weights := noise(rng, 40), positive(rng, 40)
	for _, cols := range []int{4, 900} {
		x := testkit.Gaussian(rng, 40, cols)
		for _, opts := range [][]sketch.Option{
			{sketch.WithIntercept()}, {sketch.WithWeights(weights)},
			{sketch.WithIntercept(), sketch.WithWeights(weights), sketch.WithRidge(3)},
		} {
			for _, form := range []mat.Matrix{x, testkit.CSR(x)} {
				got, err := sketch.Solve(t.Context(), rotate, form, y, opts...)
				require.NoError(t, err)
				requireSame(t, fit(t, x, y, opts...), got, 1e-12)
			}
		}
	}
}

func TestSolveWhenTheSketchLosesTheIntercept(t *testing.T) {
	differences := sketcherFunc(func(x mat.Matrix) *mat.Dense {
		var out mat.Dense
		out.Mul(mat.NewDense(2, 3, []float64{1, -1, 0, 0, 1, -1}), x)
		return &out
	})
	s, err := sketch.Solve(t.Context(), differences, mat.NewDense(3, 1, []float64{1, 2, 4}),
		[]float64{7, 9, 13}, sketch.WithIntercept())
	require.NoError(t, err)
	require.InDelta(t, 2, s.Coef[0], 1e-14)
	require.InDelta(t, 0, s.Intercept, 1e-14)
	require.Equal(t, 1, s.Rank)
}

func TestSolveChecksTheSketcher(t *testing.T) {
	x, y := mat.NewDense(3, 2, nil), make([]float64, 3)
	for message, s := range map[string]sketch.Sketcher{
		"sketcher is nil":  nil,
		"matrix is nil":    sketcherFunc(func(mat.Matrix) *mat.Dense { return nil }),
		"2 columns into 1": sketcherFunc(func(mat.Matrix) *mat.Dense { return mat.NewDense(1, 1, nil) }),
		"NaN": sketcherFunc(func(mat.Matrix) *mat.Dense {
			return mat.NewDense(1, 2, []float64{0, math.NaN()})
		}),
		"2 rows for x but 1": sketcherFunc(func(x mat.Matrix) *mat.Dense {
			_, cols := x.Dims()
			return mat.NewDense(cols, cols, nil)
		}),
	} {
		_, err := sketch.Solve(t.Context(), s, x, y)
		require.ErrorIs(t, err, highdim.ErrInput)
		require.ErrorContains(t, err, message)
	}
}
