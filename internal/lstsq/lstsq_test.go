package lstsq_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/lstsq"
	"github.com/highdim-go/highdim/internal/lstsq/accumulator"
	"github.com/highdim-go/highdim/internal/lstsq/lstsqtest"
	"github.com/highdim-go/highdim/internal/lstsq/model"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/lstsq/scores"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
)

// requireModel fits a model to x, which is r.X perhaps with empty columns after it, and
// requires the right leverages, and that it recognises its own rows.
func requireModel(
	t *testing.T, r testkit.Regression, want testkit.Answer, x matrix.Matrix, where ...any,
) *model.Model {
	t.Helper()
	m, err := model.Fit(t.Context(), x, lstsqtest.Target(r), lstsqtest.Options(r))
	require.NoError(t, err)
	b, err := m.Evaluate(t.Context(), x, lstsqtest.Target(r), problem.Options{Weights: r.Weights})
	require.NoError(t, err)
	require.InDeltaSlice(t, want.Leverage, b.Leverage, 1e-10, where)
	for i := range r.Y {
		require.NoError(t, m.CheckFitted(&b, i), where)
	}
	return m
}

func TestEveryRouteAgreesWithExactArithmetic(t *testing.T) {
	for seed := range uint64(300) {
		rng := testkit.Rand(seed)
		r := lstsqtest.Awkward(rng, 1+rng.IntN(30), 1+rng.IntN(9), []int{0, 3, 30}[seed%3])
		want := r.Solve()
		y := lstsqtest.Target(r)
		for form, x := range lstsqtest.BothForms(t, r.X) {
			got, err := lstsq.Solve(t.Context(), x, y, lstsqtest.Options(r))
			require.NoError(t, err)
			lstsqtest.RequireAnswer(t, r, want, got, seed, form)

			var a accumulator.Accumulator
			require.NoError(t, a.Add(t.Context(), x, y, problem.Options{Weights: r.Weights}))
			fit, err := a.Fit(t.Context(), problem.Options{Intercept: r.Intercept, Ridge: r.Ridge})
			require.NoError(t, err)
			got, err = fit.Result(t.Context())
			require.NoError(t, err)
			lstsqtest.RequireAnswer(t, r, want, got, seed, form, "accumulator")

			requireModel(t, r, want, x, seed, form)
		}
	}
}

// Empty columns make a small problem wide enough for the dual.
func TestTheDualAgreesWithExactArithmetic(t *testing.T) {
	const width = 4100
	solved, modelled := 0, 0
	for seed := range uint64(100) {
		rng := testkit.Rand(seed)
		rows, cols := 1+rng.IntN(10), 1+rng.IntN(14)
		r := lstsqtest.Awkward(rng, rows, cols, []int{0, 3, 30}[seed%3])
		want := r.Solve()
		wantScores := testkit.Regression{X: r.X, Y: r.Y, Ridge: r.Ridge}.Solve().Leverage
		narrow := requireModel(t, r, want, lstsqtest.BothForms(t, r.X)[0], seed)
		padded := mat.NewDense(rows, width, nil)
		padded.Copy(r.X)
		for form, x := range lstsqtest.BothForms(t, padded) {
			got, err := lstsq.Solve(t.Context(), x, lstsqtest.Target(r), lstsqtest.Options(r))
			require.NoError(t, err)
			require.Zero(t, floats.Norm(got.Coef.Row(0)[cols:], 1))
			got.Coef.Cols = cols
			lstsqtest.RequireAnswer(t, r, want, got, seed, form, got.Method)
			if got.Method == problem.Dual {
				solved++
			}

			gotScores, err := scores.Exact(t.Context(), x, problem.Options{Ridge: r.Ridge})
			require.NoError(t, err)
			require.InDeltaSlice(t, wantScores, gotScores, 1e-10, seed)

			m := requireModel(t, r, want, x, seed, form)
			require.Equal(t, narrow.Undetermined, m.Undetermined[:len(narrow.Undetermined)], seed)
			if m.Method == problem.Dual {
				modelled++
			}
		}
	}
	require.Greater(t, solved, 60)
	require.Greater(t, modelled, 60)
}
