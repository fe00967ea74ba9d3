package kdtree

// A search goes depth first, into the child with the higher bound first, and turns back wherever a
// bound is below the threshold. Rows are scored as they are met, so the threshold rises at once.
//
// A filter that refuses nearly every row keeps the threshold low, and the walk would go through
// most of the tree. It then gives up, and the rest of the rows are taken in order of slot.

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// Parts implements scan.Structure. A search is too short to share.
func (t *Tree) Parts() int { return 1 }

// Cost implements scan.Structure. It is a constant, as a walk's time grows slowly with the rows
// (see BenchmarkCrossover), and far below the cost at which a search is shared among workers.
func (t *Tree) Cost() float64 { return 1 << 15 }

// walk is one query's way through a tree.
type walk struct {
	*topk.Collector
	*Tree
	segment int // the position of seg in the snapshot
	seg     *store.Segment
	scaled  [MaxCols]float64 // the query, scaled as the rows in the boxes are
	leaves  int              // visited so far

	// With a filter or a subset, a walk counts the rows refused and lists the others.
	refused int
	met     []int32
}

var walks memory.Pool[walk]

// Scan implements scan.Structure.
func (t *Tree) Scan(ctx context.Context, queries []*topk.Collector, segment, _, _ int) error {
	w := walks.Get()
	var err error
	for i := 0; i < len(queries) && err == nil; i++ {
		w.start(t, queries[i])
		w.segment = segment
		w.seg = w.Rows.Segments[segment]
		err = w.search(ctx)
	}
	*w = walk{met: w.met} // the pool must not keep the tree or the rows alive
	walks.Put(w)
	return err
}

// start turns to a query, keeping only the memory of w.met.
func (w *walk) start(t *Tree, q *topk.Collector) {
	*w = walk{Collector: q, Tree: t, met: w.met[:0]}
	factor := q.Kind.ScaleFactor(q.Size)
	for j, v := range q.Val {
		w.scaled[j] = v * factor
	}
}

// A leaf's rows lie scattered, so a walk pays about scatteredCost times as much to refuse one as
// a pass in order does. nn's BenchmarkFilter sets it.
const scatteredCost = 16

// errSelective unwinds a walk that gives up. It never leaves search.
var errSelective = errors.New("the filter refuses nearly every row")

// search gives the query every row of the segment that can be in its answer.
func (w *walk) search(ctx context.Context) error {
	n := w.seg.Len()
	if scan.WantsNone(w.Collector, w.segment, 0, n) {
		return nil
	}
	if !scan.Boundable(w.Collector) || w.subsetIsSmall() {
		return scan.ScoreAll(ctx, w.Collector, w.segment, 0, n)
	}
	w.outliers.Scan(w.Collector, w.segment, 0, n)
	if len(w.slots) == 0 {
		return nil
	}
	const root = 1
	err := w.visit(ctx, root, w.bound(root))
	if errors.Is(err, errSelective) {
		return w.finishInOrder(ctx)
	}
	return err
}

// subsetIsSmall reports whether scoring the m rows of a subset beats a walk, which meets n/m
// rows for each that it would meet without one.
func (w *walk) subsetIsSmall() bool {
	if w.Subset == nil {
		return false
	}
	m := float64(len(w.Subset.Slots(w.segment)))
	// A walk without a subset meets about a leaf, and a few rows for each hit.
	usuallyMet := leafRows + 4*float64(w.K)
	return m*m < usuallyMet*float64(w.seg.Len()) // m < usuallyMet·n/m
}

// finishInOrder ends a walk that has given up: it scores the wanted rows that it has not met.
func (w *walk) finishInOrder(ctx context.Context) error {
	slices.Sort(w.met)
	for slot, id := range w.seg.IDs {
		if slot%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		// Wants would refuse these rows too, but nearly all end here, before the dearer tests.
		if !w.Rows.Alive(w.segment, slot) || w.Filter != nil && !w.Filter(id) {
			continue
		}
		size := w.seg.Sizes[slot]
		isOutlier := size == 0 || size == metric.OutOfRange // which search has taken already
		_, met := slices.BinarySearch(w.met, int32(slot))
		if !isOutlier && !met && w.Wants(w.segment, slot) {
			w.Score(w.segment, slot)
		}
	}
	return nil
}

// bound returns a score that no row of a node exceeds.
func (w *walk) bound(node int) float64 {
	least, most := w.box(node)
	return w.Kind.BoxBound(w.scaled[:w.cols], least, most)
}

