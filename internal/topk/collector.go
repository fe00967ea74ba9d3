// Package topk collects the best k rows for a query: bounds go in, and exact scores come out.
//
// A search structure offers each row that it cannot rule out to a [Collector], with a lower and
// an upper bound on its score. The k-th best lower bound is the threshold, which every row of
// the answer reaches. Rows wait while the threshold rises. Those whose upper bound still reaches
// it are then scored by package metric, the most promising first. So the answer is that of a
// plain scan, however loose the bounds are.
package topk

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/store"
)

// Request is what a search asks of a query.
type Request struct {
	K      int               // the most hits wanted, at least 1
	Floor  float64           // the least score wanted
	Filter func(id int) bool // nil allows all rows
	Subset *store.Subset     // nil allows all rows
	Recall float64           // 0 if the caller stated none
}

// Strategy says how a query was answered. nn.Strategy has the same values.
type Strategy int

// The strategies.
const (
	Exact Strategy = iota
	SignatureScan
	HashTables
	Partitions
)

// Collector is one query and the best rows that have been found for it. It shares its block's
// memory, so all the collectors of a block belong to one goroutine.
//
// A row comes in by Offer, with bounds, and waits in pending for Settle; or by Score, which scores
// it at once. A row that is scored goes to Keep.
type Collector struct {
	metric.Point // the query's vector, in the store's form
	Request
	*Block

	// Threshold is a score that every row of the answer reaches. It only rises.
	Threshold float64

	Self   store.Place // the query's own row, which is left out, or store.Nowhere
	After  int         // in a self-join only higher IDs are wanted; otherwise -1
	Number int         // the query's position in its batch

	// Signature is that of a stored query, from a scan.Signer. Otherwise it is nil.
	Signature []uint64

	Strategy Strategy
	Examined int // rows scored exactly
	Offered  int // wanted rows that were offered and reached the threshold of the time

	best    []Hit       // scored rows; once there are K, a heap with the worst first
	lows    []float64   // lower bounds of distinct rows; see raise
	pending []candidate // offered rows that are not scored yet, with their upper bounds
	pruneAt int         // the length of pending at which to drop those below the threshold

	vector vectorBuffers
	listed store.Subset // memory for RestrictTo
}

// Restart forgets the rows seen so far, so that they may be offered again. It keeps the threshold
// that they proved, and their count in Examined.
func (c *Collector) Restart() {
	c.best = c.best[:0]
	c.lows = c.lows[:0]
	c.pending = c.pending[:0]
	c.Strategy = Exact
	c.Offered = 0
	c.pruneAt = 0
}

// Allows reports whether a row is live, is in the subset, passes the filter and is not the
// query itself. Unlike Wants, it does not depend on how far a join has come.
func (c *Collector) Allows(segment, slot int) bool {
	return c.Self != store.PlaceOf(segment, slot) &&
		c.Rows.Alive(segment, slot) &&
		(c.Subset == nil || c.Subset.Has(segment, slot)) &&
		(c.Filter == nil || c.Filter(c.Rows.Segments[segment].IDs[slot]))
}

// Wants reports whether a row may be in the answer, whatever its score.
func (c *Collector) Wants(segment, slot int) bool {
	if c.After >= 0 && c.Rows.Segments[segment].IDs[slot] <= c.After {
		return false
	}
	if c.Skip != nil && c.Skip(c.Number, store.PlaceOf(segment, slot)) {
		return false
	}
	return c.Allows(segment, slot)
}

// Beaten reports whether a row with this ID and at most this score is out. Unlike a comparison with
// the threshold, it also rules out a row that could only tie with the K-th best and lose on its ID.
func (c *Collector) Beaten(id int, high float64) bool {
	if high < c.Threshold {
		return true
	}
	return len(c.best) == c.K && !Hit{id, high}.before(c.best[0])
}

// KeyThreshold returns the key that a row needs; see metric.Kind.KeyOf.
func (c *Collector) KeyThreshold() float64 { return c.Kind.KeyOf(c.Threshold) }

// Limited reports whether K leaves any rows out. If not, the threshold stays at the floor.
func (c *Collector) Limited() bool { return c.K < c.Rows.Live }

// Kept returns the number of scored rows that are in the answer so far.
func (c *Collector) Kept() int { return len(c.best) }

// Offer takes a row whose exact score lies in [low, high], unless it is not wanted. A row must
// be offered or scored at most once.
func (c *Collector) Offer(segment, slot int, low, high float64) {
	if high >= c.Threshold && c.Wants(segment, slot) {
		c.OfferWanted(segment, slot, low, high)
	}
}

// OfferWanted is Offer for a caller that has asked Wants already.
func (c *Collector) OfferWanted(segment, slot int, low, high float64) {
	if !(high >= c.Threshold) { // below it, or NaN
		return
	}
	// Bounds are padded, so they never show that a row can only tie. The metric's highest score does.
	if c.Threshold >= c.highest && c.Beaten(c.Rows.Segments[segment].IDs[slot], c.highest) {
		return // one of many identical rows
	}
	c.Offered++
	c.pending = append(c.pending, candidate{store.PlaceOf(segment, slot), high})
	if low > c.Threshold && c.Limited() {
		c.raise(low)
	}
	if len(c.pending) >= c.pruneAt {
		c.prune()
		if len(c.pending) >= c.maxPending() {
			c.Settle()
		}
		// The list must grow by half before the next pass, so pruning costs O(1) for each offer.
		c.pruneAt = len(c.pending)*3/2 + 24
	}
}

