package nn_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

const embeddingCols = 64

// embedder draws rows like embeddings: overlapping topics that vary in a few directions.
type embedder struct {
	rng           *rand.Rand
	basis, topics *mat.Dense
}

func newEmbedder(seed uint64, directions int) embedder {
	return newEmbedderOf(seed, directions, embeddingCols)
}

func newEmbedderOf(seed uint64, directions, cols int) embedder {
	rng := testkit.Rand(seed)
	basis := testkit.Gaussian(rng, directions, cols)
	return embedder{rng, basis, testkit.Gaussian(rng, 20, directions)}
}

func (e embedder) draw(n int) *mat.Dense {
	topics, directions := e.topics.Dims()
	latent := testkit.Gaussian(e.rng, n, directions)
	for i := range n {
		row := latent.RowView(i).(*mat.VecDense)
		row.AddVec(row, e.topics.RowView(e.rng.IntN(topics)))
	}
	var x mat.Dense
	x.Mul(latent, e.basis)
	values := x.RawMatrix().Data
	for i := range values {
		values[i] += e.rng.Float64() - 0.5
	}
	return &x
}

func partitioned(
	t testing.TB, m similarity.Metric, x mat.Matrix, opts ...nn.IndexOption,
) *nn.Index {
	ix, err := nn.NewIndex(t.Context(), m, x, append(opts, nn.WithPartitions())...)
	require.NoError(t, err)
	return ix
}

func batch(t testing.TB, ix *nn.Index, q mat.Matrix, k int, opts ...nn.Option) [][]nn.Neighbor {
	lists, err := ix.SearchBatch(t.Context(), q, k, opts...)
	require.NoError(t, err)
	return lists
}

// shareFound returns the mean recall, with a tie as a hit.
func shareFound(t testing.TB, want, got [][]nn.Neighbor) float64 {
	found, all := 0, 0
	for i, truth := range want {
		all += len(truth)
		for _, hit := range got[i] {
			if hit.Similarity >= truth[len(truth)-1].Similarity {
				found++
			}
		}
	}
	require.Positive(t, all)
	return float64(found) / float64(all)
}

// measured returns the recall of queries, and the share of them that went through cells.
func measured(
	t testing.TB, ix *nn.Index, q mat.Matrix, k int, stated float64, opts ...nn.Option,
) (recall, byCells float64) {
	var stats []nn.Stats
	got := batch(t, ix, q, k, append(opts, nn.WithRecall(stated), nn.WithStats(&stats))...)
	for _, s := range stats {
		if s.Strategy == nn.Partitions {
			byCells += 1 / float64(len(stats))
		}
	}
	return shareFound(t, batch(t, ix, q, k, opts...), got), byCells
}

// requireRecall checks the promise for queries like the rows.
func requireRecall(t *testing.T, ix *nn.Index, q mat.Matrix, k int, stated float64) {
	t.Helper()
	recall, byCells := measured(t, ix, q, k, stated)
	require.InDelta(t, 1, byCells, 1e-9, "k = %d at %v", k, stated)
	require.GreaterOrEqual(t, recall, stated-0.005, "k = %d", k)
	if recall > stated+0.02 {
		least, _ := measured(t, ix, q, k, 0.01)
		require.Equal(t, least, recall, "only the least search may find more; k = %d", k)
		require.Less(t, k, 10, "these rows need no more than the fixed least search")
	}
}

func TestTheMeasuredRecallIsTheStatedOne(t *testing.T) {
	e := newEmbedder(1, 16)
	// With this many queries, the standard error of a measured recall is at most 0.002.
	x, queries := e.draw(20_000), e.draw(20_000)
	for _, m := range []similarity.Metric{similarity.Cosine{}, similarity.L2{}, similarity.Dot{}} {
		t.Run(fmt.Sprintf("%T", m), func(t *testing.T) {
			ix := partitioned(t, m, x)
			for _, k := range []int{2, 10, 50} {
				for _, stated := range []float64{0.85, 0.95} {
					requireRecall(t, ix, queries, k, stated)
				}
			}
			requireRecall(t, ix, queries, 10, 0.99)
		})
	}
}