// visit searches a node whose rows score at most high, the more promising child first.
func (w *walk) visit(ctx context.Context, node int, high float64) error {
	// A node that can only tie is out if even its lowest ID loses the tie. Without that, a search
	// among many equal rows would visit them all.
	if high < w.Threshold || high == w.Threshold && w.Beaten(w.seg.IDs[w.firstSlots[node]], high) {
		return nil
	}
	if w.isLeaf(node) {
		return w.visitLeaf(ctx, node)
	}
	near, far := 2*node, 2*node+1
	nearHigh, farHigh := w.bound(near), w.bound(far)
	if farHigh > nearHigh {
		near, far = far, near
		nearHigh, farHigh = farHigh, nearHigh
	}
	if err := w.visit(ctx, near, nearHigh); err != nil {
		return err
	}
	return w.visit(ctx, far, farHigh)
}

// visitLeaf scores a leaf's rows, or returns errSelective if too many have been refused.
func (w *walk) visitLeaf(ctx context.Context, node int) error {
	if w.leaves%64 == 0 && ctx.Err() != nil {
		return ctx.Err()
	}
	w.leaves++
	lo, hi := w.span(node)
	slots := w.slots[lo:hi]
	if w.Filter != nil || w.Subset != nil {
		if w.refused > len(w.slots)/scatteredCost {
			return errSelective
		}
		slots = w.allowed(slots)
	}
	w.scoreLeaf(slots)
	return nil
}

// allowed returns those of a leaf's slots that are alive, in the subset and pass the filter, so
// that no other row is read. It adds them to w.met, and counts the others in w.refused.
func (w *walk) allowed(slots []int32) []int32 {
	var ids [leafRows]int
	for i, slot := range slots { // in a loop of their own, the cache misses overlap
		ids[i] = w.seg.IDs[slot]
	}
	before := len(w.met)
	for i, slot := range slots {
		if w.Rows.Alive(w.segment, int(slot)) &&
			(w.Subset == nil || w.Subset.Has(w.segment, int(slot))) &&
			(w.Filter == nil || w.Filter(ids[i])) {
			w.met = append(w.met, slot)
		} else {
			w.refused++
		}
	}
	return w.met[before:]
}

// scoreLeaf bounds the keys of all the rows at once, so that their cache misses overlap, and
// scores those that it does not rule out.
func (w *walk) scoreLeaf(slots []int32) {
	var room [leafRows]float64
	keys := room[:len(slots)]
	x := w.scaled[:w.cols]
	m := &w.seg.Rows
	if m.Form == matrix.Dense32 {
		metric.KeyBounds(w.Kind, keys, x, w.Size, m.Val32, w.seg.Sizes, slots)
	} else {
		metric.KeyBounds(w.Kind, keys, x, w.Size, m.Val, w.seg.Sizes, slots)
	}
	// A query with no hits yet has no threshold to speak of, so its K best rows are scored first and
	// rule most of the others out.
	scoredFrom := math.Inf(1) // rows with at least this key have been dealt with
	if w.Kept() == 0 && w.K < len(slots)-1 {
		copied := room                                            // KeepLargest reorders
		scoredFrom = topk.KeepLargest(copied[:len(slots)], w.K+1) // one may be the query itself
		w.scoreKeys(slots, keys, scoredFrom, math.Inf(1))
	}
	w.scoreKeys(slots, keys, math.Inf(-1), scoredFrom)
}

// scoreKeys scores the rows with keys in [from, to) that can reach the threshold.
func (w *walk) scoreKeys(slots []int32, keys []float64, from, to float64) {
	need := max(from, w.KeyThreshold()) // it rises as rows are scored
	for i, key := range keys {
		if key >= need && key < to && w.Wants(w.segment, int(slots[i])) {
			w.Score(w.segment, int(slots[i]))
			need = max(from, w.KeyThreshold())
		}
	}
}

// locatedDepth is that of the nodes of four leaves, which a search mostly stays in.
func (t *Tree) locatedDepth() int { return max(0, t.depth-2) }

// Locations implements scan.Locator.
func (t *Tree) Locations() int { return 1 << t.locatedDepth() }

// Locate implements scan.Locator. It returns the node that a search would come to first.
func (t *Tree) Locate(q *topk.Collector) int {
	var w walk
	w.start(t, q)
	node := 1
	for range t.locatedDepth() {
		node *= 2
		if w.bound(node+1) > w.bound(node) {
			node++
		}
	}
	return node - t.Locations() // its position within its level
}
