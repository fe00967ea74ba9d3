package search

import (
	"context"
	"slices"
)

// Groups returns groups that do not chain, for a batch from Among: in order of ID, a row joins the
// lowest earlier representative that it is a pair with, or else becomes one.
//
// It works the other way round, which gives the same groups: a row that is no member when its
// turn comes is a representative, and claims its later hits that are no members either. A member
// is never searched for or scored again, so a crowd costs about as much as its size.
func (b *Batch) Groups(ctx context.Context) ([][]int, error) {
	g := grouper{linker: newLinker(b), members: make([]bool, len(b.stored))}
	// The representative that claimed a row would have claimed its copies too.
	return g.group(ctx, g.claimAll, g.isMember)
}

// grouper is the state of Groups.
type grouper struct {
	*linker
	members []bool // the rows that a representative has claimed
	claimed int    // how many of them the searches still meet
}

func (g *grouper) isMember(row int) bool { return g.members[row] }

// The rows left are indexed anew once one in reindexShare of those searched among is a member.
// So all the indexing costs at most reindexShare times the first.
const reindexShare = 3

// claimAll gives each of the rows its turn. Each round searches among the rows that are left, until
// enough of them are members.
func (g *grouper) claimAll(ctx context.Context, rows []int) error {
	for len(rows) > 0 {
		if err := g.searchAmong(ctx, rows); err != nil {
			return err
		}
		g.claimed = 0
		limit := len(rows) / reindexShare
		var err error
		rows, err = g.takeTurns(ctx, rows, turns{
			wanted:  laterRows,
			passes:  g.isMember,
			settled: func(_, other int) bool { return g.members[other] },
			passed:  func(int) { g.meter.Add(1) },
			take: func(row int, a Answer) (linked int, goOn bool) {
				g.meter.Add(1)
				linked = g.claim(row, a)
				return linked, g.claimed <= limit
			},
		})
		if err != nil {
			return err
		}
		before := len(rows)
		rows = slices.DeleteFunc(rows, g.isMember)
		g.meter.Add(before - len(rows))
	}
	return nil
}

// claim puts the hits that are no members yet in a representative's group, and counts them.
func (g *grouper) claim(representative int, a Answer) int {
	before := g.claimed
	for _, hit := range a.Hits {
		if row := g.rowOf(hit.Key); !g.members[row] {
			g.members[row] = true
			g.forest.union(representative, row)
			g.claimed++
		}
	}
	return g.claimed - before
}
