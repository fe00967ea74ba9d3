package quantized

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/topk"
)

// query is a collector's vector, rounded for one frame.
type query struct {
	*topk.Collector
	frame   *frame
	bounded bool   // the bounds hold for this query
	bytes   []byte // padded with zeros as kernel.ListCodes asks
	offset  int32  // cancels the offset in the rows' bytes

	roundedVector
	shift  float64
	margin float64 // bounds the rounding in the shift and in the exact score

	takenOff, added float64 // by rounding, under Jaccard

	stage  stage
	wasted int // rows offered and not kept, at the last review
}

// set rounds a collector's vector for the codes.
func (q *query) set(r *rounder, collector *topk.Collector, c *Codes) {
	*q = query{Collector: collector, frame: c.frame, bytes: q.bytes}
	q.wasted = q.Offered - q.Kept()
	if !scan.Boundable(collector) {
		return
	}
	clear(memory.Sized(&q.bytes, kernel.RoundUp(c.stride, readAhead)))
	if q.Kind.UsesMinima() {
		r.roundToUnit(q.bytes, 0, q.Val, 1, c.frame.unit)
		q.takenOff, q.added = r.unitErrors(0, q.Size, c.frame.unit)
		q.scale = 1
		q.bounded = q.Size <= huge
		return
	}

	a := r.centreQuery(q.Kind, c.frame, &q.Point)
	r.round(q.bytes, 0, a, kernel.QueryLimit(), 0)
	q.roundedVector = r.rounded(0)
	q.offset = kernel.CodeOffset(kernel.Times, q.bytes[:len(a)])
	q.bounded = q.norm <= huge
	rounding := metric.SumRounding(len(a))
	if q.Kind.IgnoresShift() {
		perSquare, constant := q.Kind.KeyTerms()
		q.shift = perSquare*q.norm*q.norm + constant
		q.margin = metric.Slop*q.norm*q.norm + rounding*constant + tiny
	} else {
		q.shift = kernel.Dot(a, c.frame.centre)
		q.margin = rounding*q.norm*c.frame.centreNorm + tiny
	}
}

// test is a query's factors in the test of kernel.CodePanel.
type test struct{ perError, perSize, least float32 }

// test returns the test that every row passes whose score can reach the threshold.
func (q *query) test() test {
	switch {
	case q.stage == byProducts:
		return test{least: math.MaxFloat32}
	case q.Kind.UsesMinima():
		share := metric.OverlapShare(q.Threshold)
		return test{perSize: float32(-share), least: float32(share*q.Size - q.takenOff)}
	}
	need := min(q.KeyThreshold()-q.shift-q.margin, 8*huge*huge)
	need = max(need-metric.Slop*math.Abs(need), -math.MaxFloat32)
	return test{float32(q.norm), float32(q.residual), float32(need)}
}

// bounds returns the least and the greatest score of a row whose sum of byte products or minima
// is known, with the query's offset.
func (q *query) bounds(segment, slot int, b *kernel.CodeBound, sum int32) (low, high float64) {
	overlap := float64(sum) * float64(b.Scale) * q.scale
	bias := float64(b.Bias)
	if q.Kind.UsesMinima() {
		size := q.Rows.Segments[segment].Sizes[slot]
		least := overlap - float64(b.Error) - q.added
		most := overlap + bias + q.takenOff
		return metric.JaccardBounds(q.Size, size, least, most)
	}
	key := overlap + bias + q.shift
	radius := q.norm*float64(b.Error) + q.residual*float64(b.Size) + q.margin
	// The stored bias is too high by Slop, so that it gives an upper bound.
	return q.Kind.ScoreOf(key - radius + 2*metric.Slop*bias), q.Kind.ScoreOf(key + radius)
}

// offer offers a row that has passed the test, and reports whether it was wanted.
func (q *query) offer(segment, slot int, b *kernel.CodeBound, sum int32) bool {
	if !q.Wants(segment, slot) {
		return false
	}
	low, high := q.bounds(segment, slot, b, sum)
	q.OfferWanted(segment, slot, low, high)
	return true
}
