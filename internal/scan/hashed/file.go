package hashed

import (
	"context"
	"encoding/binary"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/sigindex"
	"github.com/highdim-go/highdim/internal/store"
)

// Save implements scan.Selector. The first section is the settings. Unless every search is exact,
// the number of groups (uint32) follows, and then for each group:
//
//   - the first row of each of its segments, and its number of rows (int32);
//   - those segments' positions in the index (int32, -1 for one that is gone);
//   - the signatures (uint64);
//   - the arrays that package sigindex, or textbook.go, describes.
//
// Opening checks their bounds, and leaves their agreement with the rows to the checksums.
func (s *selector) Save(w *format.SectionWriter) {
	format.PutFixed(w, s.hasher.settings)
	if s.hasher.method == nil {
		return
	}
	format.PutFixed(w, uint32(len(s.groups)))
	for _, g := range s.groups {
		format.Put(w, g.starts)
		format.Put(w, g.positions)
		format.Put(w, g.signatures)
		s.hasher.method.save(w, g.group)
	}
}

// restore implements scan.Scheme.FromVersion1. Both versions of the format have the same settings.
// Version 1 has nothing else, so its signatures are made again as its rows are added.
func (h *Hasher) restore(layout store.Layout, saved []byte, rows int) (scan.Selector, error) {
	var s settings
	n, err := binary.Decode(saved, binary.LittleEndian, &s)
	if err != nil || n != len(saved) || !s.valid(layout) {
		return nil, errs.Damagedf("the saved index is not valid in its hashing settings")
	}
	return h.start(layout, s, rows)
}

// open implements scan.Scheme.Open. Whether signatures are those of their rows, and tables those of
// their signatures, is left to the checksums: to check it would be to build them again.
func (h *Hasher) open(
	ctx context.Context, r *format.SectionReader, view *scan.View,
) (scan.Selector, error) {
	saved := format.Get[byte](r, format.AnyLength)
	if r.Err() != nil {
		return nil, r.Err()
	}
	// The rows take no memory for hashing beyond their sections.
	empty, err := h.restore(view.Rows.Layout, saved, 0)
	if err != nil || h.method == nil {
		return empty, err
	}

	// Every segment must be in exactly one group, or a search would miss its rows or meet them twice.
	s := &selector{hasher: h, segments: view.Rows.Segments}
	grouped := make([]bool, len(s.segments))
	held := 0
	for range format.GetFixed[uint32](r) {
		g, ok := s.openGroup(r, grouped)
		if !ok {
			return nil, r.Err()
		}
		s.groups = append(s.groups, g)
		held += len(g.appendHeld(nil))
	}
	if !r.Require(held == len(s.segments), "its groups of signatures") {
		return nil, r.Err()
	}
	s.arrange(view.Rows)
	return s, ctx.Err()
}

// openGroup reads a group, whose members must not be marked in grouped yet, and marks them.
func (s *selector) openGroup(r *format.SectionReader, grouped []bool) (g placedGroup, ok bool) {
	starts := format.Get[int32](r, format.AnyLength)
	if !r.Require(len(starts) >= 2 && starts[0] == 0, "a group of signatures") {
		return g, false
	}
	g.positions = format.Get[int32](r, len(starts)-1)
	for member, position := range g.positions {
		// group.locate trusts that starts rise, and that a member has as many rows as its segment.
		valid := starts[member+1] > starts[member]
		if position != gone {
			valid = valid && position >= 0 && int(position) < len(grouped) && !grouped[position] &&
				s.segments[position].Len() == int(starts[member+1]-starts[member])
		}
		if !r.Require(valid, "a group of signatures") {
			return g, false
		}
		if position != gone {
			grouped[position] = true
		}
	}
	// The file has room for these, which bounds what newGroup allocates.
	signatures := sigindex.GetRows[uint64](r, int(starts[len(starts)-1]), s.hasher.signer.Words(), 0)
	if r.Err() != nil {
		return g, false
	}
	g.group = newGroup(starts)
	g.signatures = signatures
	s.hasher.method.open(r, g.group)
	return g, r.Err() == nil
}
