package leverage_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

// With a dummy for every level, the fitted values are the levels' means, and the
// coefficients of least norm are those less their own mean.
func TestADependenceAmongManyDummiesIsFound(t *testing.T) {
	const levels, each = 700, 3
	rng := testkit.Rand(1)
	var b dataset.Builder
	y, want, mean := make([]float64, levels*each), make([]float64, levels), 0.0
	for i := range y {
		b.Add(i, i%levels, 1)
		y[i] = rng.NormFloat64()
		want[i%levels] += y[i] / each
		mean += y[i] / (levels * each)
	}
	for j := range want {
		want[j] -= mean
	}
	x, err := b.CSR()
	require.NoError(t, err)
	var a sketch.Accumulator
	require.NoError(t, a.Add(t.Context(), x, y))
	m, err := leverage.FitAccumulated(t.Context(), &a, sketch.WithIntercept())
	require.NoError(t, err)
	require.Equal(t, levels, m.Rank)
	assert.InDelta(t, mean, m.Intercept, 1e-10)
	assert.InDeltaSlice(t, want, m.Coef, 1e-10)
	assert.True(t, m.InterceptUndetermined)
	assert.False(t, slices.Contains(m.Undetermined, false))
}
