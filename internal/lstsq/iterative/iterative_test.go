package iterative_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/iterative"
	"github.com/highdim-go/highdim/internal/lstsq/lstsqtest"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/testkit"
)

// iterate runs the iterative method whatever it costs.
func iterate(
	ctx context.Context, x matrix.Matrix, y linalg.Dense, o problem.Options,
) (problem.Result, error) {
	d, s, err := design.ToFit(x, y, o)
	if err != nil {
		return problem.Result{}, err
	}
	return iterative.Solve(ctx, d, s, 30_000)
}

func TestItAgreesWithExactArithmeticOrDeclines(t *testing.T) {
	served := 0
	for seed := range uint64(400) {
		rng := testkit.Rand(seed)
		r := lstsqtest.Awkward(rng, 1+rng.IntN(30), 1+rng.IntN(9), []int{0, 3, 3, 30}[seed%4])
		x := lstsqtest.BothForms(t, r.X)[1]
		got, err := iterate(t.Context(), x, lstsqtest.Target(r), lstsqtest.Options(r))
		if problem.Declined(err) {
			continue
		}
		require.NoError(t, err)
		want := r.Solve()
		if got.Rank == problem.UnknownRank {
			got.Rank = int(math.Round(floats.Sum(want.Leverage)))
		}
		lstsqtest.RequireAnswer(t, r, want, got, seed)
		served++
	}
	require.Greater(t, served, 330)
}

// dummies returns a row for each list of columns, with ones in them.
func dummies(t *testing.T, cols int, rows [][]int) matrix.Matrix {
	t.Helper()
	var is, js []int
	var ones []float64
	for i, row := range rows {
		for _, j := range row {
			is = append(is, i)
			js = append(js, j)
			ones = append(ones, 1)
		}
	}
	x, err := matrix.FromTriplets(len(rows), cols, is, js, ones)
	require.NoError(t, err)
	return x
}

// skewed returns a level below n, the first far more often than the last.
func skewed(rng *rand.Rand, n int) int { return int(float64(n) * math.Pow(rng.Float64(), 3)) }

// designs returns sparse designs that are small enough to factor.
func designs(t *testing.T, rng *rand.Rand) map[string]matrix.Matrix {
	t.Helper()
	var crossed, regions, bridged, chain, three [][]int
	for i := range 4000 {
		crossed = append(crossed, []int{rng.IntN(200), 200 + rng.IntN(100)})
		three = append(three, []int{skewed(rng, 200), 200 + skewed(rng, 98), 298 + i/2000})
		region := skewed(rng, 20) * 15
		regions = append(regions, []int{region + skewed(rng, 10), region + 10 + rng.IntN(5)})
		half := i % 2 * 150
		bridged = append(bridged, []int{half + skewed(rng, 100), half + 100 + rng.IntN(50)})
	}
	bridged[0] = []int{0, 299}
	for j := range 299 { // each worker shares a firm with the next, and with no other
		for range 1 + skewed(rng, 30) {
			chain = append(chain, []int{j, j + 1})
		}
	}
	all := map[string]matrix.Matrix{}
	for name, rows := range map[string][][]int{
		"crossed": crossed, "three factors": three, "regions": regions, "bridged": bridged,
		"chain": chain,
	} {
		all[name] = dummies(t, 300, rows)
	}
	all["tall text"] = lstsqtest.BothForms(t, testkit.Documents(rng, 1500, 300, 8))[1]
	all["wide text"] = lstsqtest.BothForms(t, testkit.Documents(rng, 150, 2000, 40))[1]
	return all
}

func TestItAgreesWithFactoring(t *testing.T) {
	for name, x := range designs(t, testkit.Rand(1)) {
		t.Run(name, func(t *testing.T) {
			rng := testkit.Rand(2)
			weights := make([]float64, x.Rows)
			for i := range weights {
				weights[i] = float64(rng.IntN(20)) / 7
			}
			for variant, o := range []problem.Options{
				{}, {Intercept: true}, {Intercept: true, Weights: weights},
				{Intercept: true, Ridge: 1}, {Weights: weights, Ridge: 0.01}, {Ridge: 1e-9},
			} {
				y := linalg.Raw(testkit.Gaussian(rng, x.Rows, 1+variant%2*4))
				got, err := iterate(parallel.WithWorkers(t.Context(), 1), x, y, o)
				require.NoError(t, err, variant)
				o.QR = true
				want, err := lstsq.Solve(t.Context(), x, y, o)
				require.NoError(t, err)
				requireClose(t, want, got, 1e-9, variant)
			}
		})
	}
}

