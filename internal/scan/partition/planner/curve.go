package planner

import (
	"math"
	"sort"

	"github.com/highdim-go/highdim/internal/kernel"
)

// Calibration is a finished tally, in the form that plans are made from.
type Calibration struct {
	curves []curve // of the levels that were measured, which are the first
	cols   int
}

// curve is the recall and the cost at one level, by allowance and at the end of each bin.
type curve struct {
	recalls [len(Allowances)][EffortBins]float32
	costs   [len(Allowances)][EffortBins]float32 // as a share of an exact search in a batch
	shares  [EffortBins]float32                  // of the codes, that are scanned
	trials  float64                              // the independent neighbours that it is worth
	usual   Usual

	// leastRecall is the lowest that a plan aims at; see least.go.
	leastRecall float64
	mixed       *curve // the recalls of mixtures, or nil if none were traced
}

// A query's neighbours tend to be found or missed together. This is the correlation of two of them,
// which is 0.05 to 0.25 in the cases of internal/compare.
const neighbourCorrelation = 0.2

// New makes the curves of a tally. The model has the rows at the time that it was measured.
func New(t *Tally, model CostModel) *Calibration {
	done := &Calibration{cols: model.Cols}
	for l, level := range Levels {
		counts := &t.Levels[l]
		if counts.Queries == 0 || counts.Costed == 0 {
			break
		}
		cv := curve{usual: t.Usual(l), leastRecall: fixedRecalls[l]}
		cv.setRecalls(counts, level.K)
		cv.setCosts(counts, model, level.K)
		done.curves = append(done.curves, cv)
	}
	return done
}

// setRecalls sets the recalls and the trials.
func (cv *curve) setRecalls(counts *LevelCounts, k int) {
	neighbours := float64(counts.Neighbours)
	cv.trials = neighbours / (1 + neighbourCorrelation*float64(k-1))
	for a, found := range cumulative(&counts.Found) {
		for bin := range EffortBins {
			cv.recalls[a][bin] = float32(found[bin] / neighbours)
		}
	}
}

// setCosts sets the costs and the shares.
func (cv *curve) setCosts(counts *LevelCounts, model CostModel, k int) {
	exact := model.ExactCost(k)
	costed := float64(counts.Costed)
	codes := float64(model.Rows) * float64(kernel.BitBlockBytes(model.Width)) / kernel.BitRows
	rescored := cumulative(&counts.Rescored)
	scanned := 0.0 // bytes a query, in the bins so far
	for bin := range EffortBins {
		scanned += float64(counts.Scanned[bin]) / costed
		cv.shares[bin] = float32(scanned / codes)
		for a := range Allowances {
			cv.costs[a][bin] = float32(model.Cost(scanned, rescored[a][bin]/costed) / exact)
		}
	}
}

// cumulative turns counts by the least allowance and effort that suffice into what each plan gets.
func cumulative(
	counts *[len(Allowances)][EffortBins]uint32,
) (sums [len(Allowances)][EffortBins]float64) {
	var narrower [EffortBins]float64 // the sums of the allowance before
	for a := range Allowances {
		soFar := 0.0
		for bin, count := range counts[a] {
			soFar += float64(count)
			sums[a][bin] = narrower[bin] + soFar
		}
		narrower = sums[a]
	}
	return sums
}

// valueAt interpolates a table of bins at a limit. It is +Inf past the last bin.
func valueAt(table *[EffortBins]float32, limit float64) float64 {
	bin := binsPerOctave * math.Log2(limit/leastEffort)
	if !(bin >= 0 && bin < EffortBins-1) {
		return math.Inf(1)
	}
	below, above := float64(table[int(bin)]), float64(table[int(bin)+1])
	return below + (bin-math.Floor(bin))*(above-below)
}

// levelFor returns the first level that reaches k.
func (c *Calibration) levelFor(k float64) (level int, ok bool) {
	for l := range c.curves {
		if float64(Levels[l].K) >= k {
			return l, true
		}
	}
	return 0, false
}

// LimitFor returns the limit that reaches a recall for k rows, with an allowance. It
// interpolates between the levels around k. It is +Inf if they do not show a limit.
func (c *Calibration) LimitFor(k, recall float64, allowance int) float64 {
	return effortAt(c.between(k, func(cv *curve) float64 { return cv.binFor(recall, allowance) }))
}

// binFor returns where the curve safely reaches a recall, or +Inf.
func (cv *curve) binFor(recall float64, allowance int) float64 {
	// The last term keeps a sample with no miss from vouching for any recall at all.
	return cv.binOf(recall+margin(cv.standardError(recall))+1/cv.trials, allowance)
}

// standardError returns that of the curve where it has this recall.
func (cv *curve) standardError(recall float64) float64 {
	return math.Sqrt(recall * (1 - recall) / cv.trials)
}

// binOf returns where the curve reaches a target, or +Inf.
func (cv *curve) binOf(target float64, allowance int) float64 {
	recalls := &cv.recalls[allowance]
	bin := sort.Search(EffortBins, func(i int) bool { return float64(recalls[i]) >= target })
	switch bin {
	case 0:
		return 0
	case EffortBins:
		return math.Inf(1)
	}
	return float64(bin) - (float64(recalls[bin])-target)/float64(recalls[bin]-recalls[bin-1])
}

// between interpolates in log k between the values of the levels around k. It is +Inf past the
// last level that was measured.
func (c *Calibration) between(k float64, valueOf func(*curve) float64) float64 {
	above, ok := c.levelFor(k)
	if !ok {
		return math.Inf(1)
	}
	value := valueOf(&c.curves[above])
	if upper := float64(Levels[above].K); k < upper && !math.IsInf(value, 1) {
		share := math.Log(upper/k) / math.Log(upper/float64(Levels[above-1].K))
		value += share * (valueOf(&c.curves[above-1]) - value)
	}
	return value
}

// A measured recall may lie mostBelow under the stated one, and mostAbove over it.
const mostBelow, mostAbove = 0.005, 0.02

// margin returns how far above the stated recall a plan aims, as its curve comes from a sample with
// this standard error. That is two errors, but no more than half of what it may exceed it by,
// unless the lower end would then be within two errors: too high a recall only costs time.
func margin(standardError float64) float64 {
	return max(min(2*standardError, mostAbove/2), 2*standardError-mostBelow)
}
