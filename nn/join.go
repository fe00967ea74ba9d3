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

// Join streams every pair of stored rows whose similarity is at least threshold, once, with IDs
// A < B, ordered by A and then B. A filter or a list of IDs applies to both rows.
//
// The higher the threshold, the less work. On thousands of sparse rows under cosine or Jaccard it
// first lists the rows under their rarest columns, if a trial shows that to pay. The lists take
// about as much memory as the rows. The pairs themselves are held a few at a time.
//
// A failure or cancellation is the sequence's last element, with a zero Pair. Breaking out early
// is safe, as is changing the index from the loop; the join keeps the state at which the loop
// began.
func (ix *Index) Join(
	ctx context.Context, threshold float64, opts ...Option,
) iter.Seq2[Pair, error] {
	return ix.join(ctx, threshold, opts, among(ctx))
}

// JoinWith is [Index.Join] between the rows of x and the stored rows: A is a row
// of x and B is an ID. x must not change until the loop ends.
func (ix *Index) JoinWith(
	ctx context.Context, x mat.Matrix, threshold float64, opts ...Option,
) iter.Seq2[Pair, error] {
	rowsOfX := func(s *search.Snapshot, req search.Request) (*search.Batch, error) {
		return s.Queries(ctx, x, req)
	}
	return ix.join(ctx, threshold, opts, rowsOfX)
}

// join streams the pairs of the batch that start makes. Nothing is read until the loop begins, and
// each loop takes a snapshot of its own.
func (ix *Index) join(
	ctx context.Context, threshold float64, opts []Option, start batcher,
) iter.Seq2[Pair, error] {
	o := ReadOptions(opts...)
	return func(yield func(Pair, error) bool) {
		stopped := false // the loop has been left, and yield must not be called again
		err := ix.readJoin(o, threshold, start, func(batch *search.Batch) error {
			return batch.Join(ctx, func(a int, found search.Answer) bool {
				if o.Stats != nil {
					*o.Stats = append(*o.Stats, statsOf(found))
				}
				for _, h := range found.Hits {
					if !yield(Pair{a, h.Key, h.Score}, nil) {
						stopped = true
						return false
					}
				}
				return true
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

// Duplicates returns the groups of rows that the pairs of [Index.Join] connect, directly or
// through other rows. So two rows of a group may be far apart; [Index.Groups] does not chain.
//
// Each group has two or more IDs, ascending, and the groups are ordered by their first. Under a
// built-in metric, identical rows cost no more than one, and a large group of nearly identical
// ones little more than its size.
func (ix *Index) Duplicates(
	ctx context.Context, threshold float64, opts ...Option,
) ([][]int, error) {
	return ix.group(ctx, threshold, opts, (*search.Batch).Duplicates)
}

// Groups returns groups in which every row has a similarity of at least threshold with the first,
// the group's representative. In ascending order of ID, a row joins the lowest earlier
// representative that it is so similar to, or else becomes one. So no two representatives are
// within the threshold of each other, and dropping all but the first row of each group leaves no
// pair for [Index.Join].
//
// The result has the form and the cost of [Index.Duplicates], whose groups it divides. A
// representative that no row has joined is not listed.
func (ix *Index) Groups(ctx context.Context, threshold float64, opts ...Option) ([][]int, error) {
	return ix.group(ctx, threshold, opts, (*search.Batch).Groups)
}

// group returns the groups that a rule forms among the stored rows.
func (ix *Index) group(
	ctx context.Context, threshold float64, opts []Option,
	rule func(*search.Batch, context.Context) ([][]int, error),
) ([][]int, error) {
	var groups [][]int
	err := ix.readJoin(ReadOptions(opts...), threshold, among(ctx), func(b *search.Batch) (err error) {
		groups, err = rule(b, ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return groups, nil
}

// among makes the batch that pairs the stored rows with each other.
func among(ctx context.Context) batcher {
	return func(s *search.Snapshot, req search.Request) (*search.Batch, error) {
		return s.Among(ctx, req)
	}
}
