package sketch_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

// withFirstColumn returns [column x], which is sparse if x is.
func withFirstColumn(column []float64, x mat.Matrix) mat.Matrix {
	rows, cols := x.Dims()
	csr, isSparse := x.(*sparse.CSR)
	if !isSparse {
		var both mat.Dense
		both.Augment(mat.NewVecDense(rows, column), x)
		return &both
	}
	ptr := []int{0}
	var ind []int
	var val []float64
	for i, v := range column {
		ind = append(ind, 0)
		val = append(val, v)
		csr.DoRowNonZero(i, func(_, j int, v float64) {
			ind = append(ind, j+1)
			val = append(val, v)
		})
		ptr = append(ptr, len(ind))
	}
	return sparse.NewCSR(rows, cols+1, ptr, ind, val)
}

func plus(offset float64, v []float64) []float64 {
	moved := slices.Clone(v)
	floats.AddConst(offset, moved)
	return moved
}

// wholeNumbers returns values below the limit, to which any offset in the tests adds exactly.
func wholeNumbers(rng *rand.Rand, n, limit int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(rng.IntN(limit))
	}
	return values
}

// route is a way to fit a problem, whose weights may be nil.
type route func(
	t *testing.T, x mat.Matrix, y, weights []float64, opts ...sketch.Option,
) *sketch.Solution

func byLeastSquares(
	t *testing.T, x mat.Matrix, y, weights []float64, opts ...sketch.Option,
) *sketch.Solution {
	return fit(t, x, y, append(opts, sketch.WithWeights(weights))...)
}

func byModel(
	t *testing.T, x mat.Matrix, y, weights []float64, opts ...sketch.Option,
) *sketch.Solution {
	m, err := leverage.Fit(t.Context(), x, y, append(opts, sketch.WithWeights(weights))...)
	require.NoError(t, err)
	return &m.Solution
}

func byAccumulator(
	t *testing.T, x mat.Matrix, y, weights []float64, opts ...sketch.Option,
) *sketch.Solution {
	return solved(t, accumulate(t, mat.DenseCopyOf(x), y, weights, 700), opts...)
}

func bySketch(s sketch.Sketcher) route {
	return func(
		t *testing.T, x mat.Matrix, y, weights []float64, opts ...sketch.Option,
	) *sketch.Solution {
		got, err := sketch.Solve(t.Context(), s, x, y, append(opts, sketch.WithWeights(weights))...)
		require.NoError(t, err)
		return got
	}
}

func TestUnderAnInterceptAnOffsetChangesNothingElse(t *testing.T) {
	rng := testkit.Rand(1)
	type problem struct {
		x     mat.Matrix
		route route
	}
	tall := testkit.Gaussian(rng, 5000, 12)
	tall.SetCol(3, mat.Col(nil, 4, tall))
	problems := map[string]problem{
		"small":           {testkit.Gaussian(rng, 20, 3), byLeastSquares},
		"small and wide":  {testkit.Gaussian(rng, 8, 20), byLeastSquares},
		"wide text":       {testkit.Documents(rng, 150, 6000, 40), byLeastSquares},
		"dependent":       {tall, byLeastSquares},
		"model":           {tall, byModel},
		"wide model":      {testkit.Gaussian(rng, 20, 5000), byModel},
		"accumulator":     {tall, byAccumulator},
		"thin rows":       {testkit.Documents(rng, 5000, 200, 3), byAccumulator},
		"sparse sign":     {tall, bySketch(sketch.SparseSign{Rows: 200})},
		"cosine":          {tall, bySketch(sketch.DCT{Rows: 200})},
		"a sketch's dual": {testkit.Gaussian(rng, 60, 5000), bySketch(sketch.SparseSign{Rows: 30})},
	}
	for method, x := range shapes(rng) {
		problems[string(method)] = problem{x, byLeastSquares}
	}
	for name, p := range problems {
		t.Run(name, func(t *testing.T) {
			rng := testkit.Rand(2)
			rows, _ := p.x.Dims()
			for variant, offset := range []float64{1.7e12, -1.7e15, 1.7e15, 1.7e9} {
				column := wholeNumbers(rng, rows, []int{1000, 1000, 100, 100_000_000}[variant])
				y := wholeNumbers(rng, rows, 100)
				var weights []float64
				if variant >= 2 {
					weights = positive(rng, rows)
				}
				opts := []sketch.Option{sketch.WithIntercept(), sketch.WithRidge(float64(variant % 2))}
				want := p.route(t, withFirstColumn(column, p.x), y, weights, opts...)
				moved := withFirstColumn(plus(offset, column), p.x)
				got := p.route(t, moved, plus(1e12, y), weights, opts...)
				requireSameButForOffset(t, want, got, offset, fmt.Sprint("variant ", variant))
			}
		})
	}
}

// requireSameButForOffset allows for the offset on column 0, and 1e12 on y.
func requireSameButForOffset(
	t *testing.T, want, got *sketch.Solution, offset float64, where string,
) {
	t.Helper()
	relative := max(1e-11, 1e-14*want.Cond)
	size := floats.Norm(want.Coef, 2)
	require.Equal(t, want.Method, got.Method, where)
	require.Equal(t, want.Rank, got.Rank, where)
	require.InDeltaSlice(t, want.Coef, got.Coef, relative*size, where)
	require.InEpsilon(t, want.Coef[0], got.Coef[0], 100*relative, where)
	require.InDelta(t, want.ResidualNorm, got.ResidualNorm, 1e-9*(1+want.ResidualNorm), where)
	if want.Method == sketch.Dual { // whose columns are shifted, but not centred
		require.InDelta(t, 0, math.Log2(got.Cond/want.Cond), 2, where)
	} else {
		require.InEpsilon(t, want.Cond, got.Cond, 0.05, where)
	}
	moved := offset * want.Coef[0]
	require.InDelta(t, want.Intercept+1e12-moved, got.Intercept,
		100*relative*(1e12+math.Abs(moved)), where)
}

