package index

import (
	"context"
	"fmt"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
)

// maxSpread is the greatest reach of a store for which a worker keeps a dense copy of a
// sparse query. Looking columns up in it is several times faster than merging
// two sorted lists.
const maxSpread = 1 << 20

// spread returns q's row in the form that is quickest to score many rows with.
// The caller calls unspread before the worker turns to another query.
func (w *Worker) spread(q *Query) *matrix.Row {
	if w.Form != matrix.Sparse || w.reach > maxSpread {
		return &q.Row
	}
	dense := memory.Sized(&w.dense.Val, w.reach)
	for k, j := range q.Ind {
		if j < len(dense) {
			dense[j] = q.Val[k]
		}
	}
	return &w.dense
}

func (w *Worker) unspread(q *Query) {
	for _, j := range q.Ind {
		if j < len(w.dense.Val) {
			w.dense.Val[j] = 0
		}
	}
}

// score takes a wanted row, whatever its bounds; probe comes from spread.
func (q *Query) score(probe *matrix.Row, seg *Segment, slot int) {
	var overlap [1]float64
	if m := &seg.Rows; m.Form == matrix.Sparse || probe.Sparse {
		overlap[0] = q.w.Kind.Overlap(&seg.load(new(metric.Point), slot, &q.w.wide).Row, probe)
	} else {
		kernel.RowSums(q.w.Kind.Op(), overlap[:], m.From(slot), &kernel.Rows{Val: probe.Val}, m.Cols)
	}
	q.finish(seg, slot, overlap[0])
}

// finish takes a wanted row whose overlap is known. It reads the row only if it must.
func (q *Query) finish(seg *Segment, slot int, overlap float64) {
	kind, size := q.w.Kind, seg.Sizes[slot]
	q.Examined++
	switch total := q.Size + size; {
	case q.Size == metric.OutOfRange || size == metric.OutOfRange:
	case !kind.Cancels(overlap, q.Size, size):
		q.keep(Hit{seg.IDs[slot], kind.FromSizes(overlap, q.Size, size)})
		return
	case overlap-total/2+total*sumRounding(max(seg.Rows.Cols, len(q.Val))) < q.neededKey():
		return // the distance from the differences cannot reach the bar either
	}
	q.keep(Hit{seg.IDs[slot], kind.Finish(overlap, &q.Point, seg.load(new(metric.Point), slot, &q.w.wide))})
}

// prefetch starts to load a row that is about to be scored.
func (r ref) prefetch() {
	const fetched = 512 // values; the processor follows a longer row by itself
	slot := r.slot
	kernel.Prefetch(r.seg.IDs[slot:][:1])
	kernel.Prefetch(r.seg.Sizes[slot:][:1])
	switch m := &r.seg.Rows; m.Form {
	case matrix.Sparse:
		kernel.Prefetch(m.Ind[m.Ptr[slot]:m.Ptr[slot+1]])
		kernel.Prefetch(m.Val[m.Ptr[slot]:m.Ptr[slot+1]])
	case matrix.Dense32:
		kernel.Prefetch(m.Val32[slot*m.Stride:][:min(m.Cols, 2*fetched)])
	default:
		kernel.Prefetch(m.Val[slot*m.Stride:][:min(m.Cols, fetched)])
	}
}

// scanPlain scores the slots [lo, hi) one by one.
func (q *Query) scanPlain(ctx context.Context, seg, lo, hi int) error {
	w, s := q.w, q.w.Segments[seg]
	if w.Kind == metric.Custom {
		return q.scanCustom(ctx, seg, lo, hi)
	}
	if s.Rows.Form != matrix.Sparse && !q.Sparse {
		return q.scanDense(ctx, seg, lo, hi)
	}
	probe := w.spread(q)
	defer w.unspread(q)
	for slot := lo; slot < hi; slot++ {
		if (slot-lo)%128 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if q.Wants(seg, slot) {
			q.score(probe, s, slot)
		}
	}
	return nil
}

func (q *Query) scanDense(ctx context.Context, seg, lo, hi int) error {
	s := q.w.Segments[seg]
	var overlaps [32]float64
	for ; lo < hi; lo += len(overlaps) {
		if err := ctx.Err(); err != nil {
			return err
		}
		run := overlaps[:min(len(overlaps), hi-lo)]
		kernel.RowSums(q.w.Kind.Op(), run, s.Rows.From(lo), &kernel.Rows{Val: q.Val}, s.Rows.Cols)
		for i, overlap := range run {
			if q.Wants(seg, lo+i) {
				q.finish(s, lo+i, overlap)
			}
		}
	}
	return nil
}

func (q *Query) scanCustom(ctx context.Context, seg, lo, hi int) error {
	w, s := q.w, q.w.Segments[seg]
	for slot := lo; slot < hi; slot++ {
		if !q.Wants(seg, slot) {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		x := s.Rows.Row(slot, &w.wide)
		score, err := w.caller.Score(w.Custom, &q.Row, &x, w.width)
		if err != nil {
			return fmt.Errorf("scoring ID %d: %w", s.IDs[slot], err)
		}
		q.Examined++
		q.keep(Hit{s.IDs[slot], score})
	}
	return nil
}

// scanOutliers handles the rows that a shortlist leaves out: loose ones, which
// it cannot bound, and zero ones, which all score the same.
func (q *Query) scanOutliers(seg int, o *outliers) {
	if len(o.loose) > 0 {
		q.Score(seg, o.loose)
	}
	for _, slot := range o.zeros {
		if !q.takeDisjoint(seg, int(slot)) {
			return
		}
	}
}

// outliers lists slots in ascending order.
type outliers struct{ loose, zeros []int32 }

// takeDisjoint takes a row that shares no column with q, where neither is wild.
// It returns false if the row is out on its score and ID.
func (q *Query) takeDisjoint(seg, slot int) bool {
	s := q.w.Segments[seg]
	h := Hit{s.IDs[slot], q.w.Kind.FromSizes(0, q.Size, s.Sizes[slot])}
	if q.beaten(h.ID, h.Similarity) {
		return false
	}
	if q.Wants(seg, slot) {
		q.keep(h)
	}
	return true
}

// scanUnbounded searches the slots [lo, hi) of a sealed segment for a query that
// its shortlist cannot serve.
func (q *Query) scanUnbounded(ctx context.Context, seg, lo, hi int) error {
	if q.Size != 0 || q.w.Kind == metric.L2 {
		return q.scanPlain(ctx, seg, lo, hi)
	}
	for slot := lo; slot < hi; slot++ { // every row scores 0
		if !q.takeDisjoint(seg, slot) {
			break
		}
	}
	return nil
}
