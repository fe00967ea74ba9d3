package nn_test

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// evict drops a file that is not mapped from the page cache.
func evict(b *testing.B, path string) {
	f, err := os.Open(path)
	require.NoError(b, err)
	require.NoError(b, unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED))
	require.NoError(b, f.Close())
}

// kilobytesRead returns what the process has read from disks.
func kilobytesRead(b *testing.B) float64 {
	var usage unix.Rusage
	require.NoError(b, unix.Getrusage(unix.RUSAGE_SELF, &usage))
	return float64(usage.Inblock) * 512 / 1000
}

// BenchmarkLargerThanMemory builds a partitioned index of more than four times the memory limit
// from blocks, by saving and reopening it whenever the new rows take a third of the limit. It then
// opens the file cold, and reports what searches read from the disk. Run it with -benchtime 1x.
func BenchmarkLargerThanMemory(b *testing.B) {
	const limit, cols, block, blocksPerSave, saves = 256 << 20, 384, 5000, 9, 13
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(limit))
	ctx, embedder := b.Context(), testkit.NewEmbedder(1, cols)
	draw := func(rows int) *dataset.Float32Matrix {
		x, err := dataset.Float32(rows, cols, embedder.Draw(rows))
		require.NoError(b, err)
		return x
	}
	for b.Loop() {
		path := filepath.Join(b.TempDir(), "index")
		ix, err := nn.NewIndex(ctx, similarity.Cosine{}, draw(0), nn.WithPartitions())
		require.NoError(b, err)
		heap := 0.0
		for range saves {
			for range blocksPerSave {
				_, err := ix.Add(ctx, draw(block))
				require.NoError(b, err)
			}
			heap = max(heap, testkit.LiveHeap())
			require.NoError(b, ix.SaveFile(ctx, path))
			require.NoError(b, ix.Close())
			ix, err = nn.OpenIndex(ctx, nil, path, nn.WithoutVerification())
			require.NoError(b, err)
		}
		queries := draw(200)
		exact, err := ix.SearchBatch(ctx, queries, 10)
		require.NoError(b, err)
		require.NoError(b, ix.Close())
		info, err := os.Stat(path)
		require.NoError(b, err)
		b.ReportMetric(float64(info.Size())/limit, "file/limit")
		b.ReportMetric(heap/limit, "heap/limit")

		evict(b, path)
		start := kilobytesRead(b)
		ix = open(b, path, nn.WithoutVerification())
		opened := kilobytesRead(b)
		b.ReportMetric(opened-start, "kB-to-open")
		found := 0
		for i, want := range exact {
			hits, err := ix.Search(ctx, queries.RowView(i), 10, nn.WithRecall(0.95))
			require.NoError(b, err)
			if i == 0 {
				b.ReportMetric(kilobytesRead(b)-opened, "kB-first-query")
			}
			found += len(hits) + len(want) - len(nn.Merge(nn.All, hits, want))
		}
		b.ReportMetric((kilobytesRead(b)-opened)/float64(len(exact)), "kB/query")
		b.ReportMetric(float64(found)/float64(10*len(exact)), "recall")
	}
}
