package nn_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// checkSearches compares Search and SearchBatch, under several options, with the
// rankings of a plain scan.
func checkSearches(t *testing.T, ix *nn.Index, queries mat.RowViewer, rankings [][]nn.Neighbor) {
	t.Helper()
	some := nn.WithFilter(func(id int) bool { return id%7 == 3 })
	floor := nn.WithFloor(rankings[0][min(4, len(rankings[0])-1)].Similarity)
	for c, search := range []struct {
		k    int
		opts []nn.Option
	}{
		{1, nil}, {10, nil}, {150, nil},
		{3, []nn.Option{some}}, {nn.All, []nn.Option{floor}}, {2, []nn.Option{floor, some}},
	} {
		ctx := highdim.WithWorkers(t.Context(), 1+c%2)
		batch, err := ix.SearchBatch(ctx, queries.(mat.Matrix), search.k, search.opts...)
		require.NoError(t, err)
		for i, ranking := range rankings {
			want := cut(ranking, search.k, search.opts...)
			if !slices.Equal(want, batch[i]) {
				require.Equal(t, want, batch[i], "case %d, query %d of a batch", c, i)
			}
			if i < 3 {
				ctx := highdim.WithWorkers(t.Context(), 1+i)
				alone, err := ix.Search(ctx, queries.RowView(i), search.k, search.opts...)
				require.NoError(t, err)
				require.Equal(t, want, alone, "case %d, query %d alone", c, i)
			}
		}
	}
}

func TestHostileDataIsSearchedExactly(t *testing.T) {
	for seed, kind := range testkit.HostileKinds() {
		for _, m := range metricsFor(seed) {
			t.Run(fmt.Sprintf("%s/%T", kind, m), func(t *testing.T) {
				rng := testkit.Rand(uint64(seed) + *extraSeed)
				for _, shape := range []struct {
					rows, cols int
					fill       float64
					sparse     bool
				}{
					{300, 1 + rng.IntN(5), 9, false}, {400, 67, 60, false},
					{1100, 150, 4, true}, {700, 200, 0.4, true},
				} {
					const asked = 12 // queries, half of which are also rows
					all := generate(rng, kind, m, shape.rows+asked/2, shape.cols, shape.fill)
					stored := rowsOf(all, 0, shape.rows)
					queries := rowsOf(all, shape.rows-asked/2, shape.rows+asked/2)
					rankings := modelOf(m, stored).rankings(t, queries)
					var x mat.Matrix = stored
					if shape.sparse {
						x = testkit.CSR(x)
					}
					for range kernel.Paths() {
						checkSearches(t, newIndex(t, m, x), queries, rankings)
					}
				}
			})
		}
	}
}

func TestLargeIndexesAreSearchedExactly(t *testing.T) {
	rng := testkit.Rand(5 + *extraSeed)
	text := testkit.Documents(rng, 36000, 1<<21, 8)
	asked := testkit.Documents(rng, 7, 1<<21, 8)
	long := testkit.Documents(rng, 600, 30000, 500)
	raw := long.RawMatrix()
	longAsked := sparse.NewCSR(60, raw.J, raw.Indptr[:61], raw.Ind, raw.Data)
	for _, m := range builtIn {
		points := generate(rng, "plain", m, 70000, 20, 99)
		for i, c := range [][2]mat.RowViewer{
			{text, asked}, {long, longAsked}, {points, rowsOf(points, 0, 6)},
		} {
			if !slices.Contains(metricsFor(i), m) {
				continue
			}
			x, queries := c[0], c[1]
			checkSearches(t, newIndex(t, m, x.(mat.Matrix)), queries, modelOf(m, x).rankings(t, queries))
		}
	}
}

