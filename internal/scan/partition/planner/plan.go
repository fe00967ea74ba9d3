package planner

import "math"

// Plan is how far a query goes.
type Plan struct {
	Allowance int     // among Allowances
	Limit     float64 // on the effort of a cell
	Recall    float64 // the stated one, or that of the least search if it is higher
	Usual     Usual   // tells whether the query is novel
}

// Deviations returns the standard deviations that are added to an estimate from signs.
func (p Plan) Deviations() float32 { return Allowances[p.Allowance] }

// A plan takes no allowance under which signs lose more than signShare of the permitted misses, as
// a query that is unlike the others loses several times as many.
const signShare = 0.2

// Under a floor only the queries with near neighbours have hits. Those stop early and miss a little
// more than the average query, so a plan permits only flooredMisses of the misses.
const flooredMisses = 0.7

// Goal is all that a plan depends on.
type Goal struct {
	Calibration *Calibration
	K           int
	Recall      float64
	Stored      bool // the query is one of the rows, and so needs no least search
	Floored     bool // a floor may leave any number of hits up to k
}

// Plan returns the cheapest way to a goal, or false if that is the exact search.
func (g Goal) Plan() (Plan, bool) {
	c := g.Calibration
	above, measured := c.levelFor(float64(g.K))
	if !measured {
		return Plan{}, false
	}
	if !g.Stored {
		g.Recall = max(g.Recall, c.leastRecall(g.K))
	}
	if g.Floored {
		g.Recall = 1 - flooredMisses*(1-g.Recall)
	}
	cv := &c.curves[above]
	best, leastCost := Plan{}, math.Inf(1)
	for a := range Allowances {
		// What is missing at the greatest effort was lost by the signs, or in cells past all reach.
		lost := float64(1 - cv.recalls[a][EffortBins-1])
		if g.Floored { // the hits may all lie near the threshold, where signs lose the most
			lost = max(lost, math.Erfc(float64(Allowances[a])/math.Sqrt2)/2)
		}
		if lost > signShare*(1-g.Recall) && a < len(Allowances)-1 {
			continue
		}
		limit := c.LimitFor(float64(g.K), g.Recall, a)
		if !g.Stored {
			limit = max(limit, c.mixtureLimit(g.K, g.Recall, a))
		}
		// Any smaller k may be the one that counts.
		for l := 0; g.Floored && l < above; l++ {
			limit = max(limit, c.LimitFor(float64(Levels[l].K), g.Recall, a))
		}
		cost, share := valueAt(&cv.costs[a], limit), valueAt(&cv.shares, limit)
		if cost < leastCost && cost < affordableCost(share, g.Recall, c.cols) {
			best = Plan{a, limit, g.Recall, c.UsualAt(float64(g.K))}
			leastCost = cost
		}
	}
	return best, !math.IsInf(leastCost, 1)
}

// Promising reports whether cells beat the exact search for some k, at a modest recall.
func (c *Calibration) Promising() bool {
	const modestRecall = 0.75
	for _, level := range Levels {
		modest := Goal{Calibration: c, K: level.K, Recall: modestRecall, Stored: true}
		if _, ok := modest.Plan(); ok {
			return true
		}
	}
	return false
}
