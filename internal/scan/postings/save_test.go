package postings

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan/scantest"
	"github.com/highdim-go/highdim/internal/testkit"
)

func TestOpenRefusesWhatLeadsOutOfBounds(t *testing.T) {
	rows := scantest.StoreOf(t, metric.L2, testkit.Documents(testkit.Rand(1), 700, 900, 9))
	seg := rows.Segments[0]
	last := func(b *block) *uint32 { return &b.postings[b.starts[len(b.starts)-1]-1] }
	empty := func(b *block) int { return slices.Index(b.slots, -1) }
	for name, damage := range map[string]func(*block){
		"":                       func(*block) {},
		"end past the segment":   func(b *block) { b.hi++ },
		"no slots":               func(b *block) { b.hi = 0 },
		"more rows":              func(b *block) { b.rows++ },
		"fewer rows":             func(b *block) { b.rows-- },
		"slot past the block":    func(b *block) { b.slots[0] = int32(b.hi) },
		"slot twice":             func(b *block) { b.slots[0] = b.slots[1] },
		"slot missing":           func(b *block) { b.slots[0] = -1 },
		"slot without a rank":    func(b *block) { b.slots[empty(b)] = 1 << 30 },
		"short lanes":            func(b *block) { b.lanes.least = b.lanes.least[1:] },
		"no starts":              func(b *block) { b.starts = nil },
		"negative start":         func(b *block) { b.starts[0] = -1 },
		"falling starts":         func(b *block) { b.starts[1] = b.starts[2] + 1 },
		"number without a start": func(b *block) { b.starts = slices.Delete(b.starts, 1, 2) },
		"no padding":             func(b *block) { b.postings = b.postings[:len(b.postings)-1] },
		"position past the sums": func(b *block) { *last(b) = maxRows },
		"empty position":         func(b *block) { *last(b) = uint32(empty(b)) },
		"place past the panel":   func(b *block) { b.postings[0] = uint32(b.panelWidth)<<16 | inPanel },
		"wider panel":            func(b *block) { b.panelWidth++ },
		"outlier past the end":   func(b *block) { b.outliers.Unbounded = []int32{int32(b.hi)} },
	} {
		ix, err := Build(t.Context(), rows.Kind, seg)
		require.NoError(t, err)
		damage(&ix.blocks[0])
		var file bytes.Buffer
		w := format.NewSectionWriter(t.Context(), &file, "")
		ix.Save(w)
		require.NoError(t, w.Close())
		_, err = Open(format.ReadSections(t.Context(), &file, "structure", 0), seg)
		if name == "" {
			require.NoError(t, err)
		} else {
			require.ErrorIs(t, err, highdim.ErrDamaged, name)
		}
	}
}
