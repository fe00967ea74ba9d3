package store

import (
	"context"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Subset is some of the live rows of one snapshot.
type Subset struct {
	slots  [][]int32 // for each segment, ascending
	n      int
	bitmap []uint64 // workspace for sorting
}

// Len returns the number of rows.
func (u *Subset) Len() int { return u.n }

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
	for len(ids) > 0 {
		p := s.Find(ids[0])
		if p == Nowhere {
			ids = ids[1:]
			continue
		}
		ids = u.takeRun(s, p.Segment(), ids)
	}
	u.n = 0
	for i, slots := range u.slots {
		u.slots[i] = u.sortSlots(slots, s.Segments[i].Len())
		u.n += len(u.slots[i])
	}
}

// takeRun takes IDs for as long as they are live in one segment, as neighbours in a sorted
// list mostly are, and returns the rest.
func (u *Subset) takeRun(s *Snapshot, segment int, ids []int) []int {
	seg, removed := s.Segments[segment], &s.removed[segment]
	slots := u.slots[segment]
	n := 0
	if seg.last-seg.first == seg.Len()-1 && removed.rows == 0 { // a slot is then an offset
		for ; n < len(ids) && ids[n] >= seg.first && ids[n] <= seg.last; n++ {
			slots = append(slots, int32(ids[n]-seg.first))
		}
	}
	for ; n < len(ids); n++ {
		slot, ok := seg.slotOf(ids[n])
		if !ok || removed.has(slot) {
			break
		}
		slots = append(slots, int32(slot))
	}
	u.slots[segment] = slots
	return ids[n:]
}

// sortSlots sorts slots, which are below n, and drops repeats.
func (u *Subset) sortSlots(slots []int32, n int) []int32 {
	// A word of a bitmap costs a few hundredths of what sorting spends on a slot.
	const wordsPerSlot = 32
	if len(slots)*wordsPerSlot < n/64 {
		slices.Sort(slots)
	}
	if Ascending(slots, n) {
		return slots
	}
	if slices.IsSorted(slots) {
		return slices.Compact(slots)
	}
	bitmap := memory.Sized(&u.bitmap, n/64+1)
	clear(bitmap)
	for _, slot := range slots {
		bitmap[uint32(slot)/64] |= 1 << (uint32(slot) % 64)
	}
	slots = slots[:0]
	for i, word := range bitmap {
		for ; word != 0; word &= word - 1 {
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

// Where returns the live rows whose IDs allow accepts, among those of within unless that is
// nil. It calls allow on the pool.
func (s *Snapshot) Where(ctx context.Context, within *Subset, allow func(int) bool) (*Subset, error) {
	u := &Subset{slots: make([][]int32, len(s.Segments))}
	err := parallel.For(ctx, len(s.Segments), func(_, i int) error {
		ids := s.Segments[i].IDs
		if within != nil {
			refused := func(slot int32) bool { return !allow(ids[slot]) }
			u.slots[i] = slices.DeleteFunc(slices.Clone(within.slots[i]), refused)
			return nil
		}
		for slot, id := range ids {
			if slot%1024 == 0 && ctx.Err() != nil {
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
