package dataset

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// maxTerms leaves at least half of the columns to unseen terms.
const maxTerms = openWidth / 2

// learner is the terms that one worker has met in fitting. In a hashed
// vocabulary a term is its column, as four big-endian bytes.
type learner struct {
	terms   termTable
	seen    []sighting
	order   []ranked // the terms, sorted
	columns []int32  // each term's, once the vocabulary is known
	_       [64]byte // keeps workers off each other's cache lines
}

type sighting struct {
	texts uint32 // that have the term
	at    int32  // where it was last counted, which may be in an earlier text
}

// ranked is a term with all that merging needs, so that most comparisons and
// copies do not reach into the table.
type ranked struct {
	first, second uint64 // its first 16 bytes, big-endian
	id            int32
	length        uint8 // up to keySize+1
}

// count appends the ids of the loaded text's terms and their counts to tallies.
func (l *learner) count(a *analyzer, tallies []tally) ([]tally, error) {
	start, known := len(tallies), len(l.seen)
	if a.hashed > 0 {
		a.hashTerms()
	}
	l.terms.lookUp(a.ids, a.text, a.spans, true)
	l.seen = append(l.seen, make([]sighting, l.terms.len()-known)...)
	for _, id := range a.ids {
		s := &l.seen[id]
		if at := start + int(s.at); at < len(tallies) && tallies[at]>>32 == tally(id) {
			tallies[at]++
		} else {
			s.texts, s.at = s.texts+1, int32(len(tallies)-start)
			tallies = append(tallies, tally(id)<<32|1)
		}
	}
	if len(l.seen)>>12 == known>>12 {
		return tallies, nil
	}
	return tallies, checkTerms(len(l.seen), l.terms.size())
}

func checkTerms(n, bytes int) error {
	if n > maxTerms {
		return tooLargef("there are more than %d terms", maxTerms)
	}
	return memory.Fits("the vocabulary", bytes, 2)
}

func (l *learner) sort() {
	l.order, l.columns = make([]ranked, l.terms.len()), make([]int32, l.terms.len())
	for id := range l.order {
		term := l.terms.term(id)
		key := shortKey(term, len(term))
		l.order[id] = ranked{bits.ReverseBytes64(key.lo), bits.ReverseBytes64(key.hi), int32(id), uint8(min(len(term), keySize+1))}
	}
	l.sortFrom(l.order, make([]ranked, len(l.order)), 0)
}

// sortFrom sorts terms that agree before the given byte: by that byte while
// they are many, and then by comparison.
func (l *learner) sortFrom(terms, spare []ranked, at int) {
	if len(terms) < 48 || at == keySize {
		slices.SortFunc(terms, func(a, b ranked) int { return l.compare(a, l, b) })
		return
	}
	var ends [256]int
	for _, t := range terms {
		ends[t.byteAt(at)]++
	}
	sum := 0
	for c, n := range ends {
		ends[c], sum = sum, sum+n
	}
	for _, t := range terms {
		c := t.byteAt(at)
		spare[ends[c]] = t
		ends[c]++
	}
	copy(terms, spare)
	start := 0
	for _, end := range ends {
		if end > start+1 {
			l.sortFrom(terms[start:end], spare, at+1)
		}
		start = end
	}
}

func (r ranked) byteAt(at int) byte {
	if at < 8 {
		return byte(r.first >> (56 - 8*at&63))
	}
	return byte(r.second >> (56 - 8*at&63))
}

// compare orders l's term a and other's term b.
func (l *learner) compare(a ranked, other *learner, b ranked) int {
	switch {
	case a.first != b.first:
		return cmp.Compare(a.first, b.first)
	case a.second != b.second:
		return cmp.Compare(a.second, b.second)
	case min(a.length, b.length) <= keySize:
		return cmp.Compare(a.length, b.length)
	}
	return bytes.Compare(l.terms.term(int(a.id)), other.terms.term(int(b.id)))
}

// spell returns the bytes of a term, using room if they fit there.
func (l *learner) spell(r ranked, room *[keySize]byte) []byte {
	if r.length > keySize {
		return l.terms.term(int(r.id))
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(room[:0], r.first), r.second)[:r.length]
}

// renumber replaces the ids in row by their columns.
func (l *learner) renumber(row []tally) {
	for k, t := range row {
		row[k] = tally(l.columns[t>>32])<<32 | t&(1<<32-1)
	}
}

// inOrder yields the terms of all the sorted learners in one ascending order.
func inOrder(learners []learner) iter.Seq2[*learner, ranked] {
	return func(yield func(*learner, ranked) bool) {
		var queue []*learner // by first remaining term, descending
		enqueue := func(l *learner) {
			if len(l.order) == 0 {
				return
			}
			at := len(queue)
			for queue = append(queue, l); at > 0 && l.compare(l.order[0], queue[at-1], queue[at-1].order[0]) > 0; at-- {
				queue[at], queue[at-1] = queue[at-1], l
			}
		}
		for k := range learners {
			enqueue(&learners[k])
		}
		for len(queue) > 0 {
			l := queue[len(queue)-1]
			if !yield(l, l.order[0]) {
				return
			}
			l.order, queue = l.order[1:], queue[:len(queue)-1]
			enqueue(l)
		}
	}
}

// learn merges the workers' terms into one sorted vocabulary, which does not
// depend on which worker met which text.
func (v *Vectorizer) learn(ctx context.Context, learners []learner, texts int) error {
	most, letters, size := 0, 0, 0
	for k := range learners {
		t := &learners[k].terms
		most, letters, size = most+t.len(), letters+len(t.text), size+t.size()
	}
	if err := checkTerms(most, size); err != nil {
		return err
	}
	err := parallel.For(ctx, len(learners), func(_, k int) error {
		learners[k].sort()
		return nil
	})
	if err != nil {
		return err
	}
	merged := termTable{text: make([]byte, 0, letters+keySize), ends: make([]int, 0, most)}
	var room [keySize]byte
	var last ranked
	var lastOwner *learner
	for l, term := range inOrder(learners) {
		if lastOwner == nil || l.compare(term, lastOwner, last) != 0 {
			merged.store(l.spell(term, &room))
		}
		l.columns[term.id], last, lastOwner = int32(merged.len()-1), term, l
	}
	used, df := make([]int, merged.len()), make([]int, merged.len())
	for k := range used {
		if used[k] = k; v.rules.hashed > 0 {
			used[k] = int(binary.BigEndian.Uint32(merged.term(k)))
		}
	}
	for k := range learners {
		learners[k].finish(used, df, v.rules.hashed > 0)
	}
	if v.rules.hashed > 0 {
		merged = termTable{}
	}
	v.terms = merged.indexed()
	v.weights = newTFIDF(texts, v.width(), used, df)
	return ctx.Err()
}

// finish adds l's counts of texts to df and, in a hashed vocabulary, turns its
// terms' positions into their columns.
func (l *learner) finish(used, df []int, hashed bool) {
	for id, k := range l.columns {
		if df[k] += int(l.seen[id].texts); hashed {
			l.columns[id] = int32(used[k])
		}
	}
	l.terms, l.seen, l.order = termTable{}, nil, nil
}
