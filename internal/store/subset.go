package store

import (
	"context"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Subset is some of the live rows of one snapshot, which its methods must be given. The zero value
// is ready for Select.
type Subset struct {
	slots [][]int32 // for each segment, ascending
	n     int       // their number in all

	listed IDSet    // workspace for a long list
	bitmap []uint64 // and for sorting slots
}

// Len returns the number of rows.
func (u *Subset) Len() int { return u.n }

// Bytes returns about the memory of a copy of the rows.
func (u *Subset) Bytes(s *Snapshot) int64 {
	var bytes int64
	for i, slots := range u.slots {
		for _, slot := range slots {
			bytes += int64(s.Segments[i].Bytes(int(slot), int(slot)+1))
		}
	}
	return bytes
}

// Slots returns those of a segment, ascending.
func (u *Subset) Slots(segment int) []int32 { return u.slots[segment] }

// Has reports whether the subset holds a row.
func (u *Subset) Has(segment, slot int) bool {
	_, found := slices.BinarySearch(u.slots[segment], int32(slot))
	return found
}

// Places lists the rows in order of ID.
func (u *Subset) Places(s *Snapshot) []Place {
	places := make([]Place, 0, u.n)
	for segment, slots := range u.slots {
		for _, slot := range slots {
			places = append(places, PlaceOf(segment, int(slot)))
		}
	}
	s.SortByID(places)
	return places
}

// Select makes u the live rows that have one of the IDs, reusing its memory. IDs may repeat
// and come in any order. The time follows their number, and not the size of the store.
func (u *Subset) Select(s *Snapshot, ids []int) {
	for i := range memory.Sized(&u.slots, len(s.Segments)) {
		u.slots[i] = u.slots[i][:0]
	}
	if len(ids) > s.Live/lookupCost && u.listed.Fill(s, ids) {
		u.sift(s)
	} else {
		u.lookUp(s, ids)
	}
	u.n = 0
	for _, slots := range u.slots {
		u.n += len(slots)
	}
}

// Looking an ID up costs as much as testing lookupCost rows against an IDSet. nn's BenchmarkSubset
// sets it.
const lookupCost = 32

// lookUp is Select for a short list.
func (u *Subset) lookUp(s *Snapshot, ids []int) {
	for _, id := range ids {
		if p := s.Find(id); p != Nowhere {
			u.slots[p.Segment()] = append(u.slots[p.Segment()], int32(p.Slot()))
		}
	}
	for i, slots := range u.slots {
		u.slots[i] = u.sortSlots(slots, s.Segments[i].Len())
	}
}

// sift is Select for a long list: it tests every row against u.listed.
func (u *Subset) sift(s *Snapshot) {
	listed := u.listed
	for i, seg := range s.Segments {
		slots := memory.Sized(&u.slots[i], seg.Len())
		n := 0
		for slot, id := range seg.IDs {
			// Every slot is written, and the next one overwrites it unless its ID is listed.
			slots[n] = int32(slot)
			n += listed.bit(id) // a branch would be a coin toss
		}
		u.slots[i] = slots[:n]
		if s.Removed(i) > 0 {
			u.slots[i] = slices.DeleteFunc(slots[:n], func(slot int32) bool {
				return !s.Alive(i, int(slot))
			})
		}
	}
}

// sortSlots sorts slots, which are below n, and drops repeats. Unless they are few or in order, it
// sets their bits in a bitmap and reads those back.
func (u *Subset) sortSlots(slots []int32, n int) []int32 {
	// A word of a bitmap costs a few hundredths of what sorting spends on a slot.
	const wordsPerSlot = 32
	if len(slots)*wordsPerSlot < n/64 || slices.IsSorted(slots) {
		slices.Sort(slots)
		return slices.Compact(slots)
	}
	bitmap := memory.Sized(&u.bitmap, n/64+1)
	clear(bitmap)
	for _, slot := range slots {
		bitmap[uint32(slot)/64] |= 1 << (uint32(slot) % 64)
	}
	slots = slots[:0]
	for i, word := range bitmap {
		for ; word != 0; word &= word - 1 { // each turn clears the lowest bit
			slots = append(slots, int32(64*i+bits.TrailingZeros64(word)))
		}
	}
	return slots
}

// Ascending reports whether slots rise strictly within [0, n).
func Ascending(slots []int32, n int) bool {
	last := int32(-1)
	for _, slot := range slots {
		if slot <= last {
			return false
		}
		last = slot
	}
	return int(last) < n
}

// cancelSlots are filtered between two looks at the context.
const cancelSlots = 1024

// Where returns the live rows whose IDs allow accepts, among those of within unless that is
// nil. It calls allow on the pool.
func (s *Snapshot) Where(
	ctx context.Context, within *Subset, allow func(int) bool,
) (*Subset, error) {
	u := &Subset{slots: make([][]int32, len(s.Segments))}
	err := parallel.For(ctx, len(s.Segments), func(_, i int) error {
		ids := s.Segments[i].IDs
		if within != nil { // whose rows are all alive
			refused := func(slot int32) bool { return !allow(ids[slot]) }
			u.slots[i] = slices.DeleteFunc(slices.Clone(within.slots[i]), refused)
			return nil
		}
		for slot, id := range ids {
			if slot%cancelSlots == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			if s.Alive(i, slot) && allow(id) {
				u.slots[i] = append(u.slots[i], int32(slot))
			}
		}
		return nil
	})
	for _, slots := range u.slots {
		u.n += len(slots)
	}
	return u, err
}

// IDSet is a bitmap with a place for every ID that a snapshot can hold.
type IDSet []uint64

// bitsPerID for each listed ID bound an IDSet, so that its size follows the list's.
const bitsPerID = 256

// Fill makes the set that of the IDs, reusing its memory. It returns false, and does nothing, if
// the snapshot's IDs are spread too widely for so short a list.
func (set *IDSet) Fill(s *Snapshot, ids []int) bool {
	if s.nextID/bitsPerID > uint64(len(ids)) {
		return false
	}
	end := s.nextID
	words := memory.Sized((*[]uint64)(set), int(end/64)+1)
	clear(words)
	for _, id := range ids {
		at := uint64(id)
		if at < end { // which a negative ID is not
			words[at/64] |= 1 << (at % 64)
		}
	}
	return true
}

// Has reports whether the set holds an ID of its snapshot.
func (set *IDSet) Has(id int) bool { return set.bit(id) != 0 }

// bit is Has as 1 or 0.
func (set *IDSet) bit(id int) int { return int((*set)[uint(id)/64] >> (uint(id) % 64) & 1) }
