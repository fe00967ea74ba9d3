package index

import (
	"context"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
)

const (
	// A change seals the tail at either of these sizes.
	tailRows, tailBytes = 8192, 4 << 20

	// A search seals a tail of this many rows first, so that
	// a run of additions builds each row few times and yet no search scores many
	// rows one by one.
	searchedTailRows = 48

	// Segments merge when this many are about the same size. A hashed search looks
	// into the tables of every segment, so it needs them to be few.
	fanIn, hashedFanIn = 8, 2

	// A segment is rebuilt when one row or one byte in wasteShare is removed, or
	// in tightShare if its structures already take most of the memory allowed.
	wasteShare, tightShare = 8, 32
)

func (l *Layout) fillsTail(rows, entries int) bool {
	return rows >= tailRows || entries >= tailBytes/l.Form.ValueSize()
}

func (s *Store) tailIsFull() bool {
	t := &s.state.tail
	return len(t.IDs) > 0 && s.layout.fillsTail(len(t.IDs), t.Rows.Entries())
}

// tidy seals, merges and rebuilds segments until none is due. It changes no
// search result, so if it is cancelled or short of memory it leaves the rest to
// a later call. That call finishes one rebuild whatever its context says, or
// changes with short deadlines would start it over for ever. The caller holds
// s.writing.
func (s *Store) tidy(ctx context.Context) {
	for {
		group := []*Segment{&s.state.tail}
		if !s.tailIsFull() {
			group = s.due(maxSegmentRows)
		}
		if group == nil {
			return
		}
		limit := ctx
		if s.overdue {
			limit = context.WithoutCancel(ctx)
		}
		done := s.rebuild(limit, group)
		if s.overdue = !done && limit.Err() != nil; !done {
			return
		}
	}
}

// tidyForSearch seals a long tail, unless a change is under way, and reports
// whether it did. Its merges stay small, to bound the search's delay.
func (s *Store) tidyForSearch(ctx context.Context, snap *Snapshot) bool {
	if len(snap.tail.IDs) < searchedTailRows || snap.Kind == metric.Custom || !s.writing.try() {
		return false
	}
	defer s.writing.release()
	ctx = context.WithoutCancel(ctx) // or short deadlines would start it over for ever
	group := []*Segment{&s.state.tail}
	if len(s.state.tail.IDs) == 0 || !s.rebuild(ctx, group) {
		return false
	}
	for {
		if group = s.due(tailRows / 2); group == nil || !s.rebuild(ctx, group) {
			return true
		}
	}
}

// due returns segments of fewer than limit rows that should be rebuilt as one.
func (s *Store) due(limit int) []*Segment {
	var tiers [32]int
	for _, seg := range s.state.sealed {
		if len(seg.IDs) >= limit {
			continue
		}
		if seg.wasteful() {
			return []*Segment{seg}
		}
		if t := s.layout.tier(seg); t >= 0 {
			if tiers[t]++; tiers[t] == s.layout.fanIn() {
				return slices.DeleteFunc(slices.Clone(s.state.sealed), func(other *Segment) bool {
					return len(other.IDs) >= limit || s.layout.tier(other) != t
				})
			}
		}
	}
	if t := &s.state.tail; t.waste > 1<<16 && t.waste > t.bytes(0, len(t.IDs))/2 {
		return []*Segment{t}
	}
	return nil
}

func (seg *Segment) wasteful() bool {
	if seg.removed == 0 {
		return false
	}
	share, columns := wasteShare, 0
	for i := range seg.parts {
		columns += seg.parts[i].columnBytes()
	}
	if columns/(sparseBudget-entryBytes) > seg.Rows.Entries() {
		share = tightShare
	}
	return int(seg.removed) > len(seg.IDs)/wasteShare || seg.waste > seg.bytes(0, len(seg.IDs))/share
}

func (l *Layout) fanIn() int {
	if l.words() > 0 {
		return hashedFanIn
	}
	return fanIn
}

// tier returns the logarithm of a segment's rows to the base l.fanIn(), or -1 if
// merging it would not make searches faster.
func (l *Layout) tier(seg *Segment) int {
	n := len(seg.IDs)
	if n >= maxSegmentRows/fanIn/fanIn {
		return -1
	}
	if l.words() == 0 && (n >= 2*partRows || l.Form != matrix.Sparse && n >= 512 && seg.Rows.Entries() >= tailBytes/l.Form.ValueSize()) {
		return -1
	}
	return (bits.Len(uint(n)) - 1) / bits.Len(uint(l.fanIn()-1))
}

// rebuild replaces segments, which may be the tail, by one that holds their
// live rows, and reports whether it succeeded.
func (s *Store) rebuild(ctx context.Context, group []*Segment) bool {
	st := &s.state
	sealed := slices.DeleteFunc(slices.Clone(st.sealed), func(seg *Segment) bool { return slices.Contains(group, seg) })
	seg, err := s.layout.combine(ctx, group, st.version)
	if err != nil {
		return false
	}
	if seg != nil {
		sealed = append(sealed, seg)
	}
	// Searches meet the largest segment first, which gives them a good bar soon.
	slices.SortStableFunc(sealed, func(a, b *Segment) int { return len(b.IDs) - len(a.IDs) })
	s.mu.Lock()
	defer s.mu.Unlock()
	if st.sealed = sealed; group[0] == &st.tail {
		s.tailSlots, s.tailMapped = nil, 0
		s.tailHint, st.tail = st.tail.Rows.Entries(), Segment{}
	}
	return true
}

// combine returns a sealed segment of the group's live rows, or nil if it has none.
func (l *Layout) combine(ctx context.Context, group []*Segment, version uint64) (*Segment, error) {
	if t := group[0]; len(group) == 1 && t.whole() &&
		cap(t.Rows.Val)+cap(t.Rows.Val32) <= t.Rows.Entries()+t.Rows.Entries()/16 {
		// A tail in order, and with no room to spare, need not be copied.
		seg := &Segment{Rows: t.Rows, removedAt: make([]uint64, len(t.IDs))}
		seg.IDs, seg.Sizes, seg.Sigs = slices.Clone(t.IDs), slices.Clone(t.Sizes), slices.Clone(t.Sigs)
		return seg, l.seal(ctx, seg)
	}
	if runs := liveRuns(group, version); len(runs) > 0 {
		return l.build(ctx, runs)
	}
	return nil, nil
}
