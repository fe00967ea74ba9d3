package search

// A query goes to the selector first, if its recall asks for one and it may find enough of the rows
// for that to pay. Any other, and one that the selector gives up on, goes through the structure of
// every segment, and so is answered exactly.

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// Request is what a call asks of its queries.
type Request struct {
	K      int               // the most hits for each query, at least 1
	Floor  float64           // the least score wanted
	Filter func(id int) bool // nil allows all rows
	Recall float64           // 0 if the caller stated none

	IDs     []int   // unless nil, the only rows that any query may find
	IDLists [][]int // unless nil, the same for each query
}

// collecting returns what each collector is told, but for its subset.
func (r *Request) collecting() topk.Request {
	return topk.Request{K: r.K, Floor: r.Floor, Filter: r.Filter, Recall: r.Recall}
}

// checkLists refuses lists that are not one for each of n queries.
func (r *Request) checkLists(n int) error {
	if r.IDLists != nil && len(r.IDLists) != n {
		return errs.Inputf("%d lists of IDs for %d queries", len(r.IDLists), n)
	}
	return nil
}

// selective reports whether the request may leave fewer than K hits among K rows or more.
func (r *Request) selective() bool {
	return r.Filter != nil || r.IDs != nil || r.IDLists != nil || !math.IsInf(r.Floor, -1)
}

// Answer is the result of one query. Hits is valid only during the call that receives it.
type Answer struct {
	Hits     []topk.Hit
	Examined int // rows scored exactly
	Strategy topk.Strategy
}

// answerOf returns the answer of a finished query, with its hits in the order wanted.
func answerOf(q *topk.Collector, hits []topk.Hit) Answer {
	return Answer{Hits: hits, Examined: q.Examined, Strategy: q.Strategy}
}

// A subset of at most one row in exactShare is searched exactly, even where a selector serves.
// That costs in proportion to the subset, while a selector would mostly meet rows outside it.
const exactShare = 64

// searchesExactly reports whether a subset, which is nil for all rows, is too small for a selector.
func (s *Snapshot) searchesExactly(subset *store.Subset) bool {
	return subset != nil && subset.Len() <= s.Rows.Live/exactShare
}

// exactly is a recall that no selector serves.
const exactly = 1

// About filterSample rows are shown to a filter, of which 16 pass one that is on the border.
const filterSample = 16 * exactShare

// recallFor returns the recall at which a request is answered. A stated one becomes exactly under
// a filter that allows few rows, for the same reason as under a short list.
//
// The filter is judged by the same rows in every call, so that an answer does not depend on the
// batch. A filter that allows many is asked about only a few of them.
func (s *Snapshot) recallFor(req *Request) float64 {
	if req.Filter == nil || req.Recall == 0 || !s.selects(req.Recall) {
		return req.Recall
	}
	stride := max(1, s.Rows.Live/filterSample)
	spare := s.Rows.Live / stride / exactShare // the allowed rows that are still few
	for segment, seg := range s.Rows.Segments {
		for start := 0; start < seg.Len(); start += stride {
			// The offset keeps the sample from falling in step with a pattern in the IDs.
			slot := start + int(kernel.Mix(uint64(start))%uint64(stride))
			if slot < seg.Len() && s.Rows.Alive(segment, slot) && req.Filter(seg.IDs[slot]) {
				spare--
			}
			if spare < 0 { // the filter allows many
				return req.Recall
			}
		}
	}
	return exactly
}

// collectorLists are memory for trySelector.
var collectorLists memory.Pool[[]*topk.Collector]

// answer finds the hits of a block's queries, on the calling goroutine: by the selector where that
// can, and otherwise exactly. The hits stay in the collectors.
func (s *Snapshot) answer(ctx context.Context, block *topk.Block) error {
	list := collectorLists.Get()
	defer collectorLists.Put(list)
	exact, err := s.trySelector(ctx, block, list)
	if err != nil {
		return err
	}
	return s.ScanAll(ctx, exact)
}

// trySelector gives a block's queries to the selector, if it serves them, and returns those that
// are left for the exact search. It may use *list for them.
func (s *Snapshot) trySelector(
	ctx context.Context, block *topk.Block, list *[]*topk.Collector,
) ([]*topk.Collector, error) {
	if !s.selects(block.Queries[0].Recall) { // a block's queries all have one recall
		return block.Queries, nil
	}
	*list = (*list)[:0]
	for _, q := range block.Queries {
		if !s.searchesExactly(q.Subset) {
			*list = append(*list, q)
		}
	}
	if len(*list) > 0 {
		if err := s.Selector.Search(ctx, &s.View, *list); err != nil {
			return nil, err
		}
	}
	// A query that the selector gave up on may hold rows that the structures will offer again.
	*list = (*list)[:0]
	for _, q := range block.Queries {
		if q.Strategy == topk.Exact {
			q.Restart()
			*list = append(*list, q)
		}
	}
	return *list, nil
}
