package prefix

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan/scantest"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/internal/topk"
)

var kinds = []metric.Kind{metric.Cosine, metric.Jaccard}

// queriesOf returns every step-th row as a query with a floor.
func queriesOf(rows *store.Snapshot, step int, floor float64) *topk.Block {
	block := topk.NewBlock(rows, rows.Live/step, topk.Request{K: math.MaxInt, Floor: floor})
	for i, q := range block.Queries {
		q.SetStored(rows, store.PlaceOf(0, i*step))
	}
	return block
}

// checkPairs compares the hits of every row with the exact score of every pair. Odd rows want only
// later ones.
func checkPairs(t *testing.T, rows *store.Snapshot, scores [][]float64, threshold float64) {
	places := rows.Places()
	ix, err := build(t.Context(), rows, places, int(entriesOf(rows, places)), threshold)
	require.NoError(t, err)
	ix.scanTime = math.MaxFloat32
	block := queriesOf(rows, 1, threshold)
	defer block.Release()
	var ordinary []*topk.Collector
	for i, q := range block.Queries {
		if i%2 == 1 && i < rows.Live-1 {
			q.After = i
		}
		if metric.Ordinary(q.Size) {
			ordinary = append(ordinary, q)
		}
	}
	left, err := ix.Shortlist(t.Context(), block.Queries)
	require.NoError(t, err)
	require.Len(t, left, rows.Live-len(ordinary))
	for _, q := range ordinary {
		want := 0
		for id, score := range scores[q.Number] {
			if score >= threshold && id != q.Number && id > q.After {
				want++
			}
		}
		if got := len(q.Finish()); got != want { // the collector has checked each hit
			require.Equal(t, want, got, "row %d at %v", q.Number, threshold)
		}
	}
}

// checkThresholds tries thresholds that some pair meets exactly, and extreme ones.
func checkThresholds(t *testing.T, rng *rand.Rand, kind metric.Kind, x *sparse.CSR) {
	rows := scantest.StoreOf(t, kind, x)
	block := queriesOf(rows, 1, 0)
	defer block.Release()
	thresholds := []float64{1, 2, minThreshold}
	scores := make([][]float64, rows.Live)
	for i, q := range block.Queries {
		best := 0.0
		for id := range rows.Live {
			scores[i] = append(scores[i], q.Peek(0, id))
			if id != i {
				best = max(best, scores[i][id])
			}
		}
		if best >= minThreshold && rng.IntN(rows.Live) < 8 {
			thresholds = append(thresholds, best)
		}
	}
	for _, threshold := range thresholds {
		checkPairs(t, rows, scores, threshold)
	}
}

func TestNoPairIsLostOnHostileRows(t *testing.T) {
	for seed, data := range testkit.HostileKinds() {
		for _, kind := range kinds {
			t.Run(fmt.Sprintf("%s/%v", data, kind), func(t *testing.T) {
				rng := testkit.Rand(uint64(seed))
				signed := kind == metric.Cosine && seed%2 == 0
				fill := []float64{0.5, 2, 20}[seed%3]
				checkThresholds(t, rng, kind, testkit.CSR(testkit.Hostile(rng, data, signed, 70, 150, fill)))
			})
		}
	}
}

// Sets that hold each other meet the bounds with equality. Lists span several tiles here, and
// columns that are far apart share buckets.
func TestNoPairIsLostAmongSets(t *testing.T) {
	for range kernel.Paths() {
		for i, spread := range []int{1, 1 << 22} {
			rng := testkit.Rand(uint64(i))
			x := testkit.Documents(rng, 300, 12+100*i, 9).RawMatrix()
			for k := range x.Ind {
				x.Ind[k] *= spread
				x.Data[k] = 1
			}
			sets := sparse.NewCSR(x.I, x.J*spread, x.Indptr, x.Ind, x.Data)
			checkThresholds(t, rng, kinds[i], sets)
		}
	}
}

func TestTheMethodFollowsTheData(t *testing.T) {
	const n = 20_000
	rows := scantest.StoreOf(t, metric.Jaccard, testkit.Documents(testkit.Rand(1), n, 1e5, 30))
	for threshold, want := range map[float64]bool{0.9: true, 0.06: false} {
		sample := queriesOf(rows, 301, threshold)
		_, ok, err := Choose(t.Context(), Job{
			Rows: rows, Places: rows.Places(), Threshold: threshold,
			Queries: n, Sample: sample.Queries, ScanCost: 60 * n,
		})
		require.NoError(t, err)
		require.Equal(t, want, ok, "at %v", threshold)
	}
}
