package postings

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/scantest"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/internal/topk"
)

// viewInBlocks returns a view of a store's one segment, in blocks that end at the given slots.
func viewInBlocks(rows *store.Snapshot, ends ...int) *scan.View {
	ix := &Index{seg: rows.Segments[0]}
	lo := 0
	for _, hi := range ends {
		b := block{lo: lo, hi: hi}
		b.placeRows(rows.Kind, ix.seg)
		b.fill(rows.Kind, ix.seg)
		ix.blocks = append(ix.blocks, b)
		lo = hi
	}
	return &scan.View{Rows: rows, Structures: []scan.Structure{ix}}
}

// checkShortlists requires that each query that the lists answer has the hits of a plain scan, and
// returns how many they answer.
func checkShortlists(t *testing.T, lists *Shortlists, k int) (answered int) {
	const step = 23
	rows := lists.rows
	request := topk.Request{K: k, Floor: math.Inf(-1)}
	for slot := 0; slot < rows.Live; slot += step {
		block := topk.NewBlock(rows, 2, request)
		q, plain := block.Queries[0], block.Queries[1]
		q.SetStored(rows, store.PlaceOf(0, slot))
		plain.SetStored(rows, q.Self)
		require.NoError(t, scan.ScoreAll(t.Context(), plain, 0, 0, rows.Live))
		want := slices.Clone(plain.Ranked())

		left, err := lists.Shortlist(t.Context(), block.Queries[:1])
		require.NoError(t, err)
		require.LessOrEqual(t, q.Threshold, want[k-1].Score)
		if len(left) == 0 {
			require.Equal(t, want, q.Ranked(), "slot %d", slot)
			answered++
		}
		block.Release()
	}
	return answered
}

func TestShortlistsLoseNoNeighbour(t *testing.T) {
	const n = 800
	for seed, data := range testkit.HostileKinds() {
		t.Run(data, func(t *testing.T) {
			x := testkit.Hostile(testkit.Rand(uint64(seed)), data, seed%2 == 0, n, 120, 3)
			view := viewInBlocks(scantest.StoreOf(t, metric.Cosine, testkit.CSR(x)), 600, 700, n)
			k := 1 + seed
			for range kernel.Paths() {
				graph := Graph{View: view, K: k, Floor: 0.1, Progress: func(int, int) {}}
				lists, ok, err := ShortlistGraph(t.Context(), graph)
				require.NoError(t, err)
				require.Equal(t, data != "row scales", ok) // which has rows that are out of range
				if !ok {
					return
				}
				answered := checkShortlists(t, lists, k)
				if data == "plain" {
					require.Greater(t, answered, 30)
				}
			}
		})
	}
}
