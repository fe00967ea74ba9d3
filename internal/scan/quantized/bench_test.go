package quantized_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan/quantized"
	"github.com/highdim-go/highdim/internal/scan/scantest"
)

// BenchmarkQueries times blocks of a few queries, on both sides of the size from which they go in
// a panel, and a full panel.
func BenchmarkQueries(b *testing.B) {
	rows := scantest.StoreOf(b, metric.L2, scantest.Uniform(2, 20_000, 300))
	codes, err := quantized.Build(b.Context(), metric.L2, rows.Segments[0], nil)
	require.NoError(b, err)
	for _, size := range []int{1, 3, 4, 5, 6, kernel.CodeQueries} {
		b.Run(fmt.Sprint(size), func(b *testing.B) { scantest.Time(b, rows, codes, size) })
	}
}
