package sketch_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/lstsq/lstsqtest"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

// leaveOneOut returns the error by its definition, with each refit in thousands of bits.
func leaveOneOut(r testkit.Regression) float64 {
	weights := r.Weights
	if weights == nil {
		weights = slices.Repeat([]float64{1}, len(r.Y))
	}
	sum := 0.0
	for i, weight := range weights {
		r.Weights = slices.Clone(weights)
		r.Weights[i] = 0
		others := r.Solve()
		miss := r.Y[i] - others.Intercept - floats.Dot(others.Coef, mat.Row(nil, i, r.X))
		sum += weight * miss * miss
	}
	return sum / floats.Sum(weights)
}

func TestChooseRidgeMatchesRefitting(t *testing.T) {
	penalties := []float64{3, 1e-4, 1e9, 0.1, 3}
	for seed := range uint64(40) {
		rng := testkit.Rand(seed)
		r := lstsqtest.Awkward(rng, 4+rng.IntN(7), 1+rng.IntN(9), 3)
		if r.Weights != nil {
			r.Weights[1] = 2
		}
		opts := []sketch.Option{sketch.WithWeights(r.Weights)}
		if r.Intercept {
			opts = append(opts, sketch.WithIntercept())
		}
		want := make([]float64, len(penalties))
		for k, penalty := range penalties {
			r.Ridge = penalty
			want[k] = leaveOneOut(r)
		}
		for _, x := range []mat.Matrix{r.X, testkit.CSR(r.X)} {
			choices, err := sketch.ChooseRidge(t.Context(), x, asColumn(r.Y), penalties, opts...)
			require.NoError(t, err, seed)
			got := choices[0]
			require.InEpsilonSlice(t, want, got.Errors, 1e-6, seed)
			require.Equal(t, slices.Min(got.Errors), got.Errors[slices.Index(penalties, got.Penalty)])
			best := fit(t, x, r.Y, append(opts, sketch.WithRidge(got.Penalty))...)
			requireSame(t, best, &got.Solution, 1e-8, seed)
		}
	}
}

func asColumn(y []float64) mat.Matrix { return mat.NewVecDense(len(y), y) }

// The eigenvalues of a Gram matrix would lose every other column to the timestamp.
func TestChooseRidgeIsBlindToScalesAndOffsets(t *testing.T) {
	penalties := floats.LogSpan(make([]float64, 9), 1e-2, 1e6)
	rng := testkit.Rand(1)
	for _, x := range []mat.Matrix{
		testkit.Gaussian(rng, 3000, 60), testkit.Documents(rng, 1500, 300, 10),
		testkit.Gaussian(rng, 70, 900), testkit.Documents(rng, 300, 20_000, 50),
	} {
		rows, cols := x.Dims()
		where := fmt.Sprintf("%T, %d × %d", x, rows, cols)
		x = withFirstColumn(plus(1.7e12, wholeNumbers(rng, rows, 2e9)), x)
		y := testkit.Gaussian(rng, rows, 3)
		for i := range rows { // the more signal, the less penalty
			y.Set(i, 1, y.At(i, 1)+x.At(i, 1)+x.At(i, 2))
			y.Set(i, 2, y.At(i, 2)+100*x.At(i, 1)+1e-9*x.At(i, 0))
		}
		weights := positive(rng, rows)
		opts := []sketch.Option{sketch.WithIntercept(), sketch.WithWeights(weights)}
		choices, err := sketch.ChooseRidge(t.Context(), x, y, penalties, opts...)
		require.NoError(t, err)
		if rows > cols {
			require.Greater(t, choices[0].Penalty, choices[2].Penalty, where)
		}
		for target, got := range choices {
			column := mat.Col(nil, target, y)
			m, err := leverage.Fit(t.Context(), x, column, append(opts, sketch.WithRidge(got.Penalty))...)
			require.NoError(t, err)
			require.InDeltaSlice(t, m.Coef, got.Coef, 1e-9*floats.Norm(m.Coef, 2), where)
			require.InEpsilon(t, m.Coef[0], got.Coef[0], 1e-7, where)
			influence, err := m.Influence(t.Context(), x, column, sketch.WithWeights(weights))
			require.NoError(t, err)
			sum := 0.0
			for i, in := range influence {
				sum += weights[i] * in.LeaveOneOut * in.LeaveOneOut
			}
			require.InEpsilon(t, sum/floats.Sum(weights), slices.Min(got.Errors), 1e-8, where)
		}
	}
}

func TestChooseRidgeWithoutColumns(t *testing.T) {
	y := asColumn([]float64{1, 2, 6})
	for _, cols := range []int{0, 1 << 20} {
		x := sparse.NewCSR(3, cols, make([]int, 4), nil, nil)
		choices, err := sketch.ChooseRidge(t.Context(), x, y, []float64{1, 2})
		require.NoError(t, err)
		require.InDeltaSlice(t, []float64{41. / 3, 41. / 3}, choices[0].Errors, 1e-14)
		require.Len(t, choices[0].Coef, cols)

		choices, err = sketch.ChooseRidge(t.Context(), x, y, []float64{1, 2}, sketch.WithIntercept())
		require.NoError(t, err)
		require.InDeltaSlice(t, []float64{10.5, 10.5}, choices[0].Errors, 1e-13)
		require.InDelta(t, 3, choices[0].Intercept, 1e-14)
	}
}

