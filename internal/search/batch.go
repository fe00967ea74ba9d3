package search

// A batch first plans, by steps that each apply only where they pay: it narrows the rows to those
// that a list or filter allows (restrict.go), makes a shortlister for sparse rows (shortlist.go),
// and orders the queries so that neighbours read the same rows. The queries are then cut into
// blocks. A worker takes a whole block through the rows, so that they are read once for all of it.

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
	"github.com/highdim-go/highdim/internal/radix"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// Batch is many queries with one request. It serves one call.
type Batch struct {
	req    Request
	target *Snapshot     // what is searched; it may be an extract of the index
	subset *store.Subset // of the target, for every query; nil for all its rows

	// skip, if set, names further rows that a query does not want; see topk.Block.Skip.
	skip func(query int, row store.Place) bool

	shortlister scan.Shortlister // nil if the target's structures answer every query

	// The queries are either rows that the caller gave,
	given matrix.Matrix
	sizes []float64 // metric.Kind.Size of each

	// or rows of the index.
	index    *Snapshot     // nil if the queries are given
	stored   []store.Place // in index, by ID
	selfJoin bool          // a stored query wants only higher IDs
}

// Queries returns a batch of the rows of x, which it checks.
func (s *Snapshot) Queries(ctx context.Context, x mat.Matrix, req Request) (*Batch, error) {
	given, sizes, err := s.Check(ctx, "queries", x)
	if err != nil {
		return nil, err
	}
	return &Batch{req: req, target: s, given: given, sizes: sizes}, req.checkLists(given.Rows)
}

// Check passes x through the checks that queries get, and returns it with its rows' sizes.
func (s *Snapshot) Check(
	ctx context.Context, name string, x mat.Matrix,
) (matrix.Matrix, []float64, error) {
	m, err := s.Rows.View(ctx, name, x)
	if err == nil {
		err = s.Rows.CheckWidth(name, m.Cols, m.Form == matrix.Sparse)
	}
	if err != nil {
		return m, nil, err
	}
	sizes, err := s.Rows.Kind.Sizes(ctx, name, m)
	return m, sizes, err
}

// Stored returns a batch of the snapshot's own rows in order of ID, each left out of its own
// answer.
func (s *Snapshot) Stored(req Request) (*Batch, error) {
	return &Batch{req: req, target: s, index: s, stored: s.Rows.Places()}, req.checkLists(s.Rows.Live)
}

// Len returns the number of queries.
func (b *Batch) Len() int {
	if b.index != nil {
		return len(b.stored)
	}
	return b.given.Rows
}

// setVector gives a collector the vector of query i.
func (b *Batch) setVector(q *topk.Collector, i int) {
	q.Number = i
	if b.index == nil {
		q.SetVector(metric.Point{Row: b.given.Row(i, q.Buffer()), Size: b.sizes[i]})
		return
	}
	q.SetStored(b.index.Rows, b.stored[i])
	if signer, ok := b.index.Selector.(scan.Signer); ok {
		q.Signature = signer.Signature(b.stored[i])
	}
	if b.selfJoin {
		q.After = b.index.Rows.ID(b.stored[i])
	}
}

// The sizes of a result's parts, for the memory limit.
const listBytes, hitBytes = 24, 16

// Fits checks the memory for the results, as far as it is known before the search.
func (b *Batch) Fits() error {
	hits := min(b.req.K, b.target.Rows.Live)
	if b.req.selective() { // the hits are then counted as they are found
		hits = 0
	}
	return memory.FitsBytes("the result", float64(b.Len())*(listBytes+hitBytes*float64(hits)))
}

// hitsFit checks the memory for the hits that have been found so far.
func hitsFit(hits int64) error { return memory.FitsBytes("the result", hitBytes*float64(hits)) }

// Search answers every query, best first. It calls emit concurrently.
func (b *Batch) Search(ctx context.Context, emit func(i int, a Answer)) error {
	ctx, meter := parallel.Track(ctx, b.Len())
	if err := b.restrict(ctx); err != nil {
		return err
	}
	if err := b.choosePrefixes(ctx, b.findable); err != nil {
		return err
	}
	spent, err := b.chooseSymmetry(ctx, meter) // the steps of progress that it has taken
	if err != nil {
		return err
	}
	order, err := b.orderByLocation(ctx)
	if err != nil {
		return err
	}
	var answered atomic.Int64
	return b.run(ctx, span{0, b.Len(), order}, hitsFit, func(queries []*topk.Collector) {
		for _, q := range queries {
			emit(q.Number, answerOf(q, q.Ranked()))
		}
		hi := int(answered.Add(int64(len(queries))))
		meter.AddShare(b.Len()-spent, hi-len(queries), hi, b.Len())
	})
}

// span is the queries [lo, hi) or, if order is not nil, those that it lists there.
type span struct {
	lo, hi int
	order  []uint64 // the numbers of all the batch's queries
}

func (s span) len() int { return s.hi - s.lo }

// query returns the number of the span's query i.
func (s span) query(i int) int {
	if s.order == nil {
		return s.lo + i
	}
	return int(s.order[s.lo+i])
}

// sharedBatchCost is the cost from which a batch repays waking other workers.
const sharedBatchCost = 1 << 18