// maxPending returns how many rows may wait to be scored. Waiting pays only while later rows
// can raise the threshold.
func (c *Collector) maxPending() int {
	if !c.Limited() {
		return 64
	}
	return max(256, 4*min(c.K, math.MaxInt/4)) // the min keeps the product from overflowing
}

// HeapedK is the largest K whose lower bounds are kept as a heap. More are cheaper to collect
// and to select from now and then.
const HeapedK = 48

// raise records one more row that is known to score at least low, which is above the threshold.
// Once K rows have such bounds, the least of the K best is a threshold.
//
// Up to HeapedK, c.lows is a list until it has K bounds, and then a heap with the least first. For
// a larger K it stays a list, which is cut back to its K best whenever it has a quarter more.
func (c *Collector) raise(low float64) {
	switch {
	case c.K > HeapedK:
		c.lows = append(c.lows, low)
		if len(c.lows) > c.K+c.K/4 {
			c.Threshold = max(c.Threshold, KeepLargest(c.lows, c.K))
			c.lows = c.lows[:c.K]
		}
		return
	case len(c.lows) == c.K: // the root is at most the threshold, and so below low
		replaceLeast(c.lows, low)
	default:
		c.lows = append(c.lows, low)
		if len(c.lows) < c.K {
			return
		}
		slices.Sort(c.lows) // which makes it a heap
	}
	if c.lows[0] > c.Threshold {
		c.Threshold = c.lows[0]
	}
}

// prune drops the pending rows that the threshold has passed.
func (c *Collector) prune() {
	pending, threshold := c.pending, c.Threshold
	// Every row is written, and the next one overwrites it unless it stays.
	n := 0
	for _, p := range pending {
		pending[n] = p
		n += kernel.OneIf(p.Score >= threshold) // a branch here would be a coin toss
	}
	c.pending = pending[:n]
}

// Wasted returns how many rows have been scored, or are about to be, without being kept.
func (c *Collector) Wasted() int {
	c.prune()
	return c.Examined + len(c.pending) - min(c.K, len(c.best)+len(c.pending))
}

// fetchedAhead rows are on their way to the cache while one is scored.
const fetchedAhead = 3

// Settle scores the offered rows that can still be in the answer. Afterwards the threshold is
// at least the K-th best score so far.
func (c *Collector) Settle() {
	c.prune()
	pending := c.pending
	if len(pending) == 0 {
		return
	}
	// With the highest bounds first, the rows that are scored raise the threshold past the rest. If
	// all the rows fit the answer, none can push another out, and their order does not matter.
	if len(c.best)+len(pending) > c.K {
		c.candidateSorter.sort(pending)
	}
	for _, p := range pending[:min(fetchedAhead, len(pending))] {
		c.Rows.Segments[p.Key.Segment()].Prefetch(p.Key.Slot())
	}
	for i, p := range pending {
		if p.Score < c.Threshold {
			break
		}
		if i+fetchedAhead < len(pending) && pending[i+fetchedAhead].Score >= c.Threshold {
			ahead := pending[i+fetchedAhead].Key
			c.Rows.Segments[ahead.Segment()].Prefetch(ahead.Slot())
		}
		if !c.Beaten(c.Rows.ID(p.Key), min(p.Score, c.highest)) {
			c.Score(p.Key.Segment(), p.Key.Slot())
		}
	}
	c.pending = pending[:0]

	// Exact scores replace the lower bounds. A full heap of hits is a heap of scores too.
	c.lows = c.lows[:0]
	if c.Limited() {
		for _, h := range c.best {
			c.lows = append(c.lows, h.Score)
		}
	}
}

// Keep takes a wanted row with its exact score. It drops the row, or the worst one so far, if there
// are K better.
func (c *Collector) Keep(h Hit) {
	switch {
	case !(h.Score >= c.Threshold): // below it, or NaN
		return
	case len(c.best) < c.K:
		c.best = append(c.best, h)
		if len(c.best)%countedHits == 0 {
			c.Budget.spend(countedHits)
		}
		if len(c.best) < c.K {
			return
		}
		c.hitSorter.sort(c.best)
		slices.Reverse(c.best) // which makes it a heap
	case h.before(c.best[0]):
		ReplaceWorst(c.best, h)
	}
	c.Threshold = max(c.Threshold, c.best[0].Score) // there are K hits, and this is the worst
}

// Absorb takes over what another collector has found for the same query in other rows. c settles
// first, so that its threshold spares the other some scoring.
func (c *Collector) Absorb(other *Collector) {
	c.Settle()
	other.Threshold = max(other.Threshold, c.Threshold)
	other.Settle()
	for _, h := range other.best {
		c.Keep(h)
	}
	c.Examined += other.Examined
}

// Finish settles the query and returns its hits in no order. They are valid until the block
// is released.
func (c *Collector) Finish() []Hit {
	c.Settle()
	c.Budget.spend(len(c.best) % countedHits)
	return c.best
}

// Ranked is Finish with the hits best first, and ties to the lower ID.
func (c *Collector) Ranked() []Hit {
	hits := c.Finish()
	c.hitSorter.sort(hits)
	return hits
}