func TestAWideFitWithATimestamp(t *testing.T) {
	for _, cols := range []int{1500, 2200} {
		rng := testkit.Rand(3)
		x := testkit.Gaussian(rng, 20, cols)
		y := noise(rng, 20)
		for _, step := range []float64{60, 1e9} {
			for i := range y {
				x.Set(i, 0, 1.7e12+step*float64(i))
				x.Set(i, 1, x.At(i, 0))
			}
			s := fit(t, x, y, sketch.WithIntercept(), sketch.WithRidge(1))
			require.Equal(t, sketch.Dual, s.Method)
			require.InEpsilon(t, s.Coef[0], s.Coef[1], 1e-9)

			// At the minimum, each coefficient is its column's product with the residual.
			centred := mat.DenseCopyOf(x)
			residual := plus(-floats.Sum(y)/20, y)
			for j := range cols {
				column := mat.Col(nil, j, x)
				floats.AddConst(-floats.Sum(column)/20, column)
				floats.AddScaled(residual, -s.Coef[j], column)
				centred.SetCol(j, column)
			}
			require.InEpsilon(t, floats.Norm(residual, 2), s.ResidualNorm, 1e-9)
			for j, coef := range s.Coef {
				column := mat.Col(nil, j, centred)
				require.InDelta(t, floats.Dot(column, residual), coef, 1e-13*floats.Norm(column, 2))
			}
		}
	}
}

// A factor for each word would take 2 GB.
func TestTextWithATimestampNeedsNoMoreMemory(t *testing.T) {
	rng := testkit.Rand(4)
	times := plus(1.7e12, wholeNumbers(rng, 300, 2e9))
	x := withFirstColumn(times, testkit.Documents(rng, 300, 50_000, 200))
	y := noise(rng, 300)
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(100 << 20))
	for _, route := range []route{byLeastSquares, byModel} {
		s := route(t, x, y, nil, sketch.WithIntercept(), sketch.WithRidge(1))
		require.Equal(t, sketch.Dual, s.Method)
	}
}

func TestOnlyAFewUnitsInTheLastPlaceAreRounding(t *testing.T) {
	for _, rows := range []int{5, 20, 6000} {
		rng := testkit.Rand(5)
		x := testkit.Gaussian(rng, rows, 2)
		y := make([]float64, rows)
		rounded := mat.DenseCopyOf(x)
		for i := range y {
			x.Set(i, 0, 1.7e15+float64(i))
			y[i] = 2*float64(i) + x.At(i, 1)
			rounded.Set(i, 0, 0.3+0x1p-54*float64(i%3))
		}
		for _, route := range []route{byLeastSquares, byModel, byAccumulator} {
			s := route(t, x, y, nil, sketch.WithIntercept())
			require.Equal(t, 3, s.Rank, rows)
			require.InDeltaSlice(t, []float64{2, 1}, s.Coef, 1e-11, rows)

			s = route(t, rounded, y, nil, sketch.WithIntercept())
			require.Equal(t, 2, s.Rank, rows)
			require.InDelta(t, 0, s.Coef[0], 1e-12, rows)
		}
	}
}

// The end is the start plus the duration, but for the rounding of a timestamp.
func TestADependenceIsFoundDespiteTheRoundingOfOffsets(t *testing.T) {
	for _, rows := range []int{30, 6000} {
		rng := testkit.Rand(6)
		x := testkit.Gaussian(rng, rows, 4+rows/150)
		for i := range rows {
			start := 1.7e9 + 1e4*rng.Float64()
			duration := 100 * rng.Float64()
			copy(x.RawRowView(i), []float64{start, start + duration, duration})
		}
		_, cols := x.Dims()
		m, err := leverage.Fit(t.Context(), x, noise(rng, rows), sketch.WithIntercept())
		require.NoError(t, err)
		require.Equal(t, cols, m.Rank)
		require.Equal(t, []bool{true, true, true, false}, m.Undetermined[:4])
		require.Less(t, floats.Norm(m.Coef, 2), 1.0)
	}
}

func TestARidgeSharesEquallyBetweenIdenticalColumns(t *testing.T) {
	for _, size := range []float64{1, 1e4, 1e9, 1e15} {
		rng := testkit.Rand(7)
		x := testkit.Gaussian(rng, 40, 3)
		for i := range 40 {
			x.Set(i, 0, size*x.At(i, 0))
			x.Set(i, 1, x.At(i, 0))
		}
		y := noise(rng, 40)
		for _, intercept := range []sketch.Option{nil, sketch.WithIntercept()} {
			want := testkit.Regression{X: x, Y: y, Ridge: 1, Intercept: intercept != nil}.Solve()
			for _, route := range []route{byLeastSquares, byModel, byAccumulator} {
				got := route(t, x, y, nil, intercept, sketch.WithRidge(1))
				require.InEpsilonSlice(t, want.Coef, got.Coef, 1e-10, size)
				require.InDelta(t, want.Intercept, got.Intercept, 1e-12, size)
			}
		}
	}
}
