package codebook

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/random"
)

func TestTheRotationKeepsDistancesAndSpreadsEachColumn(t *testing.T) {
	for _, cols := range []int{7, 64, 300, 1536} {
		s := newSpace(metric.L2, make([]float64, cols), 1, random.New(1, "test"))
		var m Mapper
		var first []float64
		for j := range cols {
			axis := make([]float64, cols)
			axis[j] = 1
			v, square := m.row(s, &kernel.Rows{Val: axis}, 1)
			require.InDelta(t, 1, square, 1e-12)
			require.InDelta(t, 1, floats.Dot(v, v), 1e-12)
			require.Less(t, kernel.MaxAbs(v), 6/math.Sqrt(float64(s.Width)))
			if j == 0 {
				first = append(first, v...)
			} else {
				require.InDelta(t, 0, floats.Dot(v, first), 1e-12)
			}
		}
	}
}