func TestEveryFormGivesTheSameGraph(t *testing.T) {
	for _, m := range append(builtIn, manhattan{}) {
		x := generate(testkit.Rand(1), "counts", m, 90, 30, 6)
		oracle := modelOf(m, x)
		var want [][]nn.Neighbor
		for id := range 90 {
			want = append(want, cut(oracle.ranking(t, x.RowView(id), id), 4))
		}
		queries := rowsOf(x, 10, 20)
		var nearest [][]nn.Neighbor
		for _, ranking := range oracle.rankings(t, queries) {
			nearest = append(nearest, ranking[:2])
		}
		for _, stored := range testkit.Forms(x) {
			ix := newIndex(t, m, stored.X)
			got, err := ix.Graph(t.Context(), 4)
			require.NoError(t, err)
			require.Equal(t, want, got, "%T on %s", m, stored.Name)
			for _, asked := range testkit.Forms(queries) {
				got, err := ix.SearchBatch(t.Context(), asked.X, 2)
				require.NoError(t, err)
				require.Equal(t, nearest, got, "%T on %s, asked as %s", m, stored.Name, asked.Name)
			}
		}
	}
}

func TestCloseRowsFarFromTheOrigin(t *testing.T) {
	const c = 1e9
	ix := newIndex(t, similarity.L2{}, mat.NewDense(3, 1, []float64{c + 3, c + 1, c}))
	want := []nn.Neighbor{{ID: 2}, {ID: 1, Similarity: -1}, {ID: 0, Similarity: -3}}
	require.Equal(t, want, search(t, ix, vec(c), 3))
	queries := mat.NewDense(5000, 1, slices.Repeat([]float64{c}, 5000))
	batch, err := ix.SearchBatch(t.Context(), queries, 3)
	require.NoError(t, err)
	require.Equal(t, slices.Repeat([][]nn.Neighbor{want}, 5000), batch)
}

func TestGraphLeavesSelfOutByID(t *testing.T) {
	ix := newIndex(t, similarity.L2{}, mat.NewDense(3, 2, []float64{1, 5, 1, 5, 7, 3}))
	graph, err := ix.Graph(t.Context(), 1)
	require.NoError(t, err)
	require.Equal(t, []int{1, 0, 0}, idsOf(slices.Concat(graph...)))
}

func TestKMayExceedTheRows(t *testing.T) {
	require.Len(t, search(t, newIndex(t, similarity.Dot{}, mat.NewDense(2, 1, nil)), vec(1), 5), 2)
	empty := newIndex(t, similarity.Dot{}, sparse.NewCSR(0, 1, nil, nil, nil))
	require.Empty(t, search(t, empty, vec(1), 5))
}

func TestARowWithNoSharedColumnCanWin(t *testing.T) {
	q := sparse.NewVector(2, []int{0}, []float64{1})
	for m, first := range map[similarity.Metric]float64{similarity.L2{}: 10, similarity.Cosine{}: -1} {
		ix := newIndex(t, m, testkit.CSR(mat.NewDense(2, 2, []float64{first, 0, 0, 1})))
		require.Equal(t, []int{1}, idsOf(search(t, ix, q, 1)))
	}
}

func TestFilterAppliesBeforeTheCut(t *testing.T) {
	x := mat.NewDense(1000, 1, nil)
	x.Apply(func(i, _ int, _ float64) float64 { return float64(i) }, x)
	lastTwo := nn.WithFilter(func(id int) bool { return id >= 998 })
	hits := search(t, newIndex(t, similarity.L2{}, x), vec(0), 2, lastTwo)
	require.Equal(t, []int{998, 999}, idsOf(hits))
}

type negatedCosine struct{ similarity.Cosine }

func (n negatedCosine) Similarity(x, y mat.Vector) (float64, error) {
	s, err := n.Cosine.Similarity(x, y)
	return -s, err
}

func TestAnEmbeddingTypeKeepsItsMethod(t *testing.T) {
	ix := newIndex(t, negatedCosine{}, mat.NewDense(2, 2, []float64{1, 0, 0, 1}))
	require.Equal(t, []int{1, 0}, idsOf(search(t, ix, vec(1, 0), 2)))
}

