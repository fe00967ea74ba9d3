// Package crowd finds, among the sets added so far, those whose Jaccard similarity with a new one
// reaches a threshold. It is exact, and made for sets that are mostly boilerplate, which MinHash
// cannot tell apart. It keeps a fraction of each set's items, and the caller compares the sets.
//
// A partner that lacks i of a set's n items and has m itself has a similarity of at most
//
//	(n − i) / (m + i).
//
// So at the threshold t it has one of any ⌊(1 − t)·n⌋ + 1 items of the set. A set is listed
// under that many, and a search reads the lists of all its own items. The set takes the items whose
// lists are shortest and that no recent search had, which steers it away from boilerplate.
//
// Two filters keep the candidates few:
//
//   - The postings of a rare item make its short list (short.go). A search counts the short
//     lists in which it meets a set, and so knows how many listed items it lacks.
//   - A set with too few items of its own has to go on to long lists (long.go). Its posting number
//     i serves only partners that lack the i items before, which must be small by the bound above.
//     A search skips the postings that it is too large for.
//
// One text that all the sets share therefore costs linear time. Sets that are all different
// mixtures of the same few parts have no rare items, and cost up to a comparison for each pair.
package crowd

import (
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/radix"
)

// Index numbers its sets from 0 as they are added. It is not safe for concurrent use.
type Index struct {
	threshold float64
	members   []member
	short     shortLists
	long      map[uint32]*longList // of the items whose short lists are closed

	// recent has the last item searched for in each slot. One that is still here when it comes
	// again is probably boilerplate, whose short lists every search would have to read.
	recent []uint32

	// The last search.
	items   []uint32
	lengths []int32 // of each item's lists; below shortLength only if it is rare
	touched []int32 // the members whose hits are not 0
	group   int32   // the root of those that AppendAll matched, or noGroup

	order, spare []uint64 // workspace of Add
}

// member is what the index knows of a set.
type member struct {
	size   int32
	listed int32 // the short lists that have it
	hits   int32 // how many of those the last search read, or judged
	parent int32 // an earlier set that AppendAll has connected it with, or itself
	paired bool  // it is known to match another set
}

// recentItems fit the second-level cache, and outlast many documents.
const recentItems = 1 << 16

// judged takes the place of a member's hits once the search has accepted or rejected it.
const judged = -1

// noGroup is the group of a search without a match.
const noGroup = -1

// New returns an empty index for a threshold above 0 and at most 1.
func New(threshold float64) *Index {
	return &Index{threshold: threshold, long: map[uint32]*longList{}}
}

// Jaccard returns the similarity of two sets from their overlap and the sum of their sizes. Bounds
// and scores both come from here, so that they round alike.
func Jaccard(shared, sizes int) float64 {
	if shared <= 0 {
		return 0
	}
	return float64(shared) / float64(sizes-shared)
}

// First returns the first set below the number before that the distinct items match, or else
// before. matches makes the exact comparison.
func (ix *Index) First(items []uint32, before int, matches func(set int) bool) int {
	longLists := ix.start(items)
	for _, set := range ix.touched {
		if int(set) < before && ix.judge(set, matches) {
			before = int(set)
		}
	}
	for _, list := range longLists {
		for set := range list.serving(len(items)) {
			if int(set) >= before {
				break
			}
			if ix.judge(set, matches) {
				before = int(set)
			}
		}
	}
	return before
}

// enoughMatches connect a set so well that AppendAll stops seeking all the others.
const enoughMatches = 16

// AppendAll appends the sets that the distinct items match to dst, in no order. It serves to find
// connected groups, whose pairs may be quadratic in number. So a search that has enoughMatches
// passes over the sets in long lists that it is connected with already, which loses nothing. In the
// lists of common items it passes over every set that is in a pair, and those come to drop them.
func (ix *Index) AppendAll(dst []int, items []uint32, matches func(set int) bool) []int {
	enough := len(dst) + enoughMatches
	try := func(set int32) {
		if ix.judge(set, matches) {
			ix.connect(set)
			dst = append(dst, int(set))
		}
	}
	longLists := ix.start(items)
	for _, set := range ix.touched {
		try(set)
	}
	for _, list := range longLists {
		for set := range list.serving(len(items)) {
			switch {
			case len(dst) < enough:
				try(set)
			case list.common && ix.members[set].paired:
				list.passedOver++
			case ix.root(set) != ix.group:
				try(set)
			}
		}
		if list.passedOver > len(list.postings) { // which has paid for a new list
			list.drop(func(set int32) bool { return ix.members[set].paired })
		}
	}
	return dst
}

