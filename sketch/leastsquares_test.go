package sketch_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/sketch"
)

func fit(t *testing.T, x mat.Matrix, y []float64, opts ...sketch.Option) *sketch.Solution {
	t.Helper()
	s, err := sketch.LeastSquares(t.Context(), x, y, opts...)
	require.NoError(t, err)
	return s
}

func noise(rng *rand.Rand, n int) []float64 { return testkit.Gaussian(rng, n, 1).RawMatrix().Data }

func positive(rng *rand.Rand, n int) []float64 {
	weights := make([]float64, n)
	for i := range weights {
		weights[i] = rng.ExpFloat64()
	}
	return weights
}

// requireSame compares two fits of one problem.
func requireSame(t *testing.T, want, got *sketch.Solution, relative float64, where ...any) {
	t.Helper()
	delta := relative * math.Hypot(floats.Norm(want.Coef, 2), want.Intercept)
	require.Equal(t, want.Rank, got.Rank, where)
	require.LessOrEqual(t, floats.Distance(want.Coef, got.Coef, 2), delta, where)
	require.InDelta(t, want.Intercept, got.Intercept, delta, where)
	require.InDelta(t, want.ResidualNorm, got.ResidualNorm, 1e-8*(1+want.ResidualNorm), where)
}

func TestKnownAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		x       []float64
		y, coef []float64
		rank    int
	}{
		"equal columns":      {[]float64{1, 1, 2, 2, 3, 3}, []float64{2, 4, 6}, []float64{1, 1}, 1},
		"the caller's units": {[]float64{1, 2, 2, 4, 3, 6}, []float64{5, 10, 15}, []float64{1, 2}, 1},
		"wide":               {[]float64{3, 4}, []float64{25}, []float64{3, 4}, 1},
		"zeros":              {[]float64{0, 0, 0, 0}, []float64{1, 2}, []float64{0, 0}, 0},
		"a line": {
			[]float64{1, 0, 1, 1, 1, 2, 1, 3}, []float64{0, 1, 2, 4}, []float64{-0.2, 1.3}, 2,
		},
	} {
		for _, form := range testkit.Forms(mat.NewDense(len(c.y), len(c.coef), c.x)) {
			s := fit(t, form.X, c.y)
			require.InDeltaSlice(t, c.coef, s.Coef, 1e-14, name, form.Name)
			require.Equal(t, c.rank, s.Rank, name, form.Name)
		}
	}
}

func TestATinyColumnDoesNotDisturbTheMinimumNorm(t *testing.T) {
	for _, rows := range []int{3, 50, 20_000} {
		for _, mix := range []float64{1, 1e-7} { // the second makes the basis ill conditioned too
			rng := testkit.Rand(uint64(rows))
			x, y := mat.NewDense(rows, 4, nil), make([]float64, rows)
			for i := range y {
				a, b, c := rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()
				x.SetRow(i, []float64{a, a, 1e-10 * b, b + mix*c})
				y[i] = 2*a + b
			}
			for _, form := range testkit.Forms(x.Slice(0, rows, 0, 3)) {
				require.InEpsilonSlice(t, []float64{1, 1, 1e10}, fit(t, form.X, y).Coef, 1e-12, rows, form.Name)
			}
			require.InEpsilonSlice(t, []float64{1, 1, 1e10}, fit(t, x, y).Coef[:3], 1e-5, rows, mix)
		}
	}
}

func TestNIST(t *testing.T) {
	for _, name := range testkit.NISTNames {
		c := testkit.NIST(t, name)
		rows, cols := c.X.Dims()
		reference := testkit.Digits(c.Coef, testkit.SolveByQR(c.X, c.Y))
		s := fit(t, c.X, c.Y)
		require.Equal(t, cols, s.Rank, name)
		digits := []float64{
			testkit.Digits(c.Coef, s.Coef),
			testkit.Digits(c.Coef, fit(t, testkit.CSR(c.X), c.Y).Coef),
		}
		if c.Intercept {
			s = fit(t, c.X.Slice(0, rows, 1, cols), c.Y, sketch.WithIntercept())
			digits = append(digits, testkit.Digits(c.Coef, append([]float64{s.Intercept}, s.Coef...)))
		}
		s = solved(t, accumulate(t, c.X, c.Y, nil, 7))
		t.Logf("%-9s QR %.1f, dense, sparse and with an intercept %.1f, accumulated %.1f",
			name, reference, digits, testkit.Digits(c.Coef, s.Coef))
		require.Greater(t, slices.Min(digits), max(7, reference-1), name)
		require.Greater(t, testkit.Digits(c.Coef, s.Coef), reference-1, name)
	}
}

