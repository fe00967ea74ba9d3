package index

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
)

// walk is one query's way through a tree.
type walk struct {
	*Query
	*tree
	seg    int
	rows   *Segment
	vector [maxTreeCols]float64 // the query, as the boxes hold rows
	leaves int
}

// treeSlop covers float64's rounding in a bound and in the exact score, over a few columns.
const treeSlop = 0x1p-45

// scanTree searches a segment through its tree.
func (q *Query) scanTree(ctx context.Context, seg int) error {
	s := q.w.Segments[seg]
	w, ok := q.walk(seg)
	if !ok {
		return q.scanUnbounded(ctx, seg, 0, len(s.IDs))
	}
	if q.scanOutliers(seg, &s.tree.outliers); len(s.tree.slots) == 0 {
		return ctx.Err()
	}
	return w.visit(ctx, 1, w.bound(1))
}

// walk starts a walk, and reports whether the tree's boxes can bound the query.
func (q *Query) walk(seg int) (walk, bool) {
	s := q.w.Segments[seg]
	w := walk{Query: q, tree: s.tree, seg: seg, rows: s}
	if q.Sparse || q.Size == metric.OutOfRange || q.Size == 0 && q.w.Kind != metric.L2 {
		return w, false
	}
	for j, v := range q.Val {
		w.vector[j] = v * lengthFactor(q.w.Kind, q.Size)
	}
	return w, true
}

// visit searches a node whose rows score at most high, the more promising child first.
func (w *walk) visit(ctx context.Context, node int, high float64) error {
	if high < w.Bar || high <= w.Bar && w.beaten(w.rows.IDs[w.firsts[node]], high) {
		return nil
	}
	if node>>w.depth > 0 {
		if w.leaves++; w.leaves%64 == 1 && ctx.Err() != nil {
			return ctx.Err()
		}
		lo, hi := w.span(node)
		w.scoreLeaf(w.slots[lo:hi])
		return nil
	}
	near, far := 2*node, 2*node+1
	nearHigh, farHigh := w.bound(near), w.bound(far)
	if farHigh > nearHigh {
		near, far, nearHigh, farHigh = far, near, farHigh, nearHigh
	}
	if err := w.visit(ctx, near, nearHigh); err != nil {
		return err
	}
	return w.visit(ctx, far, farHigh)
}

// bound returns a score that no row of a node exceeds.
func (w *walk) bound(node int) float64 {
	least, most := w.box(node)
	var sum, other float64
	switch x := w.vector[:len(least)]; w.w.Kind {
	case metric.Dot:
		for j, v := range x {
			a, b := v*least[j], v*most[j]
			sum, other = sum+max(a, b), other+math.Abs(a)+math.Abs(b)
		}
		return sum + treeSlop*other + 1e-300
	case metric.Jaccard:
		for j, v := range x {
			sum, other = sum+min(v, most[j]), other+max(v, least[j])
		}
		return min(1, sum/other*(1+treeSlop)+1e-300)
	default:
		for j, v := range x {
			gap := max(least[j]-v, v-most[j], 0)
			sum += gap * gap
		}
	}
	if w.w.Kind == metric.Cosine {
		return min(1, 1-sum/2+treeSlop)
	}
	return -math.Sqrt(max(0, sum*(1-treeSlop)-1e-300))
}

// scoreLeaf works out the key that codes describes for all the rows at once, so that their
// cache misses overlap, and scores those that it does not rule out.
func (w *walk) scoreLeaf(slots []int32) {
	var keys [leafRows]float64
	if m := &w.rows.Rows; m.Form == matrix.Dense32 {
		leafKeys(w, keys[:len(slots)], slots, m.Val32)
	} else {
		leafKeys(w, keys[:len(slots)], slots, m.Val)
	}
	top := math.Inf(1)
	if len(w.best) == 0 && w.K < len(slots)-1 { // the best rows first, so that they rule the others out
		ordered := keys
		top = keepLargest(ordered[:len(slots)], w.K+1) // one may be the query itself
		w.scoreKeys(slots, keys[:], top, math.Inf(1))
	}
	w.scoreKeys(slots, keys[:], math.Inf(-1), top)
}

// scoreKeys scores the rows with keys in [from, to) that can reach the bar.
func (w *walk) scoreKeys(slots []int32, keys []float64, from, to float64) {
	need := max(from, w.neededKey())
	for i, key := range keys[:len(slots)] {
		if key >= need && key < to && w.Wants(w.seg, int(slots[i])) {
			w.score(&w.Row, w.rows, int(slots[i]))
			need = max(from, w.neededKey())
		}
	}
}

// leafKeys sets keys to upper bounds.
func leafKeys[T float32 | float64](w *walk, keys []float64, slots []int32, values []T) {
	kind, x := w.w.Kind, w.vector[:w.cols]
	for i, slot := range slots {
		row, sum := values[int(slot)*len(x):][:len(x)], 0.0
		switch kind {
		case metric.L2:
			for j, v := range x {
				sum += (v - float64(row[j])) * (v - float64(row[j]))
			}
			keys[i] = 1e-300 - sum/2*(1-treeSlop)
			continue
		case metric.Jaccard:
			for j, v := range x {
				sum += metric.Lesser(v, float64(row[j]))
			}
			keys[i] = sum/(w.Size+w.rows.Sizes[slot]-sum)*(1+treeSlop) + 1e-300
			continue
		}
		for j, v := range x {
			sum += v * float64(row[j])
		}
		if size := w.rows.Sizes[slot]; kind == metric.Cosine {
			keys[i] = sum/math.Sqrt(size) + treeSlop
		} else {
			keys[i] = sum + treeSlop*math.Sqrt(size*w.Size)
		}
	}
}
