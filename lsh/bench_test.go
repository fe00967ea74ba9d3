package lsh_test

import (
	"testing"

	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/lsh"
)

// BenchmarkSearch shows that a hashed search allocates only its result.
func BenchmarkSearch(b *testing.B) {
	const n, cols = 60_000, 256
	for name, spread := range map[string]float64{"tables": 0.1, "scan": 0.8, "exact": 10} {
		b.Run(name, func(b *testing.B) {
			x := clusters(testkit.Rand(1), n, cols, n/100, spread)
			h, q := must(lsh.NewHyperplaneIndex(b.Context(), x, lsh.Config{})), x.RowView(0)
			b.ReportAllocs()
			for b.Loop() {
				must(h.Search(b.Context(), q, 10))
			}
		})
	}
}