// connect joins the group of a set that the search matches to those of its other matches.
func (ix *Index) connect(set int32) {
	ix.members[set].paired = true
	root := ix.root(set)
	if ix.group == noGroup {
		ix.group = root
	}
	// The earlier root stays one, so that a crowd's tree stays flat.
	first := min(root, ix.group)
	ix.members[max(root, ix.group)].parent = first
	ix.group = first
}

// root returns the first set of a set's group, and halves the path to it.
func (ix *Index) root(set int32) int32 {
	for m := &ix.members[set]; m.parent != set; m = &ix.members[set] {
		m.parent = ix.members[m.parent].parent
		set = m.parent
	}
	return set
}

// start begins a search. It counts the hits in the items' short lists, and returns their long ones.
func (ix *Index) start(items []uint32) (longLists []*longList) {
	for _, set := range ix.touched {
		ix.members[set].hits = 0
	}
	ix.items = items
	ix.group = noGroup
	clear(memory.Sized(&ix.lengths, len(items)))

	found := ix.short.read(items, ix.lengths)
	touched := memory.Sized(&ix.touched, len(found))
	n := 0
	for _, set := range found {
		touched[n] = set
		n += kernel.OneIf(ix.members[set].hits == 0) // a branch would wait for each cache miss
		ix.members[set].hits++
	}
	ix.touched = touched[:n]

	recent := memory.Sized(&ix.recent, recentItems)
	for k, item := range items {
		slot := slotOf(item, recentItems)
		if recent[slot] == item {
			ix.lengths[k] += shortLength
		}
		recent[slot] = item
		if ix.lengths[k] < shortLength {
			continue
		}
		if list := ix.long[item]; list != nil {
			ix.lengths[k] += int32(len(list.postings))
			longLists = append(longLists, list)
		}
	}
	return longLists
}

// judge reports whether the search matches a set that it has not judged before.
func (ix *Index) judge(set int32, matches func(set int) bool) bool {
	m := &ix.members[set]
	if m.hits == judged {
		return false
	}
	if m.hits == 0 { // met in a long list only
		ix.touched = append(ix.touched, set)
	}
	lacking := m.listed - m.hits
	m.hits = judged
	mostShared := min(int(m.size-lacking), len(ix.items))
	return Jaccard(mostShared, int(m.size)+len(ix.items)) >= ix.threshold && matches(int(set))
}

// Add adds the set of the last search, whose items must not have changed. paired says that it
// matched another.
func (ix *Index) Add(paired bool) error {
	size := len(ix.items)
	postings := ix.short.count + size
	if postings > math.MaxInt32/2 {
		return errs.TooLargef("the rows that share boilerplate have over %d items", postings-size)
	}
	err := memory.Fits("the rows that share boilerplate", postings, postingBytes)
	if err != nil {
		return err
	}

	// Shortest lists first, which also puts all the short ones before the long ones.
	ix.order = ix.order[:0]
	for k, item := range ix.items {
		ix.order = append(ix.order, uint64(ix.lengths[k])<<32|uint64(item))
	}
	radix.SortKeys(ix.order, &ix.spare)

	set := int32(len(ix.members))
	added := member{size: int32(size), parent: set, paired: paired}
	if ix.group != noGroup {
		added.parent = ix.group
		added.paired = true
	}
	for lacking, entry := range ix.order {
		largest := ix.largestPartner(size, lacking)
		if largest < size-lacking { // too small to have the other items
			break
		}
		length, item := entry>>32, uint32(entry)
		if length < shortLength {
			ix.short.add(item, set)
			added.listed++
			continue
		}
		if ix.long[item] == nil {
			ix.short.add(item, closed) // which sends every search for the item to its long list
			ix.long[item] = new(longList)
		}
		ix.long[item].add(set, int32(largest))
	}
	ix.members = append(ix.members, added)
	return nil
}

// largestPartner returns the largest size m at which a partner that lacks so many of a set's items
// can reach the threshold: (size − lacking) / (m + lacking) ≥ t.
func (ix *Index) largestPartner(size, lacking int) int {
	const roundUp = 1 + 1e-12 // a pair exactly at the threshold must not be lost to rounding
	union := float64(size-lacking) / ix.threshold * roundUp
	return int(min(union, math.MaxInt32)) - lacking
}
