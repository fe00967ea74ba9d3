package direct

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/factor"
	"github.com/highdim-go/highdim/internal/lstsq/lstsqtest"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
)

type method func(ctx context.Context, d *design.Design, s problem.Settings) (*factor.Fit, error)

// methods runs each method whatever it costs.
var methods = map[string]method{
	"chosen": Fit,
	"qr": func(ctx context.Context, d *design.Design, s problem.Settings) (*factor.Fit, error) {
		return fitQR(ctx, d, s, CostsOf(d))
	},
	"gram": func(ctx context.Context, d *design.Design, s problem.Settings) (*factor.Fit, error) {
		c := CostsOf(d)
		c.QR = math.Inf(1)
		if d.X.Form == matrix.Sparse {
			c.SparseGram = 1
		}
		return fitGram(ctx, d, s, c)
	},
	"sketch": func(ctx context.Context, d *design.Design, s problem.Settings) (*factor.Fit, error) {
		return fitSketched(ctx, d, s, sketchRows(d.Width()))
	},
}

var plain = problem.Settings{Tolerance: problem.DefaultTolerance}

func designOf(x *mat.Dense, y []float64) *design.Design {
	return &design.Design{X: linalg.Raw(x).Matrix(), Y: linalg.Wrap(len(y), 1, y)}
}

func TestEveryMethodAgreesWithExactArithmetic(t *testing.T) {
	served := map[string]int{}
	for seed := range uint64(300) {
		rng := testkit.Rand(seed)
		r := lstsqtest.Awkward(rng, 1+rng.IntN(30), 1+rng.IntN(9), []int{0, 3, 30}[seed%3])
		want := r.Solve()
		for form, x := range lstsqtest.BothForms(t, r.X) {
			for name, method := range methods {
				d, s, err := design.ToFit(x, lstsqtest.Target(r), lstsqtest.Options(r))
				require.NoError(t, err)
				fit, err := method(t.Context(), d, s)
				if problem.Declined(err) {
					continue
				}
				require.NoError(t, err)
				got, err := fit.Result(t.Context())
				require.NoError(t, err)
				lstsqtest.RequireAnswer(t, r, want, got, seed, form, name)
				served[name]++
			}
		}
	}
	for name := range methods {
		require.Greater(t, served[name], 500, "%s declines too many", name)
	}
}

func TestEveryMethodIsAsBackwardStableAsQR(t *testing.T) {
	const rows, cols = 5000, 30
	rng := testkit.Rand(1)
	worst := map[string]float64{}
	check := func(x *mat.Dense, y []float64, cond float64, where string) {
		backward := lstsqtest.BackwardErrors(t, x, y)
		// QR's own error is sometimes far below ε by luck.
		reference := max(problem.Epsilon/8, backward(testkit.SolveByQR(x, y)))
		for name, method := range methods {
			fit, err := method(t.Context(), designOf(x, y), plain)
			if problem.Declined(err) && name == "gram" && cond > 1e5 {
				continue
			}
			require.NoError(t, err, name, where)
			require.Equal(t, cols, fit.Rank, name, where)
			ratio := backward(fit.Coef.Row(0)) / reference
			require.Less(t, ratio, 5.0, name, where)
			worst[name] = max(worst[name], ratio)
		}
	}
	for _, kind := range []string{"plain", "coherent", "badly scaled"} {
		seed := testkit.Gaussian(rng, rows, cols+1)
		for j := 0; kind == "coherent" && j < cols; j++ {
			seed.Set(rng.IntN(rows), j, 1e6)
		}
		basis := testkit.Orthonormal(seed)
		for _, cond := range []float64{1, 1e3, 1e5, 3e6, 1e9, 1e12} {
			for _, residual := range []float64{0, 1e-8, 1e-2, 1e3} {
				x, y := lstsqtest.Hard(rng, basis, cond, residual)
				if kind == "badly scaled" {
					lstsqtest.ScaleBadly(x)
				}
				check(x, y, cond, fmt.Sprint(kind, cond, residual))
			}
		}
	}
	t.Log("worst ratio to QR's backward error:", worst)
}

func TestAPoorSketchIsNeverReturned(t *testing.T) {
	const rows, cols = 600, 40
	rng := testkit.Rand(2)
	x, y := lstsqtest.Hard(rng, testkit.Orthonormal(testkit.Gaussian(rng, rows, cols+1)), 1e9, 1e-3)
	backward := lstsqtest.BackwardErrors(t, x, y)
	for _, size := range []int{8, cols - 1, cols, cols + 1, cols + 8, 2 * cols} {
		fit, err := fitSketched(t.Context(), designOf(x, y), plain, size)
		if size < cols || err != nil {
			require.ErrorIs(t, err, problem.ErrDeclined, "%d rows", size)
			continue
		}
		require.Less(t, backward(fit.Coef.Row(0)), 2*problem.Epsilon, "%d rows", size)
	}
}
