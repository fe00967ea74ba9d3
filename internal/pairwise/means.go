package pairwise

// Under Dot, and under Cosine once rows have length 1, the mean score of two groups is the
// product of their mean vectors. That takes time linear in the rows:
//
//	Σᵢ Σⱼ xᵢ·xⱼ / (|A|·|B|) = (Σᵢ xᵢ/|A|)·(Σⱼ xⱼ/|B|)
//
// A distance or a ratio of sums does not factor like that, so L2 and Jaccard need every pair.

import (
	"cmp"
	"context"
	"slices"

	"github.com/highdim-go/highdim/internal/distinct"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// weight returns row i's factor in its group's mean vector: 1/|A|, and under Cosine
// 1/(|A|·‖xᵢ‖). A zero row's is then 0, as is its cosine with everything.
func (g *grouping) weight(i int) float64 {
	share := g.shares[g.groups[i]]
	if g.kind == metric.Cosine {
		return share * g.kind.Factor(g.a.Sizes[i])
	}
	return share
}

// fromMeanVectors computes M·Mᵀ, where row A of M is Σ weight(i)·xᵢ over group A.
func (g *grouping) fromMeanVectors(ctx context.Context) error {
	ctx, meter := parallel.Track(ctx, 1)
	multiply := g.multiplyDenseMeans
	if g.a.Form == matrix.Sparse {
		multiply = g.multiplySparseMeans
	}
	if err := multiply(ctx); err != nil {
		return err
	}
	meter.Finish()
	return nil
}

// multiplyDenseMeans holds M whole, which is no larger than x in float64.
func (g *grouping) multiplyDenseMeans(ctx context.Context) error {
	if err := memory.Fits("the mean vectors", len(g.shares), g.a.Cols, 8); err != nil {
		return err
	}
	means := linalg.New(len(g.shares), g.a.Cols)
	var buf []float64
	for i, group := range g.groups {
		kernel.Axpy(g.weight(i), g.a.Row(i, &buf).Val, means.Row(group))
	}
	return linalg.MulT(ctx, g.out, means, means)
}

// multiplySparseMeans adds up, column by column, the outer products of the groups' mean
// values there. M stays sparse, as x may have 2³⁰ columns.
func (g *grouping) multiplySparseMeans(ctx context.Context) error {
	spans, postings := g.sparseMeans()
	for _, sp := range spans {
		if err := ctx.Err(); err != nil {
			return err
		}
		// The work is the square of the number of groups that have the column.
		column := postings[sp.from:sp.to]
		for _, a := range column {
			row := g.out.Row(a.row)
			for _, b := range column {
				row[b.row] += a.val * b.val
			}
		}
	}
	return ctx.Err()
}

// sparseMeans returns the mean vectors by column. A posting's row is a group.
func (g *grouping) sparseMeans() ([]span, []posting) {
	first := g.a.Ptr[0]
	_, numbers, counts := distinct.Number(g.a.Ind[first:g.a.Ptr[g.a.Rows]])
	// A column has room for a posting for each of its entries, and uses one for each group.
	spans := make([]span, len(counts))
	var total int32
	for number, count := range counts {
		spans[number] = span{total, total}
		total += count
	}

	// With the rows in order of group, a group's posting is the last of its column so far.
	order := make([]int, len(g.groups))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(g.groups[i]-g.groups[j], i-j) })

	postings := make([]posting, len(numbers))
	for _, i := range order {
		group := g.groups[i]
		weight := g.weight(i)
		values := g.a.Row(i, nil).Val
		for k, number := range numbers[g.a.Ptr[i]-first:][:len(values)] {
			sp := &spans[number]
			if sp.to == sp.from || postings[sp.to-1].row != group {
				postings[sp.to].row = group
				sp.to++
			}
			postings[sp.to-1].val += weight * values[k]
		}
	}
	return spans, postings
}
