package matrix

import "math/bits"

// Columns numbers the columns that some sparse rows use, from 0, in memory that
// follows the entries and not the width.
type Columns struct {
	slots []int32 // a number plus one, or 0 for an empty slot
	keys  []int   // the column of each number; nil if slots is indexed by column
}

// NumberColumns numbers the distinct values of ind, which has fewer than 2³¹
// elements. It also returns each element's number and each number's count.
func NumberColumns(ind []int) (c Columns, numbers, counts []int32) {
	last := -1
	for _, j := range ind {
		last = max(last, j)
	}
	numbers = make([]int32, len(ind))
	if last/3 < len(ind) {
		c.slots = make([]int32, last+1)
		for _, j := range ind {
			c.slots[j]++
		}
		counts = make([]int32, 0, min(len(ind), last+1))
		for j, n := range c.slots {
			if n > 0 {
				counts = append(counts, n)
				c.slots[j] = int32(len(counts))
			}
		}
		for k, j := range ind {
			numbers[k] = c.slots[j] - 1
		}
		return c, numbers, counts
	}
	c.keys = []int{}
	c.rehash(64)
	for k, j := range ind {
		slot := c.find(j)
		if *slot == 0 {
			c.keys, counts = append(c.keys, j), append(counts, 0)
			*slot = int32(len(c.keys))
		}
		numbers[k] = *slot - 1
		counts[*slot-1]++
		if 2*len(c.keys) > len(c.slots) {
			c.rehash(4 * len(c.slots))
		}
	}
	c.keys = append(make([]int, 0, len(c.keys)), c.keys...)
	c.rehash(len(c.keys)*8/5 + 1)
	return c, numbers, counts
}

// Number returns the number of column j, or -1 if it is unused.
func (c *Columns) Number(j int) int32 {
	switch {
	case c.keys != nil:
		return *c.find(j) - 1
	case j < len(c.slots):
		return c.slots[j] - 1
	}
	return -1
}

// List returns the column of each number. The caller must not change it.
func (c *Columns) List() []int {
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
func (c *Columns) Bytes() int { return 4*len(c.slots) + 8*len(c.keys) }

// find returns j's slot, or the empty one where it belongs.
func (c *Columns) find(j int) *int32 {
	hi, lo := bits.Mul64(uint64(j)+0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15)
	at, _ := bits.Mul64((hi^lo)*0xbf58476d1ce4e5b9, uint64(len(c.slots)))
	for c.slots[at] != 0 && c.keys[c.slots[at]-1] != j {
		if at++; at == uint64(len(c.slots)) {
			at = 0
		}
	}
	return &c.slots[at]
}

func (c *Columns) rehash(size int) {
	c.slots = make([]int32, size)
	for n, j := range c.keys {
		*c.find(j) = int32(n + 1)
	}
}
