package lsh_test

import (
	"bytes"
	"context"
	"io/fs"
	"math"
	"reflect"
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

// searches get their thresholds from k, under a filter, from a floor, or from both k and a floor.
var searches = []struct {
	k   int
	opt nn.Option
}{
	{1, nil},
	{4, nil},
	{2, nn.WithFilter(func(id int) bool { return id%3 > 0 })},
	{3, nn.WithFloor(0.6)},
	{nn.All, nn.WithFloor(0.8)},
}

func (o *outcome) add(lists [][]nn.Neighbor, stats []nn.Stats) {
	for i, s := range stats {
		if s.Strategy == nn.Exact {
			s.Candidates = 0 // which may vary
		}
		o.lists = append(o.lists, lists[i])
		o.stats = append(o.stats, s)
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
			alone := highdim.WithWorkers(ctx, 1)
			require.Equal(t, must(h.Graph(ctx, 3)), must(loaded.Graph(alone, 3)))
			require.Equal(t, pairsOf(h.Join(ctx, 0.8)), pairsOf(loaded.Join(alone, 0.8)))
		})
	}
}

func TestHardCasesAreAnsweredInFull(t *testing.T) {
	for _, f := range families() {
		t.Run(f.name, func(t *testing.T) {
			ctx, x := t.Context(), mat.DenseCopyOf(f.x)
			n, cols := x.Dims()
			for i := range n / 2 { // a crowd of identical rows, a zero row and rows of extreme scale
				x.SetRow(i, f.x.RawRowView(0))
			}
			for i, scale := range []float64{0, 1e-300, 1e300} {
				row := x.RowView(n - 1 - i).(*mat.VecDense)
				row.ScaleVec(scale, row)
			}
			h := f.build(ctx, f.form(x), lsh.Config{Recall: 0.9999})
			exact := must(nn.NewIndex(ctx, f.metric, f.form(x)))
			queries := mat.NewDense(4, cols, slices.Concat(x.RawRowView(0), x.RawMatrix().Data[(n-3)*cols:]))
			for _, k := range []int{1, 5, n + 1} {
				for _, opt := range []nn.Option{
					nil, nn.WithFloor(1), nn.WithFloor(2), nn.WithFloor(-1),
					nn.WithFilter(func(id int) bool { return id >= n-2 }),
				} {
					want := must(exact.SearchBatch(ctx, queries, k, opt))
					require.Equal(t, want, must(h.SearchBatch(ctx, queries, k, opt)))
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
		panicking := nn.WithFilter(func(int) bool { panic("filter") })
		require.Panics(t, func() { _, _ = h.SearchBatch(ctx, f.queries, 3, panicking) })
		cancelled, cancel := context.WithCancel(ctx)
		cancelling := nn.WithFilter(func(int) bool {
			cancel()
			return true
		})
		require.ErrorIs(t, errorOf(h.Graph(cancelled, 3, cancelling)), context.Canceled)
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
		{Bits: 4, Tables: 4, Recall: 0.9}, {Bits: 4, Tables: 4, Memory: 1},
		{Recall: 0.9, MaxCandidates: -1},
	} {
		require.ErrorIs(t, errorOf(lsh.NewHyperplaneIndex(ctx, x, c)), highdim.ErrInput, "%+v", c)
		require.ErrorIs(t, errorOf(lsh.NewMinHashIndex(ctx, x, c)), highdim.ErrInput, "%+v", c)
	}
	huge := lsh.Config{Bits: math.MaxInt, Tables: math.MaxInt}
	require.ErrorIs(t, errorOf(lsh.NewHyperplaneIndex(ctx, x, huge)), highdim.ErrTooLarge)
	require.ErrorIs(t, errorOf(lsh.NewHyperplaneIndex(ctx, nil, lsh.Config{})), highdim.ErrInput)
	withRecall := must(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{}))
	require.ErrorIs(t, errorOf(withRecall.Hashes(ctx, x)), highdim.ErrInput)
	_, err := lsh.NewMinHashIndex(ctx, mat.NewDense(1, 2, []float64{1, -2}), lsh.Config{})
	require.ErrorContains(t, err, "row 0, column 1")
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

func TestBothIndexesHaveEveryMethodOfTheExactOne(t *testing.T) {
	for _, h := range []any{new(lsh.HyperplaneIndex), new(lsh.MinHashIndex)} {
		for want, exact := range reflect.ValueOf(new(nn.Index)).Methods() {
			got := reflect.ValueOf(h).MethodByName(want.Name)
			require.True(t, got.IsValid(), "%T lacks %s", h, want.Name)
			require.Equal(t, exact.Type(), got.Type(), want.Name)
		}
	}
}

func TestUnusableIndexesGiveErrors(t *testing.T) {
	ctx, x := t.Context(), mat.NewDense(1, 2, []float64{1, 2})
	exact := must(nn.NewIndex(ctx, similarity.Cosine{}, x))
	closed := must(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{Bits: 1, Tables: 1}))
	require.NoError(t, closed.Close())
	require.ErrorIs(t, errorOf(closed.Hashes(ctx, x)), fs.ErrClosed)
	for _, err := range []error{
		errorOf(new(lsh.HyperplaneIndex).Hashes(ctx, x)),
		errorOf(new(lsh.MinHashIndex).Add(ctx, x)),
		errorOf(lsh.MeasureRecall(ctx, new(lsh.HyperplaneIndex), exact, x, 1)),
		errorOf(lsh.MeasureRecall(ctx, (*lsh.MinHashIndex)(nil), exact, x, 1)),
		errorOf(lsh.MeasureRecall(ctx, exact, (*lsh.HyperplaneIndex)(nil), x, 1)),
		errorOf(lsh.LoadMinHashIndex(ctx, (*bytes.Buffer)(nil))),
		errorOf(lsh.NewHyperplaneIndex(ctx, (*mat.Dense)(nil), lsh.Config{})),
	} {
		require.ErrorIs(t, err, highdim.ErrInput)
	}
}

func TestListsOfIDsLimitTheAnswer(t *testing.T) {
	for _, f := range families() {
		t.Run(f.name, func(t *testing.T) {
			ctx, rng := t.Context(), testkit.Rand(6)
			n, _ := f.x.Dims()
			h := f.build(ctx, f.form(f.x), lsh.Config{Recall: 0.9999})
			exact := must(nn.NewIndex(ctx, f.metric, f.form(f.x)))
			lists := make([][]int, f.queries.RawMatrix().Rows)
			for i := range lists { // some of the IDs are unknown
				lists[i] = rng.Perm(n + 50)[:[]int{0, 5, n / 2, n}[i%4]]
			}
			for _, opt := range []nn.Option{nn.WithIDs(lists[2]), nn.WithIDLists(lists)} {
				var stats []nn.Stats
				got := must(h.SearchBatch(ctx, f.queries, 2, opt, nn.WithStats(&stats)))
				require.Equal(t, must(exact.SearchBatch(ctx, f.queries, 2, opt)), got)
				require.Less(t, shareBy(stats, nn.Exact), 1.0, "long lists are hashed")
				require.Equal(t, 1.0, must(lsh.MeasureRecall(ctx, h, exact, f.queries, 2, opt)))
			}
			among := nn.WithIDs(lists[2])
			require.Equal(t, pairsOf(exact.Join(ctx, 0.85, among)), pairsOf(h.Join(ctx, 0.85, among)))
		})
	}
}
