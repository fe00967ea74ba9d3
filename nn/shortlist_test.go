package nn_test

import (
	"math"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// A long batch on sparse rows takes methods that a single search does not. Single searches are
// checked against a plain scan elsewhere, and are the oracle here.

// changedIndex returns an index of x that has had rows added, replaced and removed, among them a
// zero row. Its segments overlap in their IDs, and one is too small for a structure.
func changedIndex(t *testing.T, m similarity.Metric, x *sparse.CSR) *nn.Index {
	ctx := t.Context()
	ix := newIndex(t, m, x)
	n, cols := x.Dims()
	ids := testkit.Rand(1).Perm(n)
	require.NoError(t, ix.Upsert(ctx, ids[:100], weighted(5, 100, cols, 8)))
	require.NoError(t, ix.Remove(ctx, ids[100:200]...))
	for _, row := range []mat.Vector{x.RowView(7), sparse.NewVector(cols, nil, nil)} {
		_, err := ix.Add(ctx, row)
		require.NoError(t, err)
	}
	return ix
}

// searchEach returns the k nearest other rows of each stored row, from single searches.
func searchEach(t *testing.T, ix *nn.Index, k int, opts ...nn.Option) [][]nn.Neighbor {
	var lists [][]nn.Neighbor
	for _, id := range ix.IDs() {
		row, err := ix.Row(id)
		require.NoError(t, err)
		hits := search(t, ix, row, min(k, math.MaxInt-1)+1, opts...)
		hits = slices.DeleteFunc(hits, func(h nn.Neighbor) bool { return h.ID == id })
		lists = append(lists, hits[:min(k, len(hits))])
	}
	return lists
}

func requireGraph(t *testing.T, want [][]nn.Neighbor, ix *nn.Index, k int, opts ...nn.Option) {
	t.Helper()
	got, err := ix.Graph(t.Context(), k, opts...)
	require.NoError(t, err)
	require.Len(t, got, len(want))
	for i := range want {
		if !slices.Equal(want[i], got[i]) {
			require.Equal(t, want[i], got[i], "list %d", i)
		}
	}
}

func TestLongJoinsMatchSingleSearches(t *testing.T) {
	const threshold = 0.85
	ctx, rng := t.Context(), testkit.Rand(*extraSeed)
	x := copiesOf(rng, weighted(*extraSeed, 7000, 1<<20, 10), 2, 1)
	allowed := nn.WithFilter(func(id int) bool { return id%10 != 3 })
	for _, m := range []similarity.Metric{similarity.Cosine{}, similarity.Jaccard{}} {
		ix := changedIndex(t, m, x)
		_, err := ix.Add(ctx, sparse.NewVector(1<<20, []int{0}, []float64{1e200}))
		require.NoError(t, err)
		lists := searchEach(t, ix, nn.All, nn.WithFloor(threshold), allowed)
		requireGraph(t, lists, ix, nn.All, nn.WithFloor(threshold), allowed)

		var want []nn.Pair
		for i, a := range ix.IDs() {
			slices.SortFunc(lists[i], func(x, y nn.Neighbor) int { return x.ID - y.ID })
			for _, h := range lists[i] {
				if h.ID > a && a%10 != 3 {
					want = append(want, nn.Pair{A: a, B: h.ID, Similarity: h.Similarity})
				}
			}
		}
		require.Greater(t, len(want), 500)
		require.True(t, slices.Equal(want, drain(t, ix.Join(ctx, threshold, allowed))))
		groups, err := ix.Duplicates(ctx, threshold, allowed)
		require.NoError(t, err)
		require.Equal(t, components(want), groups)
	}
}

func TestLongGraphsMatchSingleSearches(t *testing.T) {
	rng := testkit.Rand(*extraSeed)
	signed := weighted(*extraSeed, 4300, 300, 12)
	for k := range signed.RawMatrix().Data {
		signed.RawMatrix().Data[k] *= rng.NormFloat64()
	}
	for name, x := range map[string]*sparse.CSR{
		"short rows": weighted(*extraSeed, 4500, 5000, 6),
		"long rows":  weighted(*extraSeed, 4300, 5000, 90),
		"tied sums":  testkit.Documents(rng, 4500, 2000, 8),
		"signed":     signed,
	} {
		t.Run(name, func(t *testing.T) {
			ix := changedIndex(t, similarity.Cosine{}, x)
			_, cols := x.Dims()
			for _, noise := range []float64{0, 1e-5} { // crowds that overflow a shortlist
				_, err := ix.Add(t.Context(), copiesOf(rng, weighted(9, 3, cols, 10), 40, noise))
				require.NoError(t, err)
			}
			requireGraph(t, searchEach(t, ix, 7), ix, 7)
		})
	}
}
