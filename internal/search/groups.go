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

// claimAll gives each of the rows its turn.
func (g *grouper) claimAll(ctx context.Context, rows []int) error {
	w := newWaves(ctx)
	for len(rows) > 0 {
		if err := g.searchAmong(ctx, rows); err != nil {
			return err
		}
		g.claimed = 0
		for limit := len(rows) / reindexShare; len(rows) > 0 && g.claimed <= limit; {
			passed, err := g.claimWave(ctx, w, rows, limit)
			if err != nil {
				return err
			}
			g.meter.Add(passed)
			rows = rows[passed:]
		}
		before := len(rows)
		rows = slices.DeleteFunc(rows, g.isMember)
		g.meter.Add(before - len(rows))
	}
	return nil
}

// A wave may find wastedHits hits for each row that it settles, in searches for rows that turn
// out to be members. More would make a crowd quadratic; nn's BenchmarkGroups sets it.
const wastedHits = 8

// claimWave searches for the first few of the rows that are no members, and returns how many
// rows have had their turn. It stops at the row that takes g.claimed past limit, and not at the
// wave's end: that depends on the workers, and a hashed answer on the rows searched among.
func (g *grouper) claimWave(ctx context.Context, w *waves, rows []int, limit int) (int, error) {
	var asked []int
	for _, row := range rows {
		if len(asked) == w.size {
			break
		}
		if !g.members[row] {
			asked = append(asked, row)
		}
	}
	if len(asked) == 0 {
		return len(rows), nil
	}
	g.ask(asked, laterRows, func(_, other int) bool { return g.members[other] })
	answers, err := w.next(ctx, g.batch, 0)
	if err != nil {
		return 0, err
	}

	settled, wasted := 0, 0
	for i, a := range answers {
		if g.members[asked[i]] { // claimed earlier in this wave
			wasted += len(a.Hits)
			continue
		}
		settled += 1 + g.claim(asked[i], a)
		if g.claimed > limit {
			answers = answers[:i+1]
			break
		}
	}
	// In a crowd, the first row of a wave claims the others, and their searches were for nothing.
	if wasted > 0 {
		affordable := float64(len(answers)) * wastedHits * float64(settled) / float64(wasted)
		w.resize(int(min(float64(w.size), affordable)))
	}
	last, _ := slices.BinarySearch(rows, asked[len(answers)-1])
	return last + 1, nil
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
