package partition

import "math"

// plan is how far a query goes.
type plan struct {
	allowance int     // among allowances
	limit     float64 // on the effort of a cell
	recall    float64 // the stated one, or that of the least search if it is higher
	usual     usual   // tells whether the query is novel
}

// deviations returns the standard deviations that are added to an estimate from signs.
func (p plan) deviations() float32 { return allowances[p.allowance] }

// A plan takes no allowance under which signs lose more than signShare of the permitted misses, as
// a query that is unlike the others loses several times as many.
const signShare = 0.2

// goal is all that a plan depends on.
type goal struct {
	calibration *calibration
	k           int
	recall      float64
	stored      bool // the query is one of the rows, and so needs no least search
	floored     bool // a floor may leave any number of hits up to k
}

// plan returns the cheapest way to a goal, or false if that is the exact search.
func (g goal) plan() (plan, bool) {
	c := g.calibration
	above, measured := c.levelFor(float64(g.k))
	if !measured {
		return plan{}, false
	}
	if !g.stored {
		g.recall = max(g.recall, c.leastRecall(g.k))
	}
	cv := &c.curves[above]
	best, least := plan{}, math.Inf(1)
	for a := range allowances {
		// What is missing at the greatest effort was lost by the signs, or in cells past all reach.
		lost := float64(1 - cv.recalls[a][effortBins-1])
		if g.floored { // the hits may all lie near the threshold, where signs lose the most
			lost = max(lost, math.Erfc(float64(allowances[a])/math.Sqrt2)/2)
		}
		if lost > signShare*(1-g.recall) && a < len(allowances)-1 {
			continue
		}
		limit := c.limitFor(float64(g.k), g.recall, a)
		if !g.stored {
			limit = max(limit, c.mixtureLimit(g.k, g.recall, a))
		}
		// Any smaller k may be the one that counts.
		for l := 0; g.floored && l < above; l++ {
			limit = max(limit, c.limitFor(float64(levels[l].k), g.recall, a))
		}
		cost, share := valueAt(&cv.costs[a], limit), valueAt(&cv.shares, limit)
		if cost < least && cost < affordableCost(share, g.recall, c.cols) {
			best = plan{a, limit, g.recall, c.usualAt(float64(g.k))}
			least = cost
		}
	}
	return best, !math.IsInf(least, 1)
}

// promising reports whether cells beat the exact search for some k, at a modest recall.
func (c *calibration) promising() bool {
	const modestRecall = 0.75
	for _, level := range levels {
		modest := goal{calibration: c, k: level.k, recall: modestRecall, stored: true}
		if _, ok := modest.plan(); ok {
			return true
		}
	}
	return false
}
