package index

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/metric"
)

// Hit is a row with its exact score.
type Hit struct {
	ID         int
	Similarity float64
}

// before reports whether a ranks ahead of b.
func (a Hit) before(b Hit) bool {
	return a.Similarity > b.Similarity || a.Similarity == b.Similarity && a.ID < b.ID
}

// Rank orders hits best first, ties to the lower ID.
func Rank(a, b Hit) int {
	switch {
	case a.before(b):
		return -1
	case b.before(a):
		return 1
	}
	return 0
}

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

	best    []Hit       // scored rows; once there are K, a heap with the worst first
	lows    []float64   // lower bounds of distinct rows; once there are K, a heap
	pending []candidate // offered rows that are not scored yet
	pruneAt int         // the length of pending at which to drop those below the bar

	coded coded // the vector, rounded for the segment in hand
	val   []float64
	ind   []int
	wide  []float64
}

// candidate is a row whose score is at most high.
type candidate struct {
	high      float64
	seg, slot int32
}

// restart forgets the rows seen so far.
func (q *Query) restart() {
	q.best, q.lows, q.pending = q.best[:0], q.lows[:0], q.pending[:0]
	q.Bar, q.Strategy, q.coded.of, q.pruneAt = q.Floor, Exact, nil, 0
}

// Wants reports whether a row may be in the answer, whatever its score. seg is
// a position in Snapshot.Segments.
func (q *Query) Wants(seg, slot int) bool {
	s := q.w.Segments[seg]
	return q.self != ref{s, slot} && s.alive(slot, q.w.version) && (q.after < 0 || s.IDs[slot] > q.after) &&
		(q.w.groups == nil || q.w.groups.apart(q.group, seg, slot)) &&
		(q.Filter == nil || q.Filter(s.IDs[slot]))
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
	q.pending = append(q.pending, candidate{high, int32(seg), int32(slot)})
	if low > q.Bar && q.K < q.w.live {
		q.raise(low)
	}
	if n := len(q.pending); n >= q.pruneAt {
		if q.prune(); len(q.pending) >= 256 && len(q.pending)/2 >= min(q.K, 8192) {
			q.Settle()
		}
		q.pruneAt = 2*len(q.pending) + 16
	}
}

// raise records one more row that is known to score at least low.
func (q *Query) raise(low float64) {
	if len(q.lows) < q.K {
		if q.lows = append(q.lows, low); len(q.lows) < q.K {
			return
		}
		slices.Sort(q.lows)
	} else {
		h, i := q.lows, 0
		for child := 1; child < len(h); child = 2*i + 1 {
			if child+1 < len(h) {
				child += oneIf(h[child+1] < h[child])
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

// oneIf compiles to a flag read, where a branch would be mispredicted.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (q *Query) prune() {
	n := 0
	for _, c := range q.pending {
		q.pending[n] = c
		n += oneIf(c.high >= q.Bar)
	}
	q.pending = q.pending[:n]
}

// Settle scores the offered rows that can still be in the answer, the most
// promising first. Afterwards Bar is the K-th best score so far, if above Floor.
func (q *Query) Settle() {
	if q.prune(); len(q.pending) == 0 {
		return
	}
	if len(q.best)+len(q.pending) > q.K {
		slices.SortFunc(q.pending, func(a, b candidate) int { return oneIf(a.high < b.high) - oneIf(a.high > b.high) })
	}
	w, highest := q.w, q.w.Kind.Highest()
	probe := w.spread(q)
	for i, c := range q.pending {
		if c.high < q.Bar {
			break
		}
		if i+1 < len(q.pending) {
			w.Segments[q.pending[i+1].seg].prefetch(int(q.pending[i+1].slot))
		}
		if s := w.Segments[c.seg]; !q.beaten(s.IDs[c.slot], min(c.high, highest)) {
			q.score(probe, s, int(c.slot))
		}
	}
	w.unspread(q)
	q.pending, q.lows = q.pending[:0], q.lows[:0]
	if q.K < w.live {
		for _, h := range q.best {
			q.raise(h.Similarity)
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
		if q.best = append(q.best, h); len(q.best) < q.K {
			return
		}
		slices.SortFunc(q.best, func(a, b Hit) int { return Rank(b, a) })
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