func TestBoundsRuleOutMostRows(t *testing.T) {
	const rows, asked = 3000, 200
	rng := testkit.Rand(2)
	for _, m := range builtIn {
		dense := generate(rng, "plain", m, rows, 64, 64)
		thin := generate(rng, "plain", m, rows, 300, 5)
		for x, source := range map[mat.Matrix]*mat.Dense{dense: dense, testkit.CSR(thin): thin} {
			var stats []nn.Stats
			queries := rowsOf(source, 0, asked)
			_, err := newIndex(t, m, x).SearchBatch(t.Context(), queries, 11, nn.WithStats(&stats))
			require.NoError(t, err)
			require.Len(t, stats, asked)
			scored := 0
			for _, s := range stats {
				scored += s.Candidates
			}
			require.Less(t, scored/asked, 100, "%T on %T", m, x)
		}
	}
}

func TestMergedShardsEqualOneIndex(t *testing.T) {
	x := generate(testkit.Rand(3), "counts", similarity.L2{}, 90, 4, 4)
	var lists [][]nn.Neighbor
	for lo := 0; lo < 90; lo += 30 {
		shard := newIndex(t, similarity.L2{}, sparse.NewCSR(0, 4, nil, nil, nil))
		for id := lo; id < lo+30; id++ {
			require.NoError(t, shard.Upsert(t.Context(), []int{id}, x.RowView(id)))
		}
		lists = append(lists, search(t, shard, x.RowView(0), 12))
	}
	want := search(t, newIndex(t, similarity.L2{}, x), x.RowView(0), 12)
	require.Equal(t, want, nn.Merge(12, append(lists, lists[0])...))
}

func TestAColumnWhoseSquareUnderflowsStillCounts(t *testing.T) {
	x := testkit.CSR(mat.NewDense(100, 2, slices.Repeat([]float64{0, 1}, 100)))
	for _, m := range []similarity.Metric{similarity.Cosine{}, similarity.Dot{}} {
		require.Len(t, search(t, newIndex(t, m, x), vec(1, 1e-170), nn.All, nn.WithFloor(1e-170)), 100)
	}
}

// Bytes cannot tell these rows apart, so the search has to change its method.
func TestCrowdedRowsAreSearchedExactlyAndSparingly(t *testing.T) {
	const n = 9000
	for seed, kind := range []string{"tight clusters", "rising", "near ties", "huge offset"} {
		for _, m := range metricsFor(seed + 2) { // L2 has the first turn
			x := generate(testkit.Rand(uint64(seed)+*extraSeed), kind, m, n, 9, 9)
			clear(x.RawRowView(5000))
			x.Set(6000, 1, 1e200)
			ix := newIndex(t, m, x)
			queries := rowsOf(x, n-9, n)
			checkSearches(t, ix, queries, modelOf(m, x).rankings(t, queries))
			if m == (similarity.L2{}) && seed < 2 {
				var stats []nn.Stats
				search(t, ix, queries.RowView(0), 10, nn.WithStats(&stats))
				require.Less(t, stats[0].Candidates, n/10, kind)
			}
		}
	}
}

func TestABatchWithAStrictFilter(t *testing.T) {
	for _, m := range builtIn {
		x := generate(testkit.Rand(4), "counts", m, 400, 12, 5)
		oracle := modelOf(m, x)
		for _, stored := range []mat.Matrix{x, testkit.CSR(x)} {
			for _, below := range []int{0, 30, 400} {
				opts := []nn.Option{
					nn.WithFilter(func(id int) bool { return id%10 == 0 }),
					nn.WithFilter(func(id int) bool { return id < below }),
				}
				graph, err := newIndex(t, m, stored).Graph(t.Context(), 3, opts...)
				require.NoError(t, err)
				for id := range 25 {
					both := nn.WithFilter(func(id int) bool { return id%10 == 0 && id < below })
					require.Equal(t, cut(oracle.ranking(t, x.RowView(id), id), 3, both), graph[id])
				}
			}
		}
	}
}

func TestLongAndShortRowsInOtherForms(t *testing.T) {
	rng := testkit.Rand(6)
	long := testkit.Documents(rng, 18, 20000, 9000)
	short := testkit.Documents(rng, 40, 20000, 6)
	for _, m := range metricsFor(0) {
		checkSearches(t, newIndex(t, m, short), long, modelOf(m, short).rankings(t, long))
		checkSearches(t, newIndex(t, m, long.ToDense()), short, modelOf(m, long).rankings(t, short))
	}
}

