package store

// Compaction is size-tiered. Segments whose numbers of live rows have the same logarithm to the
// base FanIn are in one tier, and a tier that fills up is merged into one segment. That keeps the
// number of segments that are not full logarithmic in the number of rows.

import (
	"context"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/memory"
)

// Policy says when segments are compacted.
type Policy struct {
	// SegmentBytes bounds a segment, give or take one row. So it also bounds the time and the
	// extra memory of one compaction. A segment of half this size is full, and merges no more.
	SegmentBytes int

	// FanIn, a power of two, is how many segments of about the same number of rows merge. A
	// row is copied about log(rows)/log(FanIn) times, and a search meets up to FanIn − 1
	// segments for each such copy.
	FanIn int

	// A segment is rewritten once more than one in WasteShare of its rows or bytes is removed.
	WasteShare int

	room int64 // Snapshot.heapRoom, which Due sets in its own copy for its helpers
}

// tier returns the logarithm of a positive number of rows to the base FanIn, rounded down.
func (p Policy) tier(rows int) int {
	return (bits.Len(uint(rows)) - 1) / bits.TrailingZeros(uint(p.FanIn))
}

// Due returns the positions of segments that should be compacted into one, or nil.
func (s *Snapshot) Due(p Policy) []int {
	p.room = s.heapRoom()
	// Waste comes first, which also keeps segments with no live row, and so no tier, from a merge.
	if group := s.dueForRewrite(p); group != nil {
		return group
	}
	return s.dueForMerge(p)
}

// dueForRewrite returns the first segment that has lost too much, as a group of one, or nil.
func (s *Snapshot) dueForRewrite(p Policy) []int {
	for i, seg := range s.Segments {
		removed := s.removed[i]
		if removed.rows == 0 || s.staysInFile(p, i) {
			continue
		}
		if removed.rows > seg.Len()/p.WasteShare || removed.bytes > seg.bytes/p.WasteShare {
			return []int{i}
		}
	}
	return nil
}

// dueForMerge returns the oldest segments of the first tier that has FanIn of them, or enough bytes
// for a full segment. It returns nil if no tier has.
func (s *Snapshot) dueForMerge(p Policy) []int {
	var count, bytes [bits.UintSize]int // by tier
	for i := range s.Segments {
		if s.full(p, i) {
			continue
		}
		tier := p.tier(s.liveRows(i))
		count[tier]++
		bytes[tier] += s.liveBytes(i)
		// The segments counted so far are the first of their tier.
		if count[tier] == p.FanIn || bytes[tier] >= p.SegmentBytes/2 {
			return s.cascade(p, s.inTier(p, tier)[:count[tier]])
		}
	}
	return nil
}

// heapRoom returns how many bytes of rows compaction may still copy from an open file to the heap.
// Rows get half of the memory limit, as their structures may take as much again. With no
// segment in a file nothing needs the answer, and it is 0.
func (s *Snapshot) heapRoom() int64 {
	// Asking for the limit takes a lock of the runtime's, which a change of one row would notice.
	if !slices.ContainsFunc(s.Segments, func(seg *Segment) bool { return seg.inFile }) {
		return 0
	}
	room := memory.Limit() / 2
	for _, seg := range s.Segments {
		if !seg.inFile {
			room -= int64(seg.bytes)
		}
	}
	return max(0, room)
}

// staysInFile reports whether the heap has no room for a segment that lies in a file. Without this
// rule, removing a tenth of an index that is larger than the memory would load all the rest.
func (s *Snapshot) staysInFile(p Policy, segment int) bool {
	return s.Segments[segment].inFile && int64(s.liveBytes(segment)) > p.room
}

// full reports whether a segment merges with no other.
func (s *Snapshot) full(p Policy, segment int) bool {
	return s.liveBytes(segment) >= p.SegmentBytes/2 || s.staysInFile(p, segment)
}

// inTier returns the segments of a tier that are not full.
func (s *Snapshot) inTier(p Policy, tier int) []int {
	members := make([]int, 0, p.FanIn)
	for i := range s.Segments {
		if !s.full(p, i) && p.tier(s.liveRows(i)) == tier {
			members = append(members, i)
		}
	}
	return members
}

// cascade adds to a group the segments that its result would at once be merged with, which
// saves copying the group's rows twice.
func (s *Snapshot) cascade(p Policy, group []int) []int {
	for {
		rows, bytes := s.total(group)
		next := s.inTier(p, p.tier(rows))
		if len(next)+1 < p.FanIn { // the result would not fill its tier
			return group
		}
		if slices.Contains(group, next[0]) { // the result stays in a tier that is being merged
			return group
		}
		_, more := s.total(next)
		if bytes+more >= p.SegmentBytes { // the result would be too large
			return group
		}
		group = append(group, next...)
	}
}

// total returns the live rows and bytes of some segments.
func (s *Snapshot) total(group []int) (rows, bytes int) {
	for _, i := range group {
		rows += s.liveRows(i)
		bytes += s.liveBytes(i)
	}
	return rows, bytes
}

// Compact replaces the segments that Due named by one that holds their live rows, if they have
// any. It takes the position of the first, so older and larger segments stay in front, where
// they give a search a high threshold early.
func (s *Snapshot) Compact(ctx context.Context, group []int) (Change, error) {
	change := Change{Rows: s.emptied(len(s.Segments) - len(group) + 1)}
	runs := runsOf(s.Segments, s.placesIn(group))
	if len(runs) > 0 {
		seg, err := s.gather(ctx, runs)
		if err != nil {
			return Change{}, err
		}
		change.Built = []Built{{seg, runs}}
		change.Bytes = int64(seg.bytes)
	}
	next := change.Rows
	first := slices.Min(group)
	for i, seg := range s.Segments {
		switch {
		case !slices.Contains(group, i):
			next.Segments = append(next.Segments, seg)
			next.removed = append(next.removed, s.removed[i])
		case i == first && len(runs) > 0:
			next.appendSegment(change.Built[0].Segment)
		}
	}
	next.Live = s.Live // appendSegment has counted only the new segment's rows
	return change, nil
}
