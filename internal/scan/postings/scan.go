package postings

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/pairwise"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/topk"
)

// 16-bit sums rule out little if rows are long, as the slack grows with the terms, or if one
// column outweighs the rest. When trialQueries in a row fare so, and minCrowd more wait,
// it pays to lay the part out in float64 for those.
const trialQueries, minCrowd = 3, 8

// Scoring a listed row costs as much as scanning about listedCost.
const listedCost = 64

// scanPart searches one part of a sparse segment.
func (w *scanner) scanPart(ctx context.Context, queries []*topk.Collector, seg int, p *part) error {
	w.asking = w.asking[:0]
	for _, q := range queries {
		if scan.WantsNone(q, seg, p.lo, p.hi) {
			continue
		}
		if q.Subset != nil && len(scan.Within(q.Subset.Slots(seg), p.lo, p.hi))*listedCost < p.hi-p.lo {
			scan.ScoreListed(q, seg, scan.Within(q.Subset.Slots(seg), p.lo, p.hi))
			continue
		}
		w.asking = append(w.asking, q)
	}
	for i, q := range w.asking[:trialQueries*kernel.OneIf(len(w.asking) >= trialQueries+minCrowd)] {
		before := q.Wasted()
		if err := w.scanSums(ctx, w.asking[i:i+1], seg, p); err != nil {
			return err
		}
		if q.Wasted()-before < p.rows/(crowdedShare+min(crowdedShare, len(q.Ind)/32)) {
			return w.scanSums(ctx, w.asking[i+1:], seg, p)
		}
		if i+1 == trialQueries {
			return w.scanPairwise(ctx, w.asking[i+1:], seg, p)
		}
	}
	return w.scanSums(ctx, w.asking, seg, p)
}

// Float64 sums cost less once one row in crowdedShare is scored and not kept.
const crowdedShare = 12

// scanPairwise offers a part's rows by the bounds that Pairwise promises.
func (w *scanner) scanPairwise(ctx context.Context, queries []*topk.Collector, seg int, p *part) error {
	const run = 1024 // rows at a time
	kind, width := queries[0].Kind, queries[0].Width
	var sizes []float64
	s, asked := queries[0].Rows.Segments[seg], matrix.Matrix{Rows: len(queries), Cols: width, Form: matrix.Sparse, Ptr: []int{0}}
	for _, q := range queries {
		asked.Ptr = append(asked.Ptr, asked.Ptr[len(asked.Ptr)-1]+len(q.Ind))
	}
	asked.Ind, asked.Val = memory.Make[int](asked.Entries()), memory.Make[float64](asked.Entries())
	for i, q := range queries {
		sizes = append(sizes, q.Size)
		copy(asked.Ind[asked.Ptr[i]:], q.Ind)
		copy(asked.Val[asked.Ptr[i]:], q.Val)
	}
	ctx = parallel.WithProgress(parallel.WithWorkers(ctx, 1), nil)
	for lo := p.lo; lo < p.hi; lo += run {
		rows := s.Rows.Slice(lo, min(p.hi, lo+run))
		rows.Cols = width
		scores, err := pairwise.All(ctx, kind, pairwise.Rows{Matrix: asked, Sizes: sizes},
			pairwise.Rows{Matrix: rows, Sizes: s.Sizes[lo:][:rows.Rows]})
		if err != nil {
			return err
		}
		for i, q := range queries {
			offerNear(q, seg, lo, scores.RawRowView(i))
		}
	}
	return nil
}

// offerNear offers the rows from first on, given their scores from Pairwise.
func offerNear(q *topk.Collector, seg, first int, scores []float64) {
	kind, sizes := q.Kind, q.Rows.Segments[seg].Sizes[first:][:len(scores)]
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
		if score+reach >= q.Threshold {
			q.Offer(seg, first+j, score-reach, score+reach)
		}
	}
}
