package similarity

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/distinct"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// GroupMeans returns the matrix whose entry (A, B) is the mean similarity over
// all ways to pair a row of x in group A with one in group B. The diagonal
// includes each row paired with itself. groups gives each row's group, counting
// from 0, and no group may be empty.
//
// Cosine and Dot need only the groups' mean vectors. Other metrics score every
// pair, holding a few megabytes of scores at a time.
func GroupMeans(ctx context.Context, m Metric, x mat.Matrix, groups []int) (*mat.Dense, error) {
	p := pairSets.Get()
	defer p.release()
	if err := p.set(ctx, m, "x", x, "x", x, false); err != nil {
		return nil, err
	}
	shares, err := groupShares(groups, p.a.Rows)
	if err != nil {
		return nil, err
	}
	out, err := matrix.NewDense("the result", len(shares), len(shares))
	if err != nil {
		return nil, err
	}
	g := grouping{p, groups, shares, linalg.Raw(out)}
	// OutOfRange rows could overflow the product of two means, or lose it to underflow.
	if (p.kind == metric.Cosine || p.kind == metric.Dot) && p.tame && p.a.Entries() <= math.MaxInt32 {
		err = g.fromMeanVectors(ctx)
	} else if p.a.Rows <= fewRows {
		err = g.fromAllScores(ctx)
	} else {
		err = g.fromPairs(ctx)
	}
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(g.out.Data, math.IsNaN) {
		return nil, errs.Inputf("a mean has no value, as its scores include both +Inf and -Inf")
	}
	if highest := p.kind.Highest(); highest == 1 { // rounding may have passed it
		for i, v := range g.out.Data {
			g.out.Data[i] = max(-1, min(1, v))
		}
	}
	return out, nil
}

// groupShares returns one over the size of each group.
func groupShares(groups []int, rows int) ([]float64, error) {
	if len(groups) != rows {
		return nil, errs.Inputf("%d groups for %d rows", len(groups), rows)
	}
	counts, last := make([]float64, rows), -1
	for i, g := range groups {
		if g < 0 {
			return nil, errs.Inputf("row %d has group %d: groups count from 0", i, g)
		}
		if last = max(last, g); g < rows {
			counts[g]++
		}
	}
	for g := 0; g <= last; g++ {
		if counts[g] == 0 {
			return nil, errs.Inputf("group %d is empty: groups count from 0, without gaps", g)
		}
		counts[g] = 1 / counts[g]
	}
	return counts[:last+1], nil
}

type grouping struct {
	*pairs
	groups []int
	shares []float64
	out    linalg.Dense
}

// weight returns row i's factor in its group's mean vector.
func (g *grouping) weight(i int) float64 {
	if g.kind == metric.Cosine {
		return g.shares[g.groups[i]] * g.factor(g.a.sizes[i])
	}
	return g.shares[g.groups[i]]
}

func (g *grouping) fromMeanVectors(ctx context.Context) error {
	ctx, meter := parallel.Track(ctx, 1)
	var err error
	if g.a.Form == matrix.Sparse {
		err = g.fromSparseMeans(ctx)
	} else if err = memory.Fits("the mean vectors", len(g.shares), g.a.Cols, 8); err == nil {
		means := linalg.New(len(g.shares), g.a.Cols)
		var buf []float64
		for i, group := range g.groups {
			kernel.Axpy(g.weight(i), g.a.Row(i, &buf).Val, means.Row(group))
		}
		err = linalg.MulT(ctx, g.out, means, means)
	}
	if err == nil {
		meter.Finish()
	}
	return err
}

