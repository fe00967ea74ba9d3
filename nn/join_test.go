package nn_test

import (
	"context"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// components returns what Index.Duplicates should for some pairs, by a breadth-first search.
func components(pairs []nn.Pair) [][]int {
	unvisited := map[int][]int{} // each ID's partners
	for _, p := range pairs {
		unvisited[p.A] = append(unvisited[p.A], p.B)
		unvisited[p.B] = append(unvisited[p.B], p.A)
	}
	var groups [][]int
	for _, first := range slices.Sorted(maps.Keys(unvisited)) {
		var group []int
		for queue := []int{first}; len(queue) > 0; queue = queue[1:] {
			id := queue[0]
			if partners, ok := unvisited[id]; ok {
				delete(unvisited, id)
				group = append(group, id)
				queue = append(queue, partners...)
			}
		}
		if group != nil {
			slices.Sort(group)
			groups = append(groups, group)
		}
	}
	return groups
}

func TestJoinsMatchAPlainScan(t *testing.T) {
	ctx := t.Context()
	for seed, kind := range testkit.HostileKinds() {
		for _, m := range metricsFor(seed) {
			x := generate(testkit.Rand(uint64(seed)+*extraSeed), kind, m, 130, 120, 1.5)
			oracle := modelOf(m, x)
			// A threshold that some pair meets exactly.
			threshold := oracle.ranking(t, x.RowView(5), 5)[seed%3].Similarity
			want := oracle.pairs(t, threshold)
			for _, stored := range []mat.Matrix{x, testkit.CSR(x)} {
				ix := newIndex(t, m, stored)
				require.True(t, slices.Equal(want, drain(t, ix.Join(ctx, threshold))), "%s, %T", kind, m)
				both := drain(t, ix.JoinWith(ctx, x, threshold))
				both = slices.DeleteFunc(both, func(p nn.Pair) bool { return p.A >= p.B })
				require.True(t, slices.Equal(want, both), "%s, %T", kind, m)
				groups, err := ix.Duplicates(ctx, threshold)
				require.NoError(t, err)
				require.Equal(t, components(want), groups, "%s, %T", kind, m)
			}
		}
	}
}

// High thresholds take the path that leaves common columns out.
func TestPrunedJoinsOnText(t *testing.T) {
	rng := testkit.Rand(7 + *extraSeed)
	x := testkit.Documents(rng, 6000, 3000, 6)
	raw := x.RawMatrix()
	for k, j := range raw.Ind {
		raw.Data[k] *= float64(min(j, 200)+20) / 200
	}
	for m, floors := range map[similarity.Metric][]float64{
		similarity.Cosine{}:  {0.5, 0.7, 0.9, 1},
		similarity.Jaccard{}: {0.3, 0.6, 0.9},
		similarity.L2{}:      {-1, -0.3, 0},
		similarity.Dot{}:     {1, 4},
	} {
		ix := newIndex(t, m, x)
		oracle := modelOf(m, x)
		for id := range 60 {
			ranking := oracle.ranking(t, x.RowView(id), -1)
			for _, floor := range append(floors, ranking[2].Similarity) {
				want := cut(ranking, nn.All, nn.WithFloor(floor))
				require.Equal(t, want, search(t, ix, x.RowView(id), nn.All, nn.WithFloor(floor)))
			}
		}
	}
}

func TestJoinFilterAppliesToBothRows(t *testing.T) {
	ix := newIndex(t, manhattan{}, mat.NewDense(4, 1, []float64{0, 0, 0, 0}))
	odd := nn.WithFilter(func(id int) bool { return id%2 == 1 })
	require.Equal(t, []nn.Pair{{A: 1, B: 3}}, drain(t, ix.Join(t.Context(), 0, odd)))
	groups, err := ix.Duplicates(t.Context(), 0, odd)
	require.NoError(t, err)
	require.Equal(t, [][]int{{1, 3}}, groups)
}

func TestJoinCanBeLeftOrCancelled(t *testing.T) {
	// With one worker, these rows take several waves.
	ctx, cancel := context.WithCancel(highdim.WithWorkers(t.Context(), 1))
	defer cancel()
	ix := newIndex(t, similarity.L2{}, mat.NewDense(1000, 2, nil))
	for p, err := range ix.Join(ctx, 0) {
		require.NoError(t, err)
		require.Equal(t, nn.Pair{A: 0, B: 1}, p)
		break
	}
	var last error
	for _, last = range ix.Join(ctx, 0) {
		cancel()
	}
	require.ErrorIs(t, last, context.Canceled)
}

func TestIdenticalRowsAreSearchedOnce(t *testing.T) {
	x := mat.NewDense(20000, 2, slices.Repeat([]float64{1, 2}, 20000))
	groups, err := newIndex(t, similarity.Cosine{}, x).Duplicates(t.Context(), 1)
	require.NoError(t, err)
	require.Len(t, groups, 1)
	require.Len(t, groups[0], 20000)

	zeros := mat.NewDense(3, 2, nil)
	groups, err = newIndex(t, similarity.Cosine{}, zeros).Duplicates(t.Context(), 0.5)
	require.NoError(t, err)
	require.Empty(t, groups, "zero vectors have cosine 0 with each other")
}

func TestAJoinThatMeetsACrowdHoldsFewPairs(t *testing.T) {
	const distinct, crowd = 1400, 5000
	x := mat.NewDense(distinct+crowd, 1, nil)
	for i := range distinct {
		x.Set(i, 0, float64(i+1))
	}
	ctx := highdim.WithWorkers(t.Context(), 2)
	ix := newIndex(t, similarity.L2{}, x)
	before := testkit.LiveHeap()
	for p, err := range ix.Join(ctx, 0) {
		require.NoError(t, err)
		require.Equal(t, nn.Pair{A: distinct, B: distinct + 1}, p)
		require.Less(t, testkit.LiveHeap()-before, 50e6, "all the pairs take 200 MB")
		break
	}
}

func TestLargeGroupsAndTheChainsBetweenThem(t *testing.T) {
	for seed := range uint64(2) {
		rng := testkit.Rand(seed + *extraSeed)
		x := mat.NewDense(1300, 2, nil)
		for i := range 1300 { // three crowds on a line, among rows that may link them
			x.Set(i, 1, 1+rng.Float64()/100)
			if rng.IntN(8) == 0 {
				x.Set(i, 0, 40*rng.Float64())
			} else {
				x.Set(i, 0, float64(5+2*rng.IntN(3))+rng.Float64()/100)
			}
		}
		want := components(modelOf(similarity.L2{}, x).pairs(t, -0.4))
		for _, form := range []mat.Matrix{x, testkit.CSR(x)} {
			got, err := newIndex(t, similarity.L2{}, form).Duplicates(t.Context(), -0.4)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	}
}
