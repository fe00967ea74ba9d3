package planner

import "slices"

// Usual is what a query is compared with: the lower tails of three of a tally's lists.
//
// A query is novel if it lies further than most from the centres or from its neighbours, or nearer
// to the rows' mean, as a mixture does. Its efforts are then divided, so that it goes further. The
// calibration's own queries are treated alike, so its curves allow for those that look novel.
type Usual struct{ square, centre, last tail }

// Usual returns what is usual among a tally's queries at a level.
func (t *Tally) Usual(level int) Usual {
	return Usual{tailOf(t.Squares), tailOf(t.CentreKeys), tailOf(t.LastKeys[level])}
}

// Novelty returns how often the efforts of a query with these values are halved.
func (u *Usual) Novelty(square, centreKey, lastKey float64) float64 {
	return max(u.square.novelty(square), u.centre.novelty(centreKey), u.last.novelty(lastKey))
}

// UsualAt returns what is usual among queries for k rows.
func (c *Calibration) UsualAt(k float64) Usual {
	at := c.curves[0].usual // only the last keys depend on k
	above, measured := c.levelFor(k)
	if !measured || c.curves[above].usual.last.length == 0 {
		at.last = tail{} // too few queries went so deep
		return at
	}
	at.last.start = c.between(k, func(cv *curve) float64 { return cv.usual.last.start })
	at.last.length = c.between(k, func(cv *curve) float64 { return cv.usual.last.length })
	return at
}

// tail is the lower tail of some values. The zero value, for too few of them, finds nothing novel.
type tail struct {
	start  float64 // one value in lowShare is lower
	length float64 // and one in rareShare is lower by more than this
}

const lowShare, rareShare = 5, 33

// leastValues are the fewest that tell the two quantiles apart.
const leastValues = 16

func tailOf(values []float32) tail {
	if len(values) < leastValues {
		return tail{}
	}
	sorted := slices.Sorted(slices.Values(values))
	low := float64(sorted[len(values)/lowShare])
	rare := float64(sorted[len(values)/rareShare])
	const leastLength = 1e-9 // where the values are all alike, any lower one is very novel
	return tail{low, max(low-rare, leastLength)}
}

// A query's efforts are halved firstHalvings times as its value goes down the tail, and then
// laterHalvings times for each further length of it. The case nn/partitions-unlike of
// internal/compare sets both.
const firstHalvings, laterHalvings = 0.7, 1.75

func (t tail) novelty(value float64) float64 {
	if !(value < t.start) || t.length == 0 {
		return 0
	}
	lengths := (t.start - value) / t.length
	return firstHalvings*min(lengths, 1) + laterHalvings*max(lengths-1, 0)
}

// HandoverKey returns the key with the first centre above which a query may be like the rows rather
// than like the caller's samples. That is where the rows' tail ends. But if the samples lie far
// from the centres, so that the rows' plans would take them too far, it is kept where from one in
// rareShare to one in ten of them lie above it.
func HandoverKey(rows, samples *Tally) float64 {
	ofRows := tailOf(rows.CentreKeys)
	key := ofRows.start - ofRows.length
	sorted := slices.Sorted(slices.Values(samples.CentreKeys))
	last := len(sorted) - 1
	if last < 0 || float64(sorted[last/2]) >= ofRows.start {
		return key
	}
	lowest := float64(sorted[last-last/10])
	highest := float64(sorted[last-last/rareShare])
	return min(max(key, lowest), highest)
}
