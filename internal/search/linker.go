package search

import (
	"context"
	"slices"

	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/store"
)

// linker puts the rows of a batch from Among into groups. It numbers them in order of ID. The
// rules of Duplicates and Groups tell it which rows to search for, and which hits to link.
type linker struct {
	batch  *Batch
	places []store.Place // of each row, in the index
	ids    []int
	forest forest
	meter  *parallel.Meter
	waves  *waves // whose size carries over from one index to the next

	// rowAt gives the row in each slot of each segment of the batch's target, or -1 for one
	// that is not searched among.
	rowAt [][]int
}

// newLinker takes over a batch, whose queries and target it goes on to change.
func newLinker(b *Batch) *linker {
	l := &linker{batch: b, places: b.stored, forest: newForest(len(b.stored))}
	l.ids = make([]int, len(l.places))
	for row, p := range l.places {
		l.ids[row] = b.index.Rows.ID(p)
	}
	b.req.Filter = nil // the rows have passed it
	return l
}

// rowOf returns the row that has an ID.
func (l *linker) rowOf(id int) int {
	row, _ := slices.BinarySearch(l.ids, id)
	return row
}

// group returns the groups of two or more that link forms. link is given only the first of each
// set of identical rows. A copy then joins its original if the two are a pair, or if
// takesCopies(original) says that it would join that group through another row.
func (l *linker) group(
	ctx context.Context, link func(context.Context, []int) error, takesCopies func(row int) bool,
) ([][]int, error) {
	originals, err := originalsOf(ctx, l.batch.index.Rows, l.places)
	if err != nil {
		return nil, err
	}
	var distinct []int
	for row, original := range originals {
		if original == row {
			distinct = append(distinct, row)
		}
	}
	ctx, l.meter = parallel.Track(ctx, len(distinct))
	l.waves = newWaves(ctx)
	if err := link(ctx, distinct); err != nil {
		return nil, err
	}
	l.meter.Finish()

	rows := l.batch.index.Rows
	var point metric.Point
	var buf []float64
	for row, original := range originals {
		if original == row {
			continue
		}
		// A zero row, or a short one under Dot, is not similar even to itself.
		rows.Load(&point, l.places[original], &buf)
		if takesCopies(original) || rows.Kind.Score(&point, &point) >= l.batch.req.Floor {
			l.forest.union(original, row)
		}
	}
	return l.forest.groups(l.ids), nil
}

// The rows that no search may find are left in the index if they are fewer than fewRows, or than
// one in fewShare. nn's BenchmarkGroups sets both.
const fewRows, fewShare = 256, 32

// searchAmong prepares searches for the rows among the later ones of them. The batch's target must
// hold them. A structure would still meet its other rows, so unless those are few it indexes the
// rows anew.
func (l *linker) searchAmong(ctx context.Context, rows []int) error {
	live := l.batch.target.Rows.Live
	if live-len(rows) >= max(fewRows, live/fewShare) {
		return l.searchAnew(ctx, rows, rows, laterRows)
	}
	return l.prepare(ctx, rows, rows, laterRows)
}

// searchAnew prepares searches for the queries in a new index of only these rows.
func (l *linker) searchAnew(ctx context.Context, rows, queries []int, wanted partners) error {
	b := l.batch
	b.target = b.index // which frees the last extract
	extract, err := b.index.extract(ctx, l.placesInTarget(rows), b.req.Recall)
	if err != nil {
		return err
	}
	b.target = extract
	return l.prepare(ctx, rows, queries, wanted)
}

// prepare makes the rows the only ones of the batch's target that searches find, and chooses the
// method that suits the queries.
func (l *linker) prepare(ctx context.Context, rows, queries []int, wanted partners) error {
	b := l.batch
	places := l.placesInTarget(rows)
	l.rowAt = l.rowAt[:0]
	for _, seg := range b.target.Rows.Segments {
		l.rowAt = append(l.rowAt, slices.Repeat([]int{-1}, seg.Len()))
	}
	for i, p := range places {
		l.rowAt[p.Segment()][p.Slot()] = rows[i]
	}
	l.ask(queries, wanted, nil)
	return b.choosePrefixes(ctx, func() []store.Place { return places })
}

// placesInTarget finds rows by their IDs, which an extract keeps.
func (l *linker) placesInTarget(rows []int) []store.Place {
	places := make([]store.Place, len(rows))
	for i, row := range rows {
		places[i] = l.batch.target.Rows.Find(l.ids[row])
	}
	return places
}

// partners says which rows a row is paired with.
type partners bool

const (
	laterRows partners = true
	allRows   partners = false
)

// ask makes the rows the batch's queries. Pairs that are settled are not scored. settled runs on
// the workers, while nothing changes the forest.
func (l *linker) ask(rows []int, wanted partners, settled func(row, other int) bool) {
	b := l.batch
	b.selfJoin = wanted == laterRows
	b.stored = make([]store.Place, len(rows))
	for i, row := range rows {
		b.stored[i] = l.places[row]
	}
	b.skip = func(query int, p store.Place) bool {
		other := l.rowAt[p.Segment()][p.Slot()]
		return other < 0 || settled(rows[query], other)
	}
}
