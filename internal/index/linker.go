package index

import (
	"context"
	"slices"

	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// linker finds the pairs that join groups. Its rows are places in all.
type linker struct {
	*Batch
	req Request
	*groups
	all   []ref
	ids   []int
	meter *parallel.Meter
}

// A row that reaches one in bigShare of the rows left, and at least bigGroup, has a big group.
const bigShare, bigGroup = 16, 256

// link searches for each of the rows among the later ones. The pairs within a group are
// found and dropped one by one, so a big group is taken out: its rows are searched for
// among all the others, and those go on without it.
func (l *linker) link(ctx context.Context, rows []int) error {
	l.place(rows, func(i int) ref { return l.all[rows[i]] })
	mayTakeOut := l.snap.Hasher == nil && l.snap.Kind != metric.Custom
	for len(rows) > 0 {
		big, done := -1, 0
		err := l.search(ctx, rows, true, func(row, hits int) bool {
			if done++; mayTakeOut && hits >= max(bigGroup, (len(rows)-done)/bigShare) {
				big = l.root(row)
			}
			return big < 0
		})
		if err != nil || big < 0 {
			return err
		}
		var members, others []int
		var refs []ref
		for _, row := range rows[done:] {
			if l.root(row) == big {
				members = append(members, row)
			} else {
				others, refs = append(others, row), append(refs, l.all[row])
			}
		}
		if err := l.restrict(ctx, refs); err != nil {
			return err
		}
		l.place(others, func(i int) ref { return ref{l.snap.Segments[0], i} })
		if err := l.search(ctx, members, false, func(int, int) bool { return true }); err != nil {
			return err
		}
		rows = others
	}
	return nil
}

// place records where each of the rows lies in the snapshot; its other rows are not wanted.
func (l *linker) place(rows []int, where func(i int) ref) {
	at := map[*Segment][]int{}
	l.rowAt = l.rowAt[:0]
	for _, seg := range l.snap.Segments {
		at[seg] = slices.Repeat([]int{-1}, len(seg.IDs))
		l.rowAt = append(l.rowAt, at[seg])
	}
	for i, row := range rows {
		r := where(i)
		at[r.seg][r.slot] = row
	}
}

// search joins each of the rows to its hits, all or only the later ones, until goOn refuses.
func (l *linker) search(ctx context.Context, rows []int, later bool, goOn func(row, hits int) bool) error {
	l.n, l.Batch.groups = len(rows), l.groups
	l.load = func(q *Query, i int) {
		q.setStored(l.all[rows[i]])
		if q.group = l.root(rows[i]); later {
			q.after = q.self.id()
		}
	}
	return l.waves(ctx, l.req, func(i int, a Answer) bool {
		for _, h := range a.Hits {
			j, _ := slices.BinarySearch(l.ids, h.ID)
			l.union(rows[i], j)
		}
		l.meter.Add(1)
		return goOn(rows[i], len(a.Hits))
	})
}
