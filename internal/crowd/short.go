package crowd

import (
	"math/bits"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
)

// shortLength is the most postings in a short list. Longer ones give more sets the filter by
// counts, but a search reads them whole. The case neardup/licence of internal/compare sets it.
const shortLength = 32

// shortLists is a hash table with chaining from an item to the sets listed under it. Most items
// have one set, so a slice for each would take several times the memory.
type shortLists struct {
	heads []link // by slot
	count int    // of postings

	// The postings lie in pages, as growing one slice would need twice their memory.
	pages [][]shortPosting

	// Workspace of read.
	cursors []cursor
	fetched []shortPosting
	found   []int32
}

// pagePostings are enough for huge pages of memory, which speed up random reads.
const pagePostings = 1 << 20

// link numbers the postings from 1, so that 0 ends a chain.
type link int32

type shortPosting struct {
	item uint32
	set  int32 // or closed
	next link  // in the chain of its slot
}

// closed marks a list that counts as full, whatever its length.
const closed = -1

// postingBytes is the most that a short posting takes, with its share of the heads.
const postingBytes = 12 + 8

// cursor is the place of a search in the chain of its item number k.
type cursor struct {
	k  int32
	at link
}

// slotOf spreads items over so many slots. They may be consecutive IDs, so it multiplies them by
// 2³² over the golden ratio.
func slotOf(item uint32, slots int) uint32 {
	slot, _ := bits.Mul32(item*0x9e3779b1, uint32(slots))
	return slot
}

func (s *shortLists) posting(at link) *shortPosting {
	position := uint32(at - 1)
	return &s.pages[position/pagePostings][position%pagePostings]
}

// add lists a set under an item.
func (s *shortLists) add(item uint32, set int32) {
	if s.count == 0 { // the first page grows as needed
		s.pages = append(s.pages, nil)
	} else if s.count%pagePostings == 0 {
		s.pages = append(s.pages, memory.Make[shortPosting](pagePostings)[:0])
	}
	page := &s.pages[len(s.pages)-1]
	*page = append(*page, shortPosting{item: item, set: set})
	s.count++
	last := link(s.count)

	unchained := last
	if s.count > len(s.heads) { // all the chains are made anew, over twice the slots
		s.heads = memory.Make[link](2 * s.count)
		unchained = 1
	}
	for at := unchained; at <= last; at++ {
		posting := s.posting(at)
		head := &s.heads[slotOf(posting.item, len(s.heads))]
		posting.next = *head
		*head = at
	}
}

// read returns the sets in the lists of all the items, valid until the next call. It adds the
// length of each list to lengths, and shortLength more for a closed one.
func (s *shortLists) read(items []uint32, lengths []int32) []int32 {
	if s.count == 0 {
		return nil
	}
	cursors := memory.Sized(&s.cursors, len(items))
	n := 0
	for k, item := range items {
		cursors[n] = cursor{int32(k), s.heads[slotOf(item, len(s.heads))]}
		n += kernel.OneIf(cursors[n].at != 0)
	}

	// Each round takes one step in every chain. It fetches the postings in a loop without
	// branches, so that their cache misses overlap.
	found := s.found[:0]
	for n > 0 {
		fetched := memory.Sized(&s.fetched, n)
		for i := range fetched {
			fetched[i] = *s.posting(cursors[i].at)
		}
		n = 0
		for i, posting := range fetched {
			k := cursors[i].k
			switch {
			case posting.item != items[k]: // another item of the same slot
			case posting.set == closed:
				lengths[k] += shortLength
			default:
				found = append(found, posting.set)
				lengths[k]++
			}
			cursors[n] = cursor{k, posting.next}
			n += kernel.OneIf(posting.next != 0)
		}
	}
	s.found = found
	return found
}
