package quantized

// Bytes rule out too little when rows come in improving order, or when they differ by far less
// than their lengths, as in tight clusters or with one dominant column. A query that offers too
// many rows first gets a threshold from a sample of the whole segment, which cures the former.
// If that fails, it computes the key in float64, whose rounding is then the only error.

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/topk"
)

// stage says how a query is being answered.
type stage int

const (
	byBytes    stage = iota
	sampled          // by bytes, with a threshold from a sample
	byProducts       // by float64 products
)

const (
	// Products cost less than bytes once one row in wastedShare is offered and not kept.
	wastedShare = 12

	// A sample helps only if the segment has this many rows for each of the K.
	rowsPerSampledHit = 256

	// productRows are multiplied at a time.
	productRows = 256
)

// review moves a query on to a later stage, if one can help, when the block [lo, hi) wasted too
// many offers. It reports whether the query's test may have changed.
func (s *scanner) review(q *query, lo, hi int) bool {
	before := q.wasted
	q.wasted = q.Offered - q.Kept()
	wasted := q.wasted - before
	if q.Limited() { // any scan wastes a few offers for each of the K
		wasted -= 4 * q.K
	}
	// A segment's first block is not judged, as the threshold may only be starting to rise there.
	switch {
	case lo == 0 || wasted <= (hi-lo)/wastedShare || q.stage == byProducts:
		return false
	case q.stage == byBytes && q.K < s.rows/rowsPerSampledHit:
		q.stage = sampled
		s.sampleThreshold(q)
	case !q.Kind.UsesMinima(): // a sum of minima is no product, so Jaccard stays with bytes
		q.stage = byProducts
	}
	return true
}

// sampleThreshold raises the threshold to the K-th best score among √(K·rows) evenly spaced
// rows. About as many rows of the segment then reach it, which balances the two costs. The sampled
// rows are not taken, as the scan offers each in its turn.
func (s *scanner) sampleThreshold(q *query) {
	s.scores = s.scores[:0]
	step := int(math.Sqrt(float64(s.rows / q.K)))
	for slot := s.rows - 1; slot >= 0; slot -= step {
		if q.Wants(s.segment, slot) {
			s.scores = append(s.scores, q.Peek(s.segment, slot))
		}
	}
	if len(s.scores) >= q.K {
		q.Threshold = max(q.Threshold, topk.KeepLargest(s.scores, q.K))
	}
}

// productScratch is a scanner's memory for the later stages.
type productScratch struct {
	scores   []float64     // of a sample
	members  []int         // the queries that go by products
	vectors  []float64     // their vectors a
	packed   linalg.Packed // the vectors b of up to productRows rows
	products []float64     // a·b, a row for each member
	squares  []float64     // ‖b‖² of each row in packed; NaN for an outlier
}

// scanProducts takes the queries that go by products over the slots [lo, hi), but for the
// outliers.
func (s *scanner) scanProducts(ctx context.Context, lo, hi int) error {
	s.members = s.members[:0]
	for i := range s.queries {
		if s.queries[i].stage == byProducts {
			s.members = append(s.members, i)
		}
	}
	if len(s.members) == 0 {
		return nil
	}
	rows := s.queries[0].Rows
	kind, cols := rows.Kind, rows.Cols
	seg := rows.Segments[s.segment]
	a := linalg.Wrap(len(s.members), cols, memory.Sized(&s.vectors, len(s.members)*cols))
	for i, member := range s.members {
		copy(a.Row(i), s.rounder.centreQuery(kind, s.frame, &s.queries[member].Point))
	}
	for ; lo < hi; lo += productRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		n := min(productRows, hi-lo)
		centred := s.rounder.centre(kind, s.frame, seg.Rows.From(lo), seg.Sizes[lo:lo+n])
		for j := range memory.Sized(&s.squares, n) {
			s.squares[j] = s.rounder.centred[j].Squares
			if s.bounds[lo+j] == leftOut {
				s.squares[j] = math.NaN() // which reaches no threshold
			}
		}
		products := linalg.Wrap(a.Rows, n, memory.Sized(&s.products, a.Rows*n))
		s.packed.PackT(linalg.Wrap(n, cols, centred))
		s.packed.Mul(products, a)
		for i, member := range s.members {
			s.offerProducts(&s.queries[member], lo, kernel.Dot(a.Row(i), a.Row(i)), products.Row(i))
		}
	}
	return nil
}

// offerProducts offers the rows from first on, given their products with the query's vector a, and
// ‖a‖². A product's rounding is bounded through ‖a‖‖b‖ ≤ (‖a‖² + ‖b‖²)/2,
// which splits a key's error into the query's margin and a multiple of the row's ‖b‖².
func (s *scanner) offerProducts(q *query, first int, square float64, products []float64) {
	const underflow = 1e-290
	rounding := metric.SumRounding(len(q.Val))
	perSquare, constant := q.Kind.KeyTerms()
	shift := perSquare*square + constant
	margin := rounding*(square+constant) + underflow
	if !q.Kind.IgnoresShift() { // under Dot the shift is a·centre, which set has computed
		shift = q.shift
		margin += q.margin
	}
	squares := s.squares[:len(products)]
	for j := 0; ; j++ {
		// The kernel skips rows with key + 2·radius below the threshold. The second radius covers the
		// rounding of this test itself.
		need := q.KeyThreshold() - shift - 2*margin
		j += kernel.FirstReaching(products[j:], squares[j:], perSquare+2*rounding, need)
		if j == len(products) {
			return
		}
		key := products[j] + perSquare*squares[j] + shift
		radius := margin + rounding*squares[j]
		q.Offer(s.segment, first+j, q.Kind.ScoreOf(key-radius), q.Kind.ScoreOf(key+radius))
	}
}
