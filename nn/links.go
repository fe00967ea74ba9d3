package nn

import "iter"

// links gives some IDs one other ID each. The zero value has none.
//
// IDs are mostly row numbers, and then a table is several times as quick as a map. They may also
// be anything, so the table covers only as many as keep its size in proportion to the links.
type links struct {
	table []int       // one more than the link of each low ID, or 0
	rest  map[int]int // the links of the IDs past the table
	count int         // of the links in both
}

// get returns an ID's link, if it has one.
func (l *links) get(id int) (to int, ok bool) {
	if id < len(l.table) {
		return l.table[id] - 1, l.table[id] != 0
	}
	to, ok = l.rest[id]
	return to, ok
}

// add links an ID that has no link yet to a lower one.
func (l *links) add(id, to int) {
	const slotsPerLink = 8 // the table takes an ID below so many times the number of links
	l.count++
	if id >= len(l.table) && id/slotsPerLink < l.count {
		l.grow(max(id+1, 2*len(l.table)))
	}
	l.set(id, to)
}

// set replaces an ID's link by a lower one.
func (l *links) set(id, to int) {
	if id < len(l.table) {
		l.table[id] = to + 1
		return
	}
	if l.rest == nil {
		l.rest = map[int]int{}
	}
	l.rest[id] = to
}

// grow lengthens the table, and moves into it the links that it now covers.
func (l *links) grow(size int) {
	l.table = append(l.table, make([]int, size-len(l.table))...)
	rest := l.rest
	l.rest = nil
	for id, to := range rest {
		l.set(id, to)
	}
}

// all yields each ID that has a link, with that link. The loop may call set.
func (l *links) all() iter.Seq2[int, int] {
	return func(yield func(id, to int) bool) {
		for id, entry := range l.table {
			if entry != 0 && !yield(id, entry-1) {
				return
			}
		}
		for id, to := range l.rest {
			if !yield(id, to) {
				return
			}
		}
	}
}

// bytes returns roughly the memory that the links take.
func (l *links) bytes() int { return 8*len(l.table) + 40*len(l.rest) }