// run answers a span in blocks and hands each block to done, on the goroutine that answered it.
// It ends with check's error if that refuses the number of hits so far.
func (b *Batch) run(
	outer context.Context, queries span, check func(hits int64) error, done func([]*topk.Collector),
) error {
	if err := outer.Err(); err != nil {
		return err
	}
	rows := b.target.Rows
	// A user's metric may take any time, so its batches are always shared.
	if float64(queries.len())*b.target.cost() < sharedBatchCost && rows.Kind != metric.Custom {
		outer = parallel.WithWorkers(outer, 1)
	}
	// The budget ends a batch by cancelling it, which every scan notices already.
	ctx, stop := context.WithCancelCause(outer)
	defer stop(nil)
	budget := &topk.Budget{Check: check, Stop: stop}
	size := b.blockSize(queries.len(), parallel.Workers(ctx))
	err := parallel.Blocks(ctx, queries.len(), size, func(_, lo, hi int) error {
		block := topk.NewBlock(rows, hi-lo, b.req.collecting())
		block.Width = max(block.Width, b.given.Cols) // sparse queries may be wider than the store
		block.Skip = b.skip
		block.Budget = budget
		for i, q := range block.Queries {
			b.setVector(q, queries.query(lo+i))
			q.Subset = b.subset
			if b.req.IDLists != nil {
				q.RestrictTo(b.req.IDLists[q.Number])
			}
		}
		if err := b.answer(ctx, block); err != nil {
			return err
		}
		done(block.Queries)
		block.Release()
		return nil
	})
	if ctx.Err() != nil { // the caller's cancellation, or else the budget's error
		return cmp.Or(outer.Err(), context.Cause(ctx))
	}
	return err
}

// A block's queries share each pass over the rows, so a block is as large as these allow.
const (
	maxBlock       = 1024
	maxDenseBlock  = 512
	maxCustomBlock = 16      // nothing is shared, and small blocks spread slow calls evenly
	maxBlockHits   = 1 << 17 // bounds the memory of the collectors
	cachedBytes    = 1 << 18 // of a dense block's rounded queries, which stay in the cache
)

// blockSize gives every worker about the same number of blocks. No result depends on it.
func (b *Batch) blockSize(n, workers int) int {
	rows := b.target.Rows
	most := maxBlock
	// Only a query for all the rows above a floor has no likely number of hits.
	if b.req.K < rows.Live || math.IsInf(b.req.Floor, -1) {
		most = min(most, maxBlockHits/min(b.req.K, rows.Live+1)+1)
	}
	if rows.Form != matrix.Sparse {
		// Very wide queries leave the cache, but two panels of them still share each row.
		wide := min(2*kernel.CodeQueries, 16*cachedBytes/rows.Cols+1)
		most = min(most, max(cachedBytes/rows.Cols, wide), maxDenseBlock)
	}
	if rows.Kind == metric.Custom {
		most = min(most, maxCustomBlock)
	}
	for _, ids := range b.req.IDLists { // each collector holds its list
		most = min(most, 8*maxBlockHits/(len(ids)+1)+1)
	}
	if most > kernel.CodeQueries { // whole panels leave no lane of the kernel idle
		most -= most % kernel.CodeQueries
	}
	blocks := max(1, kernel.RoundUp((n+most-1)/most, workers))
	size := max(1, (n+blocks-1)/blocks)
	if size > kernel.CodeQueries/2 {
		size = kernel.RoundUp(size, kernel.CodeQueries)
	}
	return size
}

// Ordering pays for a structure of at least uncachedRows, and a query for each rowsPerQuery of
// them. The case nn/graph-points of internal/compare shows the gain.
const uncachedRows, rowsPerQuery = 1 << 13, 128

// orderByLocation returns the queries in order of their location in the largest structure that
// is a scan.Locator, or by the selector's groups. The order is nil if it would not pay.
func (b *Batch) orderByLocation(ctx context.Context) ([]uint64, error) {
	grouper, isGrouper := b.target.Selector.(scan.Grouper)
	if isGrouper && b.index == b.target && b.target.selects(b.req.Recall) {
		groupOf, groups := grouper.Group(&b.target.View, b.stored)
		return radix.Order(groupOf, groups, make([]uint64, 0, b.Len()), new([]uint64)), nil
	}
	var locator scan.Locator
	rows := uncachedRows // those of the locator
	for i, structure := range b.target.Structures {
		l, ok := structure.(scan.Locator)
		n := b.target.Rows.Segments[i].Len()
		if ok && n > rows {
			locator = l
			rows = n
		}
	}
	if locator == nil || b.Len() < rows/rowsPerQuery {
		return nil, ctx.Err()
	}
	locations := make([]int, b.Len())
	err := parallel.Blocks(ctx, b.Len(), maxBlock, func(_, lo, hi int) error {
		block := topk.NewBlock(b.target.Rows, 1, topk.Request{})
		defer block.Release()
		for i := lo; i < hi; i++ {
			b.setVector(block.Queries[0], i)
			locations[i] = locator.Locate(block.Queries[0])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return radix.Order(locations, locator.Locations(), make([]uint64, 0, b.Len()), new([]uint64)), nil
}