func TestPartitionsChangeNothingElse(t *testing.T) {
	e := newEmbedder(2, 10)
	x, queries, m := e.draw(5000), e.draw(20), similarity.Cosine{}
	ix, plain := partitioned(t, m, x), newIndex(t, m, x)
	exact := batch(t, plain, queries, 10)
	require.Equal(t, exact, batch(t, ix, queries, 10))
	require.Equal(t, exact, batch(t, ix, queries, 10, nn.WithRecall(1)))
	require.Equal(t, exact, batch(t, ix, queries, 10, nn.WithRecall(0.99999)))
	require.Equal(t, exact, batch(t, plain, queries, 10, nn.WithRecall(0.5)))
	everything := batch(t, plain, queries, nn.All)
	require.Equal(t, everything, batch(t, ix, queries, nn.All, nn.WithRecall(0.5)))
	require.Equal(t, drain(t, plain.Join(t.Context(), 0.97)),
		drain(t, ix.Join(t.Context(), 0.97, nn.WithRecall(0.5))))

	for i, hits := range batch(t, ix, queries, 10, nn.WithRecall(0.5)) {
		require.Len(t, hits, 10)
		require.Equal(t, nn.Merge(10, hits), hits, "in order, and each row once")
		for _, hit := range hits {
			score, err := m.Similarity(queries.RowView(i), x.RowView(hit.ID))
			require.NoError(t, err)
			require.Equal(t, score, hit.Similarity)
		}
	}
}

// Cells would be scanned to the last for the few rows that such a filter allows.
func TestARareFilterIsSearchedExactly(t *testing.T) {
	e := newEmbedder(3, 8)
	ix, queries := partitioned(t, similarity.L2{}, e.draw(6000)), e.draw(20)
	for oneIn, want := range map[int]nn.Strategy{5: nn.Partitions, 200: nn.Exact, 1e6: nn.Exact} {
		var stats []nn.Stats
		filter := nn.WithFilter(func(id int) bool { return id%oneIn == 0 })
		opts := []nn.Option{filter, nn.WithRecall(0.8), nn.WithStats(&stats)}
		lists := batch(t, ix, queries, 3, opts...)
		require.Equal(t, want, stats[7].Strategy, oneIn)
		require.Equal(t, lists[7], search(t, ix, queries.RowView(7), 3, opts...), oneIn)
		require.Equal(t, want, stats[0].Strategy, oneIn)
	}
}

func TestTheRecallHoldsOnAwkwardRows(t *testing.T) {
	const n = 5000
	cosine, l2, dot := similarity.Cosine{}, similarity.L2{}, similarity.Dot{}
	offset := func(_, _ int, v float64) float64 { return v + 1e6 }
	times := func(f float64) func(int, int, float64) float64 {
		return func(_, _ int, v float64) float64 { return f * v }
	}
	lengths := testkit.Gaussian(testkit.Rand(1), n, 1)
	for name, c := range map[string]struct {
		metric  similarity.Metric
		rows    func(i, j int, v float64) float64
		queries bool // are changed like the rows
	}{
		"offset, L2":     {l2, offset, true},
		"offset, Cosine": {cosine, offset, true},
		"offset, Dot":    {dot, offset, true},
		"tiny":           {l2, times(1e-12), true},
		"huge":           {l2, times(1e20), true},
		"uneven lengths": {dot, func(i, _ int, v float64) float64 {
			return v * math.Exp(2*lengths.At(i, 0))
		}, false},
		"outliers": {dot, func(i, _ int, v float64) float64 {
			return v * []float64{0, 1e-200, 1e12, 1e30, 1}[min(i%3000, 4)]
		}, false},
		"all alike": {cosine, func(_, j int, _ float64) float64 { return float64(j) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEmbedder(5, 12)
			x, queries := e.draw(n), e.draw(500)
			x.Apply(c.rows, x)
			if c.queries {
				queries.Apply(c.rows, queries)
			}
			recall, _ := measured(t, partitioned(t, c.metric, x), queries, 10, 0.9)
			require.GreaterOrEqual(t, recall, 0.895)
		})
	}
}

