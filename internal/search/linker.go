package search

import (
	"context"
	"slices"

	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/store"
)

// linker finds the pairs that join groups. It numbers the rows of its batch in order of ID.
type linker struct {
	batch  *Batch
	places []store.Place // of each row, in the index
	ids    []int
	forest forest
	meter  *parallel.Meter

	// rowAt gives the row in each slot of each segment of the batch's target, or -1 for one
	// that is not searched among.
	rowAt [][]int
}

func newLinker(b *Batch, meter *parallel.Meter) *linker {
	l := &linker{batch: b, places: b.stored, forest: newForest(len(b.stored)), meter: meter}
	l.ids = make([]int, len(l.places))
	for row, p := range l.places {
		l.ids[row] = b.index.Rows.ID(p)
	}
	b.req.Filter = nil // the rows have passed it
	return l
}

// A row that reaches one in bigShare of the rows left, and at least bigGroup, has a big group.
const bigShare, bigGroup = 16, 256

// link searches for each of the rows among the later ones. The pairs within a group are found and
// dropped one by one, so a big group is taken out: its rows are searched for among all the others,
// and those go on without it.
func (l *linker) link(ctx context.Context, rows []int) error {
	if err := l.searchAmong(ctx, rows); err != nil {
		return err
	}
	symmetric := l.batch.index.Rows.Kind != metric.Custom
	for len(rows) > 0 {
		big, done := -1, 0
		err := l.search(ctx, rows, true, func(row, hits int) bool {
			done++
			if symmetric && hits >= max(bigGroup, (len(rows)-done)/bigShare) {
				big = l.forest.root(row)
			}
			return big < 0
		})
		if err != nil || big < 0 {
			return err
		}
		var members, others []int
		for _, row := range rows[done:] {
			if l.forest.root(row) == big {
				members = append(members, row)
			} else {
				others = append(others, row)
			}
		}
		if err := l.searchAmong(ctx, others); err != nil {
			return err
		}
		if err := l.search(ctx, members, false, func(int, int) bool { return true }); err != nil {
			return err
		}
		rows = others
	}
	return nil
}

// searchAmong makes the rows, which the batch's target holds, the only ones that searches find.
// A structure would still meet the others, so unless they are few it indexes the rows anew.
func (l *linker) searchAmong(ctx context.Context, rows []int) error {
	b := l.batch
	places := make([]store.Place, len(rows))
	for i, row := range rows {
		places[i] = b.target.Rows.Find(l.ids[row])
	}
	if live := b.target.Rows.Live; live-len(rows) >= max(bigGroup, live/(2*bigShare)) {
		extract, err := b.target.extract(ctx, places, b.req.Recall)
		if err != nil {
			return err
		}
		b.target = extract
		places = extract.Rows.Places()
	}
	l.rowAt = l.rowAt[:0]
	for _, seg := range b.target.Rows.Segments {
		l.rowAt = append(l.rowAt, slices.Repeat([]int{-1}, seg.Len()))
	}
	for i, p := range places {
		l.rowAt[p.Segment()][p.Slot()] = rows[i]
	}
	return nil
}

// search joins each of the rows to its hits, all or only the later ones, until goOn refuses.
func (l *linker) search(
	ctx context.Context, rows []int, laterOnly bool, goOn func(row, hits int) bool,
) error {
	b := l.batch
	b.selfJoin = laterOnly
	b.stored = make([]store.Place, len(rows))
	for i, row := range rows {
		b.stored[i] = l.places[row]
	}
	b.skip = func(query int, p store.Place) bool {
		other := l.rowAt[p.Segment()][p.Slot()]
		return other < 0 || l.forest.root(other) == l.forest.root(rows[query])
	}
	return b.waves(ctx, func(query int, a Answer) bool {
		for _, hit := range a.Hits {
			other, _ := slices.BinarySearch(l.ids, hit.Key)
			l.forest.union(rows[query], other)
		}
		l.meter.Add(1)
		return goOn(rows[query], len(a.Hits))
	})
}
