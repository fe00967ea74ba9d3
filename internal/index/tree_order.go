package index

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/radix"
)

// nearbyOrder returns an order of the queries in which each meets much the same rows of the
// largest tree as the one before, and so finds them in the cache. It is nil if that would not pay.
func (b *Batch) nearbyOrder(ctx context.Context) ([]uint64, error) {
	const cachedRows, rowsPerQuery, blockQueries = 1 << 13, 128, 1024
	seg, rows := -1, cachedRows
	for i, s := range b.snap.Segments {
		if s.tree != nil && len(s.tree.slots) > rows {
			seg, rows = i, len(s.tree.slots)
		}
	}
	if seg < 0 || b.n < rows/rowsPerQuery {
		return nil, ctx.Err()
	}
	depth := max(0, b.snap.Segments[seg].tree.depth-2)
	nodes := make([]int, b.n)
	err := parallel.Blocks(ctx, b.n, blockQueries, func(_, lo, hi int) error {
		w := b.snap.worker(b.width)
		q := &w.start(1, Request{})[0]
		for i := lo; i < hi; i++ {
			b.load(q, i)
			if way, ok := q.walk(seg); ok {
				nodes[i] = way.firstNode(depth)
			}
		}
		w.release()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return radix.Order(nodes, 1<<depth, make([]uint64, 0, b.n), new([]uint64)), nil
}

// firstNode returns which of the nodes at a depth a search comes to first.
func (w *walk) firstNode(depth int) int {
	node := 1
	for range depth {
		node = 2*node + kernel.OneIf(w.bound(2*node+1) > w.bound(2*node))
	}
	return node - 1<<depth
}
