package index

import (
	"context"
	"math"
	"math/bits"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// tree shortlists many dense rows of a few columns, where a search need only look near
// its query. It is a k-d tree (Friedman, Bentley and Finkel, 1977) whose nodes keep the
// box around their rows, which for Cosine are made unit vectors first.
//
// Node 1 is the root, and node i has the children 2i and 2i+1, which share its slots equally.
type tree struct {
	cols, depth int
	slots       []int32   // ascending within each leaf
	boxes       []float64 // for each node, the least value of each column and then the greatest
	firsts      []int32   // each node's lowest slot
	outliers
}

const leafRows, maxTreeCols = 48, 6

// suitsTree reports whether a search of a tree would meet so few of the rows that it beats
// the scan of their codes. Each column makes it meet about three times as many.
func suitsTree(kind metric.Kind, rows, cols int) bool {
	widest := maxTreeCols
	if kind == metric.Jaccard { // whose boxes bound less well
		widest = 4
	}
	return cols <= widest && float64(rows) >= math.Exp2(7+1.5*float64(cols))
}

// span returns the part of slots that a node has.
func (t *tree) span(node int) (lo, hi int) {
	level := bits.Len(uint(node)) - 1
	i, n := uint64(node-1<<level), uint64(len(t.slots))
	return int(i * n >> level), int((i + 1) * n >> level)
}

func (t *tree) box(node int) (least, most []float64) {
	box := t.boxes[2*t.cols*node:][:2*t.cols]
	return box[:t.cols], box[t.cols:]
}

// planter builds a tree. Nodes that do not hold each other share none of its memory.
type planter struct {
	*tree
	rows          *matrix.Matrix
	factors       []float64 // of each row, for Cosine
	keys, ordered []float64 // beside slots
	moved         []int32
}

func buildTree(ctx context.Context, kind metric.Kind, seg *Segment) (*tree, error) {
	t := &tree{cols: seg.Rows.Cols, slots: memory.Make[int32](len(seg.IDs))[:0]}
	p := &planter{tree: t, rows: &seg.Rows}
	if kind == metric.Cosine {
		p.factors = memory.Make[float64](len(seg.IDs))
	}
	for slot, size := range seg.Sizes {
		switch size {
		case 0:
			t.zeros = append(t.zeros, int32(slot))
		case metric.OutOfRange:
			t.loose = append(t.loose, int32(slot))
		default:
			if t.slots = append(t.slots, int32(slot)); p.factors != nil {
				p.factors[slot] = lengthFactor(kind, size)
			}
		}
	}
	n := len(t.slots)
	if n == 0 {
		return t, ctx.Err()
	}
	t.depth = bits.Len(uint((n - 1) / leafRows))
	t.boxes, t.firsts = memory.Make[float64](2*t.cols<<(t.depth+1)), memory.Make[int32](2<<t.depth)
	p.keys, p.ordered, p.moved = memory.Make[float64](n), memory.Make[float64](n), memory.Make[int32](n)
	top := max(0, t.depth-8) // the level at which a subtree is one task, and fits the cache
	for level := 0; level <= top; level++ {
		err := parallel.For(ctx, 1<<level, func(_, i int) error {
			if level < top {
				p.split(1<<level + i)
			} else {
				p.grow(1<<level + i)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for node := 1<<top - 1; node > 0; node-- {
		p.join(node)
	}
	return t, nil
}

// column sets dst to column j of the rows in the slots.
func (p *planter) column(dst []float64, slots []int32, j int) []float64 {
	dst = dst[:len(slots)]
	if stride := p.rows.Stride; p.rows.Form == matrix.Dense32 {
		pick(dst, slots, p.rows.Val32[j:], stride)
	} else {
		pick(dst, slots, p.rows.Val[j:], stride)
	}
	for i := 0; p.factors != nil && i < len(slots); i++ {
		dst[i] *= p.factors[slots[i]]
	}
	return dst
}

func pick[T float32 | float64](dst []float64, slots []int32, values []T, stride int) {
	for i, slot := range slots {
		dst[i] = float64(values[int(slot)*stride])
	}
}

func (p *planter) grow(node int) {
	if node>>p.depth == 0 {
		p.split(node)
		p.grow(2 * node)
		p.grow(2*node + 1)
		p.join(node)
		return
	}
	lo, hi := p.span(node)
	least, most := p.box(node)
	for j := range least {
		least[j], most[j] = extent(p.column(p.keys[lo:], p.slots[lo:hi], j))
	}
	p.firsts[node] = p.slots[lo]
}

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

// join makes a node's box from its children's.
func (p *planter) join(node int) {
	least, most := p.box(node)
	leftLeast, leftMost := p.box(2 * node)
	rightLeast, rightMost := p.box(2*node + 1)
	for j := range least {
		least[j], most[j] = min(leftLeast[j], rightLeast[j]), max(leftMost[j], rightMost[j])
	}
	p.firsts[node] = min(p.firsts[2*node], p.firsts[2*node+1])
}

// split gives the first child the rows that are greatest in the column that spreads most
// in a sample. Both keep their order.
func (p *planter) split(node int) {
	lo, hi := p.span(node)
	_, mid := p.span(2 * node)
	slots, moved := p.slots[lo:hi], p.moved[lo:hi]
	sample, widest, spread := moved[:0], 0, 0.0
	for i := 0; i < len(slots); i += max(6, len(slots)/32) {
		sample = append(sample, slots[i])
	}
	for j := range p.cols {
		if least, most := extent(p.column(p.keys[lo:], sample, j)); most-least > spread {
			widest, spread = j, most-least
		}
	}
	keys, ordered := p.column(p.keys[lo:], slots, widest), p.ordered[lo:hi]
	copy(ordered, keys)
	median, ties := keepLargest(ordered, mid-lo), 0
	for _, v := range ordered[:mid-lo] {
		ties += kernel.OneIf(v == median)
	}
	first, second := 0, 0
	for i, slot := range slots {
		goes := kernel.OneIf(keys[i] > median)
		if keys[i] == median && ties > 0 {
			goes, ties = 1, ties-1
		}
		slots[first], moved[second] = slot, slot
		first, second = first+goes, second+1-goes
	}
	copy(slots[first:], moved[:second])
}