func TestLongSparseRowsAreSearchedExactlyAndSparingly(t *testing.T) {
	const rows, cols, asked = 1100, 460, 24
	for seed, kind := range testkit.HostileKinds() {
		if raceDetector && seed%3 > 0 { // see metricsFor; each metric still has a turn
			continue
		}
		m := builtIn[seed%len(builtIn)]
		x := generate(testkit.Rand(uint64(seed)+*extraSeed), kind, m, rows, cols, 9*cols)
		queries := rowsOf(x, 0, asked)
		checkSearches(t, newIndex(t, m, testkit.CSR(x)), queries, modelOf(m, x).rankings(t, queries))
	}
	// Common words make all these texts so alike that 16-bit sums cannot rank them.
	texts := testkit.Documents(testkit.Rand(6), 200, 100000, 8000)
	ctx := highdim.WithWorkers(t.Context(), 1)
	for _, m := range metricsFor(0) {
		var stats []nn.Stats
		graph, err := newIndex(t, m, texts).Graph(ctx, 3, nn.WithStats(&stats))
		require.NoError(t, err)
		require.Equal(t, cut(modelOf(m, texts).ranking(t, texts.RowView(199), 199), 3), graph[199])
		require.Less(t, stats[199].Candidates, 3+200/12, "%T", m)
	}
}

func TestManyRowsOfFewColumnsAreSearchedExactlyAndSparingly(t *testing.T) {
	for seed, kind := range testkit.HostileKinds() {
		for _, m := range metricsFor(seed) {
			t.Run(fmt.Sprintf("%s/%T", kind, m), func(t *testing.T) {
				rng := testkit.Rand(uint64(seed) + *extraSeed)
				cols := 1 + (seed+slices.Index(builtIn, m))%3
				rows := []int{800, 2100, 13000}[cols-1] // enough for a tree
				all := generate(rng, kind, m, rows+4, cols, 2.5)
				var x mat.RowViewer = rowsOf(all, 0, rows)
				if kind == "plain" || kind == "counts" {
					x = testkit.Float32(x.(mat.Matrix))
				}
				queries := rowsOf(all, rows-4, rows+4)
				ix := newIndex(t, m, x.(mat.Matrix))
				checkSearches(t, ix, queries, modelOf(m, x).rankings(t, queries))
			})
		}
	}
	x := testkit.Gaussian(testkit.Rand(1), 3000, 2)
	ix := newIndex(t, similarity.L2{}, x)
	oracle := modelOf(similarity.L2{}, x)
	var stats []nn.Stats
	graph, err := ix.Graph(t.Context(), 4, nn.WithStats(&stats))
	require.NoError(t, err)
	for id := 0; id < 3000; id += 97 {
		require.Equal(t, cut(oracle.ranking(t, x.RowView(id), id), 4), graph[id])
		require.Less(t, stats[id].Candidates, 40)
	}
}

// A long batch goes through a large tree in an order of its own.
func TestLongBatchesOfFewColumnsKeepTheirOrder(t *testing.T) {
	const rows, asked = 9000, 200
	for _, m := range builtIn {
		x := generate(testkit.Rand(1+*extraSeed), "plain", m, rows, 2, 2.5)
		x.SetRow(0, []float64{0, 0})
		x.SetRow(50, []float64{1e200, 1})
		ix := newIndex(t, m, x)
		oracle := modelOf(m, x)
		batch, err := ix.SearchBatch(t.Context(), x.Slice(0, asked, 0, 2), 4)
		require.NoError(t, err)
		graph, err := ix.Graph(t.Context(), 4)
		require.NoError(t, err)
		for id := 0; id < asked; id += 25 {
			require.Equal(t, cut(oracle.ranking(t, x.RowView(id), -1), 4), batch[id], "%T", m)
			require.Equal(t, cut(oracle.ranking(t, x.RowView(id*45), id*45), 4), graph[id*45], "%T", m)
		}
	}
}
