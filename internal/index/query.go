package index

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/metric"
)

// Request is what a search asks of every query.
type Request struct {
	K      int
	Floor  float64           // the least score wanted
	Filter func(id int) bool // nil allows all
}

// Query collects the best rows for one vector.
type Query struct {
	metric.Point // in the store's form
	Request
	Sig      []uint64 // the signature, if the vector is a stored row
	Strategy Strategy
	Examined int // rows scored exactly

	// Bar is a score that every row of the answer reaches. It only rises.
	Bar float64

	w     *Worker
	self  ref // a row to leave out
	after int // only higher IDs are wanted
	group int // see Worker.groups

	best    []Hit     // scored rows; once there are K, a heap with the worst first
	lows    []float64 // lower bounds of distinct rows; see raise
	pending []Hit     // offered rows that are not scored yet, by Snapshot.place, with their upper bounds
	offered int       // how many have been
	pruneAt int       // the length of pending at which to drop those below the bar

	coded coded // the vector, rounded for the segment in hand
	val   []float64
	ind   []int
	wide  []float64
}

// restart forgets the rows seen so far.
func (q *Query) restart() {
	q.best, q.lows, q.pending = q.best[:0], q.lows[:0], q.pending[:0]
	q.Bar, q.Strategy, q.coded.of, q.pruneAt, q.offered = q.Floor, Exact, nil, 0, 0
}

// Wants reports whether a row may be in the answer, whatever its score. seg is
// a position in Snapshot.Segments.
func (q *Query) Wants(seg, slot int) bool {
	return (q.after < 0 || q.w.Segments[seg].IDs[slot] > q.after) &&
		(q.w.groups == nil || q.w.groups.apart(q.group, seg, slot)) && q.Allows(seg, slot)
}

// beaten reports whether a row with this ID and at most this score is out.
func (q *Query) beaten(id int, high float64) bool {
	return high < q.Bar || len(q.best) == q.K && !(Hit{id, high}).before(q.best[0])
}

// offer takes a row whose exact score lies in [low, high]. Each row is offered
// or scored at most once.
func (q *Query) offer(seg, slot int, low, high float64) {
	if high < q.Bar || !q.Wants(seg, slot) {
		return
	}
	if highest := q.w.Kind.Highest(); q.Bar >= highest && q.beaten(q.w.Segments[seg].IDs[slot], highest) {
		return // one of many identical rows
	}
	q.offered++
	q.pending = append(q.pending, Hit{q.w.place(seg, slot), high})
	if low > q.Bar && q.K < q.w.live {
		q.raise(low)
	}
	if n := len(q.pending); n >= q.pruneAt {
		if q.prune(); len(q.pending) >= q.room() {
			q.Settle()
		}
		q.pruneAt = len(q.pending)*3/2 + 24
	}
}

// room returns how many rows may wait to be scored. Waiting pays only while
// later rows can raise the bar.
func (q *Query) room() int {
	if q.K >= q.w.live {
		return 64
	}
	return max(256, 4*q.K)
}

// heapedK is the largest K whose lower bounds are kept as a heap. More are
// cheaper to collect and select from now and then.
const heapedK = 48

// raise records one more row that is known to score at least low.
func (q *Query) raise(low float64) {
	if q.K > heapedK {
		if q.lows = append(q.lows, low); len(q.lows) > q.K+q.K/4 {
			q.selectLows()
		}
		return
	}
	if len(q.lows) < q.K {
		if q.lows = append(q.lows, low); len(q.lows) < q.K {
			return
		}
		slices.Sort(q.lows)
	} else {
		h, i := q.lows, 0
		for child := 1; child < len(h); child = 2*i + 1 {
			if child+1 < len(h) {
				child += kernel.OneIf(h[child+1] < h[child])
			}
			if low <= h[child] {
				break
			}
			h[i], i = h[child], child
		}
		h[i] = low
	}
	if q.lows[0] > q.Bar {
		q.Bar = q.lows[0]
	}
}

func (q *Query) selectLows() {
	q.Bar, q.lows = max(q.Bar, keepLargest(q.lows, q.K)), q.lows[:q.K]
}

func (q *Query) prune() {
	pending, n, bar := q.pending, 0, q.Bar
	for _, c := range pending {
		pending[n] = c
		n += kernel.OneIf(c.Similarity >= bar)
	}
	q.pending = pending[:n]
}

// Settle scores the offered rows that can still be in the answer, the most
// promising first. Afterwards Bar is the K-th best score so far, if above Floor.
func (q *Query) Settle() {
	if q.prune(); len(q.pending) == 0 {
		return
	}
	w, highest := q.w, q.w.Kind.Highest()
	if len(q.best)+len(q.pending) > q.K {
		w.sorter.sort(q.pending)
	}
	const ahead = 3 // rows being fetched while one is scored
	for _, c := range q.pending[:min(ahead, len(q.pending))] {
		w.rowAt(c.ID).prefetch()
	}
	probe := w.spread(q)
	for i, c := range q.pending {
		if c.Similarity < q.Bar {
			break
		}
		if i+ahead < len(q.pending) && q.pending[i+ahead].Similarity >= q.Bar {
			w.rowAt(q.pending[i+ahead].ID).prefetch()
		}
		if r := w.rowAt(c.ID); !q.beaten(r.id(), min(c.Similarity, highest)) {
			q.score(probe, r.seg, r.slot)
		}
	}
	w.unspread(q)
	if q.pending, q.lows = q.pending[:0], q.lows[:0]; q.K < w.live {
		for _, h := range q.best { // once full, a heap on the scores too
			q.lows = append(q.lows, h.Similarity)
		}
	}
}

// Score scores rows of a segment exactly, leaving out those not wanted.
func (q *Query) Score(seg int, slots []int32) {
	for _, slot := range slots {
		q.offer(seg, int(slot), math.Inf(-1), math.Inf(1))
	}
	q.Settle()
}

// keep takes a wanted row with its exact score.
func (q *Query) keep(h Hit) {
	switch {
	case h.Similarity < q.Bar:
		return
	case len(q.best) < q.K:
		if q.best = append(q.best, h); len(q.best)%countedHits == 0 && q.w.budget != nil {
			q.w.budget.spend(countedHits)
		}
		if len(q.best) < q.K {
			return
		}
		q.w.sorter.sort(q.best)
		slices.Reverse(q.best)
	case h.before(q.best[0]):
		heap, i := q.best, 0
		for child := 1; child < len(heap); child = 2*i + 1 {
			if child+1 < len(heap) && heap[child].before(heap[child+1]) {
				child++
			}
			if !h.before(heap[child]) {
				break
			}
			heap[i], i = heap[child], child
		}
		heap[i] = h
	}
	q.Bar = max(q.Bar, q.best[0].Similarity)
}
