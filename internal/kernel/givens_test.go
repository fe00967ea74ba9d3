package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/blas/blas64"
)

func TestGivensRotatesEachRowWithTheNext(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		const stride = GivensCols + 3
		for _, n := range []int{0, 1, 7} {
			cos, sin := guarded(t, n, 1e99, rng.Float64), guarded(t, n, 1e99, rng.Float64)
			got := guarded(t, n*stride+GivensCols, 1e99, rng.NormFloat64)
			want := slices.Clone(got)
			row := func(i int) blas64.Vector {
				return blas64.Vector{N: GivensCols, Inc: 1, Data: want[i*stride:]}
			}
			for i := range n {
				blas64.Rot(row(i), row(i+1), cos[i], sin[i])
			}
			Givens(got, stride, cos, sin)
			require.InDeltaSlice(t, want, got, 1e-13)
		}
	})
}
