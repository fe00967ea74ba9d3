package leverage_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

// requireSameError accepts two standard errors that are close, or both NaN.
func requireSameError(t *testing.T, want, got float64) {
	t.Helper()
	require.Equal(t, math.IsNaN(want), math.IsNaN(got), "%v and %v", want, got)
	if !math.IsNaN(want) {
		require.InDelta(t, want, got, 1e-7*want)
	}
}

// Many sparse rows take shorter routes to a sandwich and to its intervals than dense rows do.
func TestSparseRowsGiveTheSandwichErrorsOfDenseRows(t *testing.T) {
	const rows, levels = 900, 80
	// Each case changes a design that has a dummy for each level but 0, and then two covariates.
	const offset, other = levels, levels + 1
	for name, change := range map[string]func(x *mat.Dense, y []float64, i, level int){
		"plain": func(*mat.Dense, []float64, int, int) {},
		"dependent": func(x *mat.Dense, _ []float64, i, level int) {
			if level == 0 {
				x.Set(i, 0, 1)
			}
		},
		"a row of leverage 1": func(x *mat.Dense, _ []float64, i, _ int) {
			x.Set(i, other, 0)
			x.Set(0, other, 1)
		},
		"a tiny column": func(x *mat.Dense, _ []float64, i, _ int) {
			x.Set(i, other, 1e-170*x.At(i, other))
		},
		"a quiet reference": func(x *mat.Dense, y []float64, i, level int) {
			x.Set(i, offset, 0)
			x.Set(i, other, 0)
			if level == 0 {
				y[i] *= 1e-2
			}
		},
		"levels without noise": func(x *mat.Dense, y []float64, i, level int) {
			x.Set(i, offset, 0)
			x.Set(i, other, 0)
			if level == 5 || level == 6 {
				y[i] = 3
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx := t.Context()
			rng := testkit.Rand(1)
			x := mat.NewDense(rows, levels+2, nil)
			y, weights := make([]float64, rows), make([]float64, rows)
			groups := make([]int, rows)
			for i := range rows {
				level := i % levels
				x.Set(i, level, float64(min(level, 1)))
				x.Set(i, offset, 1e6+rng.NormFloat64())
				x.Set(i, other, rng.NormFloat64())
				y[i] = float64(1+level%4) * rng.NormFloat64()
				weights[i] = float64(1 + rng.IntN(3))
				groups[i] = level
				change(x, y, i, level)
			}
			csr := testkit.CSR(x)
			weighted := sketch.WithWeights(weights)
			m := must(leverage.Fit(ctx, csr, y, sketch.WithIntercept(), weighted))
			// With a cluster for each level, most variances are zero but for rounding.
			clustered := must(m.Clustered(ctx, x, y, groups, weighted))
			pairs := [][2]*leverage.Inference{{clustered, clustered}}
			for _, kind := range []leverage.HC{leverage.HC0, leverage.HC3} {
				pairs = append(pairs, [2]*leverage.Inference{
					must(m.Robust(ctx, x, y, kind, weighted)),
					must(m.Robust(ctx, csr, y, kind, weighted)),
				})
			}
			for _, pair := range pairs {
				ofDense, ofSparse := pair[0], pair[1]
				for j, want := range ofDense.StdErr {
					requireSameError(t, want, ofSparse.StdErr[j])
				}
				got := must(ofSparse.Intervals(ctx, csr, 0.95))
				for i, want := range must(ofDense.Intervals(ctx, x, 0.95)) {
					requireSameError(t, want.StdErr, got[i].StdErr)
				}
			}
		})
	}
}