// A user's salary and date of birth are both combinations of the users' dummies.
func TestLongColumnsThatAFactorAbsorbsGetTheLeastNorm(t *testing.T) {
	const rows, users, items = 2000, 150, 50
	rng := testkit.Rand(4)
	traits := testkit.Gaussian(rng, users, 2)
	dense := mat.NewDense(rows, users+items+2, nil)
	for i := range rows {
		user := rng.IntN(users)
		dense.Set(i, user, 1)
		dense.Set(i, users+skewed(rng, items), 1)
		dense.Set(i, users+items, math.Round(6e4+2e4*traits.At(user, 0)))
		dense.Set(i, users+items+1, math.Round(5e8+3e8*traits.At(user, 1)))
	}
	x, y := lstsqtest.BothForms(t, dense)[1], linalg.Raw(testkit.Gaussian(rng, rows, 1))
	for _, intercept := range []bool{false, true} {
		got, err := iterate(t.Context(), x, y, problem.Options{Intercept: intercept})
		require.NoError(t, err)
		want, err := lstsq.Solve(t.Context(), x, y, problem.Options{Intercept: intercept, QR: true})
		require.NoError(t, err)
		requireClose(t, want, got, 1e-9, intercept)
		require.InEpsilonSlice(t, want.Coef.Row(0)[users+items:], got.Coef.Row(0)[users+items:], 1e-8)
	}
}

func requireClose(t *testing.T, want, got problem.Result, relative float64, where ...any) {
	t.Helper()
	for target := range want.Coef.Rows {
		delta := relative * floats.Norm(want.Coef.Row(target), 2)
		miss := floats.Distance(want.Coef.Row(target), got.Coef.Row(target), 2)
		require.LessOrEqual(t, miss, delta, where)
		require.InDelta(t, want.Intercept[target], got.Intercept[target], delta, where)
		require.InDelta(t, want.Residual[target], got.Residual[target], 1e-9, where)
	}
	if got.Rank != problem.UnknownRank {
		require.Equal(t, want.Rank, got.Rank, where)
	}
}

func TestAnIllConditionedDesignIsSolvedStablyOrDeclined(t *testing.T) {
	const rows, cols = 400, 25
	rng := testkit.Rand(3)
	basis := testkit.Orthonormal(testkit.Gaussian(rng, rows, cols+1))
	for _, cond := range []float64{1, 1e3, 1e5, 1e7, 1e9, 1e11} {
		for _, residual := range []float64{0, 1e-8, 1e-2, 1e3} {
			x, y := lstsqtest.Hard(rng, basis, cond, residual)
			lstsqtest.ScaleBadly(x)
			sparse := lstsqtest.BothForms(t, x)[1]
			got, err := iterate(t.Context(), sparse, linalg.Wrap(rows, 1, y), problem.Options{})
			if cond > 1e5 && problem.Declined(err) {
				continue
			}
			where := fmt.Sprint(cond, residual, got.Cond)
			require.NoError(t, err, where)
			require.Less(t, lstsqtest.BackwardErrors(t, x, y)(got.Coef.Row(0)), 1e-13, where)
			require.Equal(t, cols, got.Rank, where)
			require.InDelta(t, 0, math.Log10(got.Cond/cond), 1, where)
		}
	}
}

// Sorted rows of a binary factor make plain sums of like terms lose digits.
func TestLongSortedColumnsKeepTheirAccuracy(t *testing.T) {
	const rows, levels = 400_000, 50
	var list [][]int
	y := linalg.New(rows, 1)
	for i := range rows {
		level, half := i%levels, i/(rows/2)
		list = append(list, []int{level, levels + half})
		y.Data[i] = 0.1*float64(level) + 0.7*float64(half)
	}
	x := dummies(t, levels+2, list)
	o := problem.Options{Intercept: true}
	got, err := iterate(parallel.WithWorkers(t.Context(), 3), x, y, o)
	require.NoError(t, err)
	// The least norm makes each factor's coefficients add up to 0.
	for level := range levels {
		require.InDelta(t, 0.1*(float64(level)-24.5), got.Coef.Row(0)[level], 1e-11)
	}
	require.InDeltaSlice(t, []float64{-0.35, 0.35}, got.Coef.Row(0)[levels:], 1e-11)
	require.Equal(t, problem.UnknownRank, got.Rank)

	again, err := iterate(parallel.WithWorkers(t.Context(), 1), x, y, o)
	require.NoError(t, err)
	require.Equal(t, got, again)
}

func TestValuesThatCannotBeSquaredAreDeclined(t *testing.T) {
	for _, c := range [][2]float64{{1e-200, 1}, {1e200, 1}, {1, 1e-200}, {1, 1e200}} {
		x := mat.NewDense(2, 2, []float64{c[0], 1, -c[0], 2})
		y := linalg.Wrap(2, 1, []float64{c[1], -c[1]})
		_, err := iterate(t.Context(), lstsqtest.BothForms(t, x)[1], y, problem.Options{})
		require.ErrorIs(t, err, problem.ErrDeclined, c)
	}
}
