package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSparseRowsSumTheRowsThatTheyName(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		const tableRows, entries, dstStride, tableStride = 11, 45, 35, 37
		ptr := []int{2, 2, 3, 40, 40, entries}
		for cols := 8; cols <= MaxSparseCols; cols += 8 {
			s := SparseRows{
				Ptr: ptr,
				Ind: guarded(t, entries+SparseAhead, -1, func() int32 { return rng.Int32N(tableRows) }),
				Val: guarded(t, entries, 1e99, rng.NormFloat64),
			}
			table := guarded(t, (tableRows-1)*tableStride+cols, 1e99, rng.NormFloat64)
			got := guarded(t, (len(ptr)-2)*dstStride+cols, 1e99, rng.NormFloat64)
			want := slices.Clone(got)
			for i := range len(ptr) - 1 {
				for j := range cols {
					sum := 0.0
					for k := ptr[i]; k < ptr[i+1]; k++ {
						sum += s.Val[k] * table[int(s.Ind[k])*tableStride+j]
					}
					want[i*dstStride+j] = sum
				}
			}
			s.Mul(got, dstStride, table, tableStride, cols)
			require.InDeltaSlice(t, want, got, 1e-13)
		}
	})
}
