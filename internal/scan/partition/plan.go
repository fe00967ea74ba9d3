package partition

import (
	"math"
	"sort"

	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// calibration is a finished tally, in the form that plans are made from.
type calibration struct {
	tally  *tally
	curves []curve // of the levels that were measured, which are the first
	centre usualKeys
}

// curve is the recall and the cost at one level, by allowance and at the end of each bin.
type curve struct {
	recalls [len(allowances)][effortBins]float32
	costs   [len(allowances)][effortBins]float32 // as a share of an exact search in a batch
	trials  float64                              // the independent neighbours that it is worth
	last    usualKeys
}

// The cost of a search in nanoseconds, as BenchmarkCosts measures it. Only the ratios matter.
const (
	scannedByteCost   = 1.0 / 60
	candidateCost     = 15
	candidateByteCost = 1.0 / 25
	exactByteCost     = 1.0 / 400 // in a batch
	exactOfferCost    = 20
)

// A query's neighbours tend to be found or missed together. This is the correlation of two of them,
// which is 0.1 to 0.2 in the cases of internal/compare.
const neighbourCorrelation = 0.15

func newCalibration(t *tally, c *cover, rows int) *calibration {
	done := &calibration{tally: t, centre: usualOf(t.centreKeys)}
	for l, level := range levels {
		counts := &t.Levels[l]
		if counts.Queries == 0 || counts.Costed == 0 {
			break
		}
		cv := curve{last: usualOf(t.lastKeys[l])}
		cv.trials = float64(counts.Neighbours) / (1 + neighbourCorrelation*float64(level.k-1))
		cv.accumulate(counts, c, float64(rows), float64(level.k))
		done.curves = append(done.curves, cv)
	}
	return done
}

// accumulate sets the recalls and the costs.
func (cv *curve) accumulate(counts *levelCounts, c *cover, rows, k float64) {
	width, costed := float64(c.space.width), float64(counts.Costed)
	exact := exactByteCost*rows*(width+32) + exactOfferCost*k*math.Log(rows/k)
	scanned := float64(len(c.centres.tiles))
	var found, rescored [len(allowances)]float64 // with each allowance, in the bins so far
	for bin := range effortBins {
		scanned += float64(counts.Scanned[bin]) / costed
		var foundHere, rescoredHere float64
		for a := range allowances {
			foundHere += float64(counts.Found[a][bin])
			rescoredHere += float64(counts.Rescored[a][bin]) / costed
			found[a] += foundHere
			rescored[a] += rescoredHere
			cost := scannedByteCost*scanned + (candidateCost+candidateByteCost*width)*rescored[a]
			cv.recalls[a][bin] = float32(found[a] / float64(counts.Neighbours))
			cv.costs[a][bin] = float32(cost / exact)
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

func (p plan) deviations() float32 { return allowances[p.allowance] }

const (
	// A plan aims standardErrors above the stated recall, as its curve comes from a sample.
	standardErrors = 1.5

	// It takes no allowance under which signs lose more than signShare of the permitted misses, as a
	// query that is unlike the others loses several times as many.
	signShare = 0.2
)

// goal is all that a plan depends on.
type goal struct {
	calibration *calibration
	k           int
	recall      float64
	floored     bool // a floor may leave any number of hits up to k
}

// plan returns the cheapest way to a goal, or false if that is the exact search.
func (g goal) plan() (best plan, ok bool) {
	c := g.calibration
	above, measured := c.levelFor(float64(g.k))
	if !measured {
		return plan{}, false
	}
	cv, least := &c.curves[above], float32(1)
	for a := range allowances {
		lost := float64(1 - cv.recalls[a][effortBins-1])
		if lost > signShare*(1-g.recall) && a < len(allowances)-1 {
			continue
		}
		limit := c.limitFor(float64(g.k), g.recall, a)
		for l := 0; g.floored && l < above; l++ {
			limit = max(limit, c.limitFor(float64(levels[l].k), g.recall, a))
		}
		if cost := cv.costAt(limit, a); cost < least {
			best, ok = plan{a, limit}, true
			least = cost
		}
	}
	return best, ok
}

// costAt interpolates the cost of a limit. It is +Inf past the last bin.
func (cv *curve) costAt(limit float64, allowance int) float32 {
	bin := binsPerOctave * math.Log2(limit/leastEffort)
	if !(bin >= 0 && bin < effortBins-1) {
		return float32(math.Inf(1))
	}
	costs := cv.costs[allowance][int(bin):]
	return costs[0] + float32(bin-math.Floor(bin))*(costs[1]-costs[0])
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
	novelty := max(c.centre.novelty(q.centreKey()), c.curves[level].last.novelty(q.threshold()))
	return limit * math.Exp2(novelty)
}

// usualKeys describes the lower tail of the calibration's queries in some key.
type usualKeys struct{ low, rare float64 }

// One query in lowShare has a key below low, and one in rareShare below rare. A query's limit
// doubles doublingsPerTail times for each distance between the two that its key lies below rare.
// The test of unlike queries sets these.
const lowShare, rareShare, doublingsPerTail = 5, 33, 1.5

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
