package store

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/testkit"
)

// contents returns each live row's one value by its ID, after checking that Find agrees.
func contents(t *testing.T, s *Snapshot) map[int]float64 {
	values := map[int]float64{}
	var ids []int
	for _, p := range s.Places() {
		values[s.ID(p)] = s.Vector(p).AtVec(0)
		ids = append(ids, s.ID(p))
		if s.Find(s.ID(p)) != p {
			t.Fatalf("ID %d is not found at its place", s.ID(p))
		}
	}
	require.True(t, slices.IsSorted(ids))
	require.Len(t, values, s.Live)
	return values
}

// compacted makes every compaction that is due, and checks the runs that each reports.
func compacted(t *testing.T, s *Snapshot, p Policy) *Snapshot {
	for group := s.Due(p); group != nil; group = s.Due(p) {
		change, err := s.Compact(t.Context(), group)
		require.NoError(t, err)
		for _, built := range change.Built {
			var ids []int
			for _, run := range built.Sources {
				require.Len(t, ids, run.At)
				ids = append(ids, run.From.IDs[run.Lo:run.Hi]...)
			}
			require.Equal(t, built.Segment.IDs, ids)
		}
		s = change.Rows
	}
	return s
}

func TestSnapshotsFollowAMapAndNeverChange(t *testing.T) {
	const rowBytes = 8 + rowOverhead
	for seed, fanIn := range []int{2, 4} {
		rng := testkit.Rand(uint64(seed))
		policy := Policy{SegmentBytes: 300 * rowBytes, FanIn: fanIn, WasteShare: 10}
		s, err := New(Layout{Kind: metric.Dot, MinCols: 1})
		require.NoError(t, err)
		model := map[int]float64{}
		history := map[*Snapshot]map[int]float64{}
		for step := range 400 {
			ids := rng.Perm(2000)[:[]int{1, 1, 1, 7, 700}[rng.IntN(5)]]
			for i := range ids {
				ids[i] *= 1 + 1000*seed
			}
			var change Change
			if rng.IntN(3) == 0 {
				ids = slices.DeleteFunc(ids, func(id int) bool { return s.Find(id) == Nowhere })
				change, err = s.Remove(ids)
				for _, id := range ids {
					delete(model, id)
				}
			} else {
				x := matrix.General(len(ids), 1, make([]float64, len(ids)))
				for i, id := range ids {
					x.Val[i] = rng.Float64()
					model[id] = x.Val[i]
				}
				change, err = s.Upsert(t.Context(), policy, ids, &x)
			}
			require.NoError(t, err)
			s = compacted(t, change.Rows, policy)
			for i, seg := range s.Segments {
				require.LessOrEqual(t, seg.Bytes(0, seg.Len()), policy.SegmentBytes+rowBytes)
				require.LessOrEqual(t, s.Removed(i), seg.Len()/policy.WasteShare)
			}
			require.Less(t, len(s.Segments), 32)
			if step%10 == 0 {
				history[s] = maps.Clone(model)
			}
		}
		for s, want := range history {
			require.True(t, maps.Equal(want, contents(t, s)))
		}
	}
}

func TestARemovalLeavesEarlierPagesAlone(t *testing.T) {
	empty, err := New(Layout{Kind: metric.Dot, MinCols: 1})
	require.NoError(t, err)
	x := matrix.General(3*pageSlots, 1, make([]float64, 3*pageSlots))
	ids, err := empty.NewIDs(x.Rows)
	require.NoError(t, err)
	full, err := empty.Upsert(t.Context(), Policy{SegmentBytes: 1 << 30}, ids, &x)
	require.NoError(t, err)
	first, err := full.Rows.Remove([]int{1, 1})
	require.NoError(t, err)
	second, err := first.Rows.Remove([]int{2, 2 * pageSlots})
	require.NoError(t, err)
	require.Len(t, contents(t, full.Rows), x.Rows)
	require.Len(t, contents(t, first.Rows), x.Rows-1)
	require.Len(t, contents(t, second.Rows), x.Rows-3)
}

func TestOpenRefusesAnIDThatTwoLiveRowsHave(t *testing.T) {
	rng, policy := testkit.Rand(1), Policy{SegmentBytes: 1 << 30}
	s, err := New(Layout{Kind: metric.Dot, MinCols: 1})
	require.NoError(t, err)
	x := matrix.General(500, 1, make([]float64, 500))
	for range 5 {
		ids := []int{7} // each segment replaces this row
		for len(ids) < x.Rows {
			ids = append(ids, rng.Int())
		}
		change, err := s.Upsert(t.Context(), policy, ids, &x)
		require.NoError(t, err)
		s = change.Rows
	}
	reopen := func() error {
		var file bytes.Buffer
		w := format.NewSectionWriter(t.Context(), &file, "")
		s.Save(w)
		require.NoError(t, w.Close())
		_, err := Open(format.ReadSections(t.Context(), &file, "index", 0))
		return err
	}
	require.NoError(t, reopen())
	s.removed[1] = noRemovals
	require.ErrorIs(t, reopen(), highdim.ErrDamaged)
}
