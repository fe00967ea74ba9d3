package nn

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/index"
)

// Neighbor is a stored row and its similarity to a query.
type Neighbor struct {
	ID         int
	Similarity float64
}

// Searcher finds neighbours. [Index] and the indexes of package lsh are
// Searchers; another implementation reads its options with [ReadOptions].
type Searcher interface {
	// Search returns up to k neighbours of q, best first.
	Search(ctx context.Context, q mat.Vector, k int, opts ...Option) ([]Neighbor, error)
	// SearchBatch returns a list for each row of queries.
	SearchBatch(ctx context.Context, queries mat.Matrix, k int, opts ...Option) ([][]Neighbor, error)
	// Graph returns a list for each stored row in ID order, itself left out.
	Graph(ctx context.Context, k int, opts ...Option) ([][]Neighbor, error)
}

// Search returns the k rows most similar to q, best first, ties to the lower
// ID. k may exceed the number of rows. It allocates only its result, except that
// the first search after a run of additions first indexes those rows.
func (ix *Index) Search(ctx context.Context, q mat.Vector, k int, opts ...Option) ([]Neighbor, error) {
	o := ReadOptions(opts...)
	req, err := o.request(k)
	if err != nil {
		return nil, err
	}
	var hits []Neighbor
	err = ix.store().Search(ctx, q, req, func(a index.Answer) {
		if hits = neighbors(a.Hits); o.Stats != nil {
			o.stats(1)[0] = statsOf(a)
		}
	})
	return hits, err
}

// SearchBatch is [Index.Search] for each row of queries, and much faster than a
// loop over it.
func (ix *Index) SearchBatch(ctx context.Context, queries mat.Matrix, k int, opts ...Option) ([][]Neighbor, error) {
	b, err := ix.store().Queries(ctx, queries)
	if err != nil {
		return nil, err
	}
	return collect(ctx, b, k, ReadOptions(opts...))
}

// Graph returns the k nearest neighbours of each stored row, in the order of
// [Index.IDs]. A row is left out of its own list by its ID, so its duplicates
// stay in. A filter limits the neighbours, not the rows that get a list.
func (ix *Index) Graph(ctx context.Context, k int, opts ...Option) ([][]Neighbor, error) {
	return collect(ctx, ix.store().Stored(ctx), k, ReadOptions(opts...))
}

func collect(ctx context.Context, b *index.Batch, k int, o Options) ([][]Neighbor, error) {
	req, err := o.request(k)
	if err == nil {
		err = b.Fits(req)
	}
	if err != nil {
		return nil, err
	}
	lists, stats := make([][]Neighbor, b.Len()), o.stats(b.Len())
	err = b.Search(ctx, req, func(i int, a index.Answer) {
		if lists[i] = neighbors(a.Hits); stats != nil {
			stats[i] = statsOf(a)
		}
	})
	if err != nil {
		return nil, err
	}
	return lists, nil
}

func neighbors(hits []index.Hit) []Neighbor {
	out := make([]Neighbor, len(hits))
	for i, h := range hits {
		out[i] = Neighbor(h)
	}
	return out
}

// Merge returns the k best of the neighbours that several shards found for one
// query, as one index of all their rows would. The shards must use one set of
// IDs, which [Index.Upsert] arranges; an ID in several lists counts once, with
// its best score.
func Merge(k int, lists ...[]Neighbor) []Neighbor {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b Neighbor) int { return index.Rank(index.Hit(a), index.Hit(b)) })
	seen := make(map[int]bool, max(0, min(k, len(all))))
	best := all[:0]
	for _, n := range all {
		if len(best) < k && !seen[n.ID] {
			best, seen[n.ID] = append(best, n), true
		}
	}
	return slices.Clip(best)
}
