package iterative_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/iterative"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/testkit"
)

// Further rounds would hide a fault in the smaller equations, so the budget leaves room for none.
// With three minor levels, three steps solve them exactly.
func TestAbsorbingAFactorLeavesOnlyTheOthersLevels(t *testing.T) {
	const rows, major, minor, steps = 2000, 300, 3, 6
	rng := testkit.Rand(1)
	var majorFirst, minorFirst [][]int
	weights := make([]float64, rows)
	for i := range rows {
		a, b := skewed(rng, major), rng.IntN(minor)
		majorFirst = append(majorFirst, []int{a, major + b})
		minorFirst = append(minorFirst, []int{b, minor + a})
		weights[i] = float64(rng.IntN(20)) / 7
	}
	y := linalg.Raw(testkit.Gaussian(rng, rows, 5))
	for _, list := range [][][]int{majorFirst, minorFirst} {
		x := dummies(t, major+minor, list)
		for variant, o := range []problem.Options{
			{Ridge: 1}, {Ridge: 3, Intercept: true}, {Ridge: 0.1, Weights: weights},
			{Ridge: 0.1, Intercept: true, Weights: weights}, {Ridge: 1e6, Intercept: true},
		} {
			d, s, err := design.ToFit(x, y, o)
			require.NoError(t, err)
			got, err := iterative.Solve(t.Context(), d, s, steps)
			require.NoError(t, err, variant)
			o.QR = true
			want, err := lstsq.Solve(t.Context(), x, y, o)
			require.NoError(t, err)
			requireClose(t, want, got, 1e-10, variant)
		}
	}
}

func TestAnAbsorbedFitHasTheSameBitsForAnyWorkers(t *testing.T) {
	const rows, major, minor = 270_000, 40_000, 2000
	rng := testkit.Rand(1)
	list := make([][]int, rows)
	for i := range list {
		list[i] = []int{skewed(rng, major), major + skewed(rng, minor)}
	}
	x := dummies(t, major+minor, list)
	y := linalg.Raw(testkit.Gaussian(rng, rows, 1))
	o := problem.Options{Ridge: 1, Intercept: true}
	want, err := iterate(parallel.WithWorkers(t.Context(), 1), x, y, o)
	require.NoError(t, err)
	got, err := iterate(parallel.WithWorkers(t.Context(), 3), x, y, o)
	require.NoError(t, err)
	require.Equal(t, want, got)
}
