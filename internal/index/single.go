package index

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Answer is the result of one query. Hits is valid only during the call that
// receives it.
type Answer struct {
	Hits     []Hit
	Examined int
	Strategy Strategy
}

func (q *Query) answer() Answer { return Answer{q.best, q.Examined, q.Strategy} }

// sharedSearchBytes is the work from which one query repays waking other workers.
const sharedSearchBytes = 4 << 20

// single is the memory of one Search, kept so that the call does not allocate.
type single struct {
	snap      Snapshot
	stretches []stretch
	workers   []*Worker // the first holds the query; the others start when they get work
	ctx       context.Context
	task      func(worker, i int) error // s.scan, bound once
	vector    Query                     // what the others copy
}

var singles memory.Pool[single]

// Search answers one query, best first.
func (s *Store) Search(ctx context.Context, v mat.Vector, req Request, emit func(Answer)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	one := singles.Get()
	s.captureForSearch(ctx, &one.snap)
	lead := one.snap.worker(0)
	q := &lead.start(1, req)[0]
	var p metric.Point
	err := s.layout.Kind.Vector(&p, "query", v, &q.wide)
	if err == nil {
		err = s.layout.checkWidth("the query", v.Len(), p.Sparse, one.snap.cols)
	}
	if err != nil {
		return err
	}
	lead.width = max(lead.width, v.Len())
	q.setVector(p)
	if err := lead.hash(ctx, lead.queries[:1]); err != nil {
		return err
	}
	if q.Strategy == Exact {
		if err := one.scanAll(ctx, lead); err != nil {
			return err
		}
	}
	q.Settle()
	lead.sorter.sort(q.best)
	emit(q.answer())
	lead.release()
	clear(one.snap.Segments)
	clear(one.stretches)
	one.snap, one.ctx, one.vector = Snapshot{Segments: one.snap.Segments, firsts: one.snap.firsts}, nil, Query{}
	singles.Put(one)
	return nil
}

func (s *Store) captureForSearch(ctx context.Context, snap *Snapshot) {
	if s.capture(snap); s.tidyForSearch(ctx, snap) {
		s.capture(snap)
	}
}

// scanAll shares the stretches among workers and gathers their hits in lead's query.
func (s *single) scanAll(ctx context.Context, lead *Worker) error {
	var bytes float64
	s.stretches, bytes = s.snap.stretches(s.stretches[:0])
	if bytes < sharedSearchBytes {
		for _, st := range s.stretches {
			if err := lead.scan(ctx, lead.queries[:1], st); err != nil {
				return err
			}
		}
		return nil
	}
	if s.task == nil {
		s.task = s.scan
	}
	q := &lead.queries[0]
	s.ctx, s.vector = ctx, Query{Point: q.Point, Request: q.Request, w: lead}
	memory.Sized(&s.workers, parallel.Workers(ctx))[0] = lead
	if err := parallel.For(ctx, len(s.stretches), s.task); err != nil {
		return err
	}
	q.Settle()
	for _, w := range s.workers[1:] {
		if w == nil {
			continue
		}
		other := &w.queries[0]
		other.Bar = max(other.Bar, q.Bar)
		other.Settle()
		for _, h := range other.best {
			q.keep(h)
		}
		q.Examined += other.Examined
		w.release()
	}
	clear(s.workers)
	return nil
}

func (s *single) scan(worker, i int) error {
	w := s.workers[worker]
	if w == nil {
		w = s.snap.worker(s.vector.w.width)
		w.start(1, s.vector.Request)[0].Point = s.vector.Point
		s.workers[worker] = w
	}
	return w.scan(s.ctx, w.queries[:1], s.stretches[i])
}
