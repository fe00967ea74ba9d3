package hashed

import (
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// query is the state of one hashed search. Whatever it decides, it decides from counts of live rows
// and from exact scores, and it checks all the rows at one distance or none. So its answer does not
// depend on how rows are stored.
type query struct {
	*topk.Collector
	cost      costs
	signature []uint64 // the collector's, or else one from searcher.sign

	radius  int         // the guarantee's radius for the threshold so far
	pending []candidate // rows within the radius that are not checked yet
	checked []candidate // rows that were scored, or ruled out by a proved bound

	scanPlan
}

// candidate is a row of a group, with the distance of its signature from the query's.
type candidate struct {
	row      int32
	group    uint16 // its position in selector.groups
	distance uint16 // the symbols that differ
}

// start readies a pooled query, whose lists keep their memory.
func (q *query) start(c *topk.Collector, cost costs) {
	q.Collector = c
	q.cost = cost
	q.signature = c.Signature
	q.pending = q.pending[:0]
	q.checked = q.checked[:0]
	q.inPass = false
}

// lacking returns how many more rows must be checked before there can be a K-th best. A stored
// query meets its own row too.
func (q *query) lacking() int {
	if q.Self != store.Nowhere {
		return q.K + 1 - len(q.checked)
	}
	return q.K - len(q.checked)
}

// kthDistance returns the distance of the K-th nearest signature met, if there are so many. Checked
// rows count as the nearest.
func (q *query) kthDistance() (distance int, ok bool) {
	return q.distanceFor(q.lacking()), q.lacking() <= len(q.pending)
}

// firstRows is how many of the nearest signatures give a first threshold. It is more than K, as the
// nearest signatures are not quite the best rows.
func (q *query) firstRows() int { return q.K + q.K/2 + 2 }

// distanceFor returns the least distance within which n rows are pending, or the radius if there
// are fewer.
func (q *query) distanceFor(n int) int {
	if n > len(q.pending) {
		return q.radius
	}
	if n <= 0 {
		return 0
	}
	// Distances are small integers, so counting them is quicker than selecting.
	var counts [maxSymbols + 1]int32
	for _, c := range q.pending {
		counts[c.distance]++
	}
	for distance := 0; ; distance++ {
		n -= int(counts[distance])
		if n <= 0 {
			return distance
		}
	}
}

// refusesSome reports whether allows can refuse a row of a group from firstFrom(q.After) on.
func (q *query) refusesSome(g *placedGroup) bool {
	return g.someDead || q.Filter != nil || q.Subset != nil || q.After >= 0 && !g.ascending
}

// allows reports whether a row counts for the query. A stored query's own row does, as it would
// take a test of every row to leave it out.
func (q *query) allows(g *placedGroup, row int32) bool {
	segment, slot := g.locate(row)
	switch {
	case segment == gone:
		return false
	case q.Self == store.PlaceOf(segment, slot):
		return true
	case q.After >= 0 && q.Rows.Segments[segment].IDs[slot] < q.After:
		return false
	}
	return q.Allows(segment, slot)
}

// admit makes those rows of a group pending that are allowed and within the radius. It overwrites
// rows. Here and below, lists are filtered without branches, which would be coin tosses.
func (s *searcher) admit(q *query, group int, rows []int32) {
	if len(rows) == 0 {
		return
	}
	g := &s.groups[group]
	// The tests go from the cheapest to the dearest: the row's number, the filter, the signature.
	first := g.firstFrom(q.Rows, q.After)
	n := 0
	for _, row := range rows {
		rows[n] = row
		n += kernel.OneIf(row >= first)
	}
	rows = rows[:n]
	if q.refusesSome(g) {
		rows = slices.DeleteFunc(rows, func(row int32) bool { return !q.allows(g, row) })
	}

	n = len(q.pending)
	pending := slices.Grow(q.pending, len(rows))[:n+len(rows)]
	radius := uint16(q.radius)
	for i, distance := range s.distancesOf(q, g, rows) {
		pending[n] = candidate{rows[i], uint16(group), distance}
		n += kernel.OneIf(distance <= radius)
	}
	q.pending = pending[:n]
}

// check checks the pending rows up to a distance, and narrows the radius to the new threshold.
func (s *searcher) check(q *query, upTo int) {
	// Copy the rows to q.checked, check them, and only then take them out of q.pending.
	before := len(q.checked)
	n := before
	checked := slices.Grow(q.checked, len(q.pending))[:n+len(q.pending)]
	for _, c := range q.pending {
		checked[n] = c
		n += kernel.OneIf(int(c.distance) <= upTo)
	}
	q.checked = checked[:n]
	for _, c := range q.checked[before:] {
		s.queue(s.groups[c.group].locate(c.row))
	}
	s.checkQueued(q.Collector)

	// The threshold only rises, so a row that falls outside the radius now is never needed.
	q.radius = s.guarantee.Radius(q.Threshold)
	n = 0
	for _, c := range q.pending {
		q.pending[n] = c
		n += kernel.OneIf(int(c.distance) > upTo) & kernel.OneIf(int(c.distance) <= q.radius)
	}
	q.pending = q.pending[:n]
}

// warmStart checks so many of the nearest pending rows to get a threshold, unless the radius that
// they are likely to give is wider than any that would be of use.
func (s *searcher) warmStart(q *query, rows, widest int) {
	distance, ok := q.kthDistance()
	if ok && len(q.pending) > 0 && s.guarantee.LikelyRadius(distance) <= widest {
		s.check(q, q.distanceFor(rows))
	}
}

// finish checks all the rows within the radius, and so answers the query. The nearest go first, in
// rounds that grow, as each round narrows the radius for the rest.
func (s *searcher) finish(q *query, by topk.Strategy) {
	// A round is worth its fixed cost only while it leaves most of the pending rows for later.
	const leastRest, growth = 3, 6
	if q.Limited() {
		for rows := q.firstRows(); len(q.pending) > leastRest*rows; rows *= growth {
			s.check(q, q.distanceFor(rows))
		}
	}
	s.check(q, q.radius)
	q.Strategy = by
	q.Examined = len(q.checked)
}
