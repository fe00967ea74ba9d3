//go:build !race

// The race detector makes sync.Pool drop items at random, so allocations cannot be counted there.

package nn_test

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

func TestAnIndexLargerThanTheMemoryLimitStaysInItsFile(t *testing.T) {
	const rows, cols, limit = 16_000, 128, 1 << 21 // an eighth of the rows
	smallSegments(t, 1<<18)
	// Each worker allocates its own scratch memory.
	ctx, rng := highdim.WithWorkers(t.Context(), 2), testkit.Rand(1)
	inMemory := newIndex(t, similarity.Cosine{}, testkit.Gaussian(rng, rows, cols))
	ix := open(t, savedFile(t, inMemory))
	queries, ids := testkit.Gaussian(rng, 128, cols), rng.Perm(rows)
	sixth := nn.WithIDs(ids[:rows/6])
	want, err := inMemory.SearchBatch(ctx, queries, 3, sixth)
	require.NoError(t, err)
	require.NoError(t, inMemory.Close())
	held := int64(testkit.LiveHeap())
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(limit))

	// First a tenth, from which segments are rewritten, and then a half, from which they merge.
	for _, gone := range [][]int{ids[rows*8/10:], ids[rows*3/10 : rows*8/10]} {
		before := allocated()
		got, err := ix.SearchBatch(ctx, queries, 3, sixth)
		require.NoError(t, err)
		require.Less(t, allocated()-before, uint64(limit))
		require.Equal(t, want, got)
		require.NoError(t, ix.Remove(ctx, gone...))
		require.Less(t, int64(testkit.LiveHeap())-held, int64(limit))
	}
}
