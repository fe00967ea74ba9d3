package lsh

import (
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/crowd"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/radix"
	"github.com/highdim-go/highdim/internal/text"
)

// Shingler turns a text into the hashes of its overlapping runs of words or characters, for
// [Bands] and [Set]. It needs no fitting, and gives the same hashes on every platform.
//
// Texts are cut as a dataset.Vectorizer cuts them, ignoring case, accents and punctuation:
// words as under WithSingleLetters, and characters as under WithPadding. A text that is too
// short for a shingle is one shingle, and only a blank text has none.
type Shingler struct {
	Size  int  // the words or characters in a shingle, from 1 to 32; 0 means 3
	Chars bool // cut characters, which suits short texts such as names, instead of words
}

// Append appends the hash of each shingle of doc, which must be UTF-8, to dst. A shingle that
// repeats is appended each time.
func (s Shingler) Append(dst []uint32, doc string) ([]uint32, error) {
	const defaultSize = 3
	size := s.Size
	if size == 0 {
		size = defaultSize
	}
	if size < 1 || size > text.MaxGram {
		return dst, errs.Inputf("the shingle size is %d, outside 1 to %d", size, text.MaxGram)
	}
	if s.Chars {
		return text.AppendCharShingles(dst, doc, size)
	}
	return text.AppendWordShingles(dst, doc, size)
}

// Set is a set of 32-bit items, such as shingles, in the form for checking candidate pairs
// exactly. It takes four bytes an item and about 100 more, and does not change once made. The
// zero value is the empty set.
type Set struct {
	items   []uint32 // ascending
	outline outline
}

// outline is enough of a set to rule out most of those that it is not similar to.
type outline struct {
	size int

	// Each item flips one bit of parity. Items that two sets share cancel, so the sets differ
	// in at least as many items as their parities do in bits.
	parity [parityBits / 64]uint64
}

// parityBits fill one cache line. They rule out most pairs of up to a thousand items.
const parityBits = 512

// sortSpace is the workspace of NewSet.
type sortSpace struct{ keys, spare []uint64 }

var sortSpaces memory.Pool[sortSpace]

// NewSet returns the set of the items, which may repeat and are not changed.
func NewSet(items []uint32) Set {
	space := sortSpaces.Get()
	defer sortSpaces.Put(space)

	// The radix sort orders by the upper 31 bits. Hashes seldom differ in the lowest alone, so
	// the comparison sort is seldom needed.
	keys := memory.Sized(&space.keys, len(items))
	for k, item := range items {
		keys[k] = uint64(item) << 31
	}
	radix.SortKeys(keys, &space.spare)
	if !slices.IsSorted(keys) {
		slices.Sort(keys)
	}
	keys = slices.Compact(keys)

	s := Set{items: make([]uint32, len(keys)), outline: outline{size: len(keys)}}
	for k, key := range keys {
		item := uint32(key >> 31)
		s.items[k] = item
		s.outline.parity[item%parityBits/64] ^= 1 << (item % 64)
	}
	return s
}

// Len returns the number of distinct items.
func (s Set) Len() int { return len(s.items) }

// Jaccard returns the number of items in both sets over the number in either, or 0 if both
// are empty.
func (s Set) Jaccard(other Set) float64 {
	a, b := s.items, other.items
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			shared++
			i++
			j++
		}
	}
	return crowd.Jaccard(shared, len(a)+len(b))
}

// Reaches reports whether s.Jaccard(other) is at least threshold. It rules out most pairs
// that are well below in a few nanoseconds, without reading their items.
func (s Set) Reaches(other Set, threshold float64) bool {
	return s.outline.mayReach(&other.outline, threshold) && s.Jaccard(other) >= threshold
}

// mayReach is false only if the similarity of the two sets is below threshold.
func (o *outline) mayReach(other *outline, threshold float64) bool {
	differing := 0
	for k, word := range &o.parity {
		differing += bits.OnesCount64(word ^ other.parity[k])
	}
	// |A| + |B| = 2·|A ∩ B| + the number of items in only one.
	sizes := o.size + other.size
	mostShared := min(o.size, other.size, (sizes-differing)/2)
	return crowd.Jaccard(mostShared, sizes) >= threshold
}
