package search

import (
	"context"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// Search answers one query, and calls emit once with its hits, best first, unless it fails. It does
// not allocate: its memory comes from pools, and after an error is left to the garbage collector.
func (s *Snapshot) Search(ctx context.Context, v mat.Vector, req Request, emit func(Answer)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := req.checkLists(1); err != nil {
		return err
	}
	req.Recall = s.recallFor(&req)
	block := topk.NewBlock(s.Rows, 1, req.collecting())
	q := block.Queries[0]
	var point metric.Point
	if err := s.Rows.Kind.Vector(&point, "query", v, q.Buffer()); err != nil {
		return err
	}
	if err := s.Rows.CheckWidth("the query", v.Len(), point.Sparse); err != nil {
		return err
	}
	block.Width = max(block.Width, v.Len()) // a sparse query may be wider than the store
	q.SetVector(point)

	one := singles.Get()
	if req.IDLists != nil {
		one.restrict(s, q, req.IDLists[0])
	} else if req.IDs != nil {
		one.restrict(s, q, req.IDs)
	}
	exact, err := s.trySelector(ctx, block, &one.list)
	if err == nil && len(exact) > 0 {
		err = one.scan(ctx, s, q)
	}
	if err != nil {
		return err
	}
	emit(answerOf(q, q.Ranked()))
	block.Release()
	singles.Put(one)
	return nil
}

// single is the memory of one Search.
type single struct {
	list []*topk.Collector // for trySelector

	listed   store.IDSet       // a list of IDs that serves as a filter
	isListed func(id int) bool // listed.Has, bound once so that the call does not allocate

	// For a search that is shared among workers:
	ctx    context.Context
	snap   *Snapshot
	parts  []partOf                  // the tasks
	blocks []*topk.Block             // one for each worker; the first is the caller's
	task   func(worker, i int) error // scanPart, bound once as isListed is
}

// partOf names a part of a segment's structure.
type partOf struct{ segment, part int }

var singles memory.Pool[single]

// restrict makes a query want only the listed IDs. A list of most of the rows would spare an exact
// search less than it costs to find them all, so it serves as a filter instead.
func (one *single) restrict(s *Snapshot, q *topk.Collector, ids []int) {
	asFilter := len(ids) > s.Rows.Live/2 && q.Filter == nil && !s.selects(q.Recall)
	if !asFilter || !one.listed.Fill(s.Rows, ids) {
		q.RestrictTo(ids)
		return
	}
	if one.isListed == nil {
		one.isListed = one.listed.Has
	}
	q.Filter = one.isListed
}

// sharedCost is the cost from which one query repays waking other workers. The case
// nn/search-news of internal/compare lies below it, and nn/search-fashion above.
const sharedCost = 4 << 20

// longSearches counts the single searches past sharedCost that are running, on any index.
var longSearches atomic.Int32

// scan searches exactly. A long search takes its share of the workers: all of them if it runs
// alone, and none but its own under load, where sharing would only add work.
func (one *single) scan(ctx context.Context, s *Snapshot, q *topk.Collector) error {
	cost := s.cost()
	if q.Subset != nil { // only its rows are read
		cost *= float64(q.Subset.Len()) / float64(max(1, s.Rows.Live))
	}
	if cost >= sharedCost {
		running := longSearches.Add(1)
		defer longSearches.Add(-1)
		if workers := parallel.Workers(ctx) / int(running); workers > 1 {
			return one.scanShared(ctx, s, q, workers)
		}
	}
	return s.ScanAll(ctx, q.Queries) // its block holds q alone
}

// scanShared deals the parts of all the structures to workers, and gathers their hits in q. Each
// worker has a collector of its own. The best K of all the rows are among the best K that each
// finds, so the answer does not depend on who scans which part.
func (one *single) scanShared(
	ctx context.Context, s *Snapshot, q *topk.Collector, workers int,
) error {
	one.parts = one.parts[:0]
	for segment, structure := range s.Structures {
		for part := range structure.Parts() {
			one.parts = append(one.parts, partOf{segment, part})
		}
	}
	one.blocks = append(one.blocks[:0], q.Block)
	for len(one.blocks) < min(workers, len(one.parts)) {
		block := topk.NewBlock(s.Rows, 1, q.Request)
		block.Width = q.Width
		block.Queries[0].Point = q.Point
		block.Queries[0].Threshold = q.Threshold
		one.blocks = append(one.blocks, block)
	}
	if one.task == nil {
		one.task = one.scanPart
	}
	one.ctx = ctx
	one.snap = s
	if err := parallel.ForOn(ctx, workers, len(one.parts), one.task); err != nil {
		return err
	}
	for _, block := range one.blocks[1:] {
		q.Absorb(block.Queries[0])
		block.Release()
	}
	// The pool must not keep the snapshot alive.
	one.ctx = nil
	one.snap = nil
	clear(one.blocks)
	return nil
}

// scanPart is one task of scanShared.
func (one *single) scanPart(worker, i int) error {
	p := one.parts[i]
	structure := one.snap.Structures[p.segment]
	return structure.Scan(one.ctx, one.blocks[worker].Queries, p.segment, p.part, p.part+1)
}