// Rows that are crowds of copies find each other at no effort, and a new query does not.
func TestTheRecallHoldsAmongCrowds(t *testing.T) {
	const n = 12_000
	for name, c := range map[string]struct {
		original func(row int) int
		jitter   float64
		k        int
	}{
		"more copies than k":       {func(i int) int { return i / 15 }, 0, 10},
		"fewer near copies than k": {func(i int) int { return i / 8 }, 1e-2, 10},
		"a few large crowds":       {func(i int) int { return max(i%10, i-3*n/4) }, 0, 1},
	} {
		e := newEmbedder(6, 12)
		distinct, x := e.draw(n/4), mat.NewDense(n, embeddingCols, nil)
		x.Apply(func(i, j int, _ float64) float64 {
			return distinct.At(c.original(i), j) + c.jitter*e.rng.NormFloat64()
		}, x)
		recall, byCells := measured(t, partitioned(t, similarity.L2{}, x), e.draw(2000), c.k, 0.9)
		require.InDelta(t, 1, byCells, 1e-9, name)
		require.GreaterOrEqual(t, recall, 0.895, name)
	}
}

func TestRowsWithoutStructureAreSearchedExactly(t *testing.T) {
	rng := testkit.Rand(7)
	ix := partitioned(t, similarity.Cosine{}, testkit.Gaussian(rng, 6000, 128))
	_, byCells := measured(t, ix, testkit.Gaussian(rng, 10, 128), 10, 0.95)
	require.Zero(t, byCells)
}

// replace upserts rows of a kind under the IDs [lo, hi), some at a time.
func replace(ctx context.Context, t *testing.T, ix *nn.Index, e embedder, lo, hi, atOnce int) {
	x := e.draw(hi - lo)
	for first := lo; first < hi; first += atOnce {
		ids := make([]int, min(atOnce, hi-first))
		for i := range ids {
			ids[i] = first + i
		}
		require.NoError(t, ix.Upsert(ctx, ids, x.Slice(first-lo, first-lo+len(ids), 0, embeddingCols)))
	}
}

func TestTheRecallHoldsAsAnIndexGrowsAndChangesKind(t *testing.T) {
	smallSegments(t, 1<<20)
	ctx, before, after := t.Context(), newEmbedder(8, 8), newEmbedder(9, 12)
	ix := partitioned(t, similarity.Cosine{}, before.draw(1))

	var searches sync.WaitGroup
	stop, query := make(chan struct{}), before.draw(1).RowView(0)
	searches.Go(func() {
		for range stop {
			if _, err := ix.Search(ctx, query, 10, nn.WithRecall(0.9)); err != nil {
				t.Error(err)
			}
		}
	})
	for lo := 0; lo < 9000; lo += 100 {
		stop <- struct{}{}
		replace(ctx, t, ix, before, lo, lo+100, 20)
	}
	close(stop)
	searches.Wait()
	requireRecall(t, ix, before.draw(2000), 10, 0.9)

	replace(ctx, t, ix, after, 0, 8500, 2125)
	replace(ctx, t, ix, after, 8500, 9000, 100)
	requireRecall(t, ix, after.draw(2000), 10, 0.9)

	require.NoError(t, ix.Remove(ctx, ix.IDs()[100:]...))
	recall, byCells := measured(t, ix, after.draw(10), 10, 0.5)
	require.Equal(t, []float64{1, 0}, []float64{recall, byCells})
}

