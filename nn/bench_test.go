package nn_test

import (
	"runtime"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/similarity"
)

// BenchmarkMemory reports what an index holds beyond 64 bytes a row, as a
// multiple of its rows' bytes: when new, and after nine rows in ten are removed.
func BenchmarkMemory(b *testing.B) {
	rng := testkit.Rand(1)
	unique := testkit.Documents(rng, 100000, 1<<30, 10)
	for k := range unique.RawMatrix().Ind {
		unique.RawMatrix().Ind[k] = 500 * k
	}
	for name, x := range map[string]mat.Matrix{
		"float32":        testkit.Float32(testkit.Gaussian(rng, 100000, 100)),
		"narrow float32": testkit.Float32(testkit.Gaussian(rng, 1000000, 3)),
		"float64":        testkit.Gaussian(rng, 100000, 100),
		"long texts":     testkit.Documents(rng, 20000, 60000, 300),
		"short texts":    testkit.Documents(rng, 200000, 60000, 10),
		"unique columns": unique,
	} {
		b.Run(name, func(b *testing.B) {
			rows, cols := x.Dims()
			size := 4 * rows * cols
			switch x := x.(type) {
			case *sparse.CSR:
				size = 16*x.NNZ() + 8*rows
			case *mat.Dense:
				size *= 2
			}
			for b.Loop() {
				before := testkit.LiveHeap()
				ix := newIndex(b, similarity.Cosine{}, x)
				b.ReportMetric((testkit.LiveHeap()-before-64*float64(rows))/float64(size), "new/input")
				for id := range rows {
					if id%10 > 0 {
						require.NoError(b, ix.Remove(b.Context(), id))
					}
				}
				b.ReportMetric((testkit.LiveHeap()-before-6.4*float64(rows))/float64(size/10), "shrunk/input")
				runtime.KeepAlive(ix)
			}
		})
	}
}
