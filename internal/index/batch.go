package index

import (
	"cmp"
	"context"
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Batch is many queries against one snapshot.
type Batch struct {
	snap      *Snapshot
	stretches []stretch
	bytes     float64 // that one query reads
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
	b.stretches, b.bytes = b.snap.stretches(nil)
	return b
}

// Queries returns a batch of the rows of x.
func (s *Store) Queries(ctx context.Context, x mat.Matrix) (*Batch, error) {
	b := s.batch(ctx)
	m, sizes, err := s.layout.checkQueries(ctx, "queries", x, b.snap.cols)
	if err != nil {
		return nil, err
	}
	b.n, b.width = m.Rows, m.Cols
	b.load = func(q *Query, i int) { q.setVector(metric.Point{Row: m.Row(i, &q.wide), Size: sizes[i]}) }
	return b, nil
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
	return memory.FitsBytes("the result", float64(b.n)*(24+16*float64(hits)))
}

// Search answers every query, best first. It calls emit concurrently, and uses the batch up.
func (b *Batch) Search(ctx context.Context, req Request, emit func(i int, a Answer)) error {
	ctx, meter := parallel.Track(ctx, b.n)
	if err := b.narrow(ctx, &req); err != nil {
		return err
	}
	order, err := b.nearbyOrder(ctx)
	if err != nil {
		return err
	}
	if order != nil {
		load, deliver := b.load, emit
		b.load = func(q *Query, i int) { load(q, int(order[i])) }
		emit = func(i int, a Answer) { deliver(int(order[i]), a) }
	}
	return b.run(ctx, req, 0, b.n, hitsFit, func(first int, queries []Query) {
		for i := range queries {
			queries[i].w.sorter.sort(queries[i].best)
			emit(first+i, queries[i].answer())
		}
		meter.Add(len(queries))
	})
}

func hitsFit(hits int64) error { return memory.FitsBytes("the result", 16*float64(hits)) }

// budget stops a run once it has found more hits than check allows.
type budget struct {
	hits  atomic.Int64
	check func(hits int64) error
	stop  context.CancelCauseFunc
}

// A query reports its hits to the budget this many at a time.
const countedHits = 128

func (b *budget) spend(hits int) {
	if err := b.check(b.hits.Add(int64(hits))); err != nil {
		b.stop(err)
	}
}

// run answers the queries [lo, hi) in blocks and hands each block to done, on
// the goroutine that answered it. It ends with check's error if that refuses the
// number of hits so far.
func (b *Batch) run(outer context.Context, req Request, lo, hi int, check func(hits int64) error, done func(first int, queries []Query)) error {
	if err := outer.Err(); err != nil {
		return err
	}
	if float64(hi-lo)*b.bytes < sharedBatchBytes && b.snap.Kind != metric.Custom {
		outer = parallel.WithWorkers(outer, 1)
	}
	ctx, stop := context.WithCancelCause(outer)
	defer stop(nil)
	spent := &budget{check: check, stop: stop}
	err := parallel.Blocks(ctx, hi-lo, b.blockSize(hi-lo, req, parallel.Workers(ctx)), func(_, from, to int) error {
		w := b.snap.worker(b.width)
		w.groups, w.budget = b.groups, spent
		queries := w.start(to-from, req)
		for i := range queries {
			b.load(&queries[i], lo+from+i)
		}
		if err := w.answer(ctx, queries, b.stretches); err != nil {
			return err
		}
		uncounted := 0
		for i := range queries {
			uncounted += len(queries[i].best) % countedHits
		}
		spent.spend(uncounted)
		done(lo+from, queries)
		w.release()
		return nil
	})
	if ctx.Err() != nil {
		return cmp.Or(outer.Err(), context.Cause(ctx))
	}
	return err
}

// sharedBatchBytes is the work from which a batch repays waking other workers.
const sharedBatchBytes = 1 << 18

// maxBlock queries share each pass over the rows.
const maxBlock = 1024

// blockSize gives every worker about the same number of blocks, within a fixed
// amount of memory each. No result depends on it.
func (b *Batch) blockSize(n int, req Request, workers int) int {
	most := maxBlock
	if req.K < b.snap.live || math.IsInf(req.Floor, -1) {
		most = min(most, 1<<17/min(req.K, b.snap.live+1)+1)
	}
	if b.snap.Form != matrix.Sparse && b.snap.cols > 0 {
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
