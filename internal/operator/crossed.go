package operator

// A design of two factors, such as users and items, has two ones in each row. Its normal
// equations are then a table of counts, and with the rows grouped by one factor's level a product
// with that table and with its transpose is one pass. See absorb.go in package iterative.

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/memory"
)

// Span is the columns in [Lo, Hi).
type Span struct{ Lo, Hi int }

// Of returns the span's part of a vector that has an entry for each column.
func (s Span) Of(v []float64) []float64 { return v[s.Lo:s.Hi] }

// Crossed is the table C of two factors: for each level of the major one, which has more levels,
// and each of the minor one, the weight of the rows that have both. For their dummies,
//
//	Xᵀ·W·X = [D C; Cᵀ E]  with diagonal D and E.
type Crossed struct {
	Major, Minor Span // each factor's columns of X

	// The rows are in groups, one for each major level. Groups of one size are neighbours, so that
	// the processor foresees where each ends.
	levels  []int32   // of each group
	starts  []int     // of each group's rows, and the end of the last
	minors  []int32   // each row's minor level
	weights []float64 // of each row, or nil for ones
}

// Crossed returns the table if X is the dummies of two factors, one after the other, and there
// is room for it.
func (n *Normal) Crossed() (*Crossed, bool) {
	rows := len(n.ptr) - 1
	cols := len(n.parts[0].columns)
	if !n.pairs || rows > math.MaxInt32 || memory.Fits("a table", rows+2*cols, 12) != nil {
		return nil, false
	}
	ind := n.ind[n.ptr[0]:]
	// Every row is two ones. They are two factors if all the first lie left of all the second.
	lastLeft, firstRight := int32(0), int32(cols)
	for i := range rows {
		lastLeft = max(lastLeft, ind[2*i])
		firstRight = min(firstRight, ind[2*i+1])
	}
	if lastLeft >= firstRight {
		return nil, false
	}
	split := int(firstRight)
	c := &Crossed{Major: Span{0, split}, Minor: Span{split, cols}}
	// Row i's two columns are majors[2*i] and minors[2*i].
	majors, minors := ind, ind[1:]
	if split < cols-split {
		c.Major, c.Minor = c.Minor, c.Major
		majors, minors = minors, majors
	}

	// A counting sort. next holds each column's number of rows, and then the place of its next.
	next := make([]int32, cols)
	for i := range rows {
		next[majors[2*i]]++
	}
	c.layOut(next[c.Major.Lo:c.Major.Hi])
	c.minors = memory.Make[int32](rows)
	if n.weights != nil {
		c.weights = memory.Make[float64](rows)
	}
	for i := range rows {
		at := next[majors[2*i]]
		next[majors[2*i]]++
		c.minors[at] = minors[2*i] - int32(c.Minor.Lo)
		if n.weights != nil {
			c.weights[at] = n.weights[i]
		}
	}
	return c, true
}

// layOut orders the groups, and replaces each level's number of rows by the place of its first.
func (c *Crossed) layOut(sizes []int32) {
	const long = 64 // rows, beside which one wrong guess costs little
	var bySize [long + 1][]int32
	for level, size := range sizes {
		class := min(size, long)
		bySize[class] = append(bySize[class], int32(level))
	}
	c.levels = slices.Concat(bySize[:]...)
	c.starts = make([]int, len(sizes)+1)
	for g, level := range c.levels {
		c.starts[g+1] = c.starts[g] + int(sizes[level])
		sizes[level] = int32(c.starts[g])
	}
}

// Sweep sets major to scales ∘ (offsets + C·v), and minor to Cᵀ times that, in one pass. v and
// minor have an entry for each minor level, and the others for each major one. offsets may be nil
// for zeros, and major if it is not wanted.
func (c *Crossed) Sweep(ctx context.Context, major, minor, scales, offsets, v []float64) error {
	// A task repays its own sums. The comparison lstsq/two-factors sets the constants. One more
	// row than there are gives a task to any empty groups at the end.
	rows := len(c.minors) + 1
	tasks := max(1, rows/max(1<<16, 4*len(v)))
	size := linalg.CeilDiv(rows, tasks+tasks%2)
	total := linalg.Wrap(1, len(minor), minor)
	return linalg.SumBlocks(ctx, total, rows, size, func(sum linalg.Dense, lo, hi int) error {
		// The task has the groups that start among its rows.
		first, _ := slices.BinarySearch(c.starts[:len(c.levels)], lo)
		end, _ := slices.BinarySearch(c.starts[:len(c.levels)], hi)
		c.sweepGroups(first, end, major, sum.Data, scales, offsets, v)
		return nil
	})
}

// sweepGroups does Sweep's work for the groups in [first, end), and adds their terms to sums.
func (c *Crossed) sweepGroups(first, end int, major, sums, scales, offsets, v []float64) {
	sums = sums[:len(v)]
	for g := first; g < end; g++ {
		level := c.levels[g]
		minors := c.minors[c.starts[g]:c.starts[g+1]]
		// t becomes the level's entry of major. The group's rows gather it, and then scatter it back.
		t := 0.0
		if offsets != nil {
			t = offsets[level]
		}
		if c.weights == nil {
			for _, j := range minors {
				t += v[j]
			}
			t *= scales[level]
			for _, j := range minors {
				sums[j] += t
			}
		} else {
			weights := c.weights[c.starts[g]:][:len(minors)]
			for k, j := range minors {
				t += weights[k] * v[j]
			}
			t *= scales[level]
			for k, j := range minors {
				sums[j] += weights[k] * t
			}
		}
		if major != nil {
			major[level] = t
		}
	}
}
