package projection_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/projection"
)

// A constructor that fails returns nil.
func TestNilProjectorsGiveErrors(t *testing.T) {
	var svd *projection.SVD
	v := mat.NewVecDense(2, nil)
	for _, p := range []projection.Projector{
		(*projection.Gaussian)(nil), (*projection.SparseSign)(nil), svd,
	} {
		require.Zero(t, p.Dim())
		_, err := p.Project(t.Context(), v)
		require.ErrorIs(t, err, highdim.ErrInput)
		_, err = p.ProjectVector(t.Context(), v)
		require.ErrorIs(t, err, highdim.ErrInput)
	}
	_, err := svd.Components()
	require.ErrorIs(t, err, highdim.ErrInput)
	require.ErrorIs(t, svd.Save(t.Context(), io.Discard), highdim.ErrInput)
	require.Empty(t, svd.SingularValues())
	require.Empty(t, svd.VarianceShares())
	require.Zero(t, svd.Mean().Len())
}
