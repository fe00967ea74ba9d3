package hashed

import (
	"context"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/quantized"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// selector is the groups of one snapshot, which hold each of its segments once. It implements
// scan.Selector.
type selector struct {
	hasher   *Hasher
	segments []*store.Segment // those of the snapshot
	groups   []placedGroup

	// The rest is set by arrange.
	signatures [][]uint64 // of each segment; they lie in its group
	rows       int        // in all the groups, with those that are gone
}

// Serves implements scan.Selector. A recall that a search states is for partitions.
func (s *selector) Serves(recall float64) bool { return recall == 0 && s.hasher.method != nil }

// Signature implements scan.Signer.
func (s *selector) Signature(p store.Place) []uint64 {
	if s.hasher.method == nil {
		return nil
	}
	words := s.hasher.signer.Words()
	return s.signatures[p.Segment()][p.Slot()*words:][:words]
}

// arrange works out what searches need to know of the groups, once these are final.
func (s *selector) arrange(rows *store.Snapshot) {
	words := s.hasher.signer.Words()
	s.signatures = make([][]uint64, len(s.segments))
	for i := range s.groups {
		g := &s.groups[i]
		g.first = s.rows
		g.ascending = true
		s.rows += g.rows()
		lastID := -1
		for member, position := range g.positions {
			if position == gone {
				// Its rows stay in the group's tables, where searches must pass over them.
				g.someDead = true
				continue
			}
			ids := s.segments[position].IDs
			s.signatures[position] = g.signatures[int(g.starts[member])*words:][:len(ids)*words]
			g.someDead = g.someDead || rows.Removed(int(position)) > 0
			g.ascending = g.ascending && ids[0] > lastID
			lastID = ids[len(ids)-1]
		}
	}
}

// Search implements scan.Selector. Only a worker whose search succeeds goes back to the pool.
func (s *selector) Search(ctx context.Context, view *scan.View, queries []*topk.Collector) error {
	w := workers.Get()
	w.selector = s
	w.view = view
	memory.Sized(&w.queued, len(s.segments))
	if err := s.hasher.method.search(ctx, w, queries); err != nil {
		return err
	}
	// The pool must not keep the snapshot alive.
	w.selector = nil
	w.view = nil
	w.checker.Forget()
	workers.Put(w)
	return nil
}

// worker is one goroutine's access to a snapshot and its selector. One that fails or panics may
// have rows queued, and is not used again.
type worker struct {
	*selector
	view    *scan.View
	checker quantized.Checker

	queued  [][]int32 // for each segment, the slots that wait for checkQueued
	waiting []int     // the segments that have any
}

var workers memory.Pool[worker]

// queue adds a row to those that checkQueued takes. They wait by segment, as the checker works on
// one segment's rows at a time.
func (w *worker) queue(segment, slot int) {
	if len(w.queued[segment]) == 0 {
		w.waiting = append(w.waiting, segment)
	}
	w.queued[segment] = append(w.queued[segment], int32(slot))
}

// checkQueued scores the queued rows for q, except those that a proved bound rules out. Afterwards
// q's threshold is exact, and so does not depend on the order of the rows.
func (w *worker) checkQueued(q *topk.Collector) {
	for _, segment := range w.waiting {
		w.checker.Check(w.view, q, segment, w.queued[segment])
		w.queued[segment] = w.queued[segment][:0]
	}
	w.waiting = w.waiting[:0]
	q.Settle()
}
