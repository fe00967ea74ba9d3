package sketch_test

import (
	"runtime/debug"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/sketch"
)

func TestFactorsTooManyToFactorGetTheLeastNorm(t *testing.T) {
	const rows, users, items = 200_000, 20_000, 5000
	rng := testkit.Rand(1)
	x := twoFactors(rng, rows, users, items)
	for user := range users { // so that every level is used
		x.RawMatrix().Ind[2*user] = user
	}
	// Effects that add up to 0 in each factor have the least norm.
	truth := sketch.Solution{Coef: noise(rng, users+items), Intercept: 3}
	for _, effects := range [][]float64{truth.Coef[:users], truth.Coef[users:]} {
		floats.AddConst(-floats.Sum(effects)/float64(len(effects)), effects)
	}
	y, err := truth.Predict(t.Context(), x)
	require.NoError(t, err)

	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 30))
	s := fit(t, x, y, sketch.WithIntercept(), sketch.WithWeights(positive(rng, rows)))
	require.Equal(t, sketch.Iterative, s.Method)
	require.Equal(t, sketch.UnknownRank, s.Rank)
	require.InDeltaSlice(t, truth.Coef, s.Coef, 1e-9)
	require.InDelta(t, 3, s.Intercept, 1e-9)

	_, err = sketch.LeastSquares(t.Context(), x, y, sketch.WithRank())
	require.ErrorIs(t, err, highdim.ErrTooLarge)
}

// chain returns the design whose row i is the difference of columns i and i + 1, which is as
// barely connected as can be, and targets for which the coefficients count up.
func chain(cols int) (x *sparse.CSR, y []float64) {
	ptr := []int{0}
	var ind []int
	for range 2 { // every row twice, so that x is tall
		for j := range cols - 1 {
			ind = append(ind, j, j+1)
			ptr = append(ptr, len(ind))
		}
	}
	rows := len(ptr) - 1
	x = sparse.NewCSR(rows, cols, ptr, ind, slices.Repeat([]float64{-1, 1}, rows))
	return x, slices.Repeat([]float64{1}, rows)
}

func TestWhenIterationIsTooSlowTheAnswerIsRightOrRefused(t *testing.T) {
	const cols = 2400
	x, y := chain(cols)
	// Uneven weights make it take several steps for each column.
	weights := positive(testkit.Rand(2), len(y))
	floats.Mul(weights, weights)
	s := fit(t, x, y, sketch.WithWeights(weights))
	require.NotEqual(t, sketch.Iterative, s.Method)
	require.Equal(t, cols-1, s.Rank)
	for j, coef := range s.Coef {
		require.InDelta(t, float64(j)-(cols-1)/2., coef, 1e-6)
	}

	defer debug.SetMemoryLimit(debug.SetMemoryLimit(100 << 20))
	for range 2 {
		floats.Mul(weights, weights)
	}
	_, err := sketch.LeastSquares(t.Context(), x, y, sketch.WithWeights(weights))
	require.ErrorIs(t, err, highdim.ErrTooLarge)
	require.ErrorContains(t, err, "the iterative method gave up")
}

func TestTheIterativeMethodReportsAFullRank(t *testing.T) {
	const n = 20_000
	diagonal := positive(testkit.Rand(3), n)
	s := fit(t, sparse.NewDIA(n, n, diagonal), diagonal)
	require.Equal(t, sketch.Iterative, s.Method)
	require.Equal(t, n, s.Rank)
	require.InDeltaSlice(t, slices.Repeat([]float64{1}, n), s.Coef, 1e-13)
}
