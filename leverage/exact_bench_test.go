package leverage_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
)

// The allocations show that x, of 3.8 GB, is not copied: the scores take 41 MB.
func BenchmarkExactMemory(b *testing.B) {
	const rows, cols = 5_153_450, 91
	x := testkit.Gaussian(testkit.Rand(1), rows, cols)
	b.ReportAllocs()
	b.SetBytes(8 * rows * cols)
	for b.Loop() {
		_, err := leverage.Exact{}.Scores(b.Context(), x)
		require.NoError(b, err)
	}
}

// The zero Approximate should never be slower than Exact, and be faster on the wider matrices.
func BenchmarkApproximate(b *testing.B) {
	for _, cols := range []int{100, 350, 1000} {
		x := testkit.Gaussian(testkit.Rand(1), 40_000, cols)
		for _, e := range []leverage.LeverageEstimator{leverage.Exact{}, leverage.Approximate{}} {
			b.Run(fmt.Sprintf("%d/%T", cols, e), func(b *testing.B) {
				for b.Loop() {
					_, err := e.Scores(b.Context(), x)
					require.NoError(b, err)
				}
			})
		}
	}
}
