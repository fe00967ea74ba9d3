package text

import (
	"bytes"
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/parallel"
)

// sortKey is a term with its first bytes, so that most comparisons stay out of the table.
type sortKey struct {
	first, second uint64 // keyBytes bytes, big-endian, padded with zeros
	id            int32
}

// fewTerms or more are split by one byte before they are compared. BenchmarkFit sets it.
const fewTerms = 48

// sort renumbers the terms in ascending byte order, and returns the new ID of each old one.
func (t *Table) sort(ctx context.Context) ([]int32, error) {
	// Big-endian words compare as their bytes do.
	keys := make([]sortKey, t.Len())
	for id := range keys {
		term := t.Term(id)
		start := prefix(term, len(term))
		keys[id] = sortKey{bits.ReverseBytes64(start.lo), bits.ReverseBytes64(start.hi), int32(id)}
	}
	spare := make([]sortKey, len(keys))
	// The terms of each first byte are one task.
	bounds := splitByByte(0, keys, spare)
	err := parallel.For(ctx, len(bounds)-1, func(_, c int) error {
		lo, hi := bounds[c], bounds[c+1]
		t.sortFrom(1, keys[lo:hi], spare[lo:hi])
		return nil
	})
	if err != nil {
		return nil, err
	}

	// The terms move into their new order, since an ID is a position among them.
	sorted := Table{text: make([]byte, 0, len(t.text)+keyBytes), ends: make([]int, 0, t.Len())}
	newIDs := make([]int32, t.Len())
	for id, k := range keys {
		sorted.text = appendShort(sorted.text, t.Term(int(k.id)))
		sorted.ends = append(sorted.ends, len(sorted.text))
		newIDs[k.id] = int32(id)
	}
	t.text = sorted.text
	t.ends = sorted.ends

	// A term's slot depends on its bytes alone, so only the IDs in the slots change.
	for at, s := range t.slots {
		if s.idPlus != 0 {
			t.slots[at].idPlus = newIDs[s.idPlus-1] + 1
		}
	}
	return newIDs, nil
}

// sortFrom is a most-significant-digit radix sort of terms that agree before byte depth.
func (t *Table) sortFrom(depth int, keys, spare []sortKey) {
	if len(keys) < fewTerms || depth == keyBytes {
		slices.SortFunc(keys, t.compare)
		return
	}
	bounds := splitByByte(depth, keys, spare)
	for c := range len(bounds) - 1 {
		if lo, hi := bounds[c], bounds[c+1]; hi-lo > 1 {
			t.sortFrom(depth+1, keys[lo:hi], spare)
		}
	}
}

// splitByByte orders keys by their byte at depth. Those where it is c come to lie in
// [bounds[c], bounds[c+1]). It is a counting sort through spare, which is at least as long as keys.
func splitByByte(depth int, keys, spare []sortKey) (bounds [257]int) {
	for _, k := range keys {
		bounds[int(k.byteAt(depth))+1]++
	}
	for c := range 256 {
		bounds[c+1] += bounds[c]
	}
	next := bounds
	for _, k := range keys {
		c := k.byteAt(depth)
		spare[next[c]] = k
		next[c]++
	}
	copy(keys, spare)
	return bounds
}

// byteAt returns the term's byte at a depth below keyBytes, or 0 past its end.
func (k sortKey) byteAt(depth int) byte {
	word := k.first
	if depth >= 8 {
		word = k.second
	}
	return byte(word >> (56 - 8*(uint(depth)%8)))
}

// compare orders two terms by their keys and, only if those are equal, by all their bytes.
func (t *Table) compare(a, b sortKey) int {
	switch {
	case a.first != b.first:
		return cmp.Compare(a.first, b.first)
	case a.second != b.second:
		return cmp.Compare(a.second, b.second)
	}
	return bytes.Compare(t.Term(int(a.id)), t.Term(int(b.id)))
}