// twoFactors returns a dummy for every level of two crossed factors.
func twoFactors(rng *rand.Rand, rows, first, second int) *sparse.CSR {
	ptr := []int{0}
	var ind []int
	for range rows {
		ind = append(ind, rng.IntN(first), first+rng.IntN(second))
		ptr = append(ptr, len(ind))
	}
	return sparse.NewCSR(rows, first+second, ptr, ind, slices.Repeat([]float64{1}, len(ind)))
}

// shapes returns a problem for each method.
func shapes(rng *rand.Rand) map[sketch.Method]mat.Matrix {
	// Two nearly equal columns rule out the Gram matrix. Dense rows then go to QR, and these sparse
	// ones, whose passes are cheap, to a sketch.
	nearly := testkit.Gaussian(rng, 9000, 40)
	for i := range 9000 {
		nearly.Set(i, 7, nearly.At(i, 3)+1e-7*nearly.At(i, 7))
	}
	const rows, cols = 40_000, 260
	ptr, ind, val := []int{0}, []int{}, []float64{}
	for range rows {
		v := rng.NormFloat64()
		ind = append(ind, 0, 1, 2+rng.IntN(cols-2))
		val = append(val, v, v+1e-7*rng.NormFloat64(), rng.NormFloat64())
		ptr = append(ptr, len(ind))
	}
	return map[sketch.Method]mat.Matrix{
		sketch.Iterative:      twoFactors(rng, 12_000, 2000, 500),
		sketch.Cholesky:       testkit.Gaussian(rng, 13_000, 45),
		sketch.QR:             nearly,
		sketch.Preconditioned: sparse.NewCSR(rows, cols, ptr, ind, val),
		sketch.Dual:           testkit.Gaussian(rng, 30, 5000),
	}
}

func TestEachMethodIsChosenAndRepeatable(t *testing.T) {
	for method, x := range shapes(testkit.Rand(1)) {
		rows, _ := x.Dims()
		rng := testkit.Rand(2)
		y := noise(rng, rows)
		opts := []sketch.Option{sketch.WithIntercept(), sketch.WithWeights(positive(rng, rows))}
		want, err := sketch.LeastSquares(highdim.WithWorkers(t.Context(), 1), x, y, opts...)
		require.NoError(t, err)
		require.Equal(t, method, want.Method)

		var reports [][2]int
		ctx := highdim.WithProgress(highdim.WithWorkers(t.Context(), 5),
			func(done, total int) { reports = append(reports, [2]int{done, total}) })
		got, err := sketch.LeastSquares(ctx, x, y, opts...)
		require.NoError(t, err)
		require.Equal(t, want, got)
		require.Greater(t, len(reports), 1)
		require.Equal(t, reports[0][1], reports[len(reports)-1][0])

		for _, after := range []int{1, len(reports) / 2} {
			ctx, cancel := context.WithCancel(highdim.WithWorkers(t.Context(), 3))
			_, err = sketch.LeastSquares(highdim.WithProgress(ctx, func(int, int) {
				after--
				if after == 0 {
					cancel()
				}
			}), x, y, opts...)
			cancel()
			require.ErrorIs(t, err, context.Canceled, method)
		}
		panicking := highdim.WithProgress(ctx, func(int, int) { panic("in a report") })
		require.PanicsWithValue(t, "in a report", func() { _, _ = sketch.LeastSquares(panicking, x, y) })
	}
}

func TestEveryFormGivesTheSameFit(t *testing.T) {
	for _, shape := range [][2]int{{12, 3}, {2500, 33}, {25, 1800}} {
		rng := testkit.Rand(3)
		x := testkit.Gaussian(rng, shape[0], shape[1])
		y := noise(rng, shape[0])
		weights := positive(rng, shape[0])
		x.Apply(func(i, j int, v float64) float64 { return v * float64(min(1, (i+j)%3)) }, x)
		all := []sketch.Option{sketch.WithIntercept(), sketch.WithWeights(weights), sketch.WithRidge(2)}
		for _, opts := range [][]sketch.Option{nil, all} {
			before := mat.DenseCopyOf(x)
			want := fit(t, x, y, opts...)
			require.Equal(t, before, x)
			for _, form := range testkit.Forms(x) {
				s := fit(t, form.X, y, opts...)
				requireSame(t, want, s, 1e-12, shape, form.Name)
				fitted, err := s.Predict(t.Context(), form.X)
				require.NoError(t, err)
				for i, v := range fitted {
					require.InDelta(t, s.Intercept+floats.Dot(s.Coef, x.RawRowView(i)), v, 1e-12)
				}
			}
		}
	}
}

