package distinct

import "github.com/highdim-go/highdim/internal/format"

// Save writes the table and its keys, of which a table indexed by column has none.
func (c *Numbering) Save(w *format.SectionWriter) {
	format.Put(w, c.slots)
	format.Put(w, c.keys)
}

// Open reads what Save wrote for a numbering of n columns. Unless r then has an error, every lookup
// ends and gives a number below n.
func Open(r *format.SectionReader, n int) Numbering {
	var c Numbering
	c.slots = format.Get[int32](r, format.AnyLength)
	if keys := format.Get[int](r, format.AnyLength); len(keys) > 0 { // otherwise c.keys must be nil
		c.keys = keys
	}
	inRange, hasEmptySlot := true, false
	for _, slot := range c.slots {
		inRange = inRange && slot >= 0 && int(slot) <= n
		hasEmptySlot = hasEmptySlot || slot == 0
	}
	// Probing a hash table ends only at an empty slot.
	r.Require(inRange && (c.keys == nil || len(c.keys) == n && hasEmptySlot), "a table of columns")
	return c
}
