package leverage_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

// diagnose returns a fit, and the influence of each of its rows.
func diagnose(
	t *testing.T, x mat.Matrix, y []float64, opts ...sketch.Option,
) (*leverage.Model, []leverage.Influence) {
	t.Helper()
	m, err := leverage.Fit(t.Context(), x, y, opts...)
	require.NoError(t, err)
	rows, err := m.Influence(t.Context(), x, y)
	require.NoError(t, err)
	return m, rows
}

// refit finds row i's influence by its definition.
func refit(r testkit.Regression, i int) leverage.Influence {
	predict := func(a testkit.Answer, i int) float64 {
		return a.Intercept + floats.Dot(a.Coef, mat.Row(nil, i, r.X))
	}
	all := r.Solve()
	weights := r.Weights
	r.Weights = slices.Clone(weights)
	r.Weights[i] = 0
	others := r.Solve()
	rank := floats.Sum(all.Leverage)
	moved := 0.0 // the weighted sum of the squared changes in the fitted values
	freedom := -rank
	for k, w := range weights {
		moved += w * math.Pow(predict(all, k)-predict(others, k), 2)
		if w > 0 {
			freedom++
		}
	}
	in := leverage.Influence{
		Leverage:    all.Leverage[i],
		Residual:    r.Y[i] - predict(all, i),
		LeaveOneOut: r.Y[i] - predict(others, i),
	}
	deviation := others.Residual * math.Sqrt((1-in.Leverage)/(freedom-1))
	in.Studentized = math.Sqrt(weights[i]) * in.Residual / deviation
	in.Cook = moved / (rank * all.Residual * all.Residual / freedom)
	return in
}

func numbers(in leverage.Influence) []float64 {
	return []float64{in.Leverage, in.Residual, in.LeaveOneOut, in.Studentized, in.Cook}
}

func TestInfluenceMatchesRefitting(t *testing.T) {
	const rows = 14
	// The bits of a variant ask for an intercept, a ridge and a dependent column.
	for variant := range 8 {
		rng := testkit.Rand(uint64(variant))
		x := testkit.Gaussian(rng, rows, 4)
		r := testkit.Regression{
			X:         x,
			Y:         testkit.Gaussian(rng, rows, 1).RawMatrix().Data,
			Intercept: variant&1 != 0,
			Ridge:     float64(variant & 2),
		}
		for i := range rows {
			r.Weights = append(r.Weights, float64(i%5)/2)
			x.Set(i, 0, 100+x.At(i, 0))
			if variant&4 != 0 {
				x.Set(i, 3, 4*x.At(i, 2))
			}
		}
		weights := sketch.WithWeights(r.Weights)
		opts := []sketch.Option{sketch.WithRidge(r.Ridge)}
		if r.Intercept {
			opts = append(opts, sketch.WithIntercept())
		}
		var a sketch.Accumulator
		require.NoError(t, a.Add(t.Context(), x, r.Y, weights))
		streamed, err := leverage.FitAccumulated(t.Context(), &a, opts...)
		require.NoError(t, err)
		whole, err := leverage.Fit(t.Context(), x, r.Y, append(opts, weights)...)
		require.NoError(t, err)
		for i := range rows {
			want := numbers(refit(r, i))
			row := x.Slice(i, i+1, 0, 4)
			weight := sketch.WithWeights(r.Weights[i : i+1])
			if r.Ridge > 0 {
				want[3], want[4] = math.NaN(), math.NaN()
			}
			for _, m := range []*leverage.Model{whole, streamed} {
				got, err := m.Influence(t.Context(), row, r.Y[i:i+1], weight)
				require.NoError(t, err)
				require.InDeltaSlice(t, want, numbers(got[0]), 1e-10, "variant %d, row %d", variant, i)
				scores, err := m.Scores(t.Context(), testkit.CSR(row), weight)
				require.NoError(t, err)
				require.InDelta(t, want[0], scores[0], 1e-12)
			}
		}
	}
}

