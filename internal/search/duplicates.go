package search

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/metric"
)

// Duplicates returns the connected components, of two rows or more, of the graph whose edges are
// the pairs that Join gives for a batch from Among. A pair that is connected already is not
// scored.
func (b *Batch) Duplicates(ctx context.Context) ([][]int, error) {
	l := newLinker(b)
	// A copy has every pair that its original has.
	paired := func(row int) bool { return l.forest.size(row) > 1 }
	return l.group(ctx, l.connect, paired)
}

// A group is big from one row in bigShare, or from bigRoots times the square root of the rows, but
// never below bigGroup. nn's BenchmarkGroups sets these.
const bigShare, bigGroup, bigRoots = 16, 256, 16

// isBig reports whether taking a group out costs less than its pairs would. The one grows with the
// rows left and the other with the square of the group, so among many rows a group is big from a
// multiple of their square root, however small its share of them.
func isBig(group, rows int) bool {
	byRoot := int(bigRoots * math.Sqrt(float64(rows)))
	return group >= max(bigGroup, min(rows/bigShare, byRoot))
}

// connect searches for each of the rows among the later ones. The pairs within a group are met
// and dropped one by one, so a big group is taken out: its rows are searched for among all the
// others, and those go on without it.
func (l *linker) connect(ctx context.Context, rows []int) error {
	if err := l.searchAmong(ctx, rows); err != nil {
		return err
	}
	// Taking a group out scores some pairs the other way round, which a user's metric may mind.
	symmetric := l.batch.index.Rows.Kind != metric.Custom
	for len(rows) > 0 {
		big := -1 // the root of a big group
		err := l.connectHits(ctx, rows, laterRows, func(row, hits int) bool {
			rows = rows[1:]
			if symmetric && isBig(hits, len(rows)) {
				big = l.forest.root(row)
			}
			return big < 0
		})
		if err != nil || big < 0 {
			return err
		}
		// Rows that have had their turn are done with: they have met all the later ones.
		var members, others []int
		for _, row := range rows {
			if l.forest.root(row) == big {
				members = append(members, row)
			} else {
				others = append(others, row)
			}
		}
		if err := l.reindex(ctx, others); err != nil {
			return err
		}
		if err := l.searchAmong(ctx, others); err != nil {
			return err
		}
		err = l.connectHits(ctx, members, allRows, func(int, int) bool { return true })
		if err != nil {
			return err
		}
		rows = others
	}
	return nil
}

// connectHits joins the group of each of the rows to those of its hits, until goOn refuses.
// goOn gets the number of hits outside the row's group. An answer may also have hits that were
// connected earlier in its wave, and the length of a wave depends on the workers.
func (l *linker) connectHits(
	ctx context.Context, rows []int, wanted partners, goOn func(row, hits int) bool,
) error {
	connected := func(row, other int) bool { return l.forest.root(row) == l.forest.root(other) }
	l.ask(rows, wanted, connected)
	var outside []int
	return l.batch.inOrder(ctx, func(query int, a Answer) bool {
		row := rows[query]
		outside = outside[:0]
		for _, hit := range a.Hits {
			if other := l.rowOf(hit.Key); !connected(row, other) {
				outside = append(outside, other)
			}
		}
		for _, other := range outside {
			l.forest.union(row, other)
		}
		l.meter.Add(1)
		return goOn(row, len(outside))
	})
}
