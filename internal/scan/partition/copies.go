package partition

// A stored row stands in for a new query only if it is as hard to answer. Its copies, exact or
// near, are found at no effort, which says nothing about a query that has none. And a crowd of
// them would ask one question over and over, so that its luck decided the recall of all.
//
// A tight cluster that lies far from any centre looks like copies too, but takes effort to search
// if it spans several cells. So a query with a near row in another cell is asked as it is.

import (
	"context"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/scan/partition/codebook"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

const (
	// A row is a copy of a query if their squared distance is at most one part in copyShare of that
	// between the query and its centre. An ordinary neighbour is about as far away as the centre.
	copyShare = 32

	// A query is in a crowd if its crowdRows nearest rows are all copies.
	crowdRows = 32
)

// copyRadii returns, for each of some rows, the squared distance within which its copies lie,
// between vectors that are scaled as the metric asks.
func (c *cover) copyRadii(
	ctx context.Context, rows *store.Snapshot, places []store.Place,
) ([]float64, error) {
	radii := make([]float64, len(places))
	note := func(a *codebook.Assigner, lane, i int) {
		row := &a.Rows[lane]
		if row.Square <= codebook.MaxLength*codebook.MaxLength {
			toCentre := max(0, row.Square-2*float64(row.Key))
			radii[i] = toCentre / c.space.Unit / c.space.Unit / copyShare
		}
	}
	return radii, codebook.AssignRows(ctx, c.space, c.centres.ByteForm(), rows, places, note)
}

// copyFinder tells the copies of a block's queries.
type copyFinder struct {
	block  *topk.Block
	radii  []float64 // of each query; see copyRadii
	cellOf cellTable

	buf, query, other []float64
}

// isCopy compares a row with a query, both scaled as the metric asks.
func (f *copyFinder) isCopy(q *topk.Collector, row store.Place) bool {
	seg := f.block.Rows.Segments[row.Segment()]
	values := seg.Rows.Row(row.Slot(), &f.buf).Val
	kernel.Scale(memory.Sized(&f.query, len(values)), q.Kind.ScaleFactor(q.Size), q.Val)
	factor := q.Kind.ScaleFactor(seg.Sizes[row.Slot()])
	kernel.Scale(memory.Sized(&f.other, len(values)), factor, values)
	return kernel.Distance(f.query, f.other) <= f.radii[q.Number]
}

// copiesFound counts the copies among a query's best crowdRows hits, unless they span cells. Where
// keys are distances they come first, and under Dot a later one spares the query no effort.
func (f *copyFinder) copiesFound(q *topk.Collector) int {
	hits := q.Ranked()
	n := 0
	for _, hit := range hits[:min(len(hits), crowdRows)] {
		row := f.block.Rows.Find(hit.Key)
		switch isCopy := f.isCopy(q, row); {
		case isCopy && f.inOtherCell(row, q.Self):
			return 0
		case isCopy:
			n++
		case q.Kind.IgnoresShift():
			return n
		}
	}
	return n
}

// inOtherCell reports whether two rows are both in cells, and in different ones.
func (f *copyFinder) inOtherCell(row, query store.Place) bool {
	cell, own := f.cellOf.at(row), f.cellOf.at(query)
	return cell >= 0 && own >= 0 && cell != own
}

// isSpokenFor reports whether a query's hits show that it is in a crowd, and a row
// there has a lower ID. Few rows of a crowd have none.
func (f *copyFinder) isSpokenFor(q *topk.Collector) bool {
	id := f.block.Rows.ID(q.Self)
	isEarlier := func(hit topk.Hit) bool { return hit.Key < id }
	return f.copiesFound(q) == crowdRows && slices.ContainsFunc(q.Ranked(), isEarlier)
}

// withoutCopies takes a block of stored rows that has been searched exactly, and returns the
// queries that are fit to calibrate with. Those that found copies have searched again, and want
// none from now on.
func (c *calibrator) withoutCopies(
	ctx context.Context, block *topk.Block, radii []float64,
) ([]*topk.Collector, error) {
	f := &copyFinder{block: block, radii: radii, cellOf: c.cellOf}
	var fit, copied, crowded []*topk.Collector // the last may be in a crowd
	ownK := make([]int, len(block.Queries))    // 0 for a query that found no copy
	for _, q := range block.Queries {
		copies := f.copiesFound(q)
		if copies == 0 {
			fit = append(fit, q)
			continue
		}
		copied = append(copied, q)
		ownK[q.Number] = q.K
		if copies == q.K && q.K < crowdRows {
			restart(q, crowdRows)
			crowded = append(crowded, q)
		}
	}
	if err := c.view.ScanAll(ctx, crowded); err != nil {
		return nil, err
	}

	copied = slices.DeleteFunc(copied, f.isSpokenFor)
	for _, q := range copied {
		restart(q, ownK[q.Number])
	}
	block.Skip = func(number int, row store.Place) bool {
		q := block.Queries[number]
		return ownK[number] > 0 && !f.inOtherCell(row, q.Self) && f.isCopy(q, row)
	}
	// The order of a tally's keys must not depend on where a block ends.
	fit = append(fit, copied...)
	slices.SortFunc(fit, func(a, b *topk.Collector) int { return a.Number - b.Number })
	return fit, c.view.ScanAll(ctx, copied)
}

// restart makes a query forget its hits, and want k.
func restart(q *topk.Collector, k int) {
	q.K = k
	q.Threshold = q.Floor
	q.Restart()
}
