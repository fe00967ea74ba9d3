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
	frame   *frame // that it was rounded for
	bounded bool   // the bounds hold for this query; if not, its rows are scored one by one
	bytes   []byte // padded with zeros as kernel.ListCodes asks
	offset  int32  // cancels the offset in the rows' bytes

	roundedVector         // describes a; under Jaccard it has only a scale of 1
	shift         float64 // the query's own term of the key; see the package's comment
	margin        float64 // bounds the rounding in the shift and in the exact score

	takenOff, added float64 // by rounding, under Jaccard

	stage  stage
	wasted int // rows offered and not kept, at the last review
}

// set rounds a collector's vector for the codes, and so for any others with the same frame. It
// keeps the memory of q.bytes.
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
		q.scale = 1 // the rows' Scale has the unit
		q.bounded = q.Size <= huge
		return
	}

	a := r.centreQuery(q.Kind, c.frame, &q.Point)
	r.round(q.bytes, 0, a, kernel.QueryLimit(), 0)
	q.roundedVector = r.rounded(0)
	q.offset = kernel.CodeOffset(kernel.Times, q.bytes[:len(a)])
	q.bounded = q.norm <= huge
	rounding := metric.SumRounding(len(a))
	if q.Kind.IgnoresShift() { // the centre was taken from the query too
		perSquare, constant := q.Kind.KeyTerms()
		q.shift = perSquare*q.norm*q.norm + constant
		q.margin = metric.Slop*q.norm*q.norm + rounding*constant + tiny
	} else { // a·row = a·b + a·centre
		q.shift = kernel.Dot(a, c.frame.centre)
		q.margin = rounding*q.norm*c.frame.centreNorm + tiny
	}
}

// test is a query's factors in the test of kernel.CodePanel.
type test struct{ perError, perSize, least float32 }

// test returns the test that every row passes whose score can reach the threshold. It is the upper
// bound of query.bounds, with the row's terms on the left and the query's on the right.
// The key and the share are those of the threshold.
//
//	products  ã·b̃ + bias + ‖a‖·Error + ‖a − ã‖·Size ≥ key − shift − margin
//	minima    Σmin + row's takenOff − share·Size ≥ share·query's size − query's takenOff
func (q *query) test() test {
	switch {
	case q.stage == byProducts: // its lane in a panel must have no hits
		return test{least: math.MaxFloat32}
	case q.Kind.UsesMinima():
		share := metric.OverlapShare(q.Threshold)
		return test{perSize: float32(-share), least: float32(share*q.Size - q.takenOff)}
	}
	// Clamping keeps the right side finite in float32, and no row's left side reaches the upper clamp.
	// Slop then covers its rounding.
	need := min(q.KeyThreshold()-q.shift-q.margin, 8*huge*huge)
	need = max(need-metric.Slop*math.Abs(need), -math.MaxFloat32)
	return test{float32(q.norm), float32(q.residual), float32(need)}
}

// bounds returns the least and the greatest score of a row, given its sum of byte products or
// minima with q.offset added.
func (q *query) bounds(segment, slot int, b *kernel.CodeBound, sum int32) (low, high float64) {
	overlap := float64(sum) * float64(b.Scale) * q.scale
	bias := float64(b.Bias)
	if q.Kind.UsesMinima() {
		size := q.Rows.Segments[segment].Sizes[slot]
		least := overlap - float64(b.Error) - q.added // Error is what rounding added to the row,
		most := overlap + bias + q.takenOff           // and Bias what it took off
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