func TestSeveralTargetsShareAFactorization(t *testing.T) {
	for method, x := range shapes(testkit.Rand(4)) {
		rows, _ := x.Dims()
		y := testkit.Gaussian(testkit.Rand(5), rows, 2)
		y.Apply(func(_, l int, v float64) float64 { return v + 1000*float64(l) }, y)
		all, err := sketch.LeastSquaresMulti(t.Context(), x, testkit.CSR(y), sketch.WithIntercept())
		require.NoError(t, err)
		require.Len(t, all, 2)
		for l, s := range all {
			requireSame(t, fit(t, x, mat.Col(nil, l, y), sketch.WithIntercept()), s, 1e-6, method)
		}
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	for _, rows := range []int{30, 6000} {
		rng := testkit.Rand(6)
		x, y := testkit.Gaussian(rng, rows, 6), noise(rng, rows)
		if rows > 100 {
			x = testkit.Gaussian(rng, rows, 48)
		}
		want := fit(t, x, y)
		for _, unit := range []float64{1e-290, 1e-170, 1e-60, 1e60, 1e170, 1e290} {
			scaled, scaledY := mat.DenseCopyOf(x), slices.Clone(y)
			scaled.SetCol(2, floats.ScaleTo(make([]float64, rows), unit, mat.Col(nil, 2, x)))
			s := fit(t, scaled, y)
			s.Coef[2] *= unit
			requireSame(t, want, s, 1e-12, rows, unit)
			require.InEpsilon(t, want.Cond, s.Cond, 0.9)

			floats.Scale(unit, scaledY)
			s = fit(t, x, scaledY)
			floats.Scale(1/unit, s.Coef)
			s.ResidualNorm /= unit
			requireSame(t, want, s, 1e-12, rows, unit)
		}
	}
}

func TestAnInterceptAbsorbsLargeOffsets(t *testing.T) {
	const rows = 7000
	rng := testkit.Rand(7)
	x, y := testkit.Gaussian(rng, rows, 40), noise(rng, rows)
	for i := range rows {
		x.Set(i, 0, float64(rng.IntN(100)))
		x.Set(i, 1, 0.1)
	}
	want := fit(t, x, y, sketch.WithIntercept())
	require.Equal(t, 40, want.Rank)
	require.Zero(t, want.Coef[1], "the intercept is free, so a constant column gets nothing")
	for i := range rows {
		x.Set(i, 0, x.At(i, 0)+1.7e12) // a time in milliseconds
	}
	for _, s := range []*sketch.Solution{
		fit(t, x, y, sketch.WithIntercept()), fit(t, testkit.CSR(x), y, sketch.WithIntercept()),
		solved(t, accumulate(t, x, y, nil, 1000), sketch.WithIntercept()),
	} {
		require.InDeltaSlice(t, want.Coef, s.Coef, 1e-14)
		require.InEpsilon(t, want.Intercept-1.7e12*want.Coef[0], s.Intercept, 1e-10)
	}
}

func TestToleranceAndCondition(t *testing.T) {
	for _, rows := range []int{40, 9000} {
		rng := testkit.Rand(8)
		y := noise(rng, rows)
		basis := testkit.Orthonormal(testkit.Gaussian(rng, rows, 30))
		for _, cond := range []float64{1, 1e4, 1e11} {
			ratio := fit(t, testkit.Conditioned(rng, basis, cond), y).Cond / cond
			require.True(t, ratio > 0.2 && ratio < 2, "%d rows, %g: %g", rows, cond, ratio)
		}
		for i := range rows {
			basis.Set(i, 0, 1e6*(basis.At(i, 1)+1e-4*basis.At(i, 0)))
		}
		require.Equal(t, 30, fit(t, basis, y, sketch.WithTolerance(5e-5)).Rank)
		require.Equal(t, 29, fit(t, basis, y, sketch.WithTolerance(2e-4)).Rank)
	}
}

func TestEmptyColumnsCostNothing(t *testing.T) {
	x := sparse.NewCSR(3, 1<<20, []int{0, 1, 2, 3}, []int{5, 1 << 19, 5}, []float64{1, 2, 1})
	s := fit(t, x, []float64{1, 4, 3})
	require.InDeltaSlice(t, []float64{2, 2, 4},
		[]float64{s.Coef[5], s.Coef[1<<19], floats.Norm(s.Coef, 1)}, 1e-14)

	s = fit(t, sparse.NewCSR(2, 0, []int{0, 0, 0}, nil, nil), []float64{1, 3}, sketch.WithIntercept())
	require.InDelta(t, 2, s.Intercept, 1e-15)
	for _, cols := range []int{0, 5000} {
		s = fit(t, sparse.NewCSR(2, cols, []int{0, 0, 0}, nil, nil), []float64{3, 4})
		require.InDelta(t, 5, s.ResidualNorm, 1e-15)
		require.Zero(t, s.Rank)
	}
}

func TestBadValuesAreNamedByEveryMethod(t *testing.T) {
	for method, x := range shapes(testkit.Rand(9)) {
		rows, _ := x.Dims()
		for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
			x.(mat.Mutable).Set(17, 1, bad)
			weights := slices.Repeat([]float64{1}, rows)
			weights[17] = 0
			both := []sketch.Option{sketch.WithIntercept(), sketch.WithWeights(weights)}
			for _, opts := range [][]sketch.Option{nil, both} {
				_, err := sketch.LeastSquares(t.Context(), x, make([]float64, rows), opts...)
				require.ErrorIs(t, err, highdim.ErrInput, method)
				require.ErrorContains(t, err, "row 17, column 1", method)
			}
		}
	}
}

