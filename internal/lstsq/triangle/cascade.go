package triangle

import (
	"context"

	"github.com/highdim-go/highdim/internal/lstsq/design"
)

// fanIn is the number of merges after which a level of a cascade moves up to the next.
const fanIn = 32

// Cascade merges many triangles so that each takes part in few merges, as the rounding
// errors of a single running total would in time pass for rank. The zero value is empty.
// After an error it is of no further use.
//
// With three levels, a leaf among 32,768 takes part in under a hundred merges. The top level is
// a running total.
type Cascade struct {
	levels [3]Triangle
	merges [3]int    // into each level since it was last empty
	thin   *thinRows // rows that are in no level yet, or nil
}

// Push adds t's rows. It uses t up, but may leave it storage to reuse.
func (c *Cascade) Push(ctx context.Context, t *Triangle) error {
	// Like a counter's carry: a level that has had fanIn merges is itself merged into the next.
	for level := range c.levels {
		if err := c.levels[level].merge(ctx, t); err != nil {
			return err
		}
		if level > 0 { // t is the level below, which starts again
			*t = Triangle{}
		}
		c.merges[level]++
		if c.merges[level] < fanIn {
			break
		}
		c.merges[level] = 0
		t = &c.levels[level]
	}
	return nil
}

// leafPart is a leaf on its way into a cascade.
type leafPart struct {
	leaf     design.Design
	thin     bool     // see isThin
	triangle Triangle // unless the leaf is thin
}

// PushLeaves adds the rows of one or more designs of the same width.
//
// Workers reduce the leaves side by side, and the results join the cascade in order. Thin
// leaves share one Gram matrix, so they are added when their turn comes.
func (c *Cascade) PushLeaves(
	ctx context.Context, leaves []design.Design, p *design.Progress,
) error {
	width := leaves[0].Width()
	return design.Pass[leafPart]{
		Leaves:   len(leaves),
		Values:   width * width,
		Progress: p,
		Sum: func(ctx context.Context, i int, part *leafPart, work *design.Scratch) error {
			part.leaf = leaves[i]
			part.thin = isThin(&part.leaf)
			if part.thin {
				part.leaf.ChooseShift()
				return nil
			}
			return part.triangle.reduce(ctx, part.leaf, work)
		},
		Combine: func(ctx context.Context, part *leafPart) error {
			if part.thin {
				return c.pushThin(ctx, &part.leaf)
			}
			return c.Push(ctx, &part.triangle)
		},
	}.Run(ctx)
}

// pushThin adds a leaf of thin rows that has chosen its shift.
//
// Changing the shift means factoring the Gram matrix so far, in O(d³), so the old one is kept
// while it suits.
func (c *Cascade) pushThin(ctx context.Context, leaf *design.Design) error {
	if c.thin == nil || !c.thin.suits(leaf) {
		if err := c.flushThin(ctx); err != nil {
			return err
		}
		c.thin = newThinRows(leaf)
	}
	return c.thin.add(ctx, *leaf)
}

// flushThin moves the thin rows to the levels.
func (c *Cascade) flushThin(ctx context.Context) error {
	if c.thin == nil {
		return nil
	}
	t, err := c.thin.triangle(ctx)
	if err != nil {
		return err
	}
	c.thin = nil
	return c.Push(ctx, &t)
}

// Rows counts the rows of positive weight.
func (c *Cascade) Rows() int64 {
	var rows int64
	if c.thin != nil {
		rows = c.thin.rows
	}
	for level := range c.levels {
		rows += c.levels[level].Rows
	}
	return rows
}

// Finite reports whether c holds neither NaN nor Inf. Thin rows never do.
func (c *Cascade) Finite() bool {
	for level := range c.levels {
		if !c.levels[level].Finite() {
			return false
		}
	}
	return true
}

// Clone returns a copy that shares nothing that changes.
func (c *Cascade) Clone() Cascade {
	copied := *c
	if c.thin != nil {
		copied.thin = c.thin.clone()
	}
	for level := range c.levels {
		if c.levels[level].R.Data != nil {
			copied.levels[level] = c.levels[level].clone()
		}
	}
	return copied
}

// Total uses the cascade up and returns the triangle of all its rows.
func (c *Cascade) Total(ctx context.Context) (Triangle, error) {
	var total Triangle
	if err := c.flushThin(ctx); err != nil {
		return Triangle{}, err
	}
	// The top level has the most rows, so the others join it.
	for level := len(c.levels) - 1; level >= 0; level-- {
		if c.levels[level].R.Data == nil {
			continue
		}
		if err := total.merge(ctx, &c.levels[level]); err != nil {
			return Triangle{}, err
		}
	}
	return total, nil
}
