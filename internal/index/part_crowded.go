package index

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/similarity"
)

// The slack of a 16-bit sum grows with its terms, so from longQuery entries on it may rule
// out little. Then minLongQueries such queries repay laying the part out in float64.
const longQuery, minLongQueries = 400, 8

// scanPart searches one part of a sparse segment. The first two long queries show how the
// others will fare.
func (w *Worker) scanPart(ctx context.Context, queries []Query, seg int, p *part) error {
	w.crowd, w.bounded = w.crowd[:0], w.bounded[:0]
	for i := range queries {
		switch q := &queries[i]; {
		case q.after >= w.Segments[seg].IDs[p.hi-1]:
		case len(q.Ind) >= longQuery:
			w.crowd = append(w.crowd, q)
		default:
			w.bounded = append(w.bounded, q)
		}
	}
	for tried := 0; tried < 2 && len(w.crowd) > minLongQueries; tried++ {
		q := w.crowd[0]
		before := q.Examined - len(q.best)
		if err := w.scanSums(ctx, w.crowd[:1], seg, p); err != nil {
			return err
		}
		q.Settle()
		if w.crowd = w.crowd[:copy(w.crowd, w.crowd[1:])]; q.Examined-len(q.best)-before < p.rows/(2*crowdedShare) {
			break
		}
		if tried == 1 {
			if err := w.scanPairwise(ctx, seg, p); err != nil {
				return err
			}
			w.crowd = w.crowd[:0]
		}
	}
	w.bounded = append(w.bounded, w.crowd...)
	return w.scanSums(ctx, w.bounded, seg, p)
}

// scanPairwise offers a part's rows to w.crowd by the bounds that Pairwise promises.
func (w *Worker) scanPairwise(ctx context.Context, seg int, p *part) error {
	const run = 1024 // rows at a time
	s, asked := w.Segments[seg], matrix.Matrix{Rows: len(w.crowd), Cols: w.width, Form: matrix.Sparse, Ptr: []int{0}}
	for _, q := range w.crowd {
		asked.Ptr = append(asked.Ptr, asked.Ptr[len(asked.Ptr)-1]+len(q.Ind))
	}
	asked.Ind, asked.Val = matrix.Unset[int](asked.Entries()), matrix.Unset[float64](asked.Entries())
	for i, q := range w.crowd {
		copy(asked.Ind[asked.Ptr[i]:], q.Ind)
		copy(asked.Val[asked.Ptr[i]:], q.Val)
	}
	ctx = parallel.WithProgress(parallel.WithWorkers(ctx, 1), nil)
	for lo := p.lo; lo < p.hi; lo += run {
		rows := s.Rows.Slice(lo, min(p.hi, lo+run))
		rows.Cols = w.width
		scores, err := similarity.Pairwise(ctx, builtIn[w.Kind], asked.CSR(), rows.CSR())
		if err != nil {
			return err
		}
		for i, q := range w.crowd {
			for j, score := range scores.RawRowView(i) {
				q.offerNear(seg, lo+j, score)
			}
		}
	}
	return nil
}

var builtIn = [...]similarity.Metric{
	metric.Cosine: similarity.Cosine{}, metric.Jaccard: similarity.Jaccard{}, metric.L2: similarity.L2{}, metric.Dot: similarity.Dot{},
}

// offerNear offers a row whose score from Pairwise is known.
func (q *Query) offerNear(seg, slot int, score float64) {
	reach, size := 2e-12, q.w.Segments[seg].Sizes[slot]
	switch {
	case size == metric.Wild || q.Size == metric.Wild:
		q.offer(seg, slot, math.Inf(-1), math.Inf(1))
		return
	case q.w.Kind == metric.L2:
		reach *= -score
	case q.w.Kind == metric.Dot:
		reach *= math.Sqrt(q.Size * size)
	}
	q.offer(seg, slot, score-reach, score+reach)
}