func TestBadProblems(t *testing.T) {
	x, y := mat.NewDense(2, 1, []float64{1, 2}), []float64{1, 2}
	nan := math.NaN()
	for message, c := range map[string]struct {
		x   mat.Matrix
		y   []float64
		opt sketch.Option
	}{
		"nil":                    {nil, y, nil},
		"2 rows but y has 1":     {x, y[:1], nil},
		"y: bad input: NaN":      {x, []float64{1, nan}, nil},
		"NaN at row 1, column 0": {mat.NewDense(2, 1, []float64{1, nan}), y, nil},
		"no rows":                {&mat.Dense{}, nil, nil},
		"none of positive":       {x, y, sketch.WithWeights([]float64{0, 0})},
		"there are 1 weights":    {x, y, sketch.WithWeights([]float64{1})},
		"-1 at row 1":            {x, y, sketch.WithWeights([]float64{1, -1})},
		"ridge penalty -1":       {x, y, sketch.WithRidge(-1)},
		"tolerance NaN":          {x, y, sketch.WithTolerance(nan)},
		"length is beyond":       {mat.NewDense(2, 1, []float64{1.5e308, 1.5e308}), y, nil},
		"coefficient is beyond":  {mat.NewDense(2, 1, []float64{1e-200, 0}), []float64{1e200, 0}, nil},
	} {
		_, err := sketch.LeastSquares(t.Context(), c.x, c.y, c.opt)
		require.ErrorIs(t, err, highdim.ErrInput, message)
		require.ErrorContains(t, err, message)
	}
	_, err := fit(t, x, y).Predict(t.Context(), mat.NewDense(1, 2, nil))
	require.ErrorIs(t, err, highdim.ErrInput)
	zero := fit(t, x, []float64{0, 0}) // whose coefficient must not hide an Inf
	_, err = zero.Predict(t.Context(), mat.NewDense(1, 1, []float64{math.Inf(1)}))
	require.ErrorContains(t, err, "row 0, column 0")
}

func TestAHeavyRidgeKeepsEveryDigit(t *testing.T) {
	rng := testkit.Rand(10)
	x, y := testkit.Gaussian(rng, 30, 4), noise(rng, 30)
	for _, ridge := range []float64{1e-12, 1e12, 1e40, 1e300} {
		want := testkit.Regression{X: x, Y: y, Ridge: ridge, Intercept: true}.Solve()
		opts := []sketch.Option{sketch.WithRidge(ridge), sketch.WithIntercept()}
		require.InEpsilonSlice(t, want.Coef, fit(t, x, y, opts...).Coef, 1e-12, ridge)
		accumulated := solved(t, accumulate(t, x, y, nil, 9), opts...)
		require.InEpsilonSlice(t, want.Coef, accumulated.Coef, 1e-12, ridge)
	}
}

func TestPredictTakesAVectorAsOneRow(t *testing.T) {
	s := &sketch.Solution{Coef: []float64{1, 10, 100}, Intercept: 0.5}
	row := mat.NewVecDense(3, []float64{1, 0, 3})
	for _, x := range []mat.Matrix{row, row.T(), sparse.NewVector(3, []int{0, 2}, []float64{1, 3})} {
		fitted, err := s.Predict(t.Context(), x)
		require.NoError(t, err)
		require.Equal(t, []float64{301.5}, fitted)
	}
	_, err := s.Predict(t.Context(), mat.NewVecDense(2, nil))
	require.ErrorContains(t, err, "2 columns")

	// With one coefficient, a vector stays a column.
	fitted, err := (&sketch.Solution{Coef: []float64{2}}).Predict(t.Context(), row)
	require.NoError(t, err)
	require.Equal(t, []float64{2, 0, 6}, fitted)
}

func TestQRCanBeAskedFor(t *testing.T) {
	rng := testkit.Rand(11)
	x := testkit.Gaussian(rng, 3000, 45)
	y := noise(rng, 3000)
	want := fit(t, x, y)
	got := fit(t, x, y, sketch.WithQR())
	require.Equal(t, sketch.Cholesky, want.Method)
	require.Equal(t, sketch.QR, got.Method)
	requireSame(t, want, got, 1e-13)
}
