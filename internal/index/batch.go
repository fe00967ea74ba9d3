package index

import (
	"context"
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Batch is many queries against one snapshot.
type Batch struct {
	snap      *Snapshot
	stretches []stretch
	n, width  int
	load      func(q *Query, i int)
	stored    []ref // the queries, if they are the snapshot's own rows
	groups    *groups
}

// Len returns the number of queries.
func (b *Batch) Len() int { return b.n }

func (s *Store) batch(ctx context.Context) *Batch {
	b := &Batch{snap: new(Snapshot)}
	s.captureForSearch(ctx, b.snap)
	b.stretches, _ = b.snap.stretches(nil)
	return b
}

// Queries returns a batch of the rows of x.
func (s *Store) Queries(ctx context.Context, x mat.Matrix) (*Batch, error) {
	m, err := s.layout.view("queries", x)
	if err != nil {
		return nil, err
	}
	b := s.batch(ctx)
	if err := s.layout.checkWidth("queries", m.Cols, m.Form == matrix.Sparse, b.snap.cols); err != nil {
		return nil, err
	}
	sizes, err := s.layout.Kind.Sizes(ctx, "queries", m)
	b.n, b.width = m.Rows, m.Cols
	b.load = func(q *Query, i int) { q.setVector(metric.Point{Row: m.Row(i, &q.wide), Size: sizes[i]}) }
	return b, err
}

// Stored returns a batch of the store's own rows in ID order, each left out of
// its own answer.
func (s *Store) Stored(ctx context.Context) *Batch {
	b := s.batch(ctx)
	b.stored = liveRows(b.snap.Segments, b.snap.version)
	b.n = len(b.stored)
	b.load = func(q *Query, i int) { q.setStored(b.stored[i]) }
	return b
}

// Fits checks the memory for the batch's results as far as it is known before
// the search; a floor or a filter may leave few.
func (b *Batch) Fits(req Request) error {
	hits := min(req.K, b.snap.live)
	if req.Filter != nil || !math.IsInf(req.Floor, -1) {
		hits = 0
	}
	return matrix.FitsBytes("the result", float64(b.n)*(24+16*float64(hits)))
}

// Search answers every query, best first. It calls emit concurrently.
func (b *Batch) Search(ctx context.Context, req Request, emit func(i int, a Answer)) error {
	ctx, meter := parallel.Track(ctx, b.n)
	var hits atomic.Int64
	return b.run(ctx, req, 0, b.n, func(first int, queries []Query) error {
		found := 0
		for i := range queries {
			found += len(queries[i].best)
		}
		if err := matrix.FitsBytes("the result", 16*float64(hits.Add(int64(found)))); err != nil {
			return err
		}
		for i := range queries {
			queries[i].w.sorter.sort(queries[i].best)
			emit(first+i, queries[i].answer())
		}
		meter.Add(len(queries))
		return nil
	})
}

// run answers the queries [lo, hi) in blocks and hands each block to done, on
// the goroutine that answered it.
func (b *Batch) run(ctx context.Context, req Request, lo, hi int, done func(first int, queries []Query) error) error {
	return parallel.Blocks(ctx, hi-lo, b.blockSize(hi-lo, req, parallel.Workers(ctx)), func(_, from, to int) error {
		w := b.snap.worker(b.width)
		w.groups = b.groups
		queries := w.start(to-from, req)
		for i := range queries {
			b.load(&queries[i], lo+from+i)
		}
		if err := w.answer(ctx, queries, b.stretches); err != nil {
			return err
		}
		if err := done(lo+from, queries); err != nil {
			return err
		}
		w.release()
		return nil
	})
}

// maxBlock queries share each pass over the rows.
const maxBlock = 1024

// blockSize gives every worker about the same number of blocks, within a fixed
// amount of memory each. No result depends on it.
func (b *Batch) blockSize(n int, req Request, workers int) int {
	most := maxBlock
	if req.K < b.snap.live || math.IsInf(req.Floor, -1) {
		most = min(most, 1<<17/min(req.K, b.snap.live+1)+1)
	}
	if b.snap.Form != matrix.Sparse {
		most = min(most, max(1<<18/b.snap.cols, min(64, 1<<22/b.snap.cols+1)), 512)
	}
	if b.snap.Kind == metric.Custom {
		most = min(most, 16)
	}
	if most > kernel.CodeQueries {
		most -= most % kernel.CodeQueries
	}
	blocks := kernel.RoundUp((n+most-1)/most, workers)
	size := max(1, (n+blocks-1)/max(1, blocks))
	if size > kernel.CodeQueries/2 {
		size = kernel.RoundUp(size, kernel.CodeQueries)
	}
	return size
}
