package index

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/similarity"
)

// 16-bit sums rule out little if rows are long, as the slack grows with the terms, or if one
// column outweighs the rest. When trialQueries in a row fare so, and minCrowd more wait,
// it pays to lay the part out in float64 for those.
const trialQueries, minCrowd = 3, 8

// scanPart searches one part of a sparse segment.
func (w *Worker) scanPart(ctx context.Context, queries []Query, seg int, p *part) error {
	w.bounded = w.bounded[:0]
	for i := range queries {
		if q := &queries[i]; q.after < w.Segments[seg].IDs[p.hi-1] {
			w.bounded = append(w.bounded, q)
		}
	}
	for i, q := range w.bounded[:trialQueries*kernel.OneIf(len(w.bounded) >= trialQueries+minCrowd)] {
		before := q.wasted()
		if err := w.scanSums(ctx, w.bounded[i:i+1], seg, p); err != nil {
			return err
		}
		if q.wasted()-before < p.rows/(crowdedShare+min(crowdedShare, len(q.Ind)/32)) {
			return w.scanSums(ctx, w.bounded[i+1:], seg, p)
		}
		if i+1 == trialQueries {
			return w.scanPairwise(ctx, w.bounded[i+1:], seg, p)
		}
	}
	return w.scanSums(ctx, w.bounded, seg, p)
}

// wasted returns how many rows have been, or are about to be, scored and not kept.
func (q *Query) wasted() int {
	q.prune()
	return q.Examined + len(q.pending) - min(q.K, len(q.best)+len(q.pending))
}

// scanPairwise offers a part's rows by the bounds that Pairwise promises.
func (w *Worker) scanPairwise(ctx context.Context, queries []*Query, seg int, p *part) error {
	const run = 1024 // rows at a time
	s, asked := w.Segments[seg], matrix.Matrix{Rows: len(queries), Cols: w.width, Form: matrix.Sparse, Ptr: []int{0}}
	for _, q := range queries {
		asked.Ptr = append(asked.Ptr, asked.Ptr[len(asked.Ptr)-1]+len(q.Ind))
	}
	asked.Ind, asked.Val = memory.Make[int](asked.Entries()), memory.Make[float64](asked.Entries())
	for i, q := range queries {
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
		for i, q := range queries {
			q.offerNear(seg, lo, scores.RawRowView(i))
		}
	}
	return nil
}

var builtIn = [...]similarity.Metric{
	metric.Cosine: similarity.Cosine{}, metric.Jaccard: similarity.Jaccard{}, metric.L2: similarity.L2{}, metric.Dot: similarity.Dot{},
}

// offerNear offers the rows from first on, given their scores from Pairwise.
func (q *Query) offerNear(seg, first int, scores []float64) {
	kind, sizes := q.w.Kind, q.w.Segments[seg].Sizes[first:][:len(scores)]
	for j, score := range scores {
		reach := 2e-12
		switch {
		case sizes[j] == metric.OutOfRange || q.Size == metric.OutOfRange:
			score, reach = 0, math.Inf(1)
		case kind == metric.L2:
			reach *= -score
		case kind == metric.Dot:
			reach *= math.Sqrt(q.Size * sizes[j])
		}
		if score+reach >= q.Bar {
			q.offer(seg, first+j, score-reach, score+reach)
		}
	}
}
