package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// eachPath runs a subtest under each instruction set of this processor.
func eachPath(t *testing.T, test func(t *testing.T, rng *rand.Rand)) {
	t.Helper()
	for name := range Paths() {
		t.Run(name, func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
	}
}

// guarded returns n values from next, unaligned and with guard on both sides.
// The test fails at its end if a guard has changed.
func guarded[T comparable](t *testing.T, n int, guard T, next func() T) []T {
	t.Helper()
	const margin = 67
	all := slices.Repeat([]T{guard}, n+2*margin)
	for i := range n {
		all[margin+i] = next()
	}
	t.Cleanup(func() {
		for _, v := range slices.Concat(all[:margin], all[margin+n:]) {
			require.Equal(t, guard, v, "a guard was overwritten")
		}
	})
	return all[margin : margin+n : margin+n]
}

// bothPrecisions returns the same guarded values as float64 and as float32.
func bothPrecisions(t *testing.T, n int, next func() float32) ([]float64, []float32) {
	t.Helper()
	single := guarded(t, n, 1e30, next)
	double := guarded(t, n, 1e99, func() float64 { return 0 })
	Widen(double, single)
	return double, single
}
