package memory

import (
	"math"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
)

func TestLimitFollowsGOMEMLIMIT(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 30))
	require.NoError(t, Fits("a test", 1<<20, 1<<10))
	require.ErrorIs(t, Fits("a test", 1<<20, 1<<10+1), highdim.ErrTooLarge)

	debug.SetMemoryLimit(math.MaxInt64) // as the runtime has it when unset or off
	t.Setenv("GOMEMLIMIT", "")
	require.ErrorIs(t, FitsBytes("a test", 16<<30+1), highdim.ErrTooLarge)

	t.Setenv("GOMEMLIMIT", "off")
	require.NoError(t, FitsBytes("a test", min(math.MaxInt, 1<<40)))
	require.ErrorIs(t, Fits("a test", math.MaxInt, math.MaxInt), highdim.ErrTooLarge)
}

// BenchmarkMake fills memory that is new to the process.
func BenchmarkMake(b *testing.B) {
	const size = 64 << 20
	for name, allocate := range map[string]func(int) []byte{
		"Make": Make[byte],
		"make": func(n int) []byte { return make([]byte, n) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(size)
			for b.Loop() {
				buf := allocate(size)
				for i := 0; i < size; i += 64 {
					buf[i] = 1
				}
				debug.FreeOSMemory()
			}
		})
	}
}
