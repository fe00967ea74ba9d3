// Package lstsqtest holds the problems and the oracles that the tests of several least-squares
// methods share.
package lstsqtest

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
)

// Awkward returns a problem in whole numbers times powers of two, so that its dependences are
// exact. It has zero, constant, offset, repeated and summed columns, a repeated row, and any
// mix of the options. The columns' scales lie within 2^±spread.
func Awkward(rng *rand.Rand, rows, cols, spread int) testkit.Regression {
	x := mat.NewDense(rows, cols, nil)
	for j := range cols {
		// A kind picks from the list below, whose last entry, a plain column, comes half of the time. a
		// and b are earlier columns to depend on.
		kind := rng.IntN(12)
		a, b := rng.IntN(max(1, j)), rng.IntN(max(1, j))
		for i := range rows {
			v := float64(rng.IntN(19) - 9)
			halfZero := v * float64(rng.IntN(2))
			kinds := []float64{0, 3, 100 + v, x.At(i, a), x.At(i, a) - 3*x.At(i, b), halfZero, v}
			x.Set(i, j, kinds[min(kind, len(kinds)-1)])
		}
	}
	x.SetRow(rows-1, x.RawRowView(rng.IntN(rows)))
	for j := range cols {
		column := x.ColView(j).(*mat.VecDense)
		column.ScaleVec(math.Ldexp(1, rng.IntN(2*spread+1)-spread), column)
	}
	r := testkit.Regression{X: x, Y: testkit.Gaussian(rng, rows, 1).RawMatrix().Data}
	r.Intercept = rng.IntN(2) == 0
	floats.AddConst(float64(50*rng.IntN(2)), r.Y)
	if rng.IntN(2) == 0 {
		for i := range rows { // only the first is sure to be positive
			r.Weights = append(r.Weights, float64(rng.IntN(4)+1-min(i, 1)))
		}
	}
	// A ridge is in the caller's units, and would be lost in rounding beside the longest columns of a
	// wider spread.
	if spread < 10 && rng.IntN(3) == 0 {
		r.Ridge = 0.5
	}
	return r
}

// Options returns the options of a problem.
func Options(r testkit.Regression) problem.Options {
	return problem.Options{Intercept: r.Intercept, Weights: r.Weights, Ridge: r.Ridge}
}

// Target returns the problem's y as a column.
func Target(r testkit.Regression) linalg.Dense { return linalg.Wrap(len(r.Y), 1, r.Y) }

// BothForms returns x dense and sparse.
func BothForms(t *testing.T, x mat.Matrix) []matrix.Matrix {
	t.Helper()
	sparse, err := matrix.View(t.Context(), "x", testkit.CSR(x))
	require.NoError(t, err)
	return []matrix.Matrix{linalg.Raw(mat.DenseCopyOf(x)).Matrix(), sparse}
}

// RequireAnswer compares coefficients by their norm, and the residuals that they really leave.
func RequireAnswer(
	t *testing.T, r testkit.Regression, want testkit.Answer, got problem.Result, where ...any,
) {
	t.Helper()
	coef := got.Coef.Row(0)
	require.InDeltaSlice(t, want.Coef, coef, 1e-9*floats.Norm(want.Coef, 2)+1e-13, where)
	residual := 0.0
	for i, y := range r.Y {
		miss := y - got.Intercept[0] - floats.Dot(coef, mat.Row(nil, i, r.X))
		if r.Weights != nil {
			miss *= math.Sqrt(r.Weights[i])
		}
		residual = math.Hypot(residual, miss)
	}
	require.InDelta(t, want.Residual, residual, 1e-8, where)
	require.InDelta(t, want.Residual, got.Residual[0], 1e-8, where)
	// Without a ridge the leverages add up to the rank.
	if r.Ridge == 0 {
		require.InDelta(t, floats.Sum(want.Leverage), got.Rank, 1e-9, where)
	}
}

// Hard returns a problem of the given condition number, with a residual of the given size
// beside a fit of about 1. basis is orthonormal, and has one more column than x.
func Hard(rng *rand.Rand, basis *mat.Dense, cond, residual float64) (x *mat.Dense, y []float64) {
	rows, cols := basis.Dims()
	x = testkit.Conditioned(rng, basis.Slice(0, rows, 1, cols), cond)
	var target mat.VecDense
	target.MulVec(x, testkit.Gaussian(rng, cols-1, 1).ColView(0))
	// The basis's first column is orthogonal to x's, so it is the residual.
	target.AddScaledVec(&target, residual, basis.ColView(0))
	return x, target.RawVector().Data
}

// ScaleBadly spreads the scales of x's columns over 18 decades.
func ScaleBadly(x *mat.Dense) {
	x.Apply(func(_, j int, v float64) float64 { return v * math.Pow10(j*7%19-9) }, x)
}

// BackwardErrors returns a function that gives Karlson and Waldén's estimate of the backward
// error, for x with its columns scaled and relative to its norm. It is within √2 of the truth.
func BackwardErrors(t *testing.T, x *mat.Dense, y []float64) func(coef []float64) float64 {
	t.Helper()
	_, cols := x.Dims()
	scales := make([]float64, cols)
	for j := range scales {
		scales[j] = mat.Norm(x.ColView(j), 2)
	}
	var scaled, v mat.Dense
	scaled.Apply(func(_, j int, v float64) float64 { return v / scales[j] }, x)
	var svd mat.SVD
	require.True(t, svd.Factorize(&scaled, mat.SVDThinV))
	svd.VTo(&v)
	sigma := svd.Values(nil)
	return func(coef []float64) float64 {
		gradient, residual := exactGradient(x, y, coef)
		floats.Div(gradient, scales)
		// The estimate is ‖(Σ² + μ²)^(-1/2)·Vᵀ·gradient‖/size, for μ = residual/size.
		size := math.Hypot(linalg.WeightedNorm(coef, scales), floats.Norm(y, 2)/sigma[0])
		sum := 0.0
		for k, s := range sigma {
			component := mat.Dot(v.ColView(k), mat.NewVecDense(cols, gradient))
			sum = math.Hypot(sum, component/math.Hypot(s, residual/size))
		}
		return sum / size / sigma[0]
	}
}

// exactGradient returns xᵀ·r and ‖r‖ for r = y − x·coef, worked out in twice the
// precision.
func exactGradient(x *mat.Dense, y, coef []float64) ([]float64, float64) {
	high := make([]float64, len(coef))
	low := make([]float64, len(coef))
	squares := 0.0
	for i, target := range y {
		fitted, fittedLow := kernel.DotTwice(x.RawRowView(i), coef)
		r, lost := kernel.TwoSum(target, -fitted)
		r, rLow := kernel.TwoSum(r, lost-fittedLow)
		kernel.AxpyTwice(r, rLow, x.RawRowView(i), high, low)
		squares += r * r
	}
	floats.Add(high, low)
	return high, math.Sqrt(squares)
}
