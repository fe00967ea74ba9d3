package index

import (
	"context"
	"slices"

	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// A filter keeps the bar low, so that a search offers many rows only to have them
// refused. From narrowQueries queries on, it is cheaper to ask the filter about
// every row once and, if it allows at most one in narrowShare, index just those.
const narrowQueries, narrowShare = 16, 6

// narrow makes the batch search a snapshot of the allowed rows alone, if that pays.
func (b *Batch) narrow(ctx context.Context, req *Request) error {
	if req.Filter == nil || b.n < narrowQueries || b.snap.Hasher != nil || b.snap.Kind == metric.Custom {
		return nil
	}
	rows := liveRows(b.snap.Segments, b.snap.version)
	err := parallel.Blocks(ctx, len(rows), 4096, func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			if !req.Filter(rows[i].id()) {
				rows[i].seg = nil
			}
		}
		return nil
	})
	rows = slices.DeleteFunc(rows, func(r ref) bool { return r.seg == nil })
	if err != nil || len(rows)*narrowShare > b.snap.live {
		return err
	}
	if err := b.restrict(ctx, rows); err != nil {
		return err
	}
	req.Filter = nil
	if b.stored != nil {
		b.load = func(q *Query, i int) {
			q.setStored(b.stored[i])
			q.self, _ = b.snap.find(q.self.id())
		}
	}
	return nil
}

// restrict makes the batch search a new index of some rows, which are in order of ID.
func (b *Batch) restrict(ctx context.Context, rows []ref) error {
	few := &Store{layout: *b.snap.Layout, state: state{live: len(rows), cols: b.snap.cols, reach: b.snap.reach, nextID: b.snap.nextID}}
	if len(rows) > 0 {
		seg, err := few.layout.build(ctx, runsOf(rows))
		if err != nil {
			return err
		}
		few.state.sealed = []*Segment{seg}
	}
	b.snap = few.Snapshot()
	b.stretches, b.bytes = b.snap.stretches(nil)
	return nil
}
