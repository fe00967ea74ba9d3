package nn_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/similarity"
)

// BenchmarkPartitionChanges grows a partitioned index from nothing to 1,000,000 × 384, and then
// replaces rows one at a time by another kind, through whole retrainings. Each
// stage also reports the recall at a stated 0.95. Run it whole, with -benchtime 1x.
func BenchmarkPartitionChanges(b *testing.B) {
	const rows, cols, batch = 1_000_000, 384, 1000
	ctx := b.Context()
	old, other := newEmbedderOf(1, 16, cols), newEmbedderOf(2, 24, cols)
	baseline := testkit.LiveHeap()
	ix := partitioned(b, similarity.Cosine{}, uniform(b, 1, 0, cols))
	stage := func(name string, kind embedder, work func(*testkit.ChangeMeter)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				testkit.MeasureChanges(b, baseline, work)
			}
			recall, _ := measured(b, ix, kind.draw(2000), 10, 0.95)
			b.ReportMetric(recall, "recall")
		})
	}
	stage("grow in batches", old, func(*testkit.ChangeMeter) {
		for range rows / batch {
			_, err := ix.Add(ctx, testkit.Float32(old.draw(batch)))
			require.NoError(b, err)
		}
	})
	stage("replace 18% row by row", other, func(m *testkit.ChangeMeter) {
		for first := 0; first < rows*18/100; first += batch {
			x := mat.RowViewer(testkit.Float32(other.draw(batch)))
			for i := range batch {
				m.Time(func() error { return ix.Upsert(ctx, []int{5 * (first + i)}, x.RowView(i)) })
			}
		}
	})
	runtime.KeepAlive(ix)
}
