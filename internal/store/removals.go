package store

// removals is the set of a segment's slots whose rows are gone. It is a bitmap in pages, so that a
// change copies only the pages that it touches. Snapshots share a set until one of them adds to it.
type removals struct {
	pages []*removalPage // nil for a page with no bit set; noRemovals has no list
	rows  int            // the slots in the set
	bytes int            // of those rows, by Segment.Bytes
}

// noRemovals is the set that every segment starts with.
var noRemovals = new(removals)

// pageSlots make a page of 512 bytes, which is what removing one row copies beside the page list.
const pageSlots = 1 << 12

// removalPage has a bit for each of pageSlots slots, which is set if the row is gone.
type removalPage [pageSlots / 64]uint64

func (r *removals) has(slot int) bool {
	if r.rows == 0 {
		return false
	}
	at := uint(slot)
	page := r.pages[at/pageSlots]
	return page != nil && page[at%pageSlots/64]>>(at%64)&1 != 0
}

// clone returns a set for seg that has its own list of pages, but still shares the pages.
func (r *removals) clone(seg *Segment) *removals {
	pages := make([]*removalPage, (seg.Len()+pageSlots-1)/pageSlots)
	copy(pages, r.pages)
	return &removals{pages: pages, rows: r.rows, bytes: r.bytes}
}

// add puts a slot of seg that is not in the set yet into it. r is a clone of shared, which an older
// snapshot still reads, so r copies each page before it first writes to it.
func (r *removals) add(seg *Segment, slot int, shared *removals) {
	number := slot / pageSlots
	page := r.pages[number]
	switch {
	case page == nil:
		page = new(removalPage)
	case shared.rows > 0 && page == shared.pages[number]: // not copied yet
		page = new(*page)
	}
	page[slot%pageSlots/64] |= 1 << (slot % 64)
	r.pages[number] = page
	r.rows++
	r.bytes += seg.Bytes(slot, slot+1)
}
