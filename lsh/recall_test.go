package lsh_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// requireRecall checks, over many seeds, that no true neighbour is lost much more
// often than the recall allows, and that all together are not lost more often.
func requireRecall(t *testing.T, f *family, k int, recall float64) {
	t.Helper()
	const seeds = 30
	ctx, x := t.Context(), f.form(f.x)
	truth := must(must(nn.NewIndex(ctx, f.metric, x)).SearchBatch(ctx, f.queries, k))
	losses := map[[2]int]float64{} // by query and ID
	lost := 0.0
	used := 0.0 // the share of the searches that the family's strategy answered
	for seed := range uint64(seeds) {
		var stats []nn.Stats
		h := f.build(ctx, x, lsh.Config{Recall: recall, Seed: seed})
		got := must(h.SearchBatch(ctx, f.queries, k, nn.WithStats(&stats)))
		used += shareBy(stats, f.uses) / seeds
		for i, want := range truth {
			require.Len(t, got[i], k)
			for _, n := range want {
				if !slices.Contains(got[i], n) { // with the same score
					losses[[2]int{i, n.ID}]++
					lost++
				}
			}
		}
	}
	require.Greater(t, used, 0.5, "the test must reach the strategy")
	require.LessOrEqual(t, lost/float64(seeds*k*len(truth)), 1-recall)
	// Three standard deviations above the mean of a binomial number, and one for its skew.
	most := seeds*(1-recall) + 3*math.Sqrt(seeds*recall*(1-recall)) + 1
	for neighbour, times := range losses {
		require.Less(t, times, most, "query and ID %v", neighbour)
	}
	measured := 1 - lost/float64(seeds*k*len(truth))
	t.Logf("stated %v, measured %.3f, %.0f%% by %v", recall, measured, 100*used, f.uses)
}

func TestRecallOnClusters(t *testing.T) {
	for _, f := range families() {
		for _, recall := range []float64{0.6, 0.95} {
			t.Run(fmt.Sprint(f.name, recall), func(t *testing.T) { requireRecall(t, &f, 4, recall) })
		}
	}
}

// A rival just behind the planted neighbour ends the search as early as the guarantee allows.
func TestRecallOnPlantedNeighboursWithRivals(t *testing.T) {
	const n, queries, rivals = 1000, 20, 10
	for _, f := range families()[:2] {
		rng := testkit.Rand(2)
		angle := map[nn.Strategy]float64{nn.HashTables: 0.35, nn.SignatureScan: 0.7}[f.uses]
		_, cols := f.x.Dims()
		f.x, f.queries = testkit.Gaussian(rng, n, cols), testkit.Gaussian(rng, queries, cols)
		for i := range queries * rivals {
			f.x.SetRow(i, atAngle(rng, f.queries.RowView(i/rivals), angle+1e-4*float64(i%rivals)))
		}
		t.Run(f.name, func(t *testing.T) { requireRecall(t, &f, 1, 0.8) })
	}
}

// The rows are positive and crowd together; the queries have both signs, or one value.
func TestRecallOnQueriesUnlikeTheData(t *testing.T) {
	const cols = 130
	rng := testkit.Rand(3)
	f := family{metric: similarity.Cosine{}, eagerness: 3000, uses: nn.SignatureScan}
	f.x = clusters(rng, 600, cols, 100, 0.5)
	f.queries = testkit.Gaussian(rng, 20, cols)
	f.x.Apply(func(_, _ int, v float64) float64 { return math.Abs(v) }, f.x)
	f.queries.Apply(func(i, j int, v float64) float64 {
		if i%4 == 0 {
			return 1e-200 * float64(max(0, 1-(i-j)*(i-j)))
		}
		return v + 0.7
	}, f.queries)
	requireRecall(t, &f, 3, 0.8)
}

func TestJoinsAreVerifiedAndKeepTheRecall(t *testing.T) {
	for _, f := range families() {
		t.Run(f.name, func(t *testing.T) {
			ctx, x := t.Context(), f.form(f.x)
			exact := must(nn.NewIndex(ctx, f.metric, x))
			threshold := must(exact.Search(ctx, f.queries.RowView(0), 6))[5].Similarity
			want := map[nn.Pair]bool{}
			found := 0
			for _, p := range pairsOf(exact.Join(ctx, threshold)) {
				want[p] = true
			}
			const seeds = 4
			for seed := range uint64(seeds) {
				var stats []nn.Stats
				h := f.build(ctx, x, lsh.Config{Recall: 0.8, Seed: seed})
				pairs := pairsOf(h.Join(ctx, threshold, nn.WithStats(&stats)))
				require.Greater(t, shareBy(stats, f.uses), 0.5)
				require.Len(t, slices.Compact(slices.Clone(pairs)), len(pairs))
				groupOf := map[int]int{}
				for g, ids := range must(h.Duplicates(ctx, threshold)) {
					for _, id := range ids {
						groupOf[id] = g + 1
					}
				}
				for _, p := range pairs {
					require.True(t, want[p] && groupOf[p.A] > 0 && groupOf[p.A] == groupOf[p.B], "%v", p)
				}
				found += len(pairs)
			}
			require.Greater(t, float64(found), 0.8*seeds*float64(len(want)))
		})
	}
}

