package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTransposeTouchesOnlyItsMatrix(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, rows := range []int{0, 1, 7, 8, 19} {
			for _, cols := range []int{0, 1, 2, 9, 259} {
				src := guarded(t, rows*(cols+2), 1e99, rng.NormFloat64)
				dst := guarded(t, cols*(rows+3), 1e99, rng.NormFloat64)
				want := slices.Clone(dst)
				for at := range rows * cols {
					i, j := at/cols, at%cols
					want[j*(rows+3)+i] = src[i*(cols+2)+j]
				}
				Transpose(dst, src, rows, cols, rows+3, cols+2)
				require.Equal(t, want, dst)
			}
		}
	})
}
