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

	// A change pays for building the tables of paidShare times its new rows. Beyond that it may
	// build stepEntries, of all tables together. lsh's BenchmarkChanges shows the delay.
	paidShare   = 4
	stepEntries = 3 << 20

	// mergedGroups of one tier merge. Small segments merge in pairs, so it takes segments that
	// will stay as they are to make three.
	mergedGroups = 3

	// A group is given up once more than one in wasteShare of its rows is gone.
	wasteShare = 4
)

// Follow implements scan.Selector. Searches may still be using s, so the next selector shares its
// groups and has positions of its own.
func (s *selector) Follow(
	ctx context.Context, next *scan.View, change store.Change,
) (scan.Selector, error) {
	if s.hasher.method == nil {
		return s, nil
	}
	f := follower{old: s, built: change.Built}
	f.selector = &selector{hasher: s.hasher, segments: next.Rows.Segments}
	fresh := f.inherit()
	for len(fresh) > 0 {
		members := f.leading(fresh, maxGroupRows)
		fresh = fresh[len(members):]
		if err := f.regroup(ctx, f.withPeers(members)); err != nil {
			return nil, err
		}
	}

	// A compaction has delayed its change enough, and the next may take the same rows away again.
	compacted := len(change.Built) > 0 && change.Built[0].Sources != nil
	if !compacted {
		if err := f.regroup(ctx, f.due()); err != nil {
			return nil, err
		}
	}
	f.arrange(next.Rows)
	return f.selector, nil
}

// follower makes the selector of the next snapshot.
type follower struct {
	*selector               // the next one, which no search can see yet
	old       *selector     // which searches may be using
	built     []store.Built // the change's new segments, in order of position
}

// inherit takes over the old groups, and returns the positions of the segments that are new.
func (f *follower) inherit() (fresh []int32) {
	moved := slices.Repeat([]int32{gone}, len(f.old.segments)) // by the old position

	old := 0 // walks the old segments in step with the next ones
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

// dropEmptyGroups lets go of the groups whose members are all gone, which frees their memory.
func (f *follower) dropEmptyGroups() {
	f.groups = slices.DeleteFunc(f.groups, func(g placedGroup) bool { return g.heldRows() == 0 })
}

// rowsIn returns the rows of some segments, removed ones included.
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

// tierOf puts numbers of rows from one power of two up to the next together.
func tierOf(rows int) int { return bits.Len(uint(rows)) }

// appendTier appends the members of the first n groups of a tier, and reports if there are n.
func (f *follower) appendTier(members []int32, tier, n int) ([]int32, bool) {
	for _, g := range f.groups {
		if n > 0 && tierOf(g.heldRows()) == tier {
			members = g.appendHeld(members)
			n--
		}
	}
	return members, n == 0
}

// withPeers adds to the members of a new group those of the groups that it would soon merge with,
// if it pays for them.
func (f *follower) withPeers(members []int32) []int32 {
	rows := f.rowsIn(members)
	merged, ok := f.appendTier(slices.Clip(members), tierOf(rows), mergedGroups-1)
	if !ok || f.rowsIn(merged) > paidShare*min(rows, maxGroupRows/paidShare) {
		return members
	}
	return merged
}

// due returns segments that should make a new group and fit one step, or none.
func (f *follower) due() []int32 {
	stepRows := stepEntries / int(f.hasher.settings.Tables)
	// A wasteful group comes first, and otherwise a tier that has enough groups to merge.
	var inTier [bits.UintSize]int
	for _, g := range f.groups {
		held := g.heldRows()
		if g.rows()-held > g.rows()/wasteShare {
			return f.leading(g.appendHeld(nil), stepRows)
		}
		inTier[tierOf(held)]++
	}
	// The smallest groups first: merging them saves as many lookups for the least work.
	for tier, groups := range inTier {
		if groups < mergedGroups {
			continue
		}
		members, _ := f.appendTier(nil, tier, mergedGroups)
		if f.rowsIn(members) <= stepRows {
			return members
		}
	}
	return nil
}

// regroup makes a group of the segments, if any, and takes them out of the groups that had them.
func (f *follower) regroup(ctx context.Context, members []int32) error {
	if len(members) == 0 {
		return nil
	}
	// In order of ID the group is usually ascending, and a self-join can skip its earlier rows at
	// once.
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

	// These positions were copied by inherit, so the old selector does not see the change.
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
	// A segment that only moves between groups is its own source. A compacted one has runs of old
	// segments, and one of new rows has none.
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
	// The position of a run's old segment. Consecutive runs mostly come from the same one.
	from := 0
	for _, run := range sources {
		if f.old.segments[from] != run.From {
			from = slices.Index(f.old.segments, run.From)
		}
		copy(signatures[run.At*words:], f.old.signatures[from][run.Lo*words:run.Hi*words])
	}
	return nil
}
