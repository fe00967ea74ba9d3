package input

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
)

func TestAListIsItsPartsInOrderWhateverTheEstimate(t *testing.T) {
	rng := testkit.Rand(1)
	for _, done := range []float64{0, 0.01, 1} {
		var list List[int]
		var want []int
		budget := Budget{Done: done}
		for range 200 {
			part := rng.Perm(rng.IntN(50))
			require.NoError(t, list.Append(&budget, part...))
			want = append(want, part...)
		}
		assert.Equal(t, len(want), list.Len())
		assert.Equal(t, want, list.Take())
		assert.Nil(t, list.Take())
	}
}

func TestListsShareTheLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(8 << 20))
	budget := Budget{Done: 1e-6} // an estimate past the limit must not be allocated
	var a, b List[byte]
	room, err := a.Extend(&budget, 5<<20)
	require.NoError(t, err)
	assert.Equal(t, 5<<20, cap(room))
	_, err = b.Extend(&budget, 3<<20)
	require.NoError(t, err)
	_, err = b.Extend(&budget, 1)
	assert.ErrorIs(t, err, highdim.ErrTooLarge)
}

func TestAListWithNoRoomForItsCopyIsMovedInParts(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(16 << 20))
	const parts, partLength = 100, 1 << 15 // 12.5 MiB
	var list List[int32]
	var budget Budget
	for part := range int32(parts) {
		room, err := list.Extend(&budget, partLength)
		require.NoError(t, err)
		room[0] = part
	}
	all := list.Take()
	require.Len(t, all, parts*partLength)
	for part := range int32(parts) {
		assert.Equal(t, part, all[part*partLength])
	}
}
