package kdtree

// A tree is built in two sweeps. On the way down, each node's rows are split at the median of one
// column, by reordering its span of the slots. On the way up, each leaf's box is measured and each
// other node's is made from its children's.

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// builder builds a tree. Its workspace lies beside Tree.slots, so nodes that do not hold each
// other share none of it.
type builder struct {
	*Tree
	rows     *matrix.Matrix
	factors  []float64 // each slot's metric.Kind.ScaleFactor; nil if all are 1
	values   []float64 // of the column that is being split
	selected []float64 // the same, reordered to find their median
	moved    []int32   // the slots on their way to a second child, or a sample of slots
}

// subtreeLevels make a subtree that is one task and fits the cache.
const subtreeLevels = 8

// Build returns the tree of a segment of at most MaxCols columns.
func Build(ctx context.Context, kind metric.Kind, seg *store.Segment) (*Tree, error) {
	b := newBuilder(kind, seg)
	if len(b.slots) == 0 { // every row is an outlier
		return b.Tree, ctx.Err()
	}
	// The top is split level by level, a node to a task. Below it, a task builds a whole subtree.
	rootLevel := max(0, b.depth-subtreeLevels) // that of the subtrees' roots
	for level := 0; level <= rootLevel; level++ {
		err := parallel.For(ctx, 1<<level, func(_, i int) error {
			if level < rootLevel {
				b.split(1<<level + i)
			} else {
				b.buildSubtree(1<<level + i)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for node := 1<<rootLevel - 1; node > 0; node-- { // children have higher numbers, and come first
		b.enclose(node)
	}
	return b.Tree, nil
}

// newBuilder sets the outliers apart and allocates the rest.
func newBuilder(kind metric.Kind, seg *store.Segment) *builder {
	t := &Tree{cols: seg.Rows.Cols, slots: memory.Make[int32](seg.Len())[:0]}
	b := &builder{Tree: t, rows: &seg.Rows}
	for slot, size := range seg.Sizes {
		if size == 0 || size == metric.OutOfRange {
			t.outliers.Add(slot, size)
		} else {
			t.slots = append(t.slots, int32(slot))
		}
	}
	if kind.IgnoresLength() {
		b.factors = memory.Make[float64](seg.Len())
		for slot, size := range seg.Sizes {
			b.factors[slot] = kind.ScaleFactor(size)
		}
	}
	n := len(t.slots)
	t.depth = depthFor(n)
	t.boxes = memory.Make[float64](2 * t.cols * t.nodes())
	t.firstSlots = memory.Make[int32](t.nodes())
	b.values = memory.Make[float64](n)
	b.selected = memory.Make[float64](n)
	b.moved = memory.Make[int32](n)
	return b
}

// buildSubtree splits a node and all below it, and sets their boxes and first slots.
func (b *builder) buildSubtree(node int) {
	if !b.isLeaf(node) {
		b.split(node)
		b.buildSubtree(2 * node)
		b.buildSubtree(2*node + 1)
		b.enclose(node)
		return
	}
	lo, hi := b.span(node)
	least, most := b.box(node)
	for j := range b.cols {
		least[j], most[j] = extent(b.column(b.values[lo:], b.slots[lo:hi], j))
	}
	b.firstSlots[node] = b.slots[lo] // splits have kept the slots ascending
}

// enclose makes a node's box and first slot from its children's.
func (b *builder) enclose(node int) {
	least, most := b.box(node)
	leftLeast, leftMost := b.box(2 * node)
	rightLeast, rightMost := b.box(2*node + 1)
	for j := range b.cols {
		least[j] = min(leftLeast[j], rightLeast[j])
		most[j] = max(leftMost[j], rightMost[j])
	}
	b.firstSlots[node] = min(b.firstSlots[2*node], b.firstSlots[2*node+1])
}

// split gives a node's first child the rows that are greatest in its widest column. Both children
// keep their rows in order. Their sizes are fixed by span, so rows at the median may go to both.
func (b *builder) split(node int) {
	lo, hi := b.span(node)
	_, middle := b.span(2 * node)
	slots := b.slots[lo:hi]
	values := b.column(b.values[lo:], slots, b.widestColumn(lo, hi))
	selected := b.selected[lo:hi]
	copy(selected, values)
	median := topk.KeepLargest(selected, middle-lo)
	ties := 0 // how many rows at the median the first child takes
	for _, v := range selected[:middle-lo] {
		if v == median {
			ties++
		}
	}

	// Each slot is written to both sides and one side advances, as a branch would be a coin toss.
	second := b.moved[lo:hi]
	firstLen, secondLen := 0, 0
	for i, slot := range slots {
		inFirst := kernel.OneIf(values[i] > median)
		if values[i] == median && ties > 0 {
			inFirst = 1
			ties--
		}
		slots[firstLen] = slot
		second[secondLen] = slot
		firstLen += inFirst
		secondLen += 1 - inFirst
	}
	copy(slots[firstLen:], second[:secondLen])
}

// widestColumn returns the column that spreads most in a sample of b.slots[lo:hi].
func (b *builder) widestColumn(lo, hi int) int {
	const sampleRows, minStep = 32, 6
	sample := b.moved[lo:lo]
	for i := lo; i < hi; i += max(minStep, (hi-lo)/sampleRows) {
		sample = append(sample, b.slots[i])
	}
	widest, spread := 0, 0.0
	for j := range b.cols {
		least, most := extent(b.column(b.values[lo:], sample, j))
		if most-least > spread {
			widest, spread = j, most-least
		}
	}
	return widest
}

// column returns column j of the scaled rows in the slots, in the memory of dst.
func (b *builder) column(dst []float64, slots []int32, j int) []float64 {
	dst = dst[:len(slots)]
	if b.rows.Form == matrix.Dense32 {
		pick(dst, slots, b.rows.Val32[j:], b.rows.Stride)
	} else {
		pick(dst, slots, b.rows.Val[j:], b.rows.Stride)
	}
	if b.factors != nil {
		for i, slot := range slots {
			dst[i] *= b.factors[slot]
		}
	}
	return dst
}

// pick sets dst[i] to the first value of row slots[i].
func pick[T float32 | float64](dst []float64, slots []int32, values []T, stride int) {
	for i, slot := range slots {
		dst[i] = float64(values[int(slot)*stride])
	}
}

// extent returns the least and the greatest of values, which are not empty and hold no NaN.
func extent(values []float64) (least, most float64) {
	least, most = values[0], values[0]
	for _, v := range values {
		if v < least {
			least = v
		}
		if v > most {
			most = v
		}
	}
	return least, most
}
