package lstsq

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
)

// awkward returns a problem in whole numbers times powers of two, so that its
// dependences are exact. It has zero, constant, offset, repeated and summed
// columns, a repeated row, and any mix of the options.
func awkward(rng *rand.Rand, rows, cols, spread int) testkit.Regression {
	x := mat.NewDense(rows, cols, nil)
	for j := range cols {
		kind, a, b := rng.IntN(12), rng.IntN(max(1, j)), rng.IntN(max(1, j))
		for i := range rows {
			v := float64(rng.IntN(19) - 9)
			x.Set(i, j, append([]float64{0, 3, 100 + v, x.At(i, a), x.At(i, a) - 3*x.At(i, b), v * float64(rng.IntN(2))}, v)[min(kind, 6)])
		}
	}
	x.SetRow(rows-1, x.RawRowView(rng.IntN(rows)))
	for j := range cols {
		column := x.ColView(j).(*mat.VecDense)
		column.ScaleVec(math.Ldexp(1, rng.IntN(2*spread+1)-spread), column)
	}
	r := testkit.Regression{X: x, Y: testkit.Gaussian(rng, rows, 1).RawMatrix().Data, Intercept: rng.IntN(2) == 0}
	floats.AddConst(float64(50*rng.IntN(2)), r.Y)
	if rng.IntN(2) == 0 {
		for i := range rows {
			r.Weights = append(r.Weights, float64(rng.IntN(4)+1-min(i, 1)))
		}
	}
	if spread < 10 && rng.IntN(3) == 0 {
		r.Ridge = 0.5
	}
	return r
}

func optionsOf(r testkit.Regression) Options {
	return Options{Intercept: r.Intercept, Weights: r.Weights, Ridge: r.Ridge}
}

// requireAnswer compares coefficients by their norm, and the residuals that they
// really leave.
func requireAnswer(t *testing.T, r testkit.Regression, want testkit.Answer, got Result, where ...any) {
	t.Helper()
	coef, residual := got.Coef.Row(0), 0.0
	require.InDeltaSlice(t, want.Coef, coef, 1e-9*floats.Norm(want.Coef, 2)+1e-13, where)
	for i, y := range r.Y {
		miss := y - got.Intercept[0] - floats.Dot(coef, mat.Row(nil, i, r.X))
		if r.Weights != nil {
			miss *= math.Sqrt(r.Weights[i])
		}
		residual = math.Hypot(residual, miss)
	}
	require.InDelta(t, want.Residual, residual, 1e-8, where)
	require.InDelta(t, want.Residual, got.Residual[0], 1e-8, where)
	if r.Ridge == 0 {
		require.InDelta(t, floats.Sum(want.Leverage), got.Rank, 1e-9, where)
	}
}

func bothForms(t *testing.T, x mat.Matrix) []matrix.Matrix {
	sparse, err := matrix.View(t.Context(), "x", testkit.CSR(x))
	require.NoError(t, err)
	return []matrix.Matrix{linalg.Raw(x.(*mat.Dense)).Matrix(), sparse}
}

func TestEveryMethodAgreesWithExactArithmetic(t *testing.T) {
	served := map[string]int{}
	for seed := range uint64(300) {
		rng := testkit.Rand(seed)
		rows := 1 + rng.IntN(30)
		r := awkward(rng, rows, 1+rng.IntN(9), []int{0, 3, 30}[seed%3])
		want, o, y := r.Solve(), optionsOf(r), linalg.Wrap(rows, 1, r.Y)
		s, err := o.settings()
		require.NoError(t, err)
		for form, x := range bothForms(t, r.X) {
			for name, method := range methods {
				d, err := newDesign(x, y, r.Weights, r.Intercept)
				require.NoError(t, err)
				f, err := method(t.Context(), d, s)
				require.NoError(t, err)
				if f != nil {
					got, err := f.result(t.Context())
					require.NoError(t, err)
					requireAnswer(t, r, want, got, seed, form, name)
					served[name]++
				}
			}
			got, err := Solve(t.Context(), x, y, o)
			require.NoError(t, err)
			requireAnswer(t, r, want, got, seed, form)

			var a Accumulator
			require.NoError(t, a.Add(t.Context(), x, y, Options{Weights: r.Weights}))
			got, err = a.Solve(t.Context(), Options{Intercept: r.Intercept, Ridge: r.Ridge})
			require.NoError(t, err)
			requireAnswer(t, r, want, got, seed, form, "accumulator")

			m, err := NewModel(t.Context(), x, y, o)
			require.NoError(t, err)
			b, err := m.Evaluate(t.Context(), x, y, Options{Weights: r.Weights})
			require.NoError(t, err)
			require.InDeltaSlice(t, want.Leverage, b.Leverage, 1e-10, seed)
		}
	}
	for name := range methods {
		require.Greater(t, served[name], 500, "%s declines too many", name)
	}
}

// Empty columns make a small problem wide enough for the dual.
func TestTheDualAgreesWithExactArithmetic(t *testing.T) {
	const width = 4100
	served := 0
	for seed := range uint64(100) {
		rng := testkit.Rand(seed)
		rows, cols := 1+rng.IntN(10), 1+rng.IntN(14)
		r := awkward(rng, rows, cols, []int{0, 3, 30}[seed%3])
		x := linalg.New(rows, width)
		linalg.Copy(x, linalg.Raw(r.X.(*mat.Dense)))
		for form, x := range bothForms(t, matrix.AsDense(rows, width, x.Data)) {
			got, err := Solve(t.Context(), x, linalg.Wrap(rows, 1, r.Y), optionsOf(r))
			require.NoError(t, err)
			require.Zero(t, floats.Norm(got.Coef.Row(0)[cols:], 1))
			got.Coef.Cols = cols
			requireAnswer(t, r, r.Solve(), got, seed, form, got.Method)
			if got.Method == Dual {
				served++
			}

			scores, err := Scores(t.Context(), x, Options{Ridge: r.Ridge})
			require.NoError(t, err)
			require.InDeltaSlice(t, testkit.Regression{X: r.X, Y: r.Y, Ridge: r.Ridge}.Solve().Leverage, scores, 1e-10, seed)
		}
	}
	require.Greater(t, served, 60)
}
