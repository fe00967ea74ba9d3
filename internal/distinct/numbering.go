// Package distinct finds the columns that some sparse rows use. Its memory follows the
// number of entries and not the width, which may be 2³⁰ or more.
package distinct

import (
	"math/bits"

	"github.com/highdim-go/highdim/internal/kernel"
)

// Numbering gives the columns in use consecutive numbers from 0.
//
// If the columns are close together it is a table indexed by column, and numbers rise with
// the column. Otherwise it is a hash table with linear probing, and numbers follow the order
// in which the columns first appear.
type Numbering struct {
	slots []int32 // a number plus one, or 0 for an empty slot
	keys  []int   // the column of each number; nil if slots is indexed by column
}

// Number numbers the distinct values of ind, which has fewer than 2³¹ elements. It also
// returns each element's number, and how often each number occurs.
func Number(ind []int) (c Numbering, numbers, counts []int32) {
	// The highest column decides which kind of table is the smaller.
	last := -1
	for _, j := range ind {
		last = max(last, j)
	}
	numbers = make([]int32, len(ind))
	// Up to three slots an entry take no more memory than a hash table would.
	if last/3 < len(ind) {
		counts = c.fillDirect(numbers, ind, last+1)
	} else {
		counts = c.fillHashed(numbers, ind)
	}
	return c, numbers, counts
}

// fillDirect builds a table with a slot for each of width columns.
func (c *Numbering) fillDirect(numbers []int32, ind []int, width int) (counts []int32) {
	slots := make([]int32, width)
	for _, j := range ind {
		slots[j]++
	}
	counts = make([]int32, 0, min(len(ind), width))
	// Each slot has counted its column, and now takes its number.
	for j, n := range slots {
		if n > 0 {
			counts = append(counts, n)
			slots[j] = int32(len(counts))
		}
	}
	for k, j := range ind {
		numbers[k] = slots[j] - 1
	}
	c.slots = slots
	return counts
}

// fillHashed builds a hash table, which it keeps at most half full while it grows.
func (c *Numbering) fillHashed(numbers []int32, ind []int) (counts []int32) {
	c.keys = []int{} // not nil, which would mean a direct table
	c.rehash(64)
	for k, j := range ind {
		slot := c.find(j)
		if *slot == 0 { // a new column takes the next number
			c.keys = append(c.keys, j)
			counts = append(counts, 0)
			*slot = int32(len(c.keys))
		}
		numbers[k] = *slot - 1
		counts[*slot-1]++
		if 2*len(c.keys) > len(c.slots) {
			c.rehash(4 * len(c.slots))
		}
	}
	// An index keeps the table, so give back the spare room and leave it 5/8 full.
	c.keys = append(make([]int, 0, len(c.keys)), c.keys...)
	c.rehash(len(c.keys)*8/5 + 1)
	return counts
}

// Number returns the number of column j, which is not negative, or -1 if it is unused.
func (c *Numbering) Number(j int) int32 {
	switch {
	case c.keys != nil:
		return *c.find(j) - 1
	case j < len(c.slots):
		return c.slots[j] - 1
	}
	return -1
}

// List returns the column of each number. The caller must not change it.
func (c *Numbering) List() []int {
	if c.keys != nil {
		return c.keys
	}
	list := []int{}
	for j, slot := range c.slots {
		if slot != 0 {
			list = append(list, j)
		}
	}
	return list
}

// Bytes returns the memory held.
func (c *Numbering) Bytes() int { return 4*len(c.slots) + 8*len(c.keys) }

// find returns j's slot, or the empty one where it belongs. The table is never full, so the
// probe ends.
func (c *Numbering) find(j int) *int32 {
	// The high word of the product scales the hash to the table's size.
	at, _ := bits.Mul64(kernel.Mix(uint64(j)), uint64(len(c.slots)))
	for c.slots[at] != 0 && c.keys[c.slots[at]-1] != j {
		at++
		if at == uint64(len(c.slots)) {
			at = 0
		}
	}
	return &c.slots[at]
}

// rehash puts the keys in a new table of the given size.
func (c *Numbering) rehash(size int) {
	c.slots = make([]int32, size)
	for n, j := range c.keys {
		*c.find(j) = int32(n + 1)
	}
}
