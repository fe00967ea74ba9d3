package text

import (
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
)

// maxTerms leaves at least half of MaxColumns to unseen terms.
const maxTerms = MaxColumns / 2

// Tally is a term's ID or column in the high 32 bits, and its count in one text in the low.
// It is a plain integer so that package radix can sort it.
type Tally = uint64

// NewTally returns the tally of a term that occurs count times.
func NewTally(term int32, count uint32) Tally { return Tally(term)<<32 | Tally(count) }

// TermOf returns a tally's ID or column.
func TermOf(t Tally) int32 { return int32(t >> 32) }

// CountOf returns a tally's count.
func CountOf(t Tally) uint32 { return uint32(t) }

// Counter collects the terms of some texts and counts them. The zero value is empty.
type Counter struct {
	Terms Table
	seen  []sighting // by ID
	_     [64]byte   // keeps the counters of two workers off one cache line
}

// sighting is what a Counter knows about one term.
type sighting struct {
	texts uint32 // that have the term

	// place is that of the term's tally within the last text that had it. It is not reset
	// between texts: the tally found there tells whether it is current.
	place int32
}

// Count appends a tally for each distinct term of a's text, in the order of first appearance. It
// takes constant time for each term, with no sorting and no table to clear between texts.
func (c *Counter) Count(a *Analyzer, tallies []Tally) ([]Tally, error) {
	known := c.Terms.Len()
	ids := a.idRoom()
	c.Terms.intern(ids, a.text, a.spans)
	c.seen = append(c.seen, make([]sighting, c.Terms.Len()-known)...)

	first := len(tallies)
	seen := c.seen
	for _, id := range ids {
		s := &seen[id]
		if at := first + int(s.place); at < len(tallies) && TermOf(tallies[at]) == id {
			tallies[at]++ // the count is in the low bits
			continue
		}
		s.texts++
		s.place = int32(len(tallies) - first)
		tallies = append(tallies, NewTally(id, 1))
	}

	// The limits are checked only when the count of terms passes a multiple of this.
	const termsBetweenChecks = 4096
	if c.Terms.Len()/termsBetweenChecks == known/termsBetweenChecks {
		return tallies, nil
	}
	return tallies, checkVocabulary(c.Terms.Len(), float64(c.Terms.Bytes()))
}

// checkVocabulary refuses a table of so many terms and bytes if it could not grow once more.
func checkVocabulary(terms int, size float64) error {
	if terms > maxTerms {
		return errs.TooLargef("there are more than %d terms", maxTerms)
	}
	return memory.FitsBytes("the vocabulary", 2*size)
}
