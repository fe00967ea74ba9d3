package search

import (
	"context"
	"hash/maphash"
	"slices"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Duplicates returns the connected components, of two rows or more, of the graph whose edges are
// the pairs that Join gives for a batch from Among. Only one of each set of identical rows is
// searched for, and a pair that is connected already is not scored.
func (b *Batch) Duplicates(ctx context.Context) ([][]int, error) {
	original, err := b.originals(ctx)
	if err != nil {
		return nil, err
	}
	var distinct []int
	for row, first := range original {
		if first == row {
			distinct = append(distinct, row)
		}
	}
	ctx, meter := parallel.Track(ctx, len(distinct))
	l := newLinker(b, meter)
	if err := l.link(ctx, distinct); err != nil {
		return nil, err
	}
	meter.Finish()

	// A copy has its original's pairs, and one with the original if the row is similar enough to
	// itself.
	rows := b.index.Rows
	var point metric.Point
	var buf []float64
	for row, first := range original {
		if first == row {
			continue
		}
		rows.Load(&point, l.places[first], &buf)
		if l.forest.size(first) > 1 || rows.Kind.Score(&point, &point) >= b.req.Floor {
			l.forest.union(first, row)
		}
	}
	return l.forest.groups(l.ids), nil
}

// originals returns, for each stored row of the batch, the first one identical to it. A user's
// metric need not be symmetric, so there each row is its own.
func (b *Batch) originals(ctx context.Context) ([]int, error) {
	rows := b.index.Rows
	original := make([]int, len(b.stored))
	for i := range original {
		original[i] = i
	}
	if rows.Kind == metric.Custom {
		return original, nil
	}
	hashes := make([]uint64, len(b.stored))
	seed := maphash.MakeSeed() // equal hashes are verified, so no result depends on it
	err := parallel.Blocks(ctx, len(hashes), 1024, func(_, lo, hi int) error {
		var p metric.Point
		var buf []float64
		for i := lo; i < hi; i++ {
			rows.Load(&p, b.stored[i], &buf)
			values := maphash.Bytes(seed, memory.Bytes(p.Val))
			hashes[i] = values ^ maphash.Bytes(seed, memory.Bytes(p.Ind))<<1
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	firstWith := make(map[uint64]int, len(hashes))
	var x, y metric.Point
	var xBuf, yBuf []float64
	for i, hash := range hashes {
		first, seen := firstWith[hash]
		if !seen {
			firstWith[hash] = i
			continue
		}
		rows.Load(&x, b.stored[i], &xBuf)
		rows.Load(&y, b.stored[first], &yBuf)
		if slices.Equal(x.Val, y.Val) && slices.Equal(x.Ind, y.Ind) {
			original[i] = first
		}
	}
	return original, nil
}
