package postings

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/pairwise"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/topk"
)

// 16-bit sums rule out little if rows are long, as the slack grows with the columns, or if one
// column outweighs the rest. When trialQueries in a row fare so, and minPairwiseQueries more
// wait, it pays to lay the block out in float64 for those. nn's BenchmarkSparseTies shows the gain.
const trialQueries, minPairwiseQueries = 3, 8

// sumsSuffice reports whether a query that has scored so many of a block's rows in vain is still
// quicker than with float64 sums. Those cost as much as scoring one row in 12 or, for a long
// query, one in 24.
func sumsSuffice(c *topk.Collector, wasted, rows int) bool {
	const share, entriesPerShare = 12, 32
	return wasted < rows/(share+min(share, len(c.Ind)/entriesPerShare))
}

// pairwiseRows are scored at a time, which bounds the memory of the scores.
const pairwiseRows = 1024

// scanPairwise offers the block's rows by their scores from package pairwise.
func (s *scanner) scanPairwise(ctx context.Context, queries []*topk.Collector) error {
	// A scan runs on one of a batch's workers, and the batch reports the progress.
	ctx = parallel.WithProgress(parallel.WithWorkers(ctx, 1), nil)
	seg := queries[0].Rows.Segments[s.segment]
	vectors := vectorsOf(queries)
	for lo := s.block.lo; lo < s.block.hi; lo += pairwiseRows {
		hi := min(s.block.hi, lo+pairwiseRows)
		rows := pairwise.Rows{Matrix: seg.Rows.Slice(lo, hi), Sizes: seg.Sizes[lo:hi]}
		rows.Cols = vectors.Cols
		scores, err := pairwise.All(ctx, queries[0].Kind, vectors, rows)
		if err != nil {
			return err
		}
		for i, c := range queries {
			offerScores(c, s.segment, lo, scores.RawRowView(i))
		}
	}
	return nil
}

// vectorsOf copies the queries' vectors into one matrix.
func vectorsOf(queries []*topk.Collector) pairwise.Rows {
	m := matrix.Matrix{Rows: len(queries), Cols: queries[0].Width, Form: matrix.Sparse}
	m.Ptr = make([]int, len(queries)+1)
	sizes := make([]float64, len(queries))
	for i, c := range queries {
		m.Ptr[i+1] = m.Ptr[i] + len(c.Ind)
		sizes[i] = c.Size
	}
	m.Ind = memory.Make[int](m.Entries())
	m.Val = memory.Make[float64](m.Entries())
	for i, c := range queries {
		copy(m.Ind[m.Ptr[i]:], c.Ind)
		copy(m.Val[m.Ptr[i]:], c.Val)
	}
	return pairwise.Rows{Matrix: m, Sizes: sizes}
}

// offerScores offers the rows from the slot first on, given their scores from package pairwise.
func offerScores(c *topk.Collector, segment, first int, scores []float64) {
	sizes := c.Rows.Segments[segment].Sizes[first:][:len(scores)]
	for i, score := range scores {
		// PairwiseSlack does not cover such rows, so they are offered without bounds.
		if sizes[i] == metric.OutOfRange || c.Size == metric.OutOfRange {
			c.Offer(segment, first+i, math.Inf(-1), math.Inf(1))
			continue
		}
		if slack := c.Kind.PairwiseSlack(score, c.Size, sizes[i]); score+slack >= c.Threshold {
			c.Offer(segment, first+i, score-slack, score+slack)
		}
	}
}