func TestStandardErrorsAgainstNIST(t *testing.T) {
	for _, name := range testkit.NISTNames {
		c := testkit.NIST(t, name)
		rows, cols := c.X.Dims()
		m, _ := diagnose(t, c.X, c.Y)
		digits := testkit.Digits(c.StdErr, m.StdErr)
		if c.Intercept {
			m, _ = diagnose(t, c.X.Slice(0, rows, 1, cols), c.Y, sketch.WithIntercept())
			digits = min(digits, testkit.Digits(c.StdErr, append([]float64{m.InterceptStdErr}, m.StdErr...)))
		}
		t.Logf("%-9s %.1f digits", name, digits)
		least := 11.0
		if name == "Filip" { // whose powers of x lose digits when they are rounded to float64
			least = 7
		}
		require.Greater(t, digits, least, name)
		require.NotContains(t, m.Undetermined, true, name)
	}
}

func TestWhatTheDataDoNotDetermineIsFlagged(t *testing.T) {
	for _, rows := range []int{12, 8000} {
		rng := testkit.Rand(1)
		x, y := testkit.Gaussian(rng, rows, 6+rows/200), testkit.Gaussian(rng, rows, 1).RawMatrix().Data
		_, cols := x.Dims()
		for i := range rows {
			row := x.RawRowView(i)
			row[0] = 1e-9 * row[5]
			row[1] = float64(i % 2) // this and the next add up to the intercept's column
			row[2] = 1 - row[1]
			row[3] = float64(1 - min(1, i)) // gives row 0 the leverage 1
		}
		for _, form := range []mat.Matrix{x, testkit.CSR(x)} {
			m, influence := diagnose(t, form, y)
			require.Equal(t, []bool{true, false, false, false, false, true}, m.Undetermined[:6])
			require.True(t, math.IsNaN(m.StdErr[0]))
			reduced, _ := diagnose(t, x.Slice(0, rows, 1, cols), y)
			require.InEpsilonSlice(t, reduced.StdErr[:4], m.StdErr[1:5], 1e-10)
			for i, in := range influence {
				require.Equal(t, i == 0, in.FullLeverage)
				require.Equal(t, i == 0,
					math.IsNaN(in.LeaveOneOut) || math.IsNaN(in.Studentized) || math.IsNaN(in.Cook))
			}
			m, _ = diagnose(t, form, y, sketch.WithIntercept())
			require.Equal(t, []bool{true, true, true, false, false, true}, m.Undetermined[:6])
			require.True(t, m.InterceptUndetermined)
		}
		m, _ := diagnose(t, x.Slice(0, rows, 2, cols), y, sketch.WithIntercept())
		require.False(t, m.InterceptUndetermined)
	}
}

func TestExactFitsHaveNoStudentizedResiduals(t *testing.T) {
	x := mat.NewDense(4, 1, []float64{0, 1, 2, 3})
	_, rows := diagnose(t, x, []float64{0.1, 0.4, 0.7, 1}, sketch.WithIntercept())
	require.InDeltaSlice(t, []float64{0.7, 0, 0, math.NaN(), math.NaN()}, numbers(rows[0]), 1e-15)

	_, rows = diagnose(t, x, []float64{0, 1, 2, 4}, sketch.WithIntercept())
	require.Equal(t, math.Inf(1), rows[3].Studentized, "the other rows lie on a line")

	m, rows := diagnose(t, x.T(), []float64{1})
	require.True(t, rows[0].FullLeverage && math.IsNaN(m.Sigma) && m.DegreesOfFreedom == 0)
}

// One column dwarfs the rest, so the rounding of its long sums is all of the residual.
// 150 columns are too many for reflections of such short rows to pay.
func TestExactAccumulatedFitsHaveNoStudentizedResiduals(t *testing.T) {
	const rows = 4000
	for seed := range 12 {
		rng := testkit.Rand(uint64(seed))
		cols := []int{12, 30, 150}[seed%3]
		x := mat.NewDense(rows, cols, nil)
		y := make([]float64, rows)
		coef := testkit.Gaussian(rng, cols, 1).ColView(0)
		for i := range y {
			x.Set(i, 0, 1e6*rng.Float64())
			x.Set(i, 1+rng.IntN(cols-1), rng.NormFloat64())
			y[i] = mat.Dot(x.RowView(i), coef)
		}
		for _, exact := range []bool{true, false} {
			var a sketch.Accumulator
			require.NoError(t, a.Add(t.Context(), x, y))
			m, err := leverage.FitAccumulated(t.Context(), &a)
			require.NoError(t, err)
			found, err := m.Influence(t.Context(), x, y)
			require.NoError(t, err)
			require.Equal(t, exact, math.IsNaN(found[0].Studentized), "%d columns", cols)
			for i := range y {
				y[i] += 1e-12 * y[i] * rng.NormFloat64()
			}
		}
	}
}

