package search

// Duplicates searches for each row among the later ones. In a crowd of nearly identical rows, every
// search would meet all the others only to drop them as connected already. So once a search has
// found a crowd, its rows are set aside. They are then searched for only in indexes that lack their
// own group: first one of the rows that were not set aside, and then one of half the crowds, and
// so on within each half. For k crowds that is log₂ k searches a row.

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/metric"
)

// Duplicates returns the connected components, of two rows or more, of the graph whose edges are
// the pairs that Join gives for a batch from Among. A pair that is connected already is not
// scored.
func (b *Batch) Duplicates(ctx context.Context) ([][]int, error) {
	c := connector{linker: newLinker(b), round: 1}
	c.asideIn = make([]int, len(c.ids))
	c.counted = make([]bool, len(c.ids))
	// A copy has every pair that its original has.
	paired := func(row int) bool { return c.forest.size(row) > 1 }
	return c.group(ctx, c.connectAll, paired)
}

// connector is the state of Duplicates.
type connector struct {
	*linker

	// asideIn has, at the root of a group, the last round in which it was set aside. So the next
	// round starts with none, at no cost.
	asideIn []int
	round   int

	counted   []bool // by row: the meter has it
	lastTurns bool   // a row that takes its turn now gets no other, so the meter can count it
}

const (
	// A row that connects crowdHits others has found a crowd. noCrowds is never reached.
	crowdHits, noCrowds = 256, math.MaxInt

	// Indexing a row anew and searching for it takes as long as meeting pairsPerRow connected rows.
	// lsh's BenchmarkDuplicates sets this and crowdHits.
	pairsPerRow = 16
)

// connectAll connects every pair of the rows.
func (c *connector) connectAll(ctx context.Context, rows []int) error {
	if err := c.searchAmong(ctx, rows); err != nil {
		return err
	}
	crowd := crowdHits
	if c.batch.index.Rows.Kind == metric.Custom {
		crowd = noCrowds // it would score some pairs the other way round, which the metric may mind
	}
	c.lastTurns = true
	crowded, err := c.connect(ctx, rows, laterRows, crowd)
	if err != nil || len(crowded) == 0 {
		return err
	}

	// The other rows have met all their later ones. The crowded rows have yet to meet theirs.
	others := without(rows, crowded)
	if !worthSeparating(c.byGroup(crowded), len(others)) {
		return c.connectEach(ctx, crowded)
	}
	c.lastTurns = false
	if err := c.searchAnew(ctx, others, crowded, laterRows); err != nil {
		return err
	}
	if err := c.connectEach(ctx, crowded); err != nil {
		return err
	}
	return c.connectCrowds(ctx, crowded)
}

// connectCrowds connects every pair of the rows, which are in large groups.
func (c *connector) connectCrowds(ctx context.Context, rows []int) error {
	defer c.count(rows)
	groups := c.byGroup(rows)
	if len(groups) < 2 {
		return nil
	}
	if !worthSeparating(groups, 0) {
		if err := c.searchAnew(ctx, rows, rows, laterRows); err != nil {
			return err
		}
		return c.connectEach(ctx, rows)
	}

	asked, indexed := halve(groups)
	if err := c.searchAnew(ctx, indexed, asked, allRows); err != nil {
		return err
	}
	// A group that turns out to touch an indexed one may be the same crowd, so its rows stop
	// searching and go on with that half too.
	c.round++
	for _, row := range indexed {
		c.setAside(row)
	}
	joined, err := c.connect(ctx, asked, allRows, noCrowds)
	if err != nil {
		return err
	}
	if err := c.connectCrowds(ctx, asked); err != nil {
		return err
	}
	return c.connectCrowds(ctx, slices.Sorted(slices.Values(slices.Concat(indexed, joined))))
}

// worthSeparating reports whether meeting the pairs within the groups would take longer than
// keeping them apart. That indexes the other rows once, and halves the groups down to single ones.
func worthSeparating(groups [][]int, others int) bool {
	halvings := float64(bits.Len(uint(len(groups))))
	pairs, rows := 0.0, float64(others)
	for _, group := range groups {
		size := float64(len(group))
		pairs += size * size / 2
		rows += size * halvings
	}
	return pairs > pairsPerRow*rows
}

// halve deals two groups or more into parts of about the same number of rows, each ascending.
func halve(groups [][]int) (larger, smaller []int) {
	for _, group := range groups {
		smaller = append(smaller, group...)
		if len(smaller) > len(larger) {
			larger, smaller = smaller, larger
		}
	}
	slices.Sort(larger)
	slices.Sort(smaller)
	return larger, smaller
}

// without returns the rows that are not among some of them. Both lists are ascending.
func without(rows, some []int) []int {
	return slices.DeleteFunc(slices.Clone(rows), func(row int) bool {
		_, found := slices.BinarySearch(some, row)
		return found
	})
}

// byGroup splits the rows by the groups that they are in now, the largest part first.
func (c *connector) byGroup(rows []int) [][]int {
	var groups [][]int
	groupOf := map[int]int{} // by root
	for _, row := range rows {
		root := c.forest.root(row)
		if _, ok := groupOf[root]; !ok {
			groupOf[root] = len(groups)
			groups = append(groups, nil)
		}
		groups[groupOf[root]] = append(groups[groupOf[root]], row)
	}
	slices.SortStableFunc(groups, func(a, b []int) int { return len(b) - len(a) })
	return groups
}

// setAside makes the rows of a row's group pass their turns for the rest of the round.
func (c *connector) setAside(row int) { c.asideIn[c.forest.root(row)] = c.round }

func (c *connector) isAside(row int) bool { return c.asideIn[c.forest.root(row)] == c.round }

// count moves the meter for those of the rows that have not moved it yet.
func (c *connector) count(rows []int) {
	fresh := 0
	for _, row := range rows {
		if !c.counted[row] {
			c.counted[row] = true
			fresh++
		}
	}
	c.meter.Add(fresh)
}

// connectEach connects each of the rows to its later hits, and sets none aside.
func (c *connector) connectEach(ctx context.Context, rows []int) error {
	c.round++
	_, err := c.connect(ctx, rows, laterRows, noCrowds)
	return err
}

// connect gives each of the rows its turn, which joins its group to those of its hits. A group is
// set aside once a turn connects crowd rows to it, or joins it to one that is. connect returns the
// rows that passed their turns for that reason.
func (c *connector) connect(
	ctx context.Context, rows []int, wanted partners, crowd int,
) (passed []int, err error) {
	root := c.forest.root
	var outside []int
	t := turns{
		wanted:  wanted,
		passes:  c.isAside,
		settled: func(row, other int) bool { return root(row) == root(other) },
		passed:  func(row int) { passed = append(passed, row) },
		take: func(row int, a Answer) (linked int, goOn bool) {
			// An answer may also have hits that were connected earlier in its wave. They must not
			// count, as the length of a wave depends on the workers.
			outside = outside[:0]
			for _, hit := range a.Hits {
				if other := c.rowOf(hit.Key); root(other) != root(row) {
					outside = append(outside, other)
				}
			}
			aside := len(outside) >= crowd
			for _, other := range outside {
				aside = aside || c.isAside(other)
				c.forest.union(row, other)
			}
			if aside {
				c.setAside(row)
			}
			if c.lastTurns {
				c.count([]int{row})
			}
			return len(outside), true
		},
	}
	_, err = c.takeTurns(ctx, rows, t)
	return passed, err
}