// One index has one worker, and the other has three and is saved and opened again all along, also
// in the middle of a retraining.
func TestTheSameHistoryGivesTheSameAnswers(t *testing.T) {
	smallSegments(t, 1<<19)
	e := newEmbedder(10, 10)
	x, queries, samples := e.draw(4200), e.draw(40), e.draw(100)
	var indexes [2]*nn.Index
	var contexts [2]context.Context
	for i := range indexes {
		contexts[i] = highdim.WithWorkers(t.Context(), 1+2*i)
		ix, err := nn.NewIndex(contexts[i], similarity.L2{}, x,
			nn.WithPartitions(), nn.WithSeed(5), nn.WithSampleQueries(samples))
		require.NoError(t, err)
		indexes[i] = ix
	}
	folder := t.TempDir()
	for round, lo := 0, 0; round <= 40; round++ {
		n := 20 // which pays for about a quarter of a retraining, and one is due by 700 rows
		if round == 40 {
			n = 1040 // which waits for all of one
		}
		for i, ix := range indexes {
			replace(contexts[i], t, ix, newEmbedder(uint64(lo), 10), lo, lo+n, n)
		}
		lo += n
		path := filepath.Join(folder, fmt.Sprint(round))
		require.NoError(t, os.WriteFile(path, saved(t, indexes[1]), 0o600))
		indexes[1] = open(t, path)
		want := batch(t, indexes[0], queries, 10, nn.WithRecall(0.8))
		require.Equal(t, want, batch(t, indexes[1], queries, 10, nn.WithRecall(0.8)))
		require.Equal(t, want[7], search(t, indexes[1], queries.RowView(7), 10, nn.WithRecall(0.8)))
	}
	require.True(t, bytes.Equal(saved(t, indexes[0]), saved(t, indexes[1])))
}

func TestDamagedPartitionsNeverCrash(t *testing.T) {
	e, ctx := newEmbedder(11, 6), t.Context()
	x, queries := testkit.Float32(e.draw(4200).Slice(0, 4200, 0, 8)), e.draw(4).Slice(0, 4, 0, 8)
	whole := saved(t, partitioned(t, similarity.L2{}, x))
	start := len(saved(t, newIndex(t, similarity.L2{}, x))) - 200
	path := filepath.Join(t.TempDir(), "index")
	for i := range 120 {
		file := slices.Clone(whole)
		at := start + e.rng.IntN(len(file)-start-1)
		if i%3 == 0 { // the headers, the centres and the cells' lengths
			at = start + e.rng.IntN(8000)
		}
		copy(file[at:], [][]byte{{0xff, 0xff}, {0xff, 0x7f}, {0}, {byte(e.rng.Uint32())}}[i%4])
		require.NoError(t, os.WriteFile(path, resummed(file), 0o600))
		ix, err := nn.OpenIndex(ctx, nil, path)
		if err != nil {
			requireRefusal(t, err)
			continue
		}
		batch(t, ix, queries, 10, nn.WithRecall(0.9))
		if i%40 == 0 {
			require.NoError(t, ix.Remove(ctx, ix.IDs()[:30]...))
			_, err = ix.Add(ctx, testkit.Float32(e.draw(300).Slice(0, 300, 0, 8)))
			require.NoError(t, err)
		}
		require.NoError(t, ix.Close())
	}
}

func TestPartitionsRefuseWhatTheyCannotServe(t *testing.T) {
	ctx, x := t.Context(), mat.NewDense(2, 2, []float64{1, 2, 3, 4})
	refused := func(m similarity.Metric, x mat.Matrix, opts ...nn.IndexOption) {
		t.Helper()
		_, err := nn.NewIndex(ctx, m, x, opts...)
		require.ErrorIs(t, err, highdim.ErrInput)
	}
	cells, l2 := nn.WithPartitions(), similarity.L2{}
	refused(similarity.Jaccard{}, x, cells)
	refused(manhattan{}, x, cells)
	refused(l2, testkit.CSR(x), cells)
	refused(l2, x, nn.WithSampleQueries(x))
	refused(l2, x, cells, nn.WithSampleQueries(nil))
	refused(l2, x, cells, nn.WithSampleQueries(mat.NewDense(1, 3, nil)))
	refused(l2, x, cells, nn.WithSampleQueries(mat.NewDense(1, 2, []float64{1, math.NaN()})))
	for _, recall := range []float64{0, -1, 1.01, math.NaN()} {
		_, err := partitioned(t, l2, x).Search(ctx, vec(1, 1), 1, nn.WithRecall(recall))
		require.ErrorIs(t, err, highdim.ErrInput)
	}
}
