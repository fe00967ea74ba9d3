package dataset

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/highdim-go/highdim/internal/matrix"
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

// ranked is a term's id with its first 8 bytes, which settle most comparisons.
type ranked struct {
	prefix uint64
	id     int
}

// count appends the ids of the loaded text's terms and their counts to tallies.
func (l *learner) count(a *analyzer, tallies []tally) ([]tally, error) {
	start, known := len(tallies), len(l.seen)
	var column [8]byte
	for term := range a.terms() {
		if a.hashed > 0 {
			term = binary.BigEndian.AppendUint32(column[:0], uint32(hashColumn(term, a.hashed)))
		}
		id := l.terms.add(term)
		if id == len(l.seen) {
			l.seen = append(l.seen, sighting{})
		}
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
	return matrix.Fits("the vocabulary", bytes, 2)
}

func (l *learner) sort() {
	l.order, l.columns = make([]ranked, l.terms.len()), make([]int32, l.terms.len())
	for id := range l.order {
		var prefix [8]byte
		copy(prefix[:], l.terms.term(id))
		l.order[id] = ranked{binary.BigEndian.Uint64(prefix[:]), id}
	}
	slices.SortFunc(l.order, func(a, b ranked) int { return l.compare(a, l, b) })
}

// compare orders l's term a and other's term b.
func (l *learner) compare(a ranked, other *learner, b ranked) int {
	switch {
	case a.prefix < b.prefix:
		return -1
	case a.prefix > b.prefix:
		return 1
	}
	return bytes.Compare(l.terms.term(a.id), other.terms.term(b.id))
}

// renumber replaces the ids in row by their columns.
func (l *learner) renumber(row []tally) {
	for k, t := range row {
		row[k] = tally(l.columns[t>>32])<<32 | t&(1<<32-1)
	}
}

// learn merges the workers' terms into one sorted vocabulary, which does not
// depend on which worker met which text.
func (v *Vectorizer) learn(ctx context.Context, learners []learner, texts int) error {
	var queue []*learner // by first remaining term, descending
	most, size := 0, 0
	for k := range learners {
		most, size = most+learners[k].terms.len(), size+learners[k].terms.size()
	}
	err := parallel.For(ctx, len(learners), func(_, k int) error {
		learners[k].sort()
		return nil
	})
	if err = firstError(err, checkTerms(most, size)); err != nil {
		return err
	}
	enqueue := func(l *learner) {
		if len(l.order) > 0 {
			at, _ := slices.BinarySearchFunc(queue, l, func(a, b *learner) int { return b.compare(b.order[0], a, a.order[0]) })
			queue = slices.Insert(queue, at, l)
		}
	}
	for k := range learners {
		enqueue(&learners[k])
	}
	if v.rules.hashed == 0 {
		v.terms.reserve(most)
	}
	used, df := make([]int, 0, most), make([]int, 0, most)
	for len(queue) > 0 {
		l := queue[len(queue)-1]
		id := l.order[0].id
		var column int
		if term := l.terms.term(id); v.rules.hashed > 0 {
			column = int(binary.BigEndian.Uint32(term))
		} else {
			column = v.terms.add(term)
		}
		if len(used) == 0 || used[len(used)-1] != column {
			used, df = append(used, column), append(df, 0)
		}
		l.columns[id], l.order, queue = int32(column), l.order[1:], queue[:len(queue)-1]
		df[len(df)-1] += int(l.seen[id].texts)
		enqueue(l)
	}
	v.weights = newTFIDF(texts, v.width(), used, df)
	return nil
}
