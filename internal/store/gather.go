package store

// Every new segment is a copy of rows that lie elsewhere: in a caller's matrix, or in the segments
// being merged. The rows are listed as runs of neighbours, so that they are copied in bulk.

import (
	"context"
	"slices"
	"sort"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Run says that the slots [Lo, Hi) of a segment were copied to another, from its slot At on.
type Run struct {
	From       *Segment
	Lo, Hi, At int
}

// End returns the slot after the run's last in the new segment.
func (r Run) End() int { return r.At + r.Hi - r.Lo }

// within returns the part of a run that lands in the new slots [lo, hi), which it must meet.
func (r Run) within(lo, hi int) Run {
	lo = max(lo, r.At)
	hi = min(hi, r.End())
	return Run{From: r.From, Lo: r.Lo + lo - r.At, Hi: r.Lo + hi - r.At, At: lo}
}

// Built is a segment that a change has made.
type Built struct {
	Segment *Segment

	// Sources says where each row came from, in order of At. It is nil for new rows.
	Sources []Run
}

// runsOf joins the neighbours in a list of places among some segments. The runs fill a new segment
// from its slot 0 on, in the order of the list.
func runsOf(segments []*Segment, places []Place) []Run {
	var runs []Run
	for at, p := range places {
		if at > 0 && p == places[at-1]+1 {
			runs[len(runs)-1].Hi++
		} else {
			runs = append(runs, Run{segments[p.Segment()], p.Slot(), p.Slot() + 1, at})
		}
	}
	return runs
}

// bytesOf returns about the memory of a copy of the runs.
func bytesOf(runs []Run) int64 {
	var total int64
	for _, r := range runs {
		total += int64(r.From.Bytes(r.Lo, r.Hi))
	}
	return total
}

// cutRuns divides runs into lists of at most maxBytes each, give or take the last row. Each list
// fills a segment of its own, so its At starts from 0. The lists are about equal, so that none is
// small enough to be merged again at once.
func cutRuns(runs []Run, maxBytes int) [][]Run {
	total := bytesOf(runs)
	count := total/int64(maxBytes) + 1 // of the lists
	target := int(total/count) + 1     // the bytes of one list
	var lists [][]Run
	room, at := 0, 0 // the bytes left in the last list, and its next slot
	for _, r := range runs {
		for r.Lo < r.Hi {
			if room <= 0 {
				lists = append(lists, nil)
				room, at = target, 0
			}
			// The row that fills the list is its last.
			filling := sort.Search(r.Hi-r.Lo-1, func(i int) bool {
				return r.From.Bytes(r.Lo, r.Lo+i+1) >= room
			})
			piece := Run{r.From, r.Lo, r.Lo + filling + 1, at}
			lists[len(lists)-1] = append(lists[len(lists)-1], piece)
			room -= r.From.Bytes(piece.Lo, piece.Hi)
			at = piece.End()
			r.Lo = piece.Hi
		}
	}
	return lists
}

// Shapes cuts a segment that has its IDs and row offsets, but no entries yet, into segments of
// about maxBytes whose entries a reader then sets.
func (seg *Segment) Shapes(maxBytes int) []*Segment {
	var shapes []*Segment
	for _, runs := range cutRuns([]Run{{From: seg, Hi: seg.Len()}}, maxBytes) {
		r := runs[0] // the pieces of one run make one list each
		shape := &Segment{Rows: seg.Rows, IDs: slices.Clone(seg.IDs[r.Lo:r.Hi])}
		shape.Rows.Rows = shape.Len()
		if seg.Rows.Form == matrix.Sparse {
			shape.Rows.Ptr = offsetsOf(runs)
		}
		shapes = append(shapes, shape)
	}
	return shapes
}

// gatherAll copies runs, which are in order of ID, into segments of bounded size.
func (l *Layout) gatherAll(ctx context.Context, runs []Run, maxBytes int) ([]Built, error) {
	if len(runs) == 0 { // a segment has at least one row
		return []Built{}, nil
	}
	lists := [][]Run{runs}
	if bytesOf(runs) >= int64(maxBytes) {
		lists = cutRuns(runs, maxBytes)
	}
	var built []Built
	for _, list := range lists {
		seg, err := l.gather(ctx, list)
		if err != nil {
			return nil, err
		}
		built = append(built, Built{seg, list})
	}
	return built, nil
}

// copiedEntries make one task of copyRuns.
const copiedEntries = 1 << 17

// gather copies runs, of which there is at least one, into one new segment.
func (l *Layout) gather(ctx context.Context, runs []Run) (*Segment, error) {
	seg := l.allocate(runs)
	if err := seg.copyRuns(ctx, runs); err != nil {
		return nil, err
	}
	seg.seal()
	return seg, nil
}

// copyRuns fills a segment from allocate.
func (seg *Segment) copyRuns(ctx context.Context, runs []Run) error {
	if seg.Rows.Entries() <= copiedEntries { // for a few rows, tasks cost more than the copy
		for _, r := range runs {
			seg.copyRun(r)
		}
		return ctx.Err()
	}
	// A task fills the new slots [lo, hi), from the parts of the runs that land there.
	return parallel.Blocks(ctx, seg.Len(), seg.Rows.RowsFor(copiedEntries), func(_, lo, hi int) error {
		first := sort.Search(len(runs), func(i int) bool { return runs[i].End() > lo })
		for _, r := range runs[first:] {
			if r.At >= hi {
				break
			}
			seg.copyRun(r.within(lo, hi))
		}
		return nil
	})
}

// allocate returns a segment with room for the runs, and with their row offsets if sparse.
func (l *Layout) allocate(runs []Run) *Segment {
	n := runs[len(runs)-1].End()
	rows := matrix.Matrix{Rows: n, Cols: l.MinCols, Form: l.Form, Stride: l.MinCols}
	switch l.Form {
	case matrix.Sparse:
		rows.Ptr = offsetsOf(runs)
		for _, r := range runs {
			rows.Cols = max(rows.Cols, r.From.Rows.Cols) // the vocabulary may have grown
		}
		rows.Ind = memory.Make[int](rows.Entries())
		rows.Val = memory.Make[float64](rows.Entries())
	case matrix.Dense32:
		rows.Val32 = memory.Make[float32](rows.Entries())
	default:
		rows.Val = memory.Make[float64](rows.Entries())
	}
	return &Segment{Rows: rows, IDs: memory.Make[int](n), Sizes: memory.Make[float64](n)}
}

// offsetsOf returns the row offsets of a sparse segment that is made of the runs.
func offsetsOf(runs []Run) []int {
	ptr := make([]int, runs[len(runs)-1].End()+1)
	for _, r := range runs {
		from := r.From.Rows.Ptr
		// The run before has set ptr[r.At], where this one's entries start.
		shift := ptr[r.At] - from[r.Lo]
		for i, end := range from[r.Lo+1 : r.Hi+1] {
			ptr[r.At+1+i] = end + shift
		}
	}
	return ptr
}

// copyRun copies a run's IDs, sizes and entries into a segment from allocate. Runs that do not
// overlap may be copied at the same time.
func (seg *Segment) copyRun(r Run) {
	copy(seg.IDs[r.At:], r.From.IDs[r.Lo:r.Hi])
	copy(seg.Sizes[r.At:], r.From.Sizes[r.Lo:r.Hi])
	to := seg.Rows.Slice(r.At, r.End())
	from := r.From.Rows.Slice(r.Lo, r.Hi)
	to.CopyFrom(&from)
}
