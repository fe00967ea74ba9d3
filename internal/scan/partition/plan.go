package partition

import (
	"math"
	"sort"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// calibration is a finished tally, in the form that plans are made from.
type calibration struct {
	tally  *tally
	curves []curve // of the levels that were measured, which are the first
	centre usualKeys
	cols   int
}

// curve is the recall and the cost at one level, by allowance and at the end of each bin.
type curve struct {
	recalls [len(allowances)][effortBins]float32
	costs   [len(allowances)][effortBins]float32 // as a share of an exact search in a batch
	shares  [effortBins]float32                  // of the codes, that are scanned
	trials  float64                              // the independent neighbours that it is worth
	last    usualKeys
}

// A query's neighbours tend to be found or missed together. This is the correlation of two of them,
// which is 0.1 to 0.2 in the cases of internal/compare.
const neighbourCorrelation = 0.15

// newCalibration makes the curves of a cover that had so many rows when it was measured.
func newCalibration(t *tally, c *cover, rows int) *calibration {
	done := &calibration{tally: t, centre: usualOf(t.centreKeys), cols: len(c.space.Mean)}
	for l, level := range levels {
		counts := &t.Levels[l]
		if counts.Queries == 0 || counts.Costed == 0 {
			break
		}
		cv := curve{last: usualOf(t.lastKeys[l])}
		cv.trials = float64(counts.Neighbours) / (1 + neighbourCorrelation*float64(level.k-1))
		cv.accumulate(counts, c, rows, level.k)
		done.curves = append(done.curves, cv)
	}
	return done
}

// accumulate sets the recalls, the costs and the shares.
func (cv *curve) accumulate(counts *levelCounts, c *cover, rows, k int) {
	exact, costed := c.exactCost(rows, k), float64(counts.Costed)
	codes := float64(rows) * float64(kernel.BitBlockBytes(c.space.Width)) / kernel.BitRows
	scanned := 0.0
	var found, rescored [len(allowances)]float64 // with each allowance, in the bins so far
	for bin := range effortBins {
		scanned += float64(counts.Scanned[bin]) / costed
		cv.shares[bin] = float32(scanned / codes)
		var foundHere, rescoredHere float64
		for a := range allowances {
			foundHere += float64(counts.Found[a][bin])
			rescoredHere += float64(counts.Rescored[a][bin]) / costed
			found[a] += foundHere
			rescored[a] += rescoredHere
			cv.recalls[a][bin] = float32(found[a] / float64(counts.Neighbours))
			cv.costs[a][bin] = float32(c.cost(scanned, rescored[a]) / exact)
		}
	}
}

// effortAt returns the effort at the end of a bin, or between two ends.
func effortAt(bin float64) float64 { return leastEffort * math.Exp2(bin/binsPerOctave) }

// plan is how far a query goes.
type plan struct {
	allowance int // among allowances
	limit     float64
}

// deviations returns the standard deviations that are added to an estimate from signs.
func (p plan) deviations() float32 { return allowances[p.allowance] }

const (
	// A plan aims standardErrors above the stated recall, as its curve comes from a sample.
	standardErrors = 1.5

	// A few ordinary queries look novel and go further than their traces show, which saves about
	// novelShare of the misses in the cases of internal/compare.
	novelShare = 0.015

	// It takes no allowance under which signs lose more than signShare of the permitted misses, as a
	// query that is unlike the others loses several times as many.
	signShare = 0.2
)

// goal is all that a plan depends on.
type goal struct {
	calibration *calibration
	k           int
	recall      float64
	stored      bool // the query is one of the rows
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
		g.recall -= novelShare * (1 - g.recall)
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
		// Any smaller k may be the one that counts.
		for l := 0; g.floored && l < above; l++ {
			limit = max(limit, c.limitFor(float64(levels[l].k), g.recall, a))
		}
		cost, share := valueAt(&cv.costs[a], limit), valueAt(&cv.shares, limit)
		if cost < least && cost < affordableCost(share, g.recall, c.cols) {
			best = plan{a, limit}
			least = cost
		}
	}
	return best, !math.IsInf(least, 1)
}

