package nn_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// uniform returns float32 values in [0, 1), which are quick to draw.
func uniform(tb testing.TB, seed uint64, rows, cols int) *dataset.Float32Matrix {
	rng := testkit.Rand(seed)
	data := make([]float32, rows*cols)
	for i := range data {
		data[i] = rng.Float32()
	}
	x, err := dataset.Float32(rows, cols, data)
	require.NoError(tb, err)
	return x
}

// BenchmarkChanges takes an index of 1,000,000 × 384 through its life, and reports for each stage
// the peak of its memory and the slowest change of one row. Run it whole, with -benchtime 1x.
func BenchmarkChanges(b *testing.B) {
	const rows, cols, batch = 1_000_000, 384, 1000
	ctx, rng := b.Context(), testkit.Rand(1)
	x := uniform(b, 1, batch, cols)
	baseline := testkit.LiveHeap()
	ix := newIndex(b, similarity.Cosine{}, uniform(b, 1, 0, cols))
	stage := func(name string, work func(*testkit.ChangeMeter)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				testkit.MeasureChanges(b, baseline, work)
			}
		})
	}
	stage("grow row by row", func(m *testkit.ChangeMeter) {
		for id := range rows {
			m.Time(func() error { return ix.Upsert(ctx, []int{id}, x.RowView(id%batch)) })
		}
	})
	stage("replace a quarter row by row", func(m *testkit.ChangeMeter) {
		for i := range rows / 4 {
			m.Time(func() error { return ix.Upsert(ctx, []int{rng.IntN(rows)}, x.RowView(i%batch)) })
		}
	})
	stage("remove 13% at once", func(m *testkit.ChangeMeter) {
		ids := ix.IDs()
		rng.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
		require.NoError(b, ix.Remove(ctx, ids[:len(ids)*13/100]...))
		m.Time(func() error { return ix.Remove(ctx, ids[len(ids)-1]) })
	})
	runtime.KeepAlive(ix)
}

// BenchmarkAddOneRow grows an index row by row, so its time includes the merges.
func BenchmarkAddOneRow(b *testing.B) {
	for _, cols := range []int{16, 384} {
		b.Run(fmt.Sprintf("%d columns", cols), func(b *testing.B) {
			ix := newIndex(b, similarity.Cosine{}, uniform(b, 1, 0, cols))
			row := uniform(b, 1, 1, cols)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := ix.Add(b.Context(), row); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// timeSearches times single searches on one worker.
func timeSearches(
	b *testing.B, name string, ix *nn.Index, queries mat.RowViewer, opts ...nn.Option,
) {
	b.Run(name, func(b *testing.B) {
		ctx := highdim.WithWorkers(b.Context(), 1)
		n, _ := queries.(mat.Matrix).Dims()
		for i := 0; b.Loop(); i++ {
			if _, err := ix.Search(ctx, queries.RowView(i%n), 10, opts...); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// BenchmarkPoints searches points of a few columns, indexed at once and in batches.
func BenchmarkPoints(b *testing.B) {
	const rows, batch = 4_000_000, 10_000
	for _, cols := range []int{3, 6} {
		x, queries := uniform(b, 1, rows, cols), uniform(b, 2, 10_000, cols)
		timeSearches(b, fmt.Sprintf("%d columns at once", cols), newIndex(b, similarity.L2{}, x), queries)
		grown := newIndex(b, similarity.L2{}, uniform(b, 1, 0, cols))
		for lo := 0; lo < rows; lo += batch {
			part, err := dataset.Float32(batch, cols, x.RawData()[lo*cols:][:batch*cols])
			require.NoError(b, err)
			_, err = grown.Add(b.Context(), part)
			require.NoError(b, err)
		}
		timeSearches(b, fmt.Sprintf("%d columns in batches", cols), grown, queries)
	}
}

// BenchmarkSubset searches lists of IDs among 500,000 × 300, beside all the rows.
func BenchmarkSubset(b *testing.B) {
	const rows, cols = 500_000, 300
	ix := newIndex(b, similarity.Cosine{}, uniform(b, 1, rows, cols))
	queries := uniform(b, 2, 100, cols)
	timeSearches(b, "all", ix, queries)
	shuffled := testkit.Rand(3).Perm(rows)
	for _, n := range []int{rows / 1000, rows / 100, rows / 10, rows / 2, rows} {
		timeSearches(b, fmt.Sprintf("%d IDs", n), ix, queries, nn.WithIDs(shuffled[:n]))
		for _, size := range []int{15, 16, 127, 128} { // around those at which a subset is indexed
			batch := uniform(b, 2, size, cols)
			b.Run(fmt.Sprintf("%d IDs, batch of %d", n, size), func(b *testing.B) {
				for b.Loop() {
					_, err := ix.SearchBatch(b.Context(), batch, 10, nn.WithIDs(shuffled[:n]))
					require.NoError(b, err)
				}
			})
		}
	}
}

// BenchmarkFilter searches under filters that allow one row in so many, beside none.
func BenchmarkFilter(b *testing.B) {
	for _, cols := range []int{300, 3} {
		ix := newIndex(b, similarity.L2{}, uniform(b, 1, 500_000, cols))
		queries := uniform(b, 2, 100, cols)
		timeSearches(b, fmt.Sprintf("%d columns, none", cols), ix, queries)
		for _, share := range []int{2, 30, 1000, 100_000} {
			filter := nn.WithFilter(func(id int) bool { return id%share == 0 })
			timeSearches(b, fmt.Sprintf("%d columns, 1 in %d", cols, share), ix, queries, filter)
		}
	}
}

// BenchmarkOpen opens 500,000 × 300 from the page cache, and searches it there and in memory.
func BenchmarkOpen(b *testing.B) {
	const rows, cols = 500_000, 300
	ix := newIndex(b, similarity.Cosine{}, uniform(b, 1, rows, cols))
	queries := uniform(b, 2, 100, cols)
	path := filepath.Join(b.TempDir(), "index")
	require.NoError(b, ix.SaveFile(b.Context(), path))
	for name, opts := range map[string][]nn.OpenOption{
		"verified": nil, "unverified": {nn.WithoutVerification()},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				opened, err := nn.OpenIndex(b.Context(), nil, path, opts...)
				require.NoError(b, err)
				require.NoError(b, opened.Close())
			}
		})
	}
	before := testkit.LiveHeap()
	opened, err := nn.OpenIndex(b.Context(), nil, path)
	require.NoError(b, err)
	b.Logf("the heap holds %.4f%% of the rows", 100*(testkit.LiveHeap()-before)/(4*rows*cols))
	timeSearches(b, "search in memory", ix, queries)
	timeSearches(b, "search in the file", opened, queries)
	require.NoError(b, opened.Close())
}

// BenchmarkConcurrentSearches reports the memory that 300 searches at a time add to a sparse index
// of a million columns.
func BenchmarkConcurrentSearches(b *testing.B) {
	x := testkit.Documents(testkit.Rand(1), 200_000, 1_000_000, 50)
	baseline := testkit.LiveHeap()
	ix := newIndex(b, similarity.Cosine{}, x)
	for b.Loop() {
		testkit.MeasureChanges(b, baseline, func(*testkit.ChangeMeter) {
			var searches sync.WaitGroup
			for first := range 300 {
				searches.Go(func() {
					for i := range 30 {
						if _, err := ix.Search(b.Context(), x.RowView(30*first+i), 10); err != nil {
							b.Error(err)
						}
					}
				})
			}
			searches.Wait()
		})
	}
	runtime.KeepAlive(x)
	runtime.KeepAlive(ix)
}
