package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCopyRowsTouchesOnlyItsRows(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for cols := range 40 {
			rows, dstStride, srcStride := 1+rng.IntN(4), cols+rng.IntN(3), cols+rng.IntN(3)
			src := guarded(t, (rows-1)*srcStride+cols, 1e99, rng.NormFloat64)
			dst := guarded(t, (rows-1)*dstStride+cols, 2e99, rng.NormFloat64)
			want := slices.Clone(dst)
			for i := range rows * cols {
				want[i/cols*dstStride+i%cols] = src[i/cols*srcStride+i%cols]
			}
			CopyRows(dst, src, rows, cols, dstStride, srcStride)
			require.Equal(t, want, dst)
		}
	})
}
