package planner

// A short search finds the neighbours of an ordinary query far more often than those of some
// queries that look ordinary, and no test tells the two kinds apart well enough to send only the
// second further. But their recalls converge as the search grows longer. So each level has a least
// search, from which on they keep up, and a lower stated recall is raised to that one's.
//
//   - The mean of two rows has its neighbours in two distant cells. Such mixtures are traced.
//   - Queries of a kind that the index lacks all have much the same few neighbours, so that the
//     luck of one row decides the recall of all. No sample shows that, and the least recalls for it
//     are fixed. The case nn/partitions-unlike of internal/compare sets them.

import "slices"

const (
	// The recall of unlike queries may lie unlikeShortfall below the stated one.
	unlikeShortfall = 0.05

	// hubRecall is the least for any k where a few rows are the nearest to most queries, as under Dot
	// the longest rows can be. The calibration has then seen little of the other cells.
	hubRecall = 0.9
)

// fixedRecalls are the least on any rows, by level. Below 0.8 noise falls behind too. They are
// higher at the first levels, where one row is much of an answer.
var fixedRecalls = [len(Levels)]float64{0.9, 0.85, 0.8, 0.8, 0.8, 0.8, 0.8}

// leastRecall returns that of a k up to the last level's. Between two levels it is the higher of
// theirs, as it can fall at once: among rows with five copies each, a k of 5 is like a k of 1.
func (c *Calibration) leastRecall(k int) float64 {
	above, _ := c.levelFor(float64(k))
	least := c.curves[above].leastRecall
	if k < Levels[above].K {
		least = max(least, c.curves[above-1].leastRecall)
	}
	return least
}

// AllowForUnlike adapts the least search of each level to the rows, from two finished tallies.
func (c *Calibration) AllowForUnlike(heldOut, mixtures *Tally) {
	hubs := heldOut.hasHubs()
	for l := range c.curves {
		cv := &c.curves[l]
		if hubs {
			cv.leastRecall = max(cv.leastRecall, hubRecall)
		}
		if counts := &mixtures.Levels[l]; counts.Queries > 0 {
			cv.mixed = new(curve)
			cv.mixed.setRecalls(counts, Levels[l].K)
			cv.leastRecall = c.leastForMixtures(Levels[l].K)
		}
	}
}

// hasHubs reports whether the queries share their nearest rows with many others.
func (t *Tally) hasHubs() bool {
	distinct := slices.Compact(slices.Sorted(slices.Values(t.Nearest)))
	const queriesPerHub = 8 // it is 20 for images under Dot, and about 1.1 under distances
	return queriesPerHub*len(distinct) < len(t.Nearest)
}

// leastForMixtures returns the lowest stated recall from which on the plans for ordinary queries
// suffice for mixtures, but at most 0.99. Where no plan does, mixtureLimit raises that one's limit.
func (c *Calibration) leastForMixtures(k int) float64 {
	least := c.leastRecall(k)
	for percent := 98; float64(percent)/100 >= least; percent-- {
		recall := float64(percent) / 100
		p, ok := Goal{Calibration: c, K: k, Recall: recall, Stored: true}.Plan()
		if ok && p.Limit < c.mixtureLimit(k, recall, p.Allowance) {
			return float64(percent+1) / 100
		}
	}
	return least
}

// mixtureLimit returns the least limit under which mixtures come near a stated recall.
func (c *Calibration) mixtureLimit(k int, recall float64, allowance int) float64 {
	needed := recall - unlikeShortfall
	return effortAt(c.between(float64(k), func(cv *curve) float64 {
		if cv.mixed == nil {
			return 0
		}
		// In tight clusters a mixture finds all its neighbours or none, and the error is larger.
		const leastMargin = 0.015
		return cv.mixed.binOf(needed+max(cv.mixed.standardError(needed), leastMargin), allowance)
	}))
}
