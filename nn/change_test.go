package nn_test

import (
	"bytes"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

func TestRandomChangesFollowTheModel(t *testing.T) {
	const cols = 24
	ctx := t.Context()
	for i, m := range append(builtIn, manhattan{}) {
		for form := range 3 {
			rng := testkit.Rand(uint64(3*i+form) + *extraSeed)
			first := generate(rng, "counts", m, 20, cols, 5)
			ix := newIndex(t, m, []mat.Matrix{first, testkit.CSR(first), testkit.Float32(first)}[form])
			oracle := modelOf(m, first)
			next := 20 // the ID that Add should give
			for range 120 {
				n := []int{1, 1, 3, 60}[rng.IntN(4)]
				x := generate(rng, "counts", m, n, cols, 5)
				forms := testkit.Forms(x)
				given := forms[rng.IntN(len(forms))].X
				ids := rng.Perm(next + 70)[:n]
				switch rng.IntN(4) {
				case 0:
					held := oracle.ids()
					rng.Shuffle(len(held), func(a, b int) { held[a], held[b] = held[b], held[a] })
					for _, id := range held[:min(n, len(held))] {
						delete(oracle.rows, id)
					}
					require.NoError(t, ix.Remove(ctx, held[:min(n, len(held))]...))
					ids = nil
				case 1:
					require.NoError(t, ix.Upsert(ctx, ids, given))
				default:
					var err error
					ids, err = ix.Add(ctx, given)
					require.NoError(t, err)
					require.Equal(t, next, ids[0])
				}
				for i, id := range ids {
					oracle.rows[id] = x.RowView(i)
					next = max(next, id+1)
				}
				if rng.IntN(2) == 0 {
					require.Equal(t, cut(oracle.ranking(t, x.RowView(0), -1), 5), search(t, ix, x.RowView(0), 5))
				}
			}
			var file bytes.Buffer
			require.NoError(t, ix.Save(ctx, &file))
			loaded, err := nn.LoadIndex(ctx, m, &file)
			require.NoError(t, err)
			for _, ix := range []*nn.Index{ix, loaded} {
				require.Equal(t, oracle.ids(), ix.IDs())
				for id, want := range oracle.rows {
					got, err := ix.Row(id)
					require.NoError(t, err)
					require.True(t, mat.Equal(want, got))
				}
				checkSearches(t, ix, first, oracle.rankings(t, first))
				ids, err := ix.Add(ctx, first.RowView(0))
				require.NoError(t, err)
				require.Equal(t, []int{next}, ids)
			}
		}
	}
}

func TestIDsAreStableAndNeverReused(t *testing.T) {
	ix := newIndex(t, similarity.L2{}, mat.NewDense(3, 1, []float64{0, 1, 2}))
	require.NoError(t, ix.Remove(t.Context(), 0))
	ids, err := ix.Add(t.Context(), vec(3))
	require.NoError(t, err)
	require.Equal(t, []int{3}, ids)
	require.Equal(t, []int{1, 2, 3}, idsOf(search(t, ix, vec(0), 9)))

	require.NoError(t, ix.Upsert(t.Context(), []int{math.MaxInt}, vec(4)))
	_, err = ix.Add(t.Context(), vec(5))
	require.ErrorIs(t, err, highdim.ErrTooLarge)
}

func TestARefusedChangeLeavesTheIndexAsItWas(t *testing.T) {
	ctx := t.Context()
	ix := newIndex(t, similarity.Jaccard{}, testkit.Float32(mat.NewDense(2, 2, []float64{1, 0, 0, 1})))
	for want, x := range map[string]mat.Matrix{
		"NaN at row 1, column 0":      mat.NewDense(2, 2, []float64{1, 0, math.NaN(), 1}),
		"-1 at row 0, column 1":       testkit.Float32(mat.NewDense(1, 2, []float64{1, -1})),
		"0.1 at row 0, column 1 woul": vec(1, 0.1),
		"3 columns and the index":     vec(1, 2, 3),
	} {
		_, err := ix.Add(ctx, x)
		require.ErrorIs(t, err, highdim.ErrInput)
		require.ErrorContains(t, err, want)
	}
	require.ErrorIs(t, ix.Upsert(ctx, []int{0}, vec(math.Inf(1), 0)), highdim.ErrInput)
	require.ErrorIs(t, ix.Upsert(ctx, []int{-1}, vec(1, 0)), highdim.ErrInput)
	require.ErrorIs(t, ix.Upsert(ctx, []int{0, 1}, vec(1, 0)), highdim.ErrInput)
	require.ErrorIs(t, ix.Upsert(ctx, []int{0, 0}, mat.NewDense(2, 2, nil)), highdim.ErrInput)
	require.ErrorIs(t, ix.Remove(ctx, 0, 7), highdim.ErrUnknownID)
	_, err := ix.Row(2)
	require.ErrorIs(t, err, highdim.ErrUnknownID)
	require.Equal(t, []nn.Neighbor{{ID: 0, Similarity: 1}, {ID: 1}}, search(t, ix, vec(1, 0), 9))
}

func TestASparseIndexFollowsAGrowingVocabulary(t *testing.T) {
	ix := newIndex(t, similarity.Cosine{}, sparse.NewCSR(0, 2, nil, nil, nil))
	early := sparse.NewVector(2, []int{0}, []float64{1})
	late := sparse.NewVector(1<<30, []int{0, 1<<30 - 1}, []float64{3, 4})
	for range 40 {
		for _, row := range []mat.Vector{early, late} {
			_, err := ix.Add(t.Context(), row)
			require.NoError(t, err)
		}
	}
	rows, cols := ix.Dims()
	require.Equal(t, [2]int{80, 1 << 30}, [2]int{rows, cols})
	require.Equal(t, nn.Neighbor{ID: 1, Similarity: 0.6}, search(t, ix, early, 41)[40])
	require.Equal(t, []nn.Neighbor{{ID: 1, Similarity: 1}}, search(t, ix, late, 1))
	_, err := ix.Search(t.Context(), sparse.NewVector(1, nil, nil), 1)
	require.ErrorIs(t, err, highdim.ErrInput)
}

func TestTheIndexKeepsItsOwnCopy(t *testing.T) {
	x := mat.NewDense(1, 2, []float64{1, 0})
	ix := newIndex(t, similarity.Dot{}, x)
	_, err := ix.Add(t.Context(), x)
	require.NoError(t, err)
	x.Set(0, 0, 9)
	row, err := ix.Row(0)
	require.NoError(t, err)
	row.(*mat.VecDense).SetVec(0, 9)
	want := []nn.Neighbor{{ID: 0, Similarity: 1}, {ID: 1, Similarity: 1}}
	require.Equal(t, want, search(t, ix, vec(1, 0), 2))
}

func TestAFilterMayChangeTheIndex(t *testing.T) {
	ix := newIndex(t, similarity.Dot{}, mat.NewDense(2, 1, []float64{1, 2}))
	removeTheOther := nn.WithFilter(func(id int) bool { return ix.Remove(t.Context(), 1-id) == nil })
	hits := search(t, ix, vec(1), 9, removeTheOther)
	require.Equal(t, []int{1, 0}, idsOf(hits))
	require.Empty(t, ix.IDs())
}

// Each upsert gives two IDs the same new row, so a reader that sees them differ,
// or sees a wrong count, has seen half a change.
func TestReadersSeeWholeChangesAndMemoryStaysLevel(t *testing.T) {
	const n, cols = 400, 64
	ctx := t.Context()
	for _, x := range []mat.Matrix{
		mat.NewDense(n, cols, nil), testkit.CSR(mat.NewDense(n, cols, nil)),
	} {
		ix := newIndex(t, similarity.Dot{}, x)
		before := testkit.LiveHeap()
		q := testkit.Gaussian(testkit.Rand(1), 1, cols).RowView(0)
		check := func(ix *nn.Index) {
			hits, err := ix.Search(ctx, q, nn.All, nn.WithFilter(func(id int) bool { return id < n }))
			assert.NoError(t, err)
			assert.Len(t, hits, n)
			for i := 0; i+1 < len(hits); i += 2 {
				if hits[i].ID+1 != hits[i+1].ID || hits[i].Similarity != hits[i+1].Similarity {
					assert.Fail(t, "half a change", "%v and %v", hits[i], hits[i+1])
				}
			}
		}
		checkSaved := func() {
			var file bytes.Buffer
			assert.NoError(t, ix.Save(ctx, &file))
			loaded, err := nn.LoadIndex(ctx, nil, &file)
			if assert.NoError(t, err) {
				check(loaded)
			}
		}
		var readers sync.WaitGroup
		stop := make(chan struct{})
		for _, read := range []func(){func() { check(ix) }, checkSaved} {
			readers.Go(func() {
				for {
					select {
					case <-stop:
						return
					default:
						read()
					}
				}
			})
		}
		rng := testkit.Rand(2)
		for range 6000 {
			rows := testkit.Gaussian(rng, 2, cols)
			id := 2 * rng.IntN(n/2)
			rows.SetRow(1, rows.RawRowView(0))
			assert.NoError(t, ix.Upsert(ctx, []int{id, id + 1}, rows))
			extra, err := ix.Add(ctx, rows)
			assert.NoError(t, err)
			assert.NoError(t, ix.Remove(ctx, extra...))
		}
		close(stop)
		readers.Wait()
		require.Less(t, testkit.LiveHeap()-before, 3e6, "the rows written come to 12 MB or more")
		runtime.KeepAlive(ix)
	}
}

// allocated returns the bytes that the process has ever allocated. A call that finds the pools
// empty allocates its workspace too, so a bound on a difference needs a wide margin.
func allocated() uint64 {
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return m.TotalAlloc
}

func TestOneEntryAmongABillionColumnsTakesLittleMemory(t *testing.T) {
	const rows = 20 // enough for postings; only the first has an entry
	offsets := append([]int{0}, slices.Repeat([]int{1}, rows)...)
	x := sparse.NewCSR(rows, 1<<30, offsets, []int{1<<30 - 1}, []float64{2})
	before := allocated()
	hits := search(t, newIndex(t, similarity.Cosine{}, x), x.RowView(0), 1)
	require.Equal(t, []nn.Neighbor{{ID: 0, Similarity: 1}}, hits)
	require.Less(t, allocated()-before, uint64(4<<20), "a bit for each column takes 128 MiB")
}

func TestRemovingTheFewLongRowsGivesTheirMemoryBack(t *testing.T) {
	before := testkit.LiveHeap()
	ix := func() *nn.Index {
		x := mat.NewDense(2000, 4000, nil)
		for i := range 150 {
			x.SetRow(i, slices.Repeat([]float64{1}, 4000))
		}
		return newIndex(t, similarity.Cosine{}, testkit.CSR(x))
	}()
	require.NoError(t, ix.Remove(t.Context(), ix.IDs()[:150]...))
	require.Less(t, testkit.LiveHeap()-before, 2e6, "those rows took 10 MB")
	runtime.KeepAlive(ix)
}

func TestAVectorIsOneRowOfASparseIndexThatBeganWithOneColumn(t *testing.T) {
	ix := newIndex(t, similarity.Dot{}, sparse.NewCSR(0, 1, nil, nil, nil))
	ids, err := ix.Add(t.Context(), sparse.NewVector(5, []int{4}, []float64{1}))
	require.NoError(t, err)
	require.Equal(t, []int{0}, ids)
}
