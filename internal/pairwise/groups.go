package pairwise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// GroupMeans returns the mean score under m of each pair of groups of x's rows. groups
// gives each row's group, and is checked here. For groups A and B the mean is
//
//	Σ score(xᵢ, xⱼ) / (|A|·|B|), over i in A and j in B
//
// Each term is scaled before it is added, so a sum of finite scores does not overflow on its way.
func GroupMeans(ctx context.Context, m metric.Metric, x Rows, groups []int) (*mat.Dense, error) {
	shares, err := groupShares(groups, x.Rows)
	if err != nil {
		return nil, err
	}
	out, err := matrix.NewDense("the result", len(shares), len(shares))
	if err != nil {
		return nil, err
	}
	j := newJob(metric.KindOf(m), x, x)
	j.custom = m
	j.same = true
	g := grouping{j, groups, shares, linalg.Raw(out)}
	// Rows out of range could overflow the product of two means, or lose it to underflow.
	if j.kind.Bilinear() && j.inRange && x.Entries() <= math.MaxInt32 {
		err = g.fromMeanVectors(ctx)
	} else {
		err = g.fromPairs(ctx)
	}
	if err != nil {
		return nil, err
	}
	// The rows are finite and a user's metric may not return NaN, so only Inf − Inf gives one.
	if slices.ContainsFunc(g.out.Data, math.IsNaN) {
		return nil, errs.Inputf("a mean has no value, as its scores include both +Inf and -Inf")
	}
	if j.kind.Highest() == 1 { // rounding may have passed it
		for i, mean := range g.out.Data {
			g.out.Data[i] = max(-1, min(1, mean))
		}
	}
	return out, nil
}

// groupShares returns one over the size of each group.
func groupShares(groups []int, rows int) ([]float64, error) {
	if len(groups) != rows {
		return nil, errs.Inputf("%d groups for %d rows", len(groups), rows)
	}
	// With no group empty there are at most as many as rows, so a stray huge number costs no memory.
	counts := make([]float64, rows)
	last := -1
	for i, group := range groups {
		if group < 0 {
			return nil, errs.Inputf("row %d has group %d: groups count from 0", i, group)
		}
		last = max(last, group)
		if group < rows { // otherwise a lower group is empty
			counts[group]++
		}
	}
	var shares []float64
	for group := 0; group <= last; group++ {
		if counts[group] == 0 {
			return nil, errs.Inputf("group %d is empty: groups count from 0, without gaps", group)
		}
		shares = append(shares, 1/counts[group])
	}
	return shares, nil
}

// grouping is one call of GroupMeans. Its job has x as both a and b, and no mirror, since there is
// no matrix of scores to copy across.
type grouping struct {
	*job
	groups []int
	shares []float64 // one over each group's size
	out    linalg.Dense
}

const (
	// fromPairs makes about this many strips, if the rows allow, to share among workers.
	groupStrips = 16

	// A user's metric needs no layout, and narrow strips share its slow calls evenly.
	customStripRows = 16

	// Each worker may be this many strips ahead of the one that is added next.
	stripsAhead = 4
)

// fromPairs computes Gᵀ·S·G, where S has all the scores and G(i, A) is 1/|A| if row i is in
// group A. A worker reduces one strip of S to Gᵀ·S, so S is never held. The strips are added
// up in order, which keeps the rounding the same for any number of workers.
func (g *grouping) fromPairs(ctx context.Context) error {
	rows := g.a.Rows
	width := min(g.stripRows(), kernel.RoundUp(rows/groupStrips+1, 2*kernel.ColumnTile))
	if g.kind == metric.Custom {
		width = customStripRows
	}
	strips := linalg.CeilDiv(rows, width)
	ctx, meter := parallel.Track(ctx, strips)
	ctx, count := parallel.Pin(ctx)
	workers := make(team, count)
	defer workers.release()

	// The width comes from the rows alone, as it decides the rounding. Only the number of
	// parts in flight follows the workers.
	parts := max(1, min(strips, stripsAhead*count))
	if err := memory.Fits("the sums by group", parts, len(g.shares), width, 8); err != nil {
		return err
	}
	err := parallel.Pipeline[linalg.Dense]{
		Parts: make([]linalg.Dense, parts),
		Items: strips,
		Work: func(worker, i int, sums *linalg.Dense) (err error) {
			w := workers.member(worker, g.job)
			*sums, err = g.sumStrip(ctx, w, i*width, min(rows, (i+1)*width))
			return err
		},
		Commit: func(i int, sums *linalg.Dense) error {
			g.addSums(*sums, i*width)
			meter.Add(1)
			return nil
		},
	}.Run(ctx)
	if err != nil {
		return err
	}
	if g.symmetric() {
		addTranspose(g.out)
	}
	return ctx.Err()
}

// symmetric reports whether a pair has one score in both orders, as under the built-in
// metrics. Then each pair is scored once, and the result is added to its transpose.
func (g *grouping) symmetric() bool { return g.kind != metric.Custom }

// sumStrip returns each group's mean score with each of the rows [lo, hi).
func (g *grouping) sumStrip(ctx context.Context, w *worker, lo, hi int) (linalg.Dense, error) {
	sums := linalg.New(len(g.shares), hi-lo)
	if err := w.layOut(lo, hi); err != nil {
		return sums, err
	}
	// One block of scores at a time is folded into the sums, while it is still in the cache.
	scores := linalg.New(blockRows, hi-lo)
	first := 0
	if g.symmetric() { // pairs with earlier rows belong to earlier strips
		first = lo
	}
	for ; first < g.a.Rows; first += blockRows {
		block := scores.Slice(0, min(blockRows, g.a.Rows-first), 0, scores.Cols)
		if err := w.score(ctx, block, first); err != nil {
			return sums, err
		}
		for i := range block.Rows {
			group := g.groups[first+i]
			share := g.shares[group]
			if g.symmetric() && first+i < hi {
				share /= 2 // the strip's own pairs come in both orders
			}
			kernel.Axpy(share, block.Row(i), sums.Row(group))
		}
	}
	return sums, nil
}

// addSums adds what sumStrip returned for the rows from first on. That is the second
// factor of Gᵀ·S·G: each row's column of sums goes to its own group, with that group's share.
func (g *grouping) addSums(sums linalg.Dense, first int) {
	for group := range sums.Rows {
		for j, mean := range sums.Row(group) {
			other := g.groups[first+j]
			g.out.Row(group)[other] += mean * g.shares[other]
		}
	}
}

// addTranspose sets a square matrix m to m + mᵀ. Both entries of a pair get one sum, so the
// result is symmetric to the bit.
func addTranspose(m linalg.Dense) {
	for i := range m.Rows {
		for j := range i + 1 {
			sum := m.Row(i)[j] + m.Row(j)[i]
			m.Row(i)[j] = sum
			m.Row(j)[i] = sum
		}
	}
}
