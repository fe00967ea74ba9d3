package hashed

// The new segments of a change make one group, so an index that is built at once has only one.
// Groups of about one size merge, up to a size that a one-row change can afford to build. A group
// that has lost many members gives up the others, in steps of that size too. No answer depends on
// any of this.

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/store"
)

const (
	// maxGroupRows bounds the workspace for building a table.
	maxGroupRows = 1 << 23

	// stepEntries, of all tables together, may be built beyond what a change pays for by its own
	// size. lsh's BenchmarkChanges shows the delay.
	stepEntries = 1 << 22

	// mergedGroups of one tier merge. Small segments merge in pairs, so it takes segments that will
	// stay as they are to make three.
	mergedGroups = 3

	// A group is given up once more than one in wasteShare of its rows is gone.
	wasteShare = 4
)

// Follow implements scan.Selector.
func (s *selector) Follow(
	ctx context.Context, next *scan.View, change store.Change,
) (scan.Selector, error) {
	if s.hasher.method == nil {
		return s, nil
	}
	f := follower{old: s, built: change.Built}
	f.selector = &selector{hasher: s.hasher, segments: next.Rows.Segments}
	fresh := f.inherit()
	stepRows := stepEntries / int(s.hasher.settings.Tables)

	for len(fresh) > 0 {
		members := f.leading(fresh, maxGroupRows)
		fresh = fresh[len(members):]
		paidFor := min(2*mergedGroups*f.rowsIn(members), maxGroupRows)
		if err := f.regroup(ctx, f.withPeers(members, max(stepRows, paidFor))); err != nil {
			return nil, err
		}
	}

	// One compaction tends to follow another, which would take the same rows away again.
	compacted := len(change.Built) > 0 && change.Built[0].Sources != nil
	wasteful := slices.IndexFunc(f.groups, func(g placedGroup) bool {
		return g.rows()-g.heldRows() > g.rows()/wasteShare
	})
	if wasteful >= 0 && !compacted {
		held := f.groups[wasteful].appendHeld(nil)
		if err := f.regroup(ctx, f.leading(held, stepRows)); err != nil {
			return nil, err
		}
	}
	f.arrange(next.Rows)
	return f.selector, nil
}

// follower makes the selector of the next snapshot.
type follower struct {
	*selector
	old   *selector
	built []store.Built
}

// inherit takes over the old groups, and returns the positions of the segments that are new.
func (f *follower) inherit() (fresh []int32) {
	moved := slices.Repeat([]int32{gone}, len(f.old.segments)) // by the old position
	old := 0
	for position, seg := range f.segments {
		if len(fresh) < len(f.built) && f.built[len(fresh)].Segment == seg {
			fresh = append(fresh, int32(position))
			continue
		}
		for f.old.segments[old] != seg { // segments that stay keep their order
			old++
		}
		moved[old] = int32(position)
	}

	f.groups = make([]placedGroup, 0, len(f.old.groups)+1)
	positions := make([]int32, 0, len(moved)) // one allocation for all the groups, as a rule
	for _, g := range f.old.groups {
		start := len(positions)
		for _, position := range g.positions {
			if position != gone {
				position = moved[position]
			}
			positions = append(positions, position)
		}
		f.groups = append(f.groups, placedGroup{group: g.group, positions: positions[start:]})
	}
	f.dropEmptyGroups()
	return fresh
}

func (f *follower) dropEmptyGroups() {
	f.groups = slices.DeleteFunc(f.groups, func(g placedGroup) bool { return g.heldRows() == 0 })
}

func (f *follower) rowsIn(positions []int32) int {
	rows := 0
	for _, position := range positions {
		rows += f.segments[position].Len()
	}
	return rows
}

// leading returns the first segments, at least one, that together have at most so many rows.
func (f *follower) leading(positions []int32, rows int) []int32 {
	for i, position := range positions {
		rows -= f.segments[position].Len()
		if rows < 0 && i > 0 {
			return positions[:i:i]
		}
	}
	return positions
}

// withPeers adds to the members of a new group those of the groups that it would merge with, as
// long as all have at most maxRows. Groups are of one tier if their numbers of rows have as many
// bits.
func (f *follower) withPeers(members []int32, maxRows int) []int32 {
	for {
		tier := bits.Len(uint(f.rowsIn(members)))
		merged := slices.Clip(members)
		groups := 1
		for _, g := range f.groups {
			if bits.Len(uint(g.heldRows())) == tier && groups < mergedGroups {
				merged = g.appendHeld(merged)
				groups++
			}
		}
		if groups < mergedGroups || f.rowsIn(merged) > maxRows {
			return members
		}
		members = merged // which is of a higher tier, so no group is taken twice
	}
}

// regroup makes a group of some segments, and takes them out of the groups that had them.
func (f *follower) regroup(ctx context.Context, members []int32) error {
	slices.SortFunc(members, func(a, b int32) int {
		return cmp.Compare(f.segments[a].IDs[0], f.segments[b].IDs[0])
	})
	starts := make([]int32, len(members)+1)
	for i, position := range members {
		starts[i+1] = starts[i] + int32(f.segments[position].Len())
	}
	g := newGroup(starts)
	words := f.hasher.signer.Words()
	if err := memory.Fits("the signatures", g.rows(), words, 8); err != nil {
		return err
	}
	g.signatures = memory.Make[uint64](g.rows() * words)
	for i, position := range members {
		if err := f.sign(ctx, f.segments[position], g.signatures[int(starts[i])*words:]); err != nil {
			return err
		}
	}
	if err := f.hasher.method.index(ctx, g); err != nil {
		return err
	}

	for _, other := range f.groups {
		for i, position := range other.positions {
			if slices.Contains(members, position) {
				other.positions[i] = gone
			}
		}
	}
	f.dropEmptyGroups()
	f.groups = append(f.groups, placedGroup{group: g, positions: members})
	return nil
}

// sign writes the signatures of a segment. Rows that the index had before are not signed again.
func (f *follower) sign(ctx context.Context, seg *store.Segment, signatures []uint64) error {
	sources := []store.Run{{From: seg, Hi: seg.Len()}}
	for _, built := range f.built {
		if built.Segment == seg {
			sources = built.Sources
		}
	}
	if sources == nil {
		return f.hasher.signer.Sign(ctx, &seg.Rows, signatures)
	}
	words := f.hasher.signer.Words()
	from := 0
	for _, run := range sources {
		if f.old.segments[from] != run.From {
			from = slices.Index(f.old.segments, run.From)
		}
		copy(signatures[run.At*words:], f.old.signatures[from][run.Lo*words:run.Hi*words])
	}
	return nil
}
