package nn

import (
	"context"
	"iter"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/index"
)

// Pair is two rows and their similarity.
type Pair struct {
	A, B       int
	Similarity float64
}

// Join streams every pair of stored rows whose similarity is at least
// threshold, once, with IDs A < B, ordered by A and then B. A filter applies to
// both rows. The higher the threshold, the less work.
//
// A failure or cancellation is the sequence's last element, with a zero Pair.
// Breaking out early is safe, as is changing the index from the loop; the join
// keeps the state at which the loop began.
func (ix *Index) Join(ctx context.Context, threshold float64, opts ...Option) iter.Seq2[Pair, error] {
	return join(ctx, threshold, ReadOptions(opts...), func() (*index.Batch, error) { return ix.store().Stored(ctx), nil })
}

// JoinWith is [Index.Join] between the rows of x and the stored rows: A is a row
// of x and B is an ID. x must not change until the loop ends.
func (ix *Index) JoinWith(ctx context.Context, x mat.Matrix, threshold float64, opts ...Option) iter.Seq2[Pair, error] {
	return join(ctx, threshold, ReadOptions(opts...), func() (*index.Batch, error) { return ix.store().Queries(ctx, x) })
}

func join(ctx context.Context, threshold float64, o Options, start func() (*index.Batch, error)) iter.Seq2[Pair, error] {
	o.Floor = max(o.Floor, threshold)
	return func(yield func(Pair, error) bool) {
		var b *index.Batch
		req, err := o.request(All)
		if err == nil {
			b, err = start()
		}
		if err == nil {
			o.stats(0)
			err = b.Join(ctx, req, func(a int, found index.Answer) bool {
				if o.Stats != nil {
					*o.Stats = append(*o.Stats, statsOf(found))
				}
				for _, h := range found.Hits {
					if !yield(Pair{a, h.ID, h.Similarity}, nil) {
						return false
					}
				}
				return true
			})
		}
		if err != nil {
			yield(Pair{}, err)
		}
	}
}

// Duplicates returns the groups of rows that the pairs of [Index.Join] connect,
// directly or through other rows. Each group has two or more IDs, ascending, and
// the groups are ordered by their first. Under a built-in metric, identical rows
// cost no more than one, and a large group of nearly identical ones little more than its size.
func (ix *Index) Duplicates(ctx context.Context, threshold float64, opts ...Option) ([][]int, error) {
	o := ReadOptions(opts...)
	o.Floor = max(o.Floor, threshold)
	req, err := o.request(All)
	if err != nil {
		return nil, err
	}
	o.stats(0)
	return ix.store().Stored(ctx).Duplicates(ctx, req)
}
