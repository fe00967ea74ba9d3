package lstsq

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
	"github.com/highdim-go/highdim/internal/testkit"
)

// methods runs each method whatever it costs. One that declines gives nil.
var methods = map[string]func(ctx context.Context, d *design, s settings) (*fit, error){
	"chosen": func(ctx context.Context, d *design, s settings) (*fit, error) { return d.fit(ctx, s) },
	"qr":     func(ctx context.Context, d *design, s settings) (*fit, error) { return d.fitQR(ctx, s) },
	"gram": func(ctx context.Context, d *design, s settings) (*fit, error) {
		c := d.costs()
		c.qr = math.Inf(1)
		if d.x.Ptr != nil {
			c.sparseGram = 1
		}
		return d.fitGram(ctx, s, c)
	},
	"sketch": func(ctx context.Context, d *design, s settings) (*fit, error) {
		return d.fitSketched(ctx, s, sketchRows(d.width()))
	},
}

// backwardErrors returns a function that gives Karlson and Waldén's estimate for
// x with its columns scaled, relative to its norm. It is within √2 of the truth.
func backwardErrors(t *testing.T, x *mat.Dense, y []float64) func(coef []float64) float64 {
	rows, cols := x.Dims()
	scales, scaled := make([]float64, cols), mat.DenseCopyOf(x)
	for j := range scales {
		scales[j] = mat.Norm(x.ColView(j), 2)
	}
	scaled.Apply(func(_, j int, v float64) float64 { return v / scales[j] }, scaled)
	var svd mat.SVD
	var v mat.Dense
	require.True(t, svd.Factorize(scaled, mat.SVDThinV))
	svd.VTo(&v)
	sigma := svd.Values(nil)
	return func(coef []float64) float64 {
		sums := make(exactSums, 2*cols+1)
		sums.add(linalg.Raw(x), linalg.Wrap(rows, 1, y), coef)
		sums.round()
		g, low, residual := sums.high(), sums.low(), sums.remaining(0)
		floats.Div(g, scales)
		size := math.Hypot(floats.Norm(floats.MulTo(low, coef, scales), 2), floats.Norm(y, 2)/sigma[0])
		sum := 0.0
		for k, s := range sigma {
			sum = math.Hypot(sum, mat.Dot(v.ColView(k), mat.NewVecDense(cols, g))/math.Hypot(s, residual/size))
		}
		return sum / size / sigma[0]
	}
}

// hardProblem has the given condition number before its columns are scaled, and a
// residual of the given size beside a fit of about 1. basis has one more column.
func hardProblem(rng *rand.Rand, basis *mat.Dense, cond, residual float64, badScales bool) (*mat.Dense, []float64) {
	rows, cols := basis.Dims()
	x := testkit.Conditioned(rng, basis.Slice(0, rows, 1, cols), cond)
	var y mat.VecDense
	y.MulVec(x, testkit.Gaussian(rng, cols-1, 1).ColView(0))
	y.AddScaledVec(&y, residual, basis.ColView(0))
	if badScales {
		x.Apply(func(_, j int, v float64) float64 { return v * math.Pow10(j*7%19-9) }, x)
	}
	return x, y.RawVector().Data
}

func TestEveryMethodIsAsBackwardStableAsQR(t *testing.T) {
	const rows, cols = 5000, 30
	rng := testkit.Rand(1)
	worst, served := map[string]float64{}, map[string]int{}
	for _, kind := range []string{"plain", "coherent", "badly scaled"} {
		seed := testkit.Gaussian(rng, rows, cols+1)
		for j := 0; kind == "coherent" && j < cols; j++ {
			seed.Set(rng.IntN(rows), j, 1e6)
		}
		basis := testkit.Orthonormal(seed)
		for _, cond := range []float64{1, 1e3, 1e5, 3e6, 1e9, 1e12} {
			for _, residual := range []float64{0, 1e-8, 1e-2, 1e3} {
				x, y := hardProblem(rng, basis, cond, residual, kind == "badly scaled")
				backward := backwardErrors(t, x, y)
				// QR's own error is sometimes far below ε by luck.
				reference := max(epsilon/8, backward(testkit.SolveByQR(x, y)))
				for name, method := range methods {
					d := &design{x: linalg.Raw(x).Matrix(), y: linalg.Wrap(rows, 1, y)}
					f, err := method(t.Context(), d, settings{tolerance: DefaultTolerance})
					require.NoError(t, err)
					if f == nil {
						require.True(t, name == "gram" && cond > 1e5, "%s declined %s, %g, %g", name, kind, cond, residual)
						continue
					}
					ratio, where := backward(f.coef.Row(0))/reference, fmt.Sprint(name, kind, cond, residual)
					require.Equal(t, cols, f.rank, where)
					require.Less(t, ratio, 5.0, where)
					worst[name], served[name] = max(worst[name], ratio), served[name]+1
				}
			}
		}
	}
	t.Log("worst ratio to QR's backward error:", worst, "over", served)
}

func TestAPoorSketchIsNeverReturned(t *testing.T) {
	const rows, cols = 600, 40
	rng := testkit.Rand(2)
	x, y := hardProblem(rng, testkit.Orthonormal(testkit.Gaussian(rng, rows, cols+1)), 1e9, 1e-3, false)
	backward := backwardErrors(t, x, y)
	for _, size := range []int{8, cols - 1, cols, cols + 1, cols + 8, 2 * cols} {
		d := &design{x: linalg.Raw(x).Matrix(), y: linalg.Wrap(rows, 1, y)}
		f, err := d.fitSketched(t.Context(), settings{tolerance: DefaultTolerance}, size)
		require.NoError(t, err)
		if size < cols {
			require.Nil(t, f, "%d rows cannot keep the rank", size)
		} else if f != nil {
			require.Less(t, backward(f.coef.Row(0)), 2*epsilon, "%d rows", size)
		}
	}
}

func TestADependenceSpreadOverManyColumnsIsFound(t *testing.T) {
	const n, c = 120, 0.285 // Kahan's matrix, whose last singular value is about 1e-15
	x := linalg.New(n, n)
	for i := range n {
		for j := i; j < n; j++ {
			x.Row(i)[j] = -c * math.Pow(1-c*c, float64(i)/2)
		}
		x.Row(i)[i] /= -c
	}
	// Uneven lengths stop rounding errors from reordering the columns.
	f, columns := newFactor(x.T(), nil, settings{}), x.T()
	for j := range n {
		floats.Scale(1-1e-9*float64(j), columns.Row(j))
	}
	_, err := f.pivot(t.Context(), columns, n, DefaultTolerance)
	require.NoError(t, err)
	require.Equal(t, n-1, f.rank)
	require.Less(t, f.gap[0], DefaultTolerance)
}
