package kdtree_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan/kdtree"
	"github.com/highdim-go/highdim/internal/scan/quantized"
	"github.com/highdim-go/highdim/internal/scan/scantest"
)

// BenchmarkCrossover times the ten nearest of uniform points by a tree and by a scan of bytes, at
// the fewest rows that Suits accepts, at an eighth of that and at eight times as many. One
// operation is a whole block of queries, which the bytes take together and the tree one by one.
func BenchmarkCrossover(b *testing.B) {
	for _, cols := range []int{2, 4, kdtree.MaxCols} {
		least := 1
		for !kdtree.Suits(metric.L2, least, cols) {
			least++
		}
		for _, n := range []int{least / 8, least, least * 8} {
			rows := scantest.StoreOf(b, metric.L2, scantest.Uniform(2, n, cols))
			tree, err := kdtree.Build(b.Context(), metric.L2, rows.Segments[0])
			require.NoError(b, err)
			codes, err := quantized.Build(b.Context(), metric.L2, rows.Segments[0], nil)
			require.NoError(b, err)
			for _, size := range []int{1, 32} {
				name := fmt.Sprintf("cols=%d/rows=%d/block=%d", cols, n, size)
				b.Run(name+"/tree", func(b *testing.B) { scantest.Time(b, rows, tree, size) })
				b.Run(name+"/bytes", func(b *testing.B) { scantest.Time(b, rows, codes, size) })
			}
		}
	}
}
