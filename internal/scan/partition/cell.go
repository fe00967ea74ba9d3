package partition

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/scan/partition/codebook"
	"github.com/highdim-go/highdim/internal/store"
)

// cell is the codes of the rows that are nearest to one centre. Nothing changes its arrays.
type cell struct {
	blocks []byte // see kernel.BitRows

	// places has a member's number in the stead of a segment's position, which changes more often.
	// It is store.Nowhere for a row that a compaction has dropped.
	places  []store.Place
	dropped int
}

// A cell is rewritten once more than one in droppedShare of its rows has been dropped.
const droppedShare = 8

func (c *cell) rows() int { return len(c.places) - c.dropped }

func (c *cell) wasteful() bool { return c.dropped*droppedShare > len(c.places) }

// lengthWith returns the length of places after so many rows are added.
func (c *cell) lengthWith(added int) int {
	if c.wasteful() {
		return c.rows() + added
	}
	return len(c.places) + added
}

func blocksFor(rows int) int { return (rows + kernel.BitRows - 1) / kernel.BitRows }

// blockOf returns where the codes of a row lie.
func (c *cell) blockOf(width, row int) (block []byte, at int) {
	return c.blocks[row/kernel.BitRows*kernel.BitBlockBytes(width):], row % kernel.BitRows
}

// fill writes a new cell, whose arrays have their lengths: the rows of an old one, and then the
// listed ones of e, which have the given places.
func (c *cell) fill(
	width int, old *cell, e *codebook.Encoded, places []store.Place, listed []int32,
) {
	n := 0
	put := func(signs []byte, scale, bias float32) {
		block, at := c.blockOf(width, n)
		kernel.SetBitRow(block, at, signs, scale, bias)
		n++
	}
	var buffer [maxCols / 8]byte
	signs := buffer[:width/8]
	if old.wasteful() {
		for row, place := range old.places {
			if place != store.Nowhere {
				block, at := old.blockOf(width, row)
				scale, bias := kernel.BitRow(block, at, signs)
				c.places[n] = place
				put(signs, scale, bias)
			}
		}
	} else {
		copy(c.blocks, old.blocks)
		n = copy(c.places, old.places)
		c.dropped = old.dropped
	}
	for _, i := range listed {
		c.places[n] = places[i]
		put(e.Signs[int(i)*len(signs):][:len(signs)], e.Scales[i], e.Biases[i])
	}
	for clear(signs); n%kernel.BitRows != 0; {
		put(signs, 0, float32(math.Inf(-1))) // padding passes no test
	}
}