// fromSparseMeans adds up, column by column, the outer products of the groups'
// mean values there.
func (g *grouping) fromSparseMeans(ctx context.Context) error {
	_, numbers, counts := distinct.Number(g.a.Ind[:g.a.Entries()])
	spans, entries := make([]span, len(counts)), make([]entry, len(numbers))
	for c := 1; c < len(counts); c++ {
		from := spans[c-1].from + counts[c-1]
		spans[c] = span{from, from}
	}
	order := make([]int, len(g.groups))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(g.groups[i]-g.groups[j], i-j) })
	for _, i := range order {
		group, weight := g.groups[i], g.weight(i)
		for k := g.a.Ptr[i]; k < g.a.Ptr[i+1]; k++ {
			sp := &spans[numbers[k]]
			if sp.to == sp.from || entries[sp.to-1].row != group {
				entries[sp.to].row = group
				sp.to++
			}
			entries[sp.to-1].val += weight * g.a.Val[k]
		}
	}
	for _, sp := range spans {
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, a := range entries[sp.from:sp.to] {
			row := g.out.Row(a.row)
			for _, b := range entries[sp.from:sp.to] {
				row[b.row] += a.val * b.val
			}
		}
	}
	return ctx.Err()
}

// fewRows make too few strips for fromPairs to share among workers.
const fewRows = 512

func (g *grouping) fromAllScores(ctx context.Context) error {
	scores, err := g.all(ctx)
	if err != nil {
		return err
	}
	sums := linalg.New(len(g.shares), g.a.Rows)
	for i, group := range g.groups {
		kernel.Axpy(g.shares[group], scores.RawRowView(i), sums.Row(group))
	}
	g.addSums(sums, 0)
	for a := 0; g.kind != metric.Custom && a < g.out.Rows; a++ {
		for b, v := range g.out.Row(a)[:a] {
			g.out.Row(b)[a] = v
		}
	}
	return nil
}

// addSums adds each group's mean score with each of the rows from first on.
func (g *grouping) addSums(sums linalg.Dense, first int) {
	for a := range sums.Rows {
		for j, v := range sums.Row(a) {
			b := g.groups[first+j]
			g.out.Row(a)[b] += v * g.shares[b]
		}
	}
}

// fromPairs sums each strip's scores by group, and adds the strips up in order.
// A built-in metric is symmetric, so each strip skips the rows before it.
func (g *grouping) fromPairs(ctx context.Context) error {
	n, width := g.a.Rows, min(g.stripRows(), kernel.RoundUp(g.a.Rows/16+1, 2*kernel.ColumnTile))
	if g.kind == metric.Custom {
		width = 16
	}
	count := (n + width - 1) / width
	ctx, meter := parallel.Track(ctx, count)
	held := make([]*strip, parallel.Workers(ctx))
	defer releaseStrips(held)
	sums := make([]linalg.Dense, min(count, 4*len(held)))
	if err := memory.Fits("the sums by group", len(sums), len(g.shares), width, 8); err != nil {
		return err
	}
	for first := 0; first < count; first += len(sums) {
		wave := sums[:min(len(sums), count-first)]
		err := parallel.For(ctx, len(wave), func(worker, i int) error {
			s, err := g.strip(&held[worker], (first+i)*width, min(n, (first+i+1)*width))
			if err == nil {
				wave[i], err = g.sumStrip(ctx, s)
			}
			return err
		})
		if err != nil {
			return err
		}
		for i, sum := range wave {
			g.addSums(sum, (first+i)*width)
		}
		meter.Add(len(wave))
	}
	for a := 0; g.kind != metric.Custom && a < g.out.Rows; a++ {
		for b := range a + 1 {
			both := g.out.Row(a)[b] + g.out.Row(b)[a]
			g.out.Row(a)[b], g.out.Row(b)[a] = both, both
		}
	}
	return ctx.Err()
}

// sumStrip returns each group's mean score with each row of the strip.
func (g *grouping) sumStrip(ctx context.Context, s *strip) (linalg.Dense, error) {
	sum, scores := linalg.New(len(g.shares), s.hi-s.lo), linalg.New(blockRows, s.hi-s.lo)
	first := s.lo
	if g.kind == metric.Custom {
		first = 0
	}
	for ; first < g.a.Rows; first += blockRows {
		block := scores.Slice(0, min(blockRows, g.a.Rows-first), 0, scores.Cols)
		if err := s.score(ctx, block, first); err != nil {
			return sum, err
		}
		for i := range block.Rows {
			group := g.groups[first+i]
			share := g.shares[group]
			if g.kind != metric.Custom && first+i < s.hi {
				share /= 2 // the strip's own pairs come in both orders
			}
			kernel.Axpy(share, block.Row(i), sum.Row(group))
		}
	}
	return sum, nil
}
