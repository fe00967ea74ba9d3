package leverage_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

func estimate(t *testing.T, e leverage.LeverageEstimator, x mat.Matrix) []float64 {
	t.Helper()
	scores, err := e.Scores(t.Context(), x)
	require.NoError(t, err)
	return scores
}

type sketcherFunc func(mat.Matrix) (*mat.Dense, error)

func (f sketcherFunc) Sketch(_ context.Context, x mat.Matrix) (*mat.Dense, error) { return f(x) }

func TestApproximateFollowsItsFormula(t *testing.T) {
	x := testkit.Gaussian(testkit.Rand(1), 400, 7)
	s := sketch.DCT{Rows: 30, Seed: 1}
	small, err := s.Sketch(t.Context(), x)
	require.NoError(t, err)
	var images mat.Dense // the columns are the rows of X·(S·X)⁺
	require.NoError(t, images.Solve(small.T(), x.T()))
	want := make([]float64, 400)
	for i := range want {
		want[i] = mat.Dot(images.ColView(i), images.ColView(i))
	}
	projected := leverage.Approximate{Sketcher: s, ProjectionDim: 5000, Seed: 2}
	require.InEpsilonSlice(t, want, estimate(t, projected, x), 0.1) // five standard deviations
	for _, form := range testkit.Forms(x) {
		require.InEpsilonSlice(t, want, estimate(t, leverage.Approximate{Sketcher: s}, form.X), 1e-10,
			form.Name)
		require.InEpsilonSlice(t, estimate(t, projected, x), estimate(t, projected, form.X), 1e-10,
			form.Name)
	}
}

func TestApproximateIsRepeatable(t *testing.T) {
	x := testkit.Gaussian(testkit.Rand(2), 20000, 20)
	a := leverage.Approximate{
		Sketcher:      sketch.SparseSign{Rows: 200, Seed: 1},
		ProjectionDim: 5,
		Seed:          1,
	}
	want := estimate(t, a, x)
	for _, workers := range []int{1, 5} {
		var last [2]int
		ctx := highdim.WithProgress(highdim.WithWorkers(t.Context(), workers), func(done, total int) {
			require.GreaterOrEqual(t, done, last[0])
			last = [2]int{done, total}
		})
		got, err := a.Scores(ctx, x)
		require.NoError(t, err)
		require.True(t, slices.Equal(want, got))
		require.Positive(t, last[0])
		require.Equal(t, last[1], last[0])
	}
	a.Seed++
	require.False(t, slices.Equal(want, estimate(t, a, x)))
}

func TestZeroApproximateSkipsStagesThatSaveNothing(t *testing.T) {
	rng := testkit.Rand(3)
	for _, x := range []mat.Matrix{
		testkit.Gaussian(rng, 3000, 40), testkit.Gaussian(rng, 10, 300),
		testkit.Documents(rng, 9000, 300, 4), &mat.Dense{},
	} {
		require.Equal(t, estimate(t, leverage.Exact{}, x), estimate(t, leverage.Approximate{}, x))
	}
}

func TestZeroApproximateIsWithinAFactorOfTwo(t *testing.T) {
	if testing.Short() {
		t.Skip("the stages are used only on large matrices")
	}
	const n, d = 12000, 720
	rng := testkit.Rand(4)
	x := testkit.Gaussian(rng, n, d)
	for i := range n { // coherent, badly scaled and short of full rank
		row := x.RawRowView(i)
		if i < d/2 {
			row[i] = 1e6
		}
		floats.Scale(math.Exp(rng.NormFloat64()), row)
		row[d-1] = row[0] + row[1]
		row[d-2] *= 1e-9
	}
	exact := estimate(t, leverage.Exact{}, x)
	for seed := range uint64(2) {
		ratios := estimate(t, leverage.Approximate{Seed: seed}, x)
		require.LessOrEqual(t, floats.Max(ratios), 1.0)
		floats.Div(ratios, exact)
		require.Greater(t, floats.Min(ratios), 0.5)
		require.Less(t, floats.Max(ratios), 2.0)
		require.Greater(t, floats.Max(ratios), 1.1, "the exact scores were returned")
	}
}

func TestApproximateHandlesAnyRank(t *testing.T) {
	rng := testkit.Rand(5)
	var x mat.Dense
	x.Mul(testkit.Gaussian(rng, 2000, 5), testkit.Gaussian(rng, 5, 600))
	x.SetCol(3, make([]float64, 2000))
	clear(x.RawRowView(9))
	got := estimate(t, leverage.Approximate{Sketcher: sketch.SparseSign{Rows: 400}}, &x)
	beta, err := leverage.Beta(estimate(t, leverage.Exact{}, &x), got)
	require.NoError(t, err)
	require.Less(t, beta, 2.0)

	a := leverage.Approximate{Sketcher: sketch.DCT{Rows: 8}, ProjectionDim: 3}
	require.Equal(t, []float64{0, 0}, estimate(t, a, mat.NewDense(2, 3, nil)))
	got = estimate(t, leverage.Approximate{Sketcher: a.Sketcher},
		sparse.NewCSR(2, 1<<30, []int{0, 0, 1}, []int{5}, []float64{2}))
	require.InDeltaSlice(t, []float64{0, 1}, got, 1e-12)
}

