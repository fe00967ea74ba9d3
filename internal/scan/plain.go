package scan

import (
	"context"
	"fmt"
	"math"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// Plain is the Structure that rules nothing out. It serves a user's metric, and segments that
// are too small or too wide for any other.
type Plain struct {
	Segment *store.Segment
	Custom  metric.Metric // used if the store's kind is metric.Custom
}

const (
	// plainPartEntries make one part.
	plainPartEntries = 1 << 16

	// ScoreCost is the time to score one entry exactly, in the unit of Structure.Cost. It is
	// about the ratio of a plain scan's time to a scan of bytes in nn's BenchmarkSubset.
	ScoreCost = 16

	// cancelRows are scored between two looks at the context.
	cancelRows = 32
)

// partRows returns the rows of each part but the last, which may have fewer.
func (p Plain) partRows() int { return p.Segment.Rows.RowsFor(plainPartEntries) }

// Parts implements Structure.
func (p Plain) Parts() int { return (p.Segment.Len()-1)/p.partRows() + 1 }

// Cost implements Structure. Finishing a row's score counts as two more entries.
func (p Plain) Cost() float64 {
	return ScoreCost * (float64(p.Segment.Rows.Entries()) + 2*float64(p.Segment.Len()))
}

// Save implements Structure. There is nothing to save.
func (Plain) Save(*format.SectionWriter) {}

// Scan implements Structure.
func (p Plain) Scan(ctx context.Context, queries []*topk.Collector, segment, from, to int) error {
	lo := from * p.partRows()
	hi := min(p.Segment.Len(), to*p.partRows())
	for _, q := range queries {
		var err error
		if q.Kind == metric.Custom {
			err = p.scanCustom(ctx, q, segment, lo, hi)
		} else {
			err = ScoreAll(ctx, q, segment, lo, hi)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// customScratch is one goroutine's memory for calling a user's metric.
type customScratch struct {
	caller  metric.Caller
	widened []float64
}

var customScratches memory.Pool[customScratch]

// scanCustom is ScoreAll under a user's metric, which sees only the wanted rows.
func (p Plain) scanCustom(ctx context.Context, q *topk.Collector, segment, lo, hi int) error {
	scratch := customScratches.Get()
	err := eachWanted(ctx, q, segment, lo, hi, func(slot int) error {
		if err := ctx.Err(); err != nil { // one call of the metric may take long
			return err
		}
		id := p.Segment.IDs[slot]
		row := p.Segment.Rows.Row(slot, &scratch.widened)
		score, err := scratch.caller.Score(p.Custom, &q.Row, &row, q.Width)
		if err != nil {
			return fmt.Errorf("scoring ID %d: %w", id, err)
		}
		q.Examined++
		q.Keep(topk.Hit{Key: id, Score: score})
		return nil
	})
	scratch.caller = metric.Caller{} // it refers to rows
	customScratches.Put(scratch)
	return err
}

// eachWanted calls take for the slots in [lo, hi) that q wants. With a subset it looks at
// no others.
func eachWanted(
	ctx context.Context, q *topk.Collector, segment, lo, hi int, take func(slot int) error,
) error {
	var listed []int32
	n := hi - lo
	if q.Subset != nil {
		listed = Within(q.Subset.Slots(segment), lo, hi)
		n = len(listed)
	}
	for i := range n {
		if i%cancelRows == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		slot := lo + i
		if q.Subset != nil {
			slot = int(listed[i])
		}
		if !q.Wants(segment, slot) {
			continue
		}
		if err := take(slot); err != nil {
			return err
		}
	}
	return nil
}

// ScoreAll scores the wanted rows in the slots [lo, hi) one by one, under a built-in metric.
func ScoreAll(ctx context.Context, q *topk.Collector, segment, lo, hi int) error {
	rows := &q.Rows.Segments[segment].Rows
	switch {
	case q.Kind.ScoresZero(q.Size): // every row scores 0, so the lowest IDs win
		for slot := lo; slot < hi; slot++ {
			if !q.ScoreDisjoint(segment, slot) {
				break
			}
		}
		return nil
	case rows.Form == matrix.Sparse || q.Subset != nil:
		return eachWanted(ctx, q, segment, lo, hi, func(slot int) error {
			q.Score(segment, slot)
			return nil
		})
	}
	// Dense rows in order are summed a run at a time, wanted or not, in one call of the kernel.
	var overlaps [cancelRows]float64
	for ; lo < hi; lo += len(overlaps) {
		if err := ctx.Err(); err != nil {
			return err
		}
		run := overlaps[:min(len(overlaps), hi-lo)]
		kernel.RowSums(q.Kind.Op(), run, rows.From(lo), &kernel.Rows{Val: q.Val}, rows.Cols)
		for i, overlap := range run {
			if q.Wants(segment, lo+i) {
				q.ScoreOverlap(segment, lo+i, overlap)
			}
		}
	}
	return nil
}

// ScoreListed scores those of the listed rows that are wanted, under a built-in metric.
func ScoreListed(q *topk.Collector, segment int, slots []int32) {
	// Bounds that say nothing make Settle score every row, and it fetches each one ahead.
	for _, slot := range slots {
		q.Offer(segment, int(slot), math.Inf(-1), math.Inf(1))
	}
	q.Settle()
}
