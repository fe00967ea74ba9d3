package quantized

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/topk"
)

// Estimator gives one query's keys with scattered rows, under a metric of products, for a search
// that may miss a row. Its intervals are likely and not proved, which makes them about √cols/4
// times narrower. The zero value is ready for Start.
type Estimator struct {
	collector *topk.Collector
	queries   []query // the query as rounded for each frame that has been met
	rounder   rounder

	// kernel.ListCodes sums four rows at least. The list stays all zeros, and Estimate passes the
	// bytes from its one row on.
	list [4 + kernel.ListAhead]int32
	sums [4]int32
}

// Start turns to a query. With nil it drops the last one.
func (e *Estimator) Start(q *topk.Collector) {
	for i := range e.queries {
		e.queries[i] = query{bytes: e.queries[i].bytes}
	}
	e.queries = e.queries[:0]
	e.collector = q
}

// likelyError is three standard deviations of a rounding error, in steps: an error that is uniform
// over one step has the deviation 1/√12.
const likelyError = 0.87

// Estimate returns the key of a row that has codes, and a radius that its error seldom exceeds.
func (e *Estimator) Estimate(c *Codes, segment, slot int) (key, radius float64) {
	q := e.queryFor(c)
	if !q.bounded {
		key = q.Kind.KeyOf(q.Peek(segment, slot))
		return key, metric.Slop * math.Abs(key)
	}
	kernel.ListCodes(kernel.Times, c.bytes[slot*c.stride:], c.stride, e.list[:], q.bytes, e.sums[:])
	b := &c.bounds[slot]
	step := float64(b.Scale)
	bias := float64(b.Bias)
	key = float64(e.sums[0]+q.offset)*step*q.scale + bias + q.shift
	// If the errors of the values are independent, a·(b − b̃) deviates by ‖a‖ times the
	// deviation of one, and (a − ã)·b̃ likewise. The other terms are as in query.bounds.
	radius = likelyError*(q.norm*step+q.scale*float64(b.Size)) + q.margin - 2*metric.Slop*bias
	return key, radius
}

// queryFor returns the query as rounded for the codes' frame, rounding it the first time.
func (e *Estimator) queryFor(c *Codes) *query {
	for i := range e.queries {
		if e.queries[i].frame == c.frame {
			return &e.queries[i]
		}
	}
	n := len(e.queries)
	e.queries = slices.Grow(e.queries, 1)[:n+1] // it keeps the buffer of an earlier query
	e.queries[n].set(&e.rounder, e.collector, c)
	return &e.queries[n]
}

// Prefetch starts to load what Estimate reads of a row.
func (c *Codes) Prefetch(slot int) {
	const line = 64
	// A row may start 4 bytes before the end of a cache line, and so reach into one more.
	kernel.Prefetch(c.bytes[slot*c.stride:][:c.stride+line-4])
	kernel.Prefetch(format.Cast[float32](c.bounds[slot:][:1]))
}

// Holds reports whether a row has codes, and so is no outlier.
func (c *Codes) Holds(slot int) bool { return c.bounds[slot] != leftOut }

// ScanOutliers gives a query the rows that have no codes.
func (c *Codes) ScanOutliers(q *topk.Collector, segment int) {
	if c.outliers.Len() > 0 {
		c.outliers.Scan(q, segment, 0, c.rows)
	}
}