func TestApproximateRefusesASketchThatLostRank(t *testing.T) {
	x := testkit.Gaussian(testkit.Rand(6), 100, 10)
	_, err := leverage.Approximate{Sketcher: sketch.DCT{Rows: 9}}.Scores(t.Context(), x)
	require.ErrorIs(t, err, highdim.ErrInput)
	require.ErrorContains(t, err, "rank 9")

	x.SetCol(4, make([]float64, 100))
	x.Set(99, 4, 1e-100) // seen in one row, which the sketch leaves out
	top := sketcherFunc(func(mat.Matrix) (*mat.Dense, error) {
		return mat.DenseCopyOf(x.Slice(0, 50, 0, 10)), nil
	})
	_, err = leverage.Approximate{Sketcher: top}.Scores(t.Context(), x)
	require.ErrorContains(t, err, "rank 9")
}

func TestApproximateRefusesBadInput(t *testing.T) {
	x := testkit.Gaussian(testkit.Rand(7), 50, 3)
	returning := func(out *mat.Dense) sketch.Sketcher {
		return sketcherFunc(func(mat.Matrix) (*mat.Dense, error) { return out, nil })
	}
	for _, a := range []leverage.Approximate{
		{ProjectionDim: -1}, {Tolerance: 2}, {Sketcher: sketch.DCT{}}, {Sketcher: returning(nil)},
		{Sketcher: returning(mat.NewDense(9, 2, nil))},
		{Sketcher: returning(mat.NewDense(1, 3, []float64{0, math.NaN(), 0}))},
	} {
		_, err := a.Scores(t.Context(), x)
		require.ErrorIs(t, err, highdim.ErrInput, "%+v", a)
	}
	_, err := leverage.Approximate{ProjectionDim: 1 << 30}.Scores(t.Context(), x)
	require.ErrorIs(t, err, highdim.ErrTooLarge)
	own := errors.New("own")
	_, err = leverage.Approximate{
		Sketcher: sketcherFunc(func(mat.Matrix) (*mat.Dense, error) { return nil, own }),
	}.Scores(t.Context(), x)
	require.ErrorIs(t, err, own)

	clean := mat.DenseCopyOf(x)
	x.Set(49, 1, math.Inf(1))
	for _, s := range []sketch.Sketcher{
		nil, sketch.SparseSign{Rows: 20}, returning(clean), returning(mat.NewDense(9, 3, nil)),
	} {
		_, err := leverage.Approximate{Sketcher: s, ProjectionDim: 2}.Scores(t.Context(), x)
		require.ErrorContains(t, err, "x: bad input: +Inf at row 49, column 1")
	}
}

func TestBetaOnSongsMatchesTheReference(t *testing.T) {
	table := readTable(t, testkit.DataPath(t, "songs", "year-prediction-8162.csv"))
	exact := estimate(t, leverage.Exact{}, table.X)
	for c2, want := range map[int]float64{5: 380, 10: 45, 20: 13, 40: 6} {
		mean := 0.0
		for seed := range uint64(10) {
			a := leverage.Approximate{
				Sketcher:      sketch.DCT{Rows: 1500, Seed: seed},
				ProjectionDim: c2,
				Seed:          seed,
			}
			beta, err := leverage.Beta(exact, estimate(t, a, table.X))
			require.NoError(t, err)
			mean += beta / 10
		}
		t.Logf("c2 = %d: mean β %.1f", c2, mean)
		require.InDelta(t, 0, math.Log(mean/want), 3.5/float64(c2)) // a factor of 2 at c2 = 5
	}
}

func TestBeta(t *testing.T) {
	for _, c := range []struct {
		exact, approx []float64
		want          float64
	}{
		{[]float64{0.5, 0.25, 0.25}, []float64{0.25, 0.75, 0.25}, 6},
		{[]float64{0.5, 0, 0.25}, []float64{4, 0, 2}, 1},
		{[]float64{0.5, 0.5}, []float64{0, 1}, math.Inf(1)},
		{[]float64{0, 1}, []float64{0.5, 0.5}, math.Inf(1)},
		{nil, nil, 1},
	} {
		got, err := leverage.Beta(c.exact, c.approx)
		require.NoError(t, err)
		require.Equal(t, c.want, got)
	}
	for _, bad := range [][]float64{{1, 1}, {-1}, {math.NaN()}} {
		_, err := leverage.Beta(bad, []float64{1})
		require.ErrorIs(t, err, highdim.ErrInput)
		_, err = leverage.Beta([]float64{1}, bad)
		require.ErrorIs(t, err, highdim.ErrInput)
	}
}
