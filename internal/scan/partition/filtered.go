package partition

// A filter or a list of IDs refuses some of a query's candidates. The best K of one row in m lie as
// deep as the best m·K of all, so such a query goes on like one with that larger k.

import "math"

// restricted reports whether the query's filter or list has refused a candidate.
func (q *query) restricted() bool {
	return q.wanted < q.asked && (q.Filter != nil || q.Subset != nil)
}

// rarity returns m, the candidates of a restricted query for each one that it wanted.
func (q *query) rarity() float64 {
	// A few wanted rows may have come early by luck, so their count is taken two deviations lower.
	wanted := float64(q.wanted)
	wanted -= 2 * math.Sqrt(wanted*(1-wanted/float64(q.asked)))
	return float64(q.asked) / max(wanted, 0.5)
}

// deepen adapts a restricted query to its rarity, after a round.
func (q *query) deepen() {
	rarity := q.rarity()
	depth := float64(q.shortlist.k) * rarity
	q.plan.Usual = q.calibration.UsualAt(depth)

	// Only a query that has stopped gets a new limit, as its rarity is best known then.
	if !q.stopped || q.ranking.Exhausted(q.rank) {
		return
	}
	limit := max(q.plan.Limit, q.calibration.LimitFor(depth, q.plan.Recall, q.plan.Allowance))

	// A filter by topic may refuse the query's own topic. The rows that it allows are then those of
	// the best m·K that lie in far cells, and are missed more often than the others. The case
	// nn/partitions-unlike of internal/compare sets what is granted for that.
	const mostRarity = 3.5
	limit *= threeQuarters(min(rarity, mostRarity))

	q.leastRows = max(q.leastRows, firstRowsPerHit*depth)
	q.stopped = limit <= q.limit && float64(q.scanned) >= q.leastRows
	q.limit = max(q.limit, limit)
}

// listIsCheaper reports that so many candidates were not on the query's list of IDs that an exact
// search of the list costs less than going on.
func (q *query) listIsCheaper() bool {
	return q.Subset != nil && q.asked-q.wanted > q.Subset.Len()/2
}
