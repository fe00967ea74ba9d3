package lsh_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
)

// BenchmarkSearch shows that a hashed search allocates only its result.
func BenchmarkSearch(b *testing.B) {
	const n, cols = 60_000, 256
	for name, spread := range map[string]float64{"tables": 0.1, "scan": 0.8, "exact": 10} {
		b.Run(name, func(b *testing.B) {
			x := clusters(testkit.Rand(1), n, cols, n/100, spread)
			h := must(lsh.NewHyperplaneIndex(b.Context(), x, lsh.Config{}))
			q := x.RowView(0)
			b.ReportAllocs()
			for b.Loop() {
				must(h.Search(b.Context(), q, 10))
			}
		})
	}
}

// BenchmarkAddOne grows an index row by row.
func BenchmarkAddOne(b *testing.B) {
	const n = 1000
	grow := func(h anyIndex, x mat.RowViewer) func(*testing.B) {
		return func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				must(h.Add(b.Context(), x.RowView(i%n)))
			}
		}
	}
	dense := testkit.Float32(testkit.Gaussian(testkit.Rand(1), n, 384))
	b.Run("hyperplanes", grow(must(lsh.NewHyperplaneIndex(b.Context(), dense, lsh.Config{})), dense))
	texts := testkit.Documents(testkit.Rand(1), n, 100_000, 50)
	b.Run("minhash", grow(must(lsh.NewMinHashIndex(b.Context(), texts, lsh.Config{})), texts))
}

// BenchmarkChanges takes an index of 1,000,000 × 384 through its life, and reports for each stage
// the peak of its memory and the slowest change of one row. Run it whole, with -benchtime 1x.
func BenchmarkChanges(b *testing.B) {
	const rows, cols, distinct = 1_000_000, 384, 10_000
	ctx, rng := b.Context(), testkit.Rand(1)
	x := testkit.Float32(testkit.Gaussian(rng, distinct, cols))
	baseline := testkit.LiveHeap()
	h := must(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{}))
	upsert := func(m *testkit.ChangeMeter, id int) {
		m.Time(func() error { return h.Upsert(ctx, []int{id}, x.RowView(rng.IntN(distinct))) })
	}
	stage := func(name string, work func(*testkit.ChangeMeter)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				testkit.MeasureChanges(b, baseline, work)
			}
		})
	}
	stage("grow row by row", func(m *testkit.ChangeMeter) {
		for id := distinct; id < rows; id++ {
			upsert(m, id)
		}
	})
	stage("replace an eighth row by row", func(m *testkit.ChangeMeter) {
		for range rows / 8 {
			upsert(m, rng.IntN(rows))
		}
	})
	stage("remove 13% at once", func(m *testkit.ChangeMeter) {
		ids := rng.Perm(rows)
		require.NoError(b, h.Remove(ctx, ids[:rows*13/100]...))
		m.Time(func() error { return h.Remove(ctx, ids[rows-1]) })
	})
	runtime.KeepAlive(h)
}

// BenchmarkDuplicates groups 100,000 rows in crowds of nearly identical ones. The time should not
// grow with the size of a crowd.
func BenchmarkDuplicates(b *testing.B) {
	const n = 100_000
	ctx := b.Context()
	for _, size := range []int{100, 400, 2000, n} {
		x := clusters(testkit.Rand(1), n, 128, n/size, 0.02)
		x.Apply(func(_, _ int, v float64) float64 { return max(0, v) }, x)
		for name, h := range map[string]anyIndex{
			"hyperplanes": must(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{})),
			"minhash":     must(lsh.NewMinHashIndex(ctx, testkit.CSR(x), lsh.Config{})),
		} {
			b.Run(fmt.Sprintf("crowd=%d/%s", size, name), func(b *testing.B) {
				for b.Loop() {
					require.Len(b, must(h.Duplicates(ctx, 0.9))[0], size)
				}
			})
		}
	}
}

// BenchmarkOpen opens 200,000 × 256 from the page cache.
func BenchmarkOpen(b *testing.B) {
	ctx, path := b.Context(), filepath.Join(b.TempDir(), "index")
	x := testkit.Float32(testkit.Gaussian(testkit.Rand(1), 200_000, 256))
	require.NoError(b, must(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{})).SaveFile(ctx, path))
	for name, opts := range map[string][]nn.OpenOption{
		"verified": nil, "unverified": {nn.WithoutVerification()},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, must(lsh.OpenHyperplaneIndex(ctx, path, opts...)).Close())
			}
		})
	}
}
