package lsh

import (
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// hunt is one hashed query. Whatever it decides, it decides from counts of live
// rows and from exact scores, and it checks whole levels of distance at a time. So
// its answer does not depend on the order in which rows are stored.
type hunt struct {
	*topk.Collector
	costs
	sig     []uint64
	radius  int         // the law's cutoff for the score of the K-th best so far
	pool    []candidate // rows within the radius that are not checked yet
	checked []candidate

	polled   float64               // the share of the rows that within counts
	within   [maxSymbols + 1]int32 // by distance
	scanning bool
	ball     kernel.HammingBall
	widest   int   // the widest radius worth a scan
	aimedAt  int   // the ball's radius
	first    int32 // firstWanted in the segment in hand
	maxHits  int
}

// candidate is a row with the distance of its signature.
type candidate struct {
	slot          int32
	seg, distance uint16
}

func (t *hunt) start(q *topk.Collector, sig []uint64, c costs) {
	t.Collector, t.costs, t.sig, t.scanning = q, c, sig, false
	t.pool, t.checked = t.pool[:0], t.checked[:0]
}

// needed is how many rows, checked or not, can give a bar. A stored query is among them.
func (t *hunt) needed() int { return t.K + kernel.OneIf(t.Self != store.Nowhere) }

// kthLevel returns the distance of the K-th nearest signature met, if there are so many.
// Checked rows count as the nearest.
func (t *hunt) kthLevel() (level int, ok bool) {
	lacking := t.needed() - len(t.checked)
	return t.levelFor(lacking), lacking <= len(t.pool)
}

// firstRows is how many of the nearest signatures give a first bar.
func (t *hunt) firstRows() int { return t.K + t.K/2 + 2 }

// firstWanted returns a slot before which a self-join wants no row of a segment.
func (s *searcher) firstWanted(t *hunt, seg int) int32 {
	if t.After < 0 {
		return 0
	}
	first, _ := slices.BinarySearch(s.segments[seg].IDs, t.After)
	return int32(first)
}

// choosy reports whether allows can refuse a row of the segment from firstWanted on.
func (s *searcher) choosy(t *hunt, seg int) bool {
	return s.someDead || t.Filter != nil || t.Subset != nil
}

// allows reports whether a row counts for the hunt. A stored query's own row does, as
// it would take a test of every row to leave it out.
func (s *searcher) allows(t *hunt, seg int, slot int32) bool {
	return s.segments[seg].IDs[slot] >= t.After && t.Allows(seg, int(slot)) || t.Self == store.PlaceOf(seg, int(slot))
}

// admit puts those rows of a segment in the pool that are allowed and within the
// radius. It overwrites slots.
func (s *searcher) admit(t *hunt, seg int, slots []int32) {
	n, first := 0, s.firstWanted(t, seg)
	for _, slot := range slots {
		slots[n] = slot
		n += kernel.OneIf(slot >= first)
	}
	if slots = slots[:n]; s.choosy(t, seg) {
		slots = slices.DeleteFunc(slots, func(slot int32) bool { return !s.allows(t, seg, slot) })
	}
	distances := memory.Sized(&s.distances, len(slots))
	kernel.ListDistances(distances, s.segments[seg].Sigs, slots, t.sig, s.bytewise)
	n = len(t.pool)
	pool, radius := slices.Grow(t.pool, len(slots))[:n+len(slots)], uint16(t.radius)
	for i, d := range distances {
		pool[n] = candidate{slots[i], uint16(seg), d}
		n += kernel.OneIf(d <= radius)
	}
	t.pool = pool[:n]
}

// levelFor returns the least distance within which the pool has n rows, or the radius.
func (t *hunt) levelFor(n int) int {
	if n > len(t.pool) {
		return t.radius
	}
	if n <= 0 {
		return 0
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
	n, taken := 0, memory.Sized(&s.taken, len(t.pool))
	for _, c := range t.pool {
		taken[n] = c
		n += kernel.OneIf(int(c.distance) <= level)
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
		s.w.Check(t.Collector, int(seg), slots)
		taken, s.slots = rest, slots
	}
	t.Settle()
	t.radius, n = s.cutoff(t.Threshold), 0
	for _, c := range t.pool {
		t.pool[n] = c
		n += kernel.OneIf(int(c.distance) > level) & kernel.OneIf(int(c.distance) <= t.radius)
	}
	t.pool = t.pool[:n]
}

// seed checks so many of the nearest rows of the pool for a bar, if the radius that they are
// likely to give is no more than the widest of use.
func (s *searcher) seed(t *hunt, rows, widest int) {
	if level, ok := t.kthLevel(); ok && len(t.pool) > 0 && s.likelyRadius(level) <= widest {
		s.take(t, t.levelFor(rows))
	}
}

// finish checks the pool, nearest first, until no row is left within the radius.
func (s *searcher) finish(t *hunt, by topk.Strategy) {
	if t.K < s.w.Rows.Live {
		for rows := t.firstRows(); len(t.pool) > 3*rows; rows *= 6 {
			s.take(t, t.levelFor(rows))
		}
	}
	s.take(t, t.radius)
	t.Strategy, t.Examined = by, len(t.checked)
}
