package lsh_test

import (
	"bytes"
	"context"
	"math"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// outcome is the answers to several kinds of search, and how they were reached.
type outcome struct {
	lists [][]nn.Neighbor
	stats []nn.Stats
}

var searches = []struct {
	k   int
	opt nn.Option
}{{1, nil}, {4, nil}, {2, nn.WithFilter(func(id int) bool { return id%3 > 0 })}, {3, nn.WithFloor(0.6)}, {nn.All, nn.WithFloor(0.8)}}

func (o *outcome) add(lists [][]nn.Neighbor, stats []nn.Stats) {
	for i, s := range stats {
		if s.Strategy == nn.Exact {
			s.Candidates = 0 // which may vary
		}
		o.lists, o.stats = append(o.lists, lists[i]), append(o.stats, s)
	}
}

func inBatches(ctx context.Context, h anyIndex, queries mat.Matrix) (o outcome) {
	var stats []nn.Stats
	for _, s := range searches {
		lists := must(h.SearchBatch(ctx, queries, s.k, s.opt, nn.WithStats(&stats)))
		o.add(lists, stats)
	}
	return o
}

func oneByOne(ctx context.Context, h anyIndex, queries *mat.Dense) (o outcome) {
	var stats []nn.Stats
	for _, s := range searches {
		for i := range queries.RawMatrix().Rows {
			hits := must(h.Search(ctx, queries.RowView(i), s.k, s.opt, nn.WithStats(&stats)))
			o.add([][]nn.Neighbor{hits}, stats)
		}
	}
	return o
}

func TestAnswersDependOnTheLiveRowsAlone(t *testing.T) {
	for _, f := range families() {
		t.Run(f.name, func(t *testing.T) {
			ctx, rng := t.Context(), testkit.Rand(5)
			n, cols := f.x.Dims()
			rows := func(lo, hi int) mat.Matrix { return f.form(f.x.Slice(lo, hi, 0, cols)) }
			h := f.build(ctx, noRows(cols, f.sparse), lsh.Config{Recall: 0.3, Seed: 1})
			for lo := 0; lo < n; lo += 40 {
				must(h.Add(ctx, rows(lo, lo+40)))
				must(h.Search(ctx, f.queries.RowView(0), 1))
			}
			require.NoError(t, h.Upsert(ctx, []int{700, 3, 5000}, rows(10, 13)))
			gone := rng.Perm(n)[:90]
			require.NoError(t, h.Remove(ctx, gone...))

			want := inBatches(ctx, h, f.queries)
			require.Greater(t, shareBy(want.stats, f.uses), 0.4)
			for _, hit := range slices.Concat(want.lists...) {
				require.NotContains(t, gone, hit.ID)
			}
			require.Equal(t, want, oneByOne(ctx, h, f.queries))
			require.Equal(t, want, inBatches(highdim.WithWorkers(ctx, 7), h, testkit.CSR(f.queries)))

			var saved bytes.Buffer
			require.NoError(t, h.Save(ctx, &saved))
			for range kernel.Paths() {
				require.Equal(t, want, inBatches(ctx, f.load(ctx, bytes.NewReader(saved.Bytes())), f.queries))
			}
			loaded := f.load(ctx, &saved)
			require.Equal(t, must(h.Graph(ctx, 3)), must(loaded.Graph(highdim.WithWorkers(ctx, 1), 3)))
			require.Equal(t, pairsOf(h.Join(ctx, 0.8)), pairsOf(loaded.Join(highdim.WithWorkers(ctx, 1), 0.8)))
		})
	}
}

func TestHardCasesAreAnsweredInFull(t *testing.T) {
	for _, f := range families() {
		t.Run(f.name, func(t *testing.T) {
			ctx, x := t.Context(), mat.DenseCopyOf(f.x)
			n, cols := x.Dims()
			for i := range n / 2 { // a crowd of identical rows, a zero row and rows of wild scale
				x.SetRow(i, f.x.RawRowView(0))
			}
			for i, scale := range []float64{0, 1e-300, 1e300} {
				row := x.RowView(n - 1 - i).(*mat.VecDense)
				row.ScaleVec(scale, row)
			}
			h, exact := f.build(ctx, f.form(x), lsh.Config{Recall: 0.9999}), must(nn.NewIndex(ctx, f.metric, f.form(x)))
			queries := mat.NewDense(4, cols, slices.Concat(x.RawRowView(0), x.RawMatrix().Data[(n-3)*cols:]))
			for _, k := range []int{1, 5, n + 1} {
				for _, opt := range []nn.Option{nil, nn.WithFloor(1), nn.WithFloor(2), nn.WithFloor(-1), nn.WithFilter(func(id int) bool { return id >= n-2 })} {
					require.Equal(t, must(exact.SearchBatch(ctx, queries, k, opt)), must(h.SearchBatch(ctx, queries, k, opt)))
				}
			}
		})
	}
}

func TestSearchesRunBesideChanges(t *testing.T) {
	for _, f := range families()[1:4] {
		ctx := t.Context()
		h := f.build(ctx, f.form(f.x), lsh.Config{})
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() {
				for i := range 300 {
					hits, err := h.Search(ctx, f.x.RowView(i), 1)
					assert.NoError(t, err)
					assert.Equal(t, []nn.Neighbor{{ID: i, Similarity: 1}}, hits)
				}
			})
		}
		for i := range 300 {
			require.NoError(t, h.Upsert(ctx, []int{i}, f.x.RowView(i)))
		}
		wg.Wait()
	}
}

