package index

import (
	"context"
	"sort"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// run is the slots [lo, hi) of a segment, which come after at other rows of a list.
type run struct {
	seg        *Segment
	lo, hi, at int
}

func (r *run) end() int { return r.at + r.hi - r.lo }

// runsOf joins the neighbours in a list of rows.
func runsOf(refs []ref) (runs []run) {
	for i, r := range refs {
		if n := len(runs) - 1; n >= 0 && runs[n].seg == r.seg && runs[n].hi == r.slot {
			runs[n].hi++
		} else {
			runs = append(runs, run{r.seg, r.slot, r.slot + 1, i})
		}
	}
	return runs
}

// liveRuns is liveRows as runs.
func liveRuns(segments []*Segment, version uint64) []run {
	if len(segments) == 1 && segments[0].whole() {
		return []run{{seg: segments[0], hi: len(segments[0].IDs)}}
	}
	return runsOf(liveRows(segments, version))
}

// allocate gives m n entries in the store's form, which the caller sets, and room for more.
func (l *Layout) allocate(m *matrix.Matrix, n, room int) {
	switch l.Form {
	case matrix.Sparse:
		m.Val, m.Ind = memory.Make[float64](room)[:n], memory.Make[int](room)[:n]
	case matrix.Dense32:
		m.Val32 = memory.Make[float32](room)[:n]
	default:
		m.Val = memory.Make[float64](room)[:n]
	}
}

// gather copies some rows into a new segment. A source without IDs leaves them unset.
func (l *Layout) gather(ctx context.Context, runs []run) (*Segment, error) {
	n := runs[len(runs)-1].end()
	rows := matrix.Matrix{Rows: n, Cols: l.MinCols, Form: l.Form, Stride: l.MinCols}
	if l.Form == matrix.Sparse {
		rows.Ptr = make([]int, n+1)
		for _, r := range runs {
			from := &r.seg.Rows
			shift := rows.Ptr[r.at] - from.Ptr[r.lo]
			for i, end := range from.Ptr[r.lo+1 : r.hi+1] {
				rows.Ptr[r.at+1+i] = end + shift
			}
			rows.Cols = max(rows.Cols, from.Cols)
		}
	}
	if err := l.fits(n, rows.Entries()); err != nil {
		return nil, err
	}
	l.allocate(&rows, rows.Entries(), rows.Entries())
	seg := &Segment{
		Rows: rows, IDs: memory.Make[int](n), Sizes: memory.Make[float64](n),
		Sigs: memory.Make[uint64](n * l.words()), removedAt: make([]uint64, n),
	}
	return seg, parallel.Blocks(ctx, n, rows.RowsFor(1<<17), func(_, lo, hi int) error {
		for _, r := range runs[sort.Search(len(runs), func(i int) bool { return runs[i].end() > lo }):] {
			if r.at >= hi {
				break
			}
			skip := max(0, lo-r.at)
			seg.copyRun(run{r.seg, r.lo + skip, r.lo + min(r.end(), hi) - r.at, r.at + skip}, l.words())
		}
		return nil
	})
}

func (seg *Segment) copyRun(r run, words int) {
	if r.seg.IDs != nil {
		copy(seg.IDs[r.at:], r.seg.IDs[r.lo:r.hi])
	}
	copy(seg.Sizes[r.at:], r.seg.Sizes[r.lo:r.hi])
	copy(seg.Sigs[r.at*words:], r.seg.Sigs[r.lo*words:r.hi*words])
	to, from := seg.Rows.Slice(r.at, r.end()), r.seg.Rows.Slice(r.lo, r.hi)
	to.CopyFrom(&from)
}
