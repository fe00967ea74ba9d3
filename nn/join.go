package nn

import (
	"context"
	"iter"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/search"
)

// Pair is two rows and their similarity.
type Pair struct {
	A, B       int
	Similarity float64
}

// Join streams every pair of stored rows whose similarity is at least
// threshold, once, with IDs A < B, ordered by A and then B. A filter or a list of IDs
// applies to both rows. The higher the threshold, the less work.
//
// A failure or cancellation is the sequence's last element, with a zero Pair.
// Breaking out early is safe, as is changing the index from the loop; the join
// keeps the state at which the loop began.
func (ix *Index) Join(ctx context.Context, threshold float64, opts ...Option) iter.Seq2[Pair, error] {
	return ix.join(ctx, threshold, opts, func(s *search.Snapshot, req search.Request) (*search.Batch, error) {
		return s.Among(ctx, req)
	})
}

// JoinWith is [Index.Join] between the rows of x and the stored rows: A is a row
// of x and B is an ID. x must not change until the loop ends.
func (ix *Index) JoinWith(
	ctx context.Context, x mat.Matrix, threshold float64, opts ...Option,
) iter.Seq2[Pair, error] {
	return ix.join(ctx, threshold, opts, func(s *search.Snapshot, req search.Request) (*search.Batch, error) {
		return s.Queries(ctx, x, req)
	})
}

func (ix *Index) join(
	ctx context.Context, threshold float64, opts []Option, start batcher,
) iter.Seq2[Pair, error] {
	o := ReadOptions(opts...)
	return func(yield func(Pair, error) bool) {
		stopped := false
		err := ix.readJoin(o, threshold, start, func(batch *search.Batch) error {
			return batch.Join(ctx, func(a int, found search.Answer) bool {
				if o.Stats != nil {
					*o.Stats = append(*o.Stats, statsOf(found))
				}
				for _, h := range found.Hits {
					if stopped = !yield(Pair{a, h.Key, h.Score}, nil); stopped {
						break
					}
				}
				return !stopped
			})
		})
		if err != nil && !stopped {
			yield(Pair{}, err)
		}
	}
}

// readJoin calls use with the batch of a join at a threshold.
func (ix *Index) readJoin(
	o Options, threshold float64, start batcher, use func(*search.Batch) error,
) error {
	o.Floor = max(o.Floor, threshold)
	req, err := o.request(All)
	if err != nil {
		return err
	}
	if req.Recall != 0 { // partitions serve only searches for the best k
		req.Recall = 1
	}
	return ix.inner().Read(func(s *search.Snapshot) error {
		batch, err := start(s, req)
		if err != nil {
			return err
		}
		o.stats(0)
		return use(batch)
	})
}

// Duplicates returns the groups of rows that the pairs of [Index.Join] connect,
// directly or through other rows. Each group has two or more IDs, ascending, and
// the groups are ordered by their first. Under a built-in metric, identical rows
// cost no more than one, and a large group of nearly identical ones little more than its size.
func (ix *Index) Duplicates(
	ctx context.Context, threshold float64, opts ...Option,
) ([][]int, error) {
	among := func(s *search.Snapshot, req search.Request) (*search.Batch, error) {
		return s.Among(ctx, req)
	}
	var groups [][]int
	err := ix.readJoin(ReadOptions(opts...), threshold, among, func(batch *search.Batch) (err error) {
		groups, err = batch.Duplicates(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return groups, nil
}
