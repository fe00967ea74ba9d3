package nn

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
)

// GroupPairs makes groups from a stream of similar pairs, as [Index.Groups] does from its own:
// in ascending order, each ID joins the lowest representative that it is paired with, or else
// becomes a representative. So every member is paired with its group's first ID.
//
// The pairs may come from anywhere, such as a pipeline or the joins of several shards. They may
// come in any order, either way round, and more than once; their similarities are not used.
// Each group has two or more IDs, ascending, and the groups are ordered by their first. It
// holds 16 bytes for each pair. An error in the stream ends the call with that error.
func GroupPairs(ctx context.Context, pairs iter.Seq2[Pair, error]) ([][]int, error) {
	type edge struct{ low, high int }
	var edges []edge
	err := readPairs(ctx, pairs, func(low, high int) (bytes int) {
		edges = append(edges, edge{low, high})
		return 16 * len(edges)
	})
	if err != nil {
		return nil, err
	}
	// In this order, whether an ID is a member is settled before its own pairs come up.
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.low, b.low) })
	var representatives links // of each member
	for _, e := range edges {
		_, lowIsMember := representatives.get(e.low)
		_, highIsMember := representatives.get(e.high)
		if !lowIsMember && !highIsMember {
			representatives.add(e.high, e.low)
		}
	}
	return listGroups(ctx, &representatives)
}

// ConnectPairs is [GroupPairs] for the groups of [Index.Duplicates]: the IDs that the pairs
// connect, directly or through others. Its memory follows the IDs, not the pairs.
func ConnectPairs(ctx context.Context, pairs iter.Seq2[Pair, error]) ([][]int, error) {
	// This is a union-find forest. A root is the lowest ID of its tree, and has no entry.
	var parents links
	root := func(id int) int {
		for {
			parent, ok := parents.get(id)
			if !ok {
				return id
			}
			grandparent, ok := parents.get(parent)
			if !ok {
				return parent
			}
			parents.set(id, grandparent) // halves the path for later walks
			id = grandparent
		}
	}
	err := readPairs(ctx, pairs, func(low, high int) (bytes int) {
		a, b := root(low), root(high)
		if a != b {
			parents.add(max(a, b), min(a, b))
		}
		return parents.bytes()
	})
	if err != nil {
		return nil, err
	}
	// With every ID linked straight to its root, the links name the first of each group.
	for id := range parents.all() {
		parents.set(id, root(id))
	}
	return listGroups(ctx, &parents)
}

// readPairs gives each pair of two different IDs to take, which returns the memory it holds.
func readPairs(
	ctx context.Context, pairs iter.Seq2[Pair, error], take func(low, high int) (bytes int),
) error {
	if pairs == nil {
		return errs.Inputf("the sequence of pairs is nil")
	}
	const pairsBetweenChecks = 1024
	read := 0
	held := 0
	for p, err := range pairs {
		if err != nil {
			return err
		}
		if p.A < 0 || p.B < 0 {
			return errs.Inputf("pair %d has a negative ID: %d and %d", read, p.A, p.B)
		}
		if p.A != p.B {
			held = take(min(p.A, p.B), max(p.A, p.B))
		}
		read++
		if read%pairsBetweenChecks != 0 {
			continue
		}
		// Twice what is held, as a table that grows is copied.
		if err := cmp.Or(ctx.Err(), memory.Fits("the pairs", held, 2)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// listGroups turns the first ID of each later member into ordered groups.
func listGroups(ctx context.Context, firsts *links) ([][]int, error) {
	byFirst := map[int][]int{}
	for member, first := range firsts.all() {
		group := byFirst[first]
		if group == nil {
			group = []int{first}
		}
		byFirst[first] = append(group, member)
	}
	var groups [][]int
	for _, first := range slices.Sorted(maps.Keys(byFirst)) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		slices.Sort(byFirst[first])
		groups = append(groups, byFirst[first])
	}
	return groups, nil
}
