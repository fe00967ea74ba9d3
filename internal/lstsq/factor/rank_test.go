package factor

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
)

func TestADependenceSpreadOverManyColumnsIsFound(t *testing.T) {
	const n, c = 120, 0.285 // Kahan's matrix, whose last singular value is about 1e-15
	x := linalg.New(n, n)
	for i := range n {
		for j := i; j < n; j++ {
			x.Row(i)[j] = -c * math.Pow(1-c*c, float64(i)/2)
		}
		x.Row(i)[i] /= -c
	}
	columns := x.T()
	f := New(columns, nil, problem.Settings{})
	// Uneven lengths stop rounding errors from reordering the columns.
	for j := range n {
		floats.Scale(1-1e-9*float64(j), columns.Row(j))
	}
	_, err := f.pivot(t.Context(), columns, n, problem.DefaultTolerance)
	require.NoError(t, err)
	require.Equal(t, n-1, f.Rank)
	require.Less(t, f.Gap[0], problem.DefaultTolerance)
}