func TestFailuresLeaveTheIndexUsable(t *testing.T) {
	for _, f := range families() {
		ctx := t.Context()
		h := f.build(ctx, f.form(f.x), lsh.Config{})
		want := inBatches(ctx, h, f.queries)
		require.Panics(t, func() { _, _ = h.SearchBatch(ctx, f.queries, 3, nn.WithFilter(func(int) bool { panic("filter") })) })
		cancelled, cancel := context.WithCancel(ctx)
		require.ErrorIs(t, errorOf(h.Graph(cancelled, 3, nn.WithFilter(func(int) bool { cancel(); return true }))), context.Canceled)
		cancel()
		bad := mat.DenseCopyOf(f.queries)
		bad.Set(1, 0, math.NaN())
		require.ErrorContains(t, errorOf(h.Add(ctx, bad)), "row 1, column 0")
		require.Equal(t, want, inBatches(ctx, h, f.queries))
	}
}

func TestBadSettings(t *testing.T) {
	ctx, x := t.Context(), mat.NewDense(1, 2, []float64{1, 2})
	for _, c := range []lsh.Config{
		{Recall: -0.1}, {Recall: 1.1}, {Recall: math.NaN()}, {Memory: -1}, {Memory: math.NaN()},
		{Bits: 4}, {Tables: 4}, {MaxCandidates: 4}, {Bits: -1, Tables: 1},
		{Bits: 4, Tables: 4, Recall: 0.9}, {Bits: 4, Tables: 4, Memory: 1}, {Recall: 0.9, MaxCandidates: -1},
	} {
		require.ErrorIs(t, errorOf(lsh.NewHyperplaneIndex(ctx, x, c)), highdim.ErrInput, "%+v", c)
		require.ErrorIs(t, errorOf(lsh.NewMinHashIndex(ctx, x, c)), highdim.ErrInput, "%+v", c)
	}
	require.ErrorIs(t, errorOf(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{Bits: math.MaxInt, Tables: math.MaxInt})), highdim.ErrTooLarge)
	require.ErrorIs(t, errorOf(lsh.NewHyperplaneIndex(ctx, nil, lsh.Config{})), highdim.ErrInput)
	require.ErrorIs(t, errorOf(must(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{})).Hashes(ctx, x)), highdim.ErrInput)
	require.ErrorContains(t, errorOf(lsh.NewMinHashIndex(ctx, mat.NewDense(1, 2, []float64{1, -2}), lsh.Config{})), "row 0, column 1")
}

func TestOneEntryAmongABillionColumns(t *testing.T) {
	ctx, x := t.Context(), sparse.NewCSR(1, 1<<30, []int{0, 1}, []int{1<<30 - 1}, []float64{2})
	for _, h := range []anyIndex{
		must(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{Bits: 104, Tables: 159})),
		must(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{Memory: 9})),
		must(lsh.NewMinHashIndex(ctx, x, lsh.Config{})),
	} {
		require.Equal(t, [][]nn.Neighbor{{{ID: 0, Similarity: 1}}}, must(h.SearchBatch(ctx, x, 5)))
	}
}

func TestSavedFilesKeepTheirFormat(t *testing.T) {
	ctx := t.Context()
	x := mat.NewDense(3, 4, []float64{1, 0, 2, 0, 1, 0.5, 2, 0, 0, 3, 0, 1})
	hyperplanes := func(b []byte) (anyIndex, error) { return lsh.LoadHyperplaneIndex(ctx, bytes.NewReader(b)) }
	minHash := func(b []byte) (anyIndex, error) { return lsh.LoadMinHashIndex(ctx, bytes.NewReader(b)) }
	for name, c := range map[string]struct {
		h           anyIndex
		load, wrong func([]byte) (anyIndex, error)
	}{
		"textbook":   {must(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{Bits: 3, Tables: 2, MaxCandidates: -1, Seed: 1})), hyperplanes, minHash},
		"hyperplane": {must(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{Recall: 0.9, Memory: 2, Seed: 1})), hyperplanes, minHash},
		"exact":      {must(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{Recall: 1})), hyperplanes, minHash},
		"minhash":    {must(lsh.NewMinHashIndex(ctx, testkit.CSR(x), lsh.Config{Seed: 1})), minHash, hyperplanes},
	} {
		var now bytes.Buffer
		require.NoError(t, c.h.Save(ctx, &now))
		path := "testdata/" + name + "-v1.bin"
		saved := must(os.ReadFile(path))
		require.Equal(t, must(c.h.Graph(ctx, 2)), must(must(c.load(saved)).Graph(ctx, 2)))
		require.ErrorIs(t, errorOf(c.wrong(saved)), highdim.ErrInput)
		require.ErrorContains(t, errorOf(nn.LoadIndex(ctx, nil, &now)), "package lsh")
		for i := range saved {
			require.ErrorIs(t, errorOf(c.load(saved[:i])), highdim.ErrDamaged)
			saved[i] ^= 4
			require.ErrorIs(t, errorOf(c.load(saved)), highdim.ErrDamaged)
			saved[i] ^= 4
		}
	}
	var plain bytes.Buffer
	require.NoError(t, must(nn.NewIndex(ctx, similarity.Cosine{}, x)).Save(ctx, &plain))
	require.ErrorContains(t, errorOf(hyperplanes(plain.Bytes())), "package nn")
}
