package nn

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/search"
	"github.com/highdim-go/highdim/internal/topk"
)

// Neighbor is a stored row and its similarity to a query.
type Neighbor struct {
	ID         int
	Similarity float64
}

// Searcher finds neighbours. [Index] and the indexes of package lsh are Searchers; another
// implementation reads its options with [ReadOptions].
type Searcher interface {
	// Search returns up to k neighbours of q, best first.
	Search(ctx context.Context, q mat.Vector, k int, opts ...Option) ([]Neighbor, error)
	// SearchBatch returns a list for each row of queries.
	SearchBatch(ctx context.Context, queries mat.Matrix, k int, opts ...Option) ([][]Neighbor, error)
	// Graph returns a list for each stored row in ID order, itself left out.
	Graph(ctx context.Context, k int, opts ...Option) ([][]Neighbor, error)
}

// Search returns the k rows most similar to q, best first, ties to the lower ID. k may exceed the
// number of rows. It allocates only its result. A long search uses several workers, unless other
// long searches are running.
func (ix *Index) Search(
	ctx context.Context, q mat.Vector, k int, opts ...Option,
) ([]Neighbor, error) {
	o := ReadOptions(opts...)
	req, err := o.request(k)
	if err != nil {
		return nil, err
	}
	var hits []Neighbor
	err = ix.inner().ReadAt(req.Recall, func(s *search.Snapshot) error {
		return s.Search(ctx, q, req, func(a search.Answer) {
			hits = neighbors(a.Hits)
			if o.Stats != nil {
				o.stats(1)[0] = statsOf(a)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	return hits, nil
}

// SearchBatch is [Index.Search] for each row of queries, and much faster than a loop over it.
func (ix *Index) SearchBatch(
	ctx context.Context, queries mat.Matrix, k int, opts ...Option,
) ([][]Neighbor, error) {
	start := func(s *search.Snapshot, req search.Request) (*search.Batch, error) {
		return s.Queries(ctx, queries, req)
	}
	return ix.collect(ctx, k, opts, start)
}

// Graph returns the k nearest neighbours of each stored row, in the order of [Index.IDs]. A row is
// left out of its own list by its ID, so its duplicates stay in. A filter or a list of IDs limits
// the neighbours, not the rows that get a list.
func (ix *Index) Graph(ctx context.Context, k int, opts ...Option) ([][]Neighbor, error) {
	return ix.collect(ctx, k, opts, (*search.Snapshot).Stored)
}

// batcher makes the batch of a call.
type batcher func(*search.Snapshot, search.Request) (*search.Batch, error)

// collect returns the answer to each query of a batch. One snapshot serves from start to finish.
func (ix *Index) collect(
	ctx context.Context, k int, opts []Option, start batcher,
) ([][]Neighbor, error) {
	o := ReadOptions(opts...)
	req, err := o.request(k)
	if err != nil {
		return nil, err
	}
	var lists [][]Neighbor
	err = ix.inner().Read(func(s *search.Snapshot) error {
		batch, err := start(s, req)
		if err != nil {
			return err
		}
		if err := batch.Fits(); err != nil {
			return err
		}
		lists = make([][]Neighbor, batch.Len())
		stats := o.stats(batch.Len())
		// Workers call this at the same time, each for other queries, so it needs no lock.
		return batch.Search(ctx, func(i int, a search.Answer) {
			lists[i] = neighbors(a.Hits)
			if stats != nil {
				stats[i] = statsOf(a)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	return lists, nil
}

// neighbors copies hits out of a search's memory, which is about to be reused.
func neighbors(hits []topk.Hit) []Neighbor {
	out := make([]Neighbor, len(hits))
	for i, h := range hits {
		out[i] = Neighbor{ID: h.Key, Similarity: h.Score}
	}
	return out
}

// byRank orders neighbours best first, ties to the lower ID.
func byRank(a, b Neighbor) int {
	return topk.Rank(a.hit(), b.hit())
}

func (n Neighbor) hit() topk.Hit { return topk.Hit{Key: n.ID, Score: n.Similarity} }

// Merge returns the k best of the neighbours that several shards found for one query, as one index
// of all their rows would. The shards must use one set of IDs, which [Index.Upsert] arranges; an ID
// in several lists counts once, with its best score.
func Merge(k int, lists ...[]Neighbor) []Neighbor {
	all := slices.Concat(lists...)
	slices.SortFunc(all, byRank)
	seen := make(map[int]bool, max(0, min(k, len(all))))
	// In this order an ID comes first with its best score. The kept ones move to the front.
	best := all[:0]
	for _, n := range all {
		if len(best) < k && !seen[n.ID] {
			best = append(best, n)
			seen[n.ID] = true
		}
	}
	return slices.Clip(best)
}