func TestKEGGHasARowOfFullLeverage(t *testing.T) {
	flagged := 0
	for _, name := range []string{"keggdirected.csv.gz", "keggundirected.csv.gz"} {
		x := readTable(t, testkit.DataPath(t, "regression", name)).X
		n, _ := x.Dims()
		m, rows := diagnose(t, x, testkit.Gaussian(testkit.Rand(1), n, 1).RawMatrix().Data,
			sketch.WithIntercept())
		require.Contains(t, m.Undetermined, true)
		require.Contains(t, m.Undetermined, false)
		for _, in := range rows {
			require.Equal(t, in.Leverage > 1-1e-7, in.FullLeverage)
			if in.FullLeverage {
				flagged++
			}
		}
	}
	require.Equal(t, 1, flagged)
}

func TestModelRefusesRowsThatDoNotBelong(t *testing.T) {
	x, y := mat.NewDense(3, 1, []float64{1, 2, 3}), []float64{1, 2, 2}
	weights := sketch.WithWeights(y)
	m, err := leverage.Fit(t.Context(), x, y, weights)
	require.NoError(t, err)
	fails := func(m *leverage.Model, x mat.Matrix, opts ...sketch.Option) error {
		_, err := m.Influence(t.Context(), x, y, opts...)
		return err
	}
	for message, err := range map[string]error{
		"need their weights": fails(m, x),
		"part of the fit":    fails(m, x, weights, sketch.WithIntercept()),
		"2 columns":          fails(m, mat.NewDense(3, 2, nil), weights),
		"row 1, column 0":    fails(m, mat.NewDense(3, 1, []float64{0, math.NaN(), 0}), weights),
		"not made by Fit":    fails(new(leverage.Model), x),
	} {
		require.ErrorIs(t, err, highdim.ErrInput)
		require.ErrorContains(t, err, message)
	}
}

func TestInfluenceRefusesWhatCannotBeAFittedRow(t *testing.T) {
	x := mat.NewDense(4, 1, []float64{0, 1, 2, 3})
	m, _ := diagnose(t, x, []float64{0, 1, 2, 4}, sketch.WithIntercept())
	for message, row := range map[string][2]float64{
		"leverage is 14.7": {10, 12.8},
		"residual, 0.5":    {3, 4.2}, // less than the norm, but not at a leverage of 0.7
	} {
		_, err := m.Influence(t.Context(), mat.NewDense(1, 1, row[:1]), row[1:])
		require.ErrorIs(t, err, highdim.ErrInput)
		require.ErrorContains(t, err, "row 0 is not a row of the fit")
		require.ErrorContains(t, err, message)
	}
	scores, err := m.Scores(t.Context(), mat.NewDense(1, 1, []float64{10}))
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{14.7}, scores, 1e-13)
}

func TestAWideModelMatchesRefitting(t *testing.T) {
	const rows, cols = 100, 20_000
	rng := testkit.Rand(1)
	x := testkit.Gaussian(rng, rows, cols)
	y := testkit.Gaussian(rng, rows, 1).RawMatrix().Data
	for i := range rows {
		x.Set(i, 0, 1.7e12+1e9*rng.Float64())
	}
	opts := []sketch.Option{sketch.WithIntercept(), sketch.WithRidge(100)}
	m, influence := diagnose(t, x, y, opts...)
	require.Equal(t, sketch.Dual, m.Method)
	for _, i := range []int{0, 57} {
		weights := slices.Repeat([]float64{1}, rows)
		weights[i] = 0
		without := append(opts, sketch.WithWeights(weights))
		others, err := sketch.LeastSquares(t.Context(), x, y, without...)
		require.NoError(t, err)
		predicted, err := others.Predict(t.Context(), x.RowView(i))
		require.NoError(t, err)
		require.InEpsilon(t, y[i]-predicted[0], influence[i].LeaveOneOut, 1e-9)
	}
}