func TestChooseRidgeRefusesBadProblems(t *testing.T) {
	x := mat.NewDense(3, 2, []float64{1, 0, 1, 0, 0, 1})
	y := asColumn([]float64{1, 2, 3})
	for message, c := range map[string]struct {
		penalties []float64
		opt       sketch.Option
	}{
		"no penalties":     {nil, nil},
		"penalty 1 is 0":   {[]float64{1, 0}, nil},
		"penalty 0 is NaN": {[]float64{math.NaN()}, nil},
		"being chosen":     {[]float64{1}, sketch.WithRidge(1)},
		"at least two":     {[]float64{1}, sketch.WithWeights([]float64{0, 1, 0})},
		"too slight":       {[]float64{1e-20}, nil},
	} {
		_, err := sketch.ChooseRidge(t.Context(), x, y, c.penalties, c.opt)
		require.ErrorIs(t, err, highdim.ErrInput, message)
		require.ErrorContains(t, err, message)
	}
	choices, err := sketch.ChooseRidge(t.Context(), x, y, []float64{1e-20, 1})
	require.NoError(t, err)
	require.True(t, math.IsInf(choices[0].Errors[0], 1))
}

func TestNoTargetsGiveNoFits(t *testing.T) {
	for _, x := range shapes(testkit.Rand(1)) {
		rows, cols := x.Dims()
		none := sparse.NewCSR(rows, 0, make([]int, rows+1), nil, nil)
		if min(rows, cols) > 100 { // too slow to factor for nothing
			continue
		}
		solutions, err := sketch.LeastSquaresMulti(t.Context(), x, none, sketch.WithIntercept())
		require.NoError(t, err)
		require.Empty(t, solutions)
		choices, err := sketch.ChooseRidge(t.Context(), x, none, []float64{1}, sketch.WithIntercept())
		require.NoError(t, err)
		require.Empty(t, choices)
	}
}

// Many columns of like lengths need no factor. The shapes reach the probe of a sample, and an
// offset far larger than the spread leaves rounding errors in the means.
func TestChooseRidgeOfWideDenseRowsMatchesTheirSparseForm(t *testing.T) {
	penalties := floats.LogSpan(make([]float64, 7), 1e-6, 1e12)
	rng := testkit.Rand(1)
	for _, rows := range []int{2, 30, 131} {
		x, y := testkit.Gaussian(rng, rows, 1100), testkit.Gaussian(rng, rows, 1+rows%9)
		shifted := mat.DenseCopyOf(x)
		shifted.Apply(func(_, j int, v float64) float64 { return v + float64(j%2)*1e9 }, x)
		weights := positive(rng, rows)
		if rows > 2 {
			weights[0] = 0
		}
		for variant, c := range []struct {
			x    *mat.Dense
			opts []sketch.Option
		}{
			{x, nil},
			{x, []sketch.Option{sketch.WithWeights(weights)}},
			{shifted, []sketch.Option{sketch.WithIntercept()}},
			{shifted, []sketch.Option{sketch.WithIntercept(), sketch.WithWeights(weights)}},
		} {
			want, err := sketch.ChooseRidge(t.Context(), testkit.CSR(c.x), y, penalties, c.opts...)
			require.NoError(t, err)
			got, err := sketch.ChooseRidge(t.Context(), c.x, y, penalties, c.opts...)
			require.NoError(t, err)
			for target, choice := range got {
				require.InEpsilonSlice(t, want[target].Errors, choice.Errors, 1e-10, rows, variant)
				opts := append(slices.Clone(c.opts), sketch.WithRidge(choice.Penalty))
				best := fit(t, c.x, mat.Col(nil, target, y), opts...)
				requireSame(t, best, &choice.Solution, 1e-9, rows, variant)
			}
			ctx := highdim.WithWorkers(t.Context(), 5)
			again, err := sketch.ChooseRidge(ctx, c.x, y, penalties, c.opts...)
			require.NoError(t, err)
			require.Equal(t, got, again)
		}
	}
}

// Rows grow more alike until their Gram matrix no longer serves. No digits may go on the way.
func TestChooseRidgeKeepsItsDigitsAsWideRowsGrowAlike(t *testing.T) {
	const rows, cols, penalty = 6, 14, 1e-12
	rng := testkit.Rand(2)
	for _, noise := range floats.LogSpan(make([]float64, 12), 1, 1e-4) {
		var x mat.Dense
		x.Mul(testkit.Gaussian(rng, rows, 2), testkit.Gaussian(rng, 2, cols))
		x.Apply(func(_, _ int, v float64) float64 { return v + noise*rng.NormFloat64() }, &x)
		y := testkit.Gaussian(rng, 1, rows).RawRowView(0)
		got, err := sketch.ChooseRidge(t.Context(), &x, asColumn(y), []float64{penalty},
			sketch.WithIntercept())
		require.NoError(t, err)
		want := leaveOneOut(testkit.Regression{X: &x, Y: y, Ridge: penalty, Intercept: true})
		require.InEpsilon(t, want, got[0].Errors[0], 1e-10, noise)
	}
}
