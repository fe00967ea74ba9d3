package topk

// A built-in score is computed in two steps: the overlap of the two vectors (Σxy, or Σmin under
// Jaccard), and then a formula in that and their sizes. Package metric defines both to the bit.

import (
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
)

// Score scores a wanted row now, under a built-in metric.
func (c *Collector) Score(segment, slot int) {
	m := &c.Rows.Segments[segment].Rows
	var overlap [1]float64
	if m.Form == matrix.Sparse || c.Sparse {
		row := m.Row(slot, &c.widened)
		overlap[0] = c.Kind.Overlap(&row, &c.Row)
	} else {
		kernel.RowSums(c.Kind.Op(), overlap[:], m.From(slot), &kernel.Rows{Val: c.Val}, m.Cols)
	}
	c.ScoreOverlap(segment, slot, overlap[0])
}

// ScoreOverlap is Score for a row whose overlap with the query is known. It reads the row
// only if the overlap does not settle the score.
func (c *Collector) ScoreOverlap(segment, slot int, overlap float64) {
	seg := c.Rows.Segments[segment]
	size := seg.Sizes[slot]
	c.Examined++
	if c.Size != metric.OutOfRange && size != metric.OutOfRange {
		if !c.Kind.Cancels(overlap, c.Size, size) {
			c.Keep(Hit{seg.IDs[slot], c.Kind.FromSizes(overlap, c.Size, size)})
			return
		}
		// Under L2 these two are so close that the distance must come from their differences. Still,
		// overlap − total/2 is the key to within the rounding, which may save reading the row.
		total := c.Size + size
		rounding := total * metric.SumRounding(max(seg.Rows.Cols, len(c.Val)))
		if overlap-total/2+rounding < c.KeyThreshold() {
			return
		}
	}
	var row metric.Point
	seg.Load(&row, slot, &c.widened)
	c.Keep(Hit{seg.IDs[slot], c.Kind.Finish(overlap, &c.Point, &row)})
}

// ScoreDisjoint takes a row that shares no column with the query, if it is wanted. Neither may be
// out of range. It returns false if the row is out on its score and ID. Every later row of the
// segment with the same score is then out too, so a caller with such rows can stop.
func (c *Collector) ScoreDisjoint(segment, slot int) bool {
	seg := c.Rows.Segments[segment]
	hit := Hit{seg.IDs[slot], c.Kind.FromSizes(0, c.Size, seg.Sizes[slot])}
	if c.Beaten(hit.Key, hit.Score) {
		return false
	}
	if c.Wants(segment, slot) {
		c.Keep(hit)
	}
	return true
}

// Peek returns a row's exact score without taking the row.
func (c *Collector) Peek(segment, slot int) float64 {
	var row metric.Point
	c.Rows.Segments[segment].Load(&row, slot, &c.widened)
	return c.Kind.Score(&c.Point, &row)
}
