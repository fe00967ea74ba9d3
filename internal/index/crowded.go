package index

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
)

// crowding says how a query fares with a segment's codes. Bytes rule out too
// little when rows come in improving order, or differ by far less than their
// lengths, as in tight clusters or with one dominant column.
type crowding int

const (
	uncrowded crowding = iota
	seeded             // the bar was raised from a sample of the whole segment
	crowded            // and that did not help, so float64 products replace the bytes
)

// crowdedShare is the share of the rows offered at which products cost less.
const crowdedShare = 12

// review moves q on if the last block, of so many rows, offered too many.
func (q *Query) review(seg, rows int, first bool) {
	e := &q.coded
	wasted := q.offered - len(q.best) - e.wasted
	if e.wasted += wasted; q.K < q.w.live {
		wasted -= 4 * q.K
	}
	switch {
	case first || wasted <= rows/crowdedShare:
	case e.crowding == uncrowded && q.K < len(q.w.Segments[seg].IDs)/256:
		e.crowding = seeded
		q.seed(seg)
	case q.w.Kind != metric.Jaccard:
		e.crowding = crowded
	}
}

// seed raises the bar to the K-th best score in a sample of the segment.
func (q *Query) seed(seg int) {
	w, s := q.w, q.w.Segments[seg]
	w.scores = w.scores[:0]
	step := int(math.Sqrt(float64(len(s.IDs) / q.K)))
	for slot := len(s.IDs) - 1; slot >= 0; slot -= step {
		if q.Wants(seg, slot) {
			w.scores = append(w.scores, w.Kind.Score(&q.Point, s.load(new(metric.Point), slot, &w.wide)))
		}
	}
	if len(w.scores) >= q.K {
		q.Bar = max(q.Bar, keepLargest(w.scores, q.K))
	}
}

// productScratch is a worker's memory for crowded queries.
type productScratch struct {
	crowd        []*Query
	packed       linalg.Packed
	left, scores []float64
	squares      []float64 // of each row in packed; NaN for an outlier
}

const productRows = 256

// scanProducts searches the slots [lo, hi), less the outliers, for w.crowd. It
// computes the key that codes describes in float64, whose rounding is then the
// only error.
func (w *Worker) scanProducts(ctx context.Context, seg, lo, hi int) error {
	s, c := w.Segments[seg], w.Segments[seg].codes
	a := linalg.Wrap(len(w.crowd), w.cols, memory.Sized(&w.left, len(w.crowd)*w.cols))
	for i, q := range w.crowd {
		copy(a.Row(i), c.queryVector(q))
	}
	for ; lo < hi; lo += productRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		n := min(productRows, hi-lo)
		b := linalg.Wrap(n, w.cols, c.centred(w.Kind, s.Rows.From(lo), s.Sizes[lo:lo+n], &w.coder))
		for j := range memory.Sized(&w.squares, n) {
			if w.squares[j] = w.coder.moves[j].Squares; c.bounds[lo+j].Bias == leftOut.Bias {
				w.squares[j] = math.NaN()
			}
		}
		products := linalg.Wrap(a.Rows, n, memory.Sized(&w.scores, a.Rows*n))
		w.packed.PackT(b)
		w.packed.Mul(products, a)
		for i, q := range w.crowd {
			q.offerProducts(seg, lo, kernel.Dot(a.Row(i), a.Row(i)), products.Row(i))
		}
	}
	return nil
}

// offerProducts offers the rows from first on, given their products with the
// query's vector and that vector's squared length.
func (q *Query) offerProducts(seg, first int, own float64, products []float64) {
	const underflow = 1e-290
	e, rounding := &q.coded, sumRounding(q.w.cols)
	shift, perSquare := -own/2, -0.5
	margin := rounding*own + underflow
	switch q.w.Kind {
	case metric.Cosine:
		shift, margin = 1+shift, margin+rounding
	case metric.Dot: // ‖a‖‖b‖ is at most half the sum of their squares
		shift, perSquare, margin = e.shift, 0, margin+e.margin
	}
	need, squares := q.neededKey()-shift-2*margin, q.w.squares[:len(products)]
	for j := 0; ; j++ {
		if j += kernel.FirstReaching(products[j:], squares[j:], perSquare+2*rounding, need); j == len(products) {
			return
		}
		mid, reach := products[j]+perSquare*squares[j]+shift, margin+rounding*squares[j]
		q.offerKeys(seg, first+j, mid-reach, mid+reach)
		need = q.neededKey() - shift - 2*margin
	}
}