// valueAt interpolates a table of bins at a limit. It is +Inf past the last bin.
func valueAt(table *[effortBins]float32, limit float64) float64 {
	bin := binsPerOctave * math.Log2(limit/leastEffort)
	if !(bin >= 0 && bin < effortBins-1) {
		return math.Inf(1)
	}
	below, above := float64(table[int(bin)]), float64(table[int(bin)+1])
	return below + (bin-math.Floor(bin))*(above-below)
}

// promising reports whether cells beat the exact search for some k, at a modest recall.
func (c *calibration) promising() bool {
	const modestRecall = 0.75
	for _, level := range levels {
		if _, ok := (goal{calibration: c, k: level.k, recall: modestRecall}).plan(); ok {
			return true
		}
	}
	return false
}

// levelFor returns the first level that reaches k.
func (c *calibration) levelFor(k float64) (level int, ok bool) {
	for l := range c.curves {
		if float64(levels[l].k) >= k {
			return l, true
		}
	}
	return 0, false
}

// limitFor interpolates between the levels around k. It is +Inf if they do not show a limit.
func (c *calibration) limitFor(k, recall float64, allowance int) float64 {
	above, ok := c.levelFor(k)
	if !ok {
		return math.Inf(1)
	}
	bin := c.curves[above].binFor(recall, allowance)
	if upper := float64(levels[above].k); k < upper && !math.IsInf(bin, 1) {
		share := math.Log(upper/k) / math.Log(upper/float64(levels[above-1].k))
		bin += share * (c.curves[above-1].binFor(recall, allowance) - bin)
	}
	return effortAt(bin)
}

// binFor returns where the curve safely reaches a recall, or +Inf.
func (cv *curve) binFor(recall float64, allowance int) float64 {
	// The last term keeps a sample with no miss from vouching for any recall at all.
	target := recall + standardErrors*math.Sqrt(recall*(1-recall)/cv.trials) + 1/cv.trials
	recalls := &cv.recalls[allowance]
	bin := sort.Search(effortBins, func(i int) bool { return float64(recalls[i]) >= target })
	switch bin {
	case 0:
		return 0
	case effortBins:
		return math.Inf(1)
	}
	return float64(bin) - (float64(recalls[bin])-target)/float64(recalls[bin]-recalls[bin-1])
}

// filteredEffort is what a query with a filter is granted beyond the limit for its deeper k, as
// it tells the spread of its neighbours from fewer of them.
const filteredEffort = 1.15

// revise returns the limit that a query needs by what it has met so far.
func (c *calibration) revise(q *query) float64 {
	limit, depth := q.plan.limit, q.depth()
	if q.restricted() {
		limit = filteredEffort * max(limit, c.limitFor(depth, q.Recall, q.plan.allowance))
	}
	if q.Self != store.Nowhere && !q.restricted() { // the calibration has drawn from these very rows
		return limit
	}
	level, ok := c.levelFor(depth)
	if !ok {
		return math.Inf(1)
	}
	byCentre := c.centre.novelty(q.standing(q.centreKey()))
	byNeighbour := c.curves[level].last.novelty(q.standing(q.threshold()))
	return limit * math.Exp2(max(byCentre, byNeighbour))
}

// usualKeys describes the lower tail of the calibration's queries in some key.
type usualKeys struct{ low, rare float64 }

// One query in lowShare has a key below low, and one in rareShare below rare. A query's limit
// doubles doublingsPerTail times for each distance between the two that its key lies below rare.
// The test of unlike queries sets these.
const lowShare, rareShare, doublingsPerTail = 5, 33, 1.5

// usualOf finds the two quantiles of some keys.
func usualOf(keys []float32) usualKeys {
	if len(keys) == 0 {
		return usualKeys{}
	}
	negated := make([]float64, len(keys))
	for i, key := range keys {
		negated[i] = -float64(key)
	}
	low := -topk.KeepLargest(negated, len(keys)/lowShare+1)
	return usualKeys{low, -topk.KeepLargest(negated, len(keys)/rareShare+1)}
}

// novelty returns how often the limit of a query with this key doubles.
func (u usualKeys) novelty(key float64) float64 {
	if !(key < u.rare) {
		return 0
	}
	return doublingsPerTail * (u.rare - key) / (u.low - u.rare)
}
