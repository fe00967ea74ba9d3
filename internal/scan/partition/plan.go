package partition

import (
	"math"
	"sort"

	"github.com/highdim-go/highdim/internal/topk"
)

// calibration is a finished tally, in the form that plans are made from.
type calibration struct {
	tally  *tally
	curves []curve // of the levels that were measured, which are the first
	centre usualKeys
}

// curve is the recall at one level.
type curve struct {
	recalls [len(allowances)][effortBins]float32 // at the end of each bin
	trials  float64                              // the independent neighbours that it is worth
	last    usualKeys

	// affordable is the limit at which a search costs as much as an exact one in a batch.
	affordable float64
}

// A query's neighbours tend to be found or missed together. This is the correlation of two of them,
// which is 0.1 to 0.2 in the cases of internal/compare.
const neighbourCorrelation = 0.15

func newCalibration(t *tally, c *cover, rows int) *calibration {
	done := &calibration{tally: t, centre: usualOf(t.centreKeys)}
	width := float64(c.space.width)
	for l, level := range levels {
		counts := &t.Levels[l]
		if counts.Queries == 0 || counts.Costed == 0 {
			break
		}
		k := float64(level.k)
		cv := curve{last: usualOf(t.lastKeys[l]), affordable: math.Inf(1)}
		cv.trials = float64(counts.Neighbours) / (1 + neighbourCorrelation*(k-1))
		var found [len(allowances)]float64
		cost := scannedByteCost * float64(len(c.centres.tiles))
		exact := exactByteCost*float64(rows)*(width+32) + exactOfferCost*k*math.Log(float64(rows)/k)
		for bin := range effortBins {
			within := 0.0
			for a := range allowances {
				found[a] += float64(counts.Found[a][bin])
				within += found[a]
				cv.recalls[a][bin] = float32(within / float64(counts.Neighbours))
			}
			if cost += float64(counts.Cost[bin]) / float64(counts.Costed); cost > exact {
				cv.affordable = min(cv.affordable, effortAt(float64(bin-1)))
			}
		}
		done.curves = append(done.curves, cv)
	}
	return done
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

	// It takes the least allowance under which signs lose at most signShare of the allowed misses.
	signShare = 0.2
)

// plan returns the cheapest way to a request's recall, or false if that is the exact search.
func (c *calibration) plan(req *topk.Request) (plan, bool) {
	above, ok := c.levelFor(float64(req.K))
	if !ok {
		return plan{}, false
	}
	cv := &c.curves[above]
	var p plan
	for p.allowance < len(allowances)-1 &&
		float64(1-cv.recalls[p.allowance][effortBins-1]) > signShare*(1-req.Recall) {
		p.allowance++
	}
	p.limit = c.limitFor(float64(req.K), req.Recall, p.allowance)
	if !math.IsInf(req.Floor, -1) { // the floor may leave any number of hits up to K
		for l := range above {
			p.limit = max(p.limit, c.limitFor(float64(levels[l].k), req.Recall, p.allowance))
		}
	}
	return p, p.limit < cv.affordable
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

// revise returns the limit that a query needs by what it has met so far. The calibration vouches
// only for queries like its own, so one that is not like them goes further.
func (c *calibration) revise(planned plan, p *prober) float64 {
	limit, depth := planned.limit, p.depth()
	if p.restricted() {
		limit = filteredEffort * max(limit, c.limitFor(depth, p.q.Recall, planned.allowance))
	}
	level, ok := c.levelFor(depth)
	if !ok {
		return math.Inf(1)
	}
	novelty := max(c.centre.novelty(p.centreKey()), c.curves[level].last.novelty(p.threshold()))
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
