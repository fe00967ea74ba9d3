package lsh

import (
	"slices"

	"github.com/highdim-go/highdim/internal/index"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/parallel"
)

// hunt is one hashed query. Whatever it decides, it decides from counts of live
// rows and from exact scores, and it checks whole levels of distance at a time. So
// its answer does not depend on the order in which rows are stored.
type hunt struct {
	*index.Query
	costs
	sig     []uint64
	radius  int         // the law's cutoff for the score of the K-th best so far
	pool    []candidate // rows within the radius that are not checked yet
	checked []candidate
	choosy  bool // some rows are removed or filtered out

	polled   float64               // the share of the rows that within counts
	within   [maxSymbols + 1]int32 // by distance
	scanning bool
	ball     kernel.HammingBall
	aimedAt  int // the ball's radius
	maxHits  int
}

// candidate is a row with the distance of its signature.
type candidate struct {
	slot          int32
	seg, distance uint16
}

func (t *hunt) start(q *index.Query, c costs) {
	t.Query, t.costs, t.sig, t.scanning = q, c, q.Sig, false
	t.pool, t.checked = t.pool[:0], t.checked[:0]
}

// needed is how many rows, checked or not, can give a bar. A stored query is among them.
func (t *hunt) needed() int { return t.K + oneIf(t.Sig != nil) }

// firstRows is how many of the nearest signatures give a first bar.
func (t *hunt) firstRows() int { return t.K + t.K/2 + 2 }

// allows reports whether a row is live and passes the filter. A stored query's own
// row always counts, so that nothing need be read where all rows do.
func (t *hunt) allows(seg int, slot int32) bool {
	return !t.choosy || t.Allows(seg, int(slot)) || t.IsRow(seg, int(slot))
}

// admit puts those rows of a segment in the pool that are allowed and within the
// radius. It overwrites slots.
func (s *searcher) admit(t *hunt, seg int, slots []int32) {
	slots = slices.DeleteFunc(slots, func(slot int32) bool { return !t.allows(seg, slot) })
	distances := parallel.Sized(&s.distances, len(slots))
	s.code.distances(distances, s.segments[seg].Sigs, slots, t.sig)
	n := len(t.pool)
	pool, radius := slices.Grow(t.pool, len(slots))[:n+len(slots)], uint16(t.radius)
	for i, d := range distances {
		pool[n] = candidate{slots[i], uint16(seg), d}
		n += oneIf(d <= radius)
	}
	t.pool = pool[:n]
}

// levelFor returns the least distance within which the pool has n rows, or the radius.
func (t *hunt) levelFor(n int) int {
	if n > len(t.pool) {
		return t.radius
	}
	var counts [maxSymbols + 1]int32
	for _, c := range t.pool {
		counts[c.distance]++
	}
	level := 0
	for n -= int(counts[0]); n > 0; n -= int(counts[level]) {
		level++
	}
	return level
}

// take checks the pool's rows up to a distance, and narrows the radius.
func (s *searcher) take(t *hunt, level int) {
	n, taken := 0, parallel.Sized(&s.taken, len(t.pool))
	for _, c := range t.pool {
		taken[n] = c
		n += oneIf(int(c.distance) <= level)
	}
	t.checked = append(t.checked, taken[:n]...)
	for taken = taken[:n]; len(taken) > 0; {
		seg, rest, slots := taken[0].seg, taken[:0], s.slots[:0]
		for _, c := range taken {
			if c.seg == seg {
				slots = append(slots, c.slot)
			} else {
				rest = append(rest, c)
			}
		}
		s.w.Check(t.Query, int(seg), slots)
		taken, s.slots = rest, slots
	}
	t.Settle()
	t.radius, n = s.cutoff(t.Bar), 0
	for _, c := range t.pool {
		t.pool[n] = c
		n += oneIf(int(c.distance) > level) & oneIf(int(c.distance) <= t.radius)
	}
	t.pool = t.pool[:n]
}

// finish checks the pool, nearest first, until no row is left within the radius.
func (s *searcher) finish(t *hunt, by index.Strategy) {
	if t.K < s.w.Len() {
		for rows := t.firstRows(); len(t.pool) > 3*rows; rows *= 6 {
			s.take(t, t.levelFor(rows))
		}
	}
	s.take(t, t.radius)
	t.Strategy, t.Examined = by, len(t.checked)
}
