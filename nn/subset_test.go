package nn_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/index"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// smallSegments makes the test's indexes have segments of so many bytes.
func smallSegments(t testing.TB, bytes int) {
	was := index.SegmentBytes
	index.SegmentBytes = bytes
	t.Cleanup(func() { index.SegmentBytes = was })
}

// listed returns the filter that a list of IDs should act as.
func listed(ids []int) nn.Option {
	set := map[int]bool{}
	for _, id := range ids {
		set[id] = true
	}
	return nn.WithFilter(func(id int) bool { return set[id] })
}

func TestAListOfIDsActsAsAFilterOnAPlainScan(t *testing.T) {
	smallSegments(t, 60<<10)
	const rows, asked = 2400, 20
	ctx := t.Context()
	for i, m := range append(builtIn, manhattan{}) {
		rng := testkit.Rand(uint64(i) + *extraSeed)
		// IDs are close together or far apart, and rows suit a tree, bytes or postings.
		step := []int{1, 100_003}[i%2]
		for form, cols := range []int{1, 20, 30} {
			x := generate(rng, "counts", m, rows, cols, 9)
			var empty mat.Matrix = uniform(t, 1, 0, cols)
			if form == 2 {
				empty = testkit.Documents(rng, 0, cols, 1)
			}
			ix := newIndex(t, m, empty)
			oracle := model{m, map[int]mat.Vector{}}
			ids := rng.Perm(rows)
			for row := range ids {
				ids[row] *= step
				oracle.rows[ids[row]] = x.RowView(row)
			}
			for lo := 0; lo < rows; lo += rows / 2 {
				require.NoError(t, ix.Upsert(ctx, ids[lo:lo+rows/2], x.Slice(lo, lo+rows/2, 0, cols)))
			}
			require.NoError(t, ix.Remove(ctx, ids[:30]...))
			for _, id := range ids[:30] {
				delete(oracle.rows, id)
			}

			queries := rowsOf(x, 20, 20+asked)
			rankings := oracle.rankings(t, queries)
			lists := make([][]int, asked)
			for q := range lists {
				lists[q] = []int{-1, math.MaxInt, rows * step}
				for range []int{0, 3, 60, 700, 3 * rows}[q%5] {
					lists[q] = append(lists[q], ids[rng.IntN(rows)])
				}
			}
			own, err := ix.SearchBatch(ctx, queries, 5, nn.WithIDLists(lists))
			require.NoError(t, err)
			for q, list := range lists {
				want := cut(rankings[q], 5, listed(list))
				require.Equal(t, want, own[q])
				require.Equal(t, want, search(t, ix, queries.RowView(q), 5, nn.WithIDs(list)))
			}
			for _, list := range lists[:5] {
				shared, err := ix.SearchBatch(ctx, queries, 5, nn.WithIDs(list))
				require.NoError(t, err)
				for q := range shared {
					require.Equal(t, cut(rankings[q], 5, listed(list)), shared[q])
				}
			}
		}
	}
}

func TestAListLimitsGraphsJoinsAndGroups(t *testing.T) {
	ctx, rng := t.Context(), testkit.Rand(1)
	x := generate(rng, "counts", similarity.Cosine{}, 300, 4, 9)
	ix := newIndex(t, similarity.Cosine{}, x)
	for _, n := range []int{0, 30, 250} {
		ids := rng.Perm(320)[:n]
		for _, call := range []func(nn.Option) (any, error){
			func(o nn.Option) (any, error) { return ix.Graph(ctx, 3, o) },
			func(o nn.Option) (any, error) { return ix.Duplicates(ctx, 0.95, o) },
			func(o nn.Option) (any, error) { return drain(t, ix.Join(ctx, 0.95, o)), nil },
			func(o nn.Option) (any, error) { return drain(t, ix.JoinWith(ctx, x, 0.95, o)), nil },
		} {
			want, err := call(listed(ids))
			require.NoError(t, err)
			got, err := call(nn.WithIDs(ids))
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	}
}

func TestListsCombineAndAnEmptyOneAllowsNothing(t *testing.T) {
	ix := newIndex(t, similarity.L2{}, mat.NewDense(5, 1, []float64{0, 1, 2, 3, 4}))
	found := func(opts ...nn.Option) []int { return idsOf(search(t, ix, vec(0), 9, opts...)) }
	low, odd := nn.WithIDs([]int{2, 1, 0, 3}), nn.WithIDLists([][]int{{3, 1, 5}})
	require.Empty(t, found(nn.WithIDs(nil)))
	require.Empty(t, found(nn.WithIDLists([][]int{nil})))
	require.Empty(t, found(low, nn.WithIDs(nil)))
	require.Equal(t, []int{2, 3}, found(low, nn.WithIDs([]int{4, 3, 2})))
	require.Equal(t, []int{1, 3}, found(odd, low))
	require.Equal(t, []int{3}, found(odd, nn.WithIDLists([][]int{{3, 4}})))
	require.Equal(t, []int{0, 2}, found(low, nn.WithFilter(func(id int) bool { return id%2 == 0 })))

	two := nn.WithIDLists([][]int{{1}, {2}})
	for _, opts := range [][]nn.Option{{two}, {nn.WithIDLists(nil)}, {two, odd}} {
		_, err := ix.Search(t.Context(), vec(0), 1, opts...)
		require.ErrorIs(t, err, highdim.ErrInput)
	}
	_, err := ix.Duplicates(t.Context(), 0, odd)
	require.ErrorIs(t, err, highdim.ErrInput)
}

func TestASelectiveFilterLosesNothingInATree(t *testing.T) {
	x := generate(testkit.Rand(1), "plain", similarity.L2{}, 20000, 2, 9)
	ix := newIndex(t, similarity.L2{}, x)
	ranking := modelOf(similarity.L2{}, x).ranking(t, vec(1, 1), -1)
	for _, share := range []int{3, 200, 5000} {
		filter := nn.WithFilter(func(id int) bool { return id%share == 0 })
		require.True(t, slices.Equal(cut(ranking, 10, filter), search(t, ix, vec(1, 1), 10, filter)))
	}
}
