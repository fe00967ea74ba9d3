package bm25

import (
	"cmp"
	"slices"

	"github.com/highdim-go/highdim/internal/text"
)

// documents is some documents as rows of term counts, under a vocabulary of their own. A
// document's position among them is its slot.
type documents struct {
	terms   text.Table   // numbers the terms from 0
	ids     []int        // by slot, in no order
	lengths []uint32     // in terms, repeats included
	rowEnds []int        // of each document in rows
	rows    []text.Tally // for each document, each of its terms once, with its count
}

// row returns a document's tallies.
func (d *documents) row(slot int) []text.Tally {
	if slot == 0 {
		return d.rows[:d.rowEnds[0]]
	}
	return d.rows[d.rowEnds[slot-1]:d.rowEnds[slot]]
}

// endRow makes a document of the tallies that were appended to d.rows since the last one.
func (d *documents) endRow(id int) {
	d.ids = append(d.ids, id)
	d.rowEnds = append(d.rowEnds, len(d.rows))
	length := uint32(0)
	for _, t := range d.row(len(d.ids) - 1) {
		length += text.CountOf(t)
	}
	d.lengths = append(d.lengths, length)
}

// posting says that a document has a term so many times.
type posting struct{ slot, count uint32 }

// segment is documents with their inverted index. It does not change once it is in an index.
// The rows serve removals and merges, and the postings serve searches.
type segment struct {
	documents
	listStarts []int     // of each term in postings, and of one more
	postings   []posting // by term, and then by slot
	byID       []int32   // the slots, by ascending ID
}

// list returns the postings of a term.
func (s *segment) list(term int32) []posting {
	return s.postings[s.listStarts[term]:s.listStarts[term+1]]
}

// part is a segment as one state of an index sees it. A removal copies the part, and leaves
// the segment alone.
type part struct {
	*segment
	removed []bool  // by slot
	df      []int32 // by term: the live documents that have it
	live    int     // documents
	length  int64   // of the live documents together
	entries int     // postings of the live documents
}

// invert builds the segment of d, which it keeps. It is a counting sort of the tallies by term.
// Documents are taken in order, so each list is in order of slot.
func invert(d documents) part {
	s := &segment{documents: d}
	p := part{segment: s, removed: make([]bool, len(d.ids)), live: len(d.ids), entries: len(d.rows)}
	p.df = make([]int32, d.terms.Len())
	for _, t := range d.rows {
		p.df[text.TermOf(t)]++
	}
	s.listStarts = make([]int, len(p.df)+1)
	for term, n := range p.df {
		s.listStarts[term+1] = s.listStarts[term] + int(n)
	}

	s.postings = make([]posting, len(d.rows))
	next := slices.Clone(s.listStarts) // where each term's next posting goes
	for slot, length := range d.lengths {
		p.length += int64(length)
		for _, t := range d.row(slot) {
			term := text.TermOf(t)
			s.postings[next[term]] = posting{uint32(slot), text.CountOf(t)}
			next[term]++
		}
	}

	s.byID = make([]int32, len(d.ids))
	for slot := range s.byID {
		s.byID[slot] = int32(slot)
	}
	slices.SortFunc(s.byID, func(a, b int32) int { return cmp.Compare(d.ids[a], d.ids[b]) })
	return p
}

// find returns the slot of the live document with an ID. A segment has each ID at most once.
func (p *part) find(id int) (slot int, ok bool) {
	lowest, highest := p.ids[p.byID[0]], p.ids[p.byID[len(p.byID)-1]]
	if id < lowest || id > highest {
		return 0, false
	}
	// IDs are consecutive unless the caller chose them or some have gone.
	slot = id - lowest
	if slot >= len(p.ids) || p.ids[slot] != id {
		at, found := slices.BinarySearchFunc(p.byID, id, func(slot int32, id int) int {
			return cmp.Compare(p.ids[slot], id)
		})
		if !found {
			return 0, false
		}
		slot = int(p.byID[at])
	}
	return slot, !p.removed[slot]
}

// without returns the part without the documents that have the given IDs, and sets found[k]
// for each ids[k] that it had.
func (p part) without(ids []int, found []bool) part {
	copied := false // p began by sharing removed and df with a state that searches read
	for k, id := range ids {
		slot, ok := p.find(id)
		if !ok {
			continue
		}
		if !copied {
			p.removed = slices.Clone(p.removed)
			p.df = slices.Clone(p.df)
			copied = true
		}
		found[k] = true
		p.removed[slot] = true
		p.live--
		p.length -= int64(p.lengths[slot])
		p.entries -= len(p.row(slot))
		for _, t := range p.row(slot) {
			p.df[text.TermOf(t)]--
		}
	}
	return p
}

// gather returns the live documents of some parts, with only the terms that they still use.
func gather(parts ...part) documents {
	var d documents
	for _, p := range parts {
		// For each of p's terms that is still in use, its number in d.
		newTerms := d.terms.Import(&p.terms, func(term int) bool { return p.df[term] > 0 })
		d.rows = slices.Grow(d.rows, p.entries)
		for slot, id := range p.ids {
			if p.removed[slot] {
				continue
			}
			for _, t := range p.row(slot) {
				d.rows = append(d.rows, text.NewTally(newTerms[text.TermOf(t)], text.CountOf(t)))
			}
			d.endRow(id)
		}
	}
	return d
}