func TestDefaultsHashWhereItPays(t *testing.T) {
	const n, cols = 40_000, 48
	ctx, rng := t.Context(), testkit.Rand(4)
	x, queries := testkit.Gaussian(rng, n, cols), testkit.Gaussian(rng, 41, cols)
	for i := range 20 {
		queries.SetRow(i, atAngle(rng, x.RowView(i), 0.05))
	}
	queries.SetRow(40, make([]float64, cols))
	var stats []nn.Stats
	h := must(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{}))
	exact := must(nn.NewIndex(ctx, similarity.Cosine{}, x))
	want := must(exact.SearchBatch(ctx, queries, 1))
	require.Equal(t, want, must(h.SearchBatch(ctx, queries, 1, nn.WithStats(&stats))))
	require.Equal(t, 1.0, shareBy(stats[:20], nn.HashTables), "close neighbours")
	require.Equal(t, 1.0, shareBy(stats[20:], nn.Exact), "weak neighbours and the zero vector")

	for _, h := range []*lsh.HyperplaneIndex{
		must(lsh.NewHyperplaneIndex(ctx, x.Slice(0, 500, 0, cols), lsh.Config{})),
		must(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{Recall: 1})),
		must(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{Memory: 0.001})),
	} {
		must(h.SearchBatch(ctx, queries, 1, nn.WithStats(&stats)))
		require.Equal(t, 1.0, shareBy(stats, nn.Exact))
	}
}

// heedless is a searcher whose batches ignore their options.
type heedless struct{ *nn.Index }

func (h heedless) SearchBatch(
	ctx context.Context, queries mat.Matrix, k int, _ ...nn.Option,
) ([][]nn.Neighbor, error) {
	return h.Index.SearchBatch(ctx, queries, k)
}

func TestMeasureRecall(t *testing.T) {
	ctx := t.Context()
	x, queries := mat.NewDense(5, 1, []float64{0, 1, -1, 5, 9}), mat.NewDense(2, 1, []float64{0, 9})
	truth := must(nn.NewIndex(ctx, similarity.L2{}, x))
	partial := must(nn.NewIndex(ctx, similarity.L2{}, x))
	require.NoError(t, partial.Remove(ctx, 1, 3))
	// Row 2 ties with the missing row 1; nothing stands in for row 3.
	require.Equal(t, 0.75, must(lsh.MeasureRecall(ctx, partial, truth, queries, 2)))
	require.Equal(t, 0.6, must(lsh.MeasureRecall(ctx, partial, truth, testkit.CSR(queries), nn.All)))
	notTheTie := nn.WithFilter(func(id int) bool { return id != 2 })
	require.Equal(t, 0.5, must(lsh.MeasureRecall(ctx, partial, truth, queries, 2, notTheTie)))
	require.Equal(t, 1.0, must(lsh.MeasureRecall(ctx, partial, truth, queries, 2, nn.WithFloor(1))))

	lists := nn.WithIDLists([][]int{{0, 1, 2}, {3}})
	require.Equal(t, 2.0/3, must(lsh.MeasureRecall(ctx, partial, truth, queries, 2, lists)))

	// A row outside the list is no hit, although it scores well enough.
	listed := nn.WithIDs([]int{0, 1})
	require.Equal(t, 0.5, must(lsh.MeasureRecall(ctx, heedless{partial}, truth, queries, 2, listed)))

	// By dot product, the rows that come back score high but are not near.
	other := must(nn.NewIndex(ctx, similarity.Dot{}, x))
	one := mat.NewDense(1, 1, []float64{1})
	require.Equal(t, 0.0, must(lsh.MeasureRecall(ctx, other, truth, one, 1)))
	require.ErrorIs(t, errorOf(lsh.MeasureRecall(ctx, nil, truth, queries, 1)), highdim.ErrInput)
}
