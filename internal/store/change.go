package store

// A change copies the snapshot's short lists, edits the copy while nobody else has it, and returns
// it. Segments are shared between the two snapshots, so a failed change leaves nothing to undo.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// Change is a new snapshot and how it came about. Segments that were there before keep
// their order.
type Change struct {
	Rows  *Snapshot
	Built []Built // the segments that are new in Rows, in their order there
	Bytes int64   // of the rows that were added, removed or copied
}

// NewIDs returns the IDs for n rows that come without any: the next n above all that the store has
// ever held. It reserves nothing, so they are new only for an Upsert on this snapshot.
func (s *Snapshot) NewIDs(n int) ([]int, error) {
	if s.nextID+uint64(n) > math.MaxInt+1 {
		return nil, errs.TooLargef("no IDs are left after %d", s.nextID-1)
	}
	// Rows without entries cost the caller nothing, so n alone may be past the memory limit.
	if err := s.Fits(n, 0); err != nil {
		return nil, err
	}
	ids := make([]int, n)
	for i := range ids {
		ids[i] = int(s.nextID) + i
	}
	return ids, nil
}

// Upsert stores a copy of the rows of x, which it checks, under the given IDs. Rows that have
// those IDs already are removed.
func (s *Snapshot) Upsert(
	ctx context.Context, p Policy, ids []int, x *matrix.Matrix,
) (Change, error) {
	if len(ids) != x.Rows {
		return Change{}, errs.Inputf("%d IDs for %d rows", len(ids), x.Rows)
	}
	if err := s.CheckWidth("x", x.Cols, x.Form == matrix.Sparse); err != nil {
		return Change{}, err
	}
	if x.Rows == 0 {
		return Change{Rows: s}, nil
	}
	admitted, err := s.admit(ctx, x)
	if err != nil {
		return Change{}, err
	}
	admitted.IDs = ids // in the caller's order; the copy below is in order of ID
	runs, err := runsByID(admitted)
	if err != nil {
		return Change{}, err
	}
	built, err := s.gatherAll(ctx, runs, p.SegmentBytes)
	if err != nil {
		return Change{}, err
	}

	// One snapshot both drops the old rows and gains the new, so no reader sees both or neither.
	change := s.without(s.placesOf(ids), len(built))
	change.Built = built
	change.Rows.Cols = max(s.Cols, x.Cols) // sparse rows may bring new columns
	for i := range built {
		seg := built[i].Segment
		built[i].Sources = nil // they lie in the caller's memory
		change.Rows.appendSegment(seg)
		change.Bytes += int64(seg.bytes)
	}
	return change, nil
}

// runsByID lists admitted rows in order of ID, and refuses IDs that are negative or repeat.
func runsByID(admitted *Segment) ([]Run, error) {
	ids := admitted.IDs
	runs := []Run{{From: admitted, Hi: len(ids)}}
	if !slices.IsSorted(ids) {
		alone := Snapshot{Segments: []*Segment{admitted}} // only so that SortByID can read the IDs
		places := make([]Place, len(ids))
		for slot := range places {
			places[slot] = PlaceOf(0, slot)
		}
		alone.SortByID(places)
		runs = runsOf(alone.Segments, places)
	}
	// The runs are in order, so a repeated ID follows its twin.
	last := -1
	for _, r := range runs {
		for _, id := range ids[r.Lo:r.Hi] {
			if id < 0 {
				return nil, errs.Inputf("ID %d is negative", id)
			}
			if id == last {
				return nil, errs.Inputf("ID %d is given twice", id)
			}
			last = id
		}
	}
	return runs, nil
}

// placesOf returns the places of those IDs that the store holds.
func (s *Snapshot) placesOf(ids []int) []Place {
	var places []Place
	for _, id := range ids {
		if uint64(id) >= s.nextID { // never held, as in every Add
			continue
		}
		if p := s.Find(id); p != Nowhere {
			places = append(places, p)
		}
	}
	return places
}

// Remove deletes the rows with the given IDs, all of which the store must hold.
func (s *Snapshot) Remove(ids []int) (Change, error) {
	places := make([]Place, len(ids))
	for i, id := range ids {
		places[i] = s.Find(id)
		if places[i] == Nowhere {
			return Change{}, UnknownID(id)
		}
	}
	return s.without(places, 0), nil
}

// UnknownID returns the error for an ID that a store does not hold.
func UnknownID(id int) error { return fmt.Errorf("%w: %d", highdim.ErrUnknownID, id) }

// without returns a snapshot that lacks the rows at some places, which may repeat. Segments may be
// appended to it until it is shared, and its lists have room for so many more.
func (s *Snapshot) without(places []Place, more int) Change {
	next := s.emptied(len(s.Segments) + more)
	next.Segments = append(next.Segments, s.Segments...)
	next.removed = append(next.removed, s.removed...)
	next.Live = s.Live
	change := Change{Rows: next}
	for _, p := range places {
		i, slot := p.Segment(), p.Slot()
		if !next.Alive(i, slot) {
			continue
		}
		seg := s.Segments[i]
		if next.removed[i] == s.removed[i] {
			next.removed[i] = s.removed[i].clone(seg)
		}
		next.removed[i].add(seg, slot, s.removed[i])
		next.Live--
		change.Bytes += int64(seg.Bytes(slot, slot+1))
	}
	return change
}

// appendSegment adds a segment to a snapshot that is not yet shared.
func (s *Snapshot) appendSegment(seg *Segment) {
	s.Segments = append(s.Segments, seg)
	s.removed = append(s.removed, noRemovals)
	s.Live += seg.Len()
	s.nextID = max(s.nextID, uint64(seg.last)+1)
}

// emptied returns a snapshot like s that is not yet shared. It has no segments, but room for some.
func (s *Snapshot) emptied(room int) *Snapshot {
	return &Snapshot{
		Layout: s.Layout, Cols: s.Cols, nextID: s.nextID,
		Segments: make([]*Segment, 0, room), removed: make([]*removals, 0, room),
	}
}

// Extract returns a store of copies of the rows at some places, which are in order of ID. The rows
// keep their IDs, and every segment of the result is in Change.Built.
func (s *Snapshot) Extract(ctx context.Context, p Policy, places []Place) (Change, error) {
	runs := runsOf(s.Segments, places)
	// A store that lies in a file may be larger than the memory.
	if err := memory.FitsBytes("a copy of the rows", float64(bytesOf(runs))); err != nil {
		return Change{}, err
	}
	built, err := s.gatherAll(ctx, runs, p.SegmentBytes)
	if err != nil {
		return Change{}, err
	}
	change := Change{Rows: s.emptied(len(built)), Built: built}
	for _, b := range built {
		change.Rows.appendSegment(b.Segment)
	}
	return change, nil
}
