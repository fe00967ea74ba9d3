package index

import (
	"context"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
)

// Worker is one goroutine's memory for searching a snapshot. Parts of it must be
// zero between uses, so one that fails or panics is dropped, not reused.
type Worker struct {
	*Snapshot
	width   int     // of the vectors that a user's metric sees
	groups  *groups // if set, rows in the query's group are not wanted
	budget  *budget
	queries []Query

	sorter sorter
	wide   []float64
	dense  matrix.Row // all zero between uses
	caller metric.Caller
	codeScratch
	productScratch
	partScratch
}

var workers memory.Pool[Worker]

func (snap *Snapshot) worker(width int) *Worker {
	w := workers.Get()
	w.Snapshot, w.width = snap, max(width, snap.cols)
	return w
}

// maxKeptHits bounds the results that a pooled query keeps room for.
const maxKeptHits = 1 << 12

// release pools the worker, without its references to rows and to users' code.
func (w *Worker) release() {
	for i := range w.queries {
		q := &w.queries[i]
		q.Point, q.Request, q.Sig, q.self, q.coded.of = metric.Point{}, Request{}, nil, ref{}, nil
		if i > 0 && cap(q.best)+cap(q.pending) > maxKeptHits {
			q.best, q.lows, q.pending = nil, nil, nil
		}
	}
	for i := range w.plans {
		w.plans[i].p = nil
	}
	w.budget = nil
	w.Snapshot, w.groups, w.filledFor, w.caller, w.queries = nil, nil, nil, metric.Caller{}, w.queries[:0]
	workers.Put(w)
}

// start returns n queries whose vectors the caller sets.
func (w *Worker) start(n int, req Request) []Query {
	if have := len(w.queries); n > have {
		w.queries = slices.Grow(w.queries, n-have)[:n]
	}
	for i := range n {
		q := &w.queries[i]
		q.w, q.Request, q.Sig, q.self, q.after, q.Examined = w, req, nil, ref{}, -1, 0
		q.restart()
	}
	return w.queries[:n]
}

// setVector makes p, in any form, the query's vector.
func (q *Query) setVector(p metric.Point) {
	if q.Point = p; q.w.Kind != metric.Custom {
		q.Row = q.w.reform(p.Row, q)
	}
}

// setStored makes a stored row the query's vector, and leaves that row out.
func (q *Query) setStored(r ref) {
	words := q.w.words()
	r.seg.load(&q.Point, r.slot, &q.wide)
	q.self, q.Sig = r, r.seg.Sigs[r.slot*words:][:words]
}

// hash gives the queries to the Hasher, if there is one.
func (w *Worker) hash(ctx context.Context, queries []Query) error {
	if w.Hasher == nil {
		return nil
	}
	err := w.Hasher.Search(ctx, w, queries)
	for i := range queries {
		if q := &queries[i]; q.Strategy == Exact {
			bar := q.Bar
			q.restart()
			q.Bar = bar
		}
	}
	return err
}

// answer leaves each query's hits in its best, in no order.
func (w *Worker) answer(ctx context.Context, queries []Query, stretches []stretch) error {
	if err := w.hash(ctx, queries); err != nil {
		return err
	}
	// The exact search takes a contiguous batch, so its queries move to the front.
	var swaps [][2]int
	exact := 0
	for i := range queries {
		if queries[i].Strategy == Exact {
			if i > exact {
				queries[i], queries[exact], swaps = queries[exact], queries[i], append(swaps, [2]int{i, exact})
			}
			exact++
		}
	}
	for _, s := range stretches {
		if err := w.scan(ctx, queries[:exact], s); err != nil {
			return err
		}
	}
	for _, s := range slices.Backward(swaps) {
		queries[s[0]], queries[s[1]] = queries[s[1]], queries[s[0]]
	}
	for i := range queries {
		queries[i].Settle()
	}
	return nil
}

// stretch is the slots [lo, hi) of a segment: what an exact search does in one go.
type stretch struct {
	seg, lo, hi int
	part        *part
}

// stretchEntries sizes the stretches of a segment without parts.
const stretchEntries = 1 << 22

// treeBytes of a scan take about as long as a search of a tree.
const treeBytes = 1 << 15

// stretches appends the snapshot's stretches to dst, and estimates how many
// bytes one query reads.
func (snap *Snapshot) stretches(dst []stretch) (_ []stretch, bytes float64) {
	for i, seg := range snap.Segments {
		n, entries := len(seg.IDs), float64(seg.Rows.Entries())
		for j := range seg.parts {
			p := &seg.parts[j]
			dst = append(dst, stretch{i, p.lo, p.hi, p})
		}
		if seg.parts != nil {
			bytes += entries + 8*float64(n)
			continue
		}
		if seg.tree != nil {
			dst, bytes = append(dst, stretch{seg: i, hi: n}), bytes+treeBytes
			continue
		}
		step := kernel.RoundUp(min(seg.Rows.RowsFor(stretchEntries), 1<<15), kernel.CodeRows)
		if bytes += entries + 32*float64(n); seg.codes == nil {
			step, bytes = max(1, step/64), bytes+16*entries
		}
		for lo := 0; lo < n; lo += step {
			dst = append(dst, stretch{seg: i, lo: lo, hi: min(n, lo+step)})
		}
	}
	return dst, bytes
}

func (w *Worker) scan(ctx context.Context, queries []Query, s stretch) error {
	seg := w.Segments[s.seg]
	switch {
	case len(queries) == 0:
		return nil
	case s.part != nil:
		return w.scanPart(ctx, queries, s.seg, s.part)
	case seg.codes != nil:
		if !slices.ContainsFunc(queries, func(q Query) bool { return q.after < seg.IDs[s.hi-1] }) {
			return nil
		}
		return w.scanCodes(ctx, queries, s.seg, s.lo, s.hi)
	}
	for i := range queries {
		var err error
		if seg.tree != nil {
			err = queries[i].scanTree(ctx, s.seg)
		} else {
			err = queries[i].scanPlain(ctx, s.seg, s.lo, s.hi)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
