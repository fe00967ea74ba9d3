package partition

// A calibration vouches only for queries like its own. A query is novel if it lies further than
// most of those from the centres or from its neighbours, or nearer to the rows' mean, as a
// mixture does. Its efforts are then divided, so that it goes further. The calibration's own
// queries are treated alike, so its curves allow for the ordinary ones that look novel.

import (
	"math"
	"slices"
)

// usualKeys describes the lower tail of the calibration's queries in some key. The zero value,
// for too few queries, finds nothing novel.
type usualKeys struct {
	low  float64 // one query in lowShare has a lower key
	tail float64 // and one in rareShare has a key that is lower by more than this
}

const lowShare, rareShare = 5, 33

// A query's efforts are halved firstDoublings times as its key goes down the tail, and then
// laterDoublings times for each further length of the tail. The case nn/partitions-unlike of
// internal/compare sets both.
const firstDoublings, laterDoublings = 0.7, 1.75

// leastKeys are the fewest that tell the two quantiles apart.
const leastKeys = 16

// tailOf finds the two quantiles of some keys.
func tailOf(keys []float32) usualKeys {
	if len(keys) < leastKeys {
		return usualKeys{}
	}
	sorted := slices.Sorted(slices.Values(keys))
	low := float64(sorted[len(keys)/lowShare])
	rare := float64(sorted[len(keys)/rareShare])
	const leastTail = 1e-9 // where the keys are all alike, any lower one is very novel
	return usualKeys{low, max(low-rare, leastTail)}
}

// handoverKey returns the key with the first centre above which a query is rather like the rows
// than like the caller's samples. That is where the keys of rows begin, but it leaves the samples
// nine tenths of their own kind, and takes the highest one in rareShare.
func handoverKey(rows, samples *tally) float64 {
	last := len(samples.centreKeys) - 1
	if last < 0 {
		return math.Inf(1)
	}
	sorted := slices.Sorted(slices.Values(samples.centreKeys))
	high := float64(sorted[last-last/10])
	rarelyPassed := float64(sorted[last-last/rareShare])
	ofRows := tailOf(rows.centreKeys)
	return clamp(ofRows.low-ofRows.tail, high, rarelyPassed)
}

// novelty returns how often the effort of a query with this key is halved.
func (u usualKeys) novelty(key float64) float64 {
	if !(key < u.low) || u.tail == 0 {
		return 0
	}
	tails := (u.low - key) / u.tail
	return firstDoublings*min(tails, 1) + laterDoublings*max(tails-1, 0)
}

// usual is what a query is compared with: the squared lengths of others in the space, and their
// keys with their first centres and with their k-th neighbours.
type usual struct{ square, centre, last usualKeys }

// usualOf returns what is usual among a tally's queries at a level.
func (t *tally) usualOf(level int) usual {
	return usual{tailOf(t.squares), tailOf(t.centreKeys), tailOf(t.lastKeys[level])}
}

// novelty returns how often the efforts of a query that has a threshold are halved.
func (q *query) novelty() float64 {
	bySquare := q.plan.usual.square.novelty(q.square())
	byCentre := q.plan.usual.centre.novelty(q.standing(q.centreKey))
	byNeighbour := q.plan.usual.last.novelty(q.standing(q.threshold()))
	return max(bySquare, byCentre, byNeighbour)
}

// square returns the query's squared distance from the rows' mean. Under Dot it is always 1.
func (q *query) square() float64 {
	if !q.byDistance {
		return 1
	}
	return float64(q.rounded.Square)
}

// standing returns a key of the space in the form in which it is compared with other queries'.
// Products vary by factors, with how well a query is aligned with the rows, so they go on a scale
// that is logarithmic away from zero.
func (q *query) standing(key float64) float64 {
	if q.byDistance {
		return key
	}
	const linearBelow = 0.05
	return math.Asinh(key / linearBelow)
}
