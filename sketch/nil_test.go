package sketch_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/sketch"
)

// A call that fails returns nil.
func TestNilResultsGiveErrors(t *testing.T) {
	x := mat.NewDense(1, 1, nil)
	_, err := (*sketch.Solution)(nil).Predict(t.Context(), x)
	require.ErrorIs(t, err, highdim.ErrInput)
	_, err = (*sketch.RidgeChoice)(nil).Predict(t.Context(), x)
	require.ErrorIs(t, err, highdim.ErrInput)

	var sampler *sketch.RowSampler
	_, err = sampler.Sketch(t.Context(), x)
	require.ErrorIs(t, err, highdim.ErrInput)
	rows, _ := sampler.Draws()
	require.Empty(t, rows)
}
