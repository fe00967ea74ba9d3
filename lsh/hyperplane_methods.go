package lsh

import (
	"context"
	"io"
	"iter"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/nn"
)

// inner returns the index behind ix. That is nil for a nil or zero ix, and then gives errors.
func (ix *HyperplaneIndex) inner() *nn.Index {
	if ix == nil {
		return nil
	}
	return ix.rows
}

// Search returns up to k rows similar to q, best first, with exact scores. It is [nn.Index.Search],
// except that it may miss a row, as the index's [Config] says.
func (ix *HyperplaneIndex) Search(
	ctx context.Context, q mat.Vector, k int, opts ...nn.Option,
) ([]nn.Neighbor, error) {
	return ix.inner().Search(ctx, q, k, opts...)
}

// SearchBatch gives the answer of Search for each row of queries, faster than a loop over it.
func (ix *HyperplaneIndex) SearchBatch(
	ctx context.Context, queries mat.Matrix, k int, opts ...nn.Option,
) ([][]nn.Neighbor, error) {
	return ix.inner().SearchBatch(ctx, queries, k, opts...)
}

// Graph returns up to k neighbours of each stored row, in order of ID. It is [nn.Index.Graph],
// except that it may miss a row as Search may.
func (ix *HyperplaneIndex) Graph(
	ctx context.Context, k int, opts ...nn.Option,
) ([][]nn.Neighbor, error) {
	return ix.inner().Graph(ctx, k, opts...)
}

// Join streams pairs of stored rows whose similarity is at least threshold. It is [nn.Index.Join],
// except that it may miss a pair as Search may miss a row.
func (ix *HyperplaneIndex) Join(
	ctx context.Context, threshold float64, opts ...nn.Option,
) iter.Seq2[nn.Pair, error] {
	return ix.inner().Join(ctx, threshold, opts...)
}

// JoinWith is Join between the rows of x and the stored rows; see [nn.Index.JoinWith].
func (ix *HyperplaneIndex) JoinWith(
	ctx context.Context, x mat.Matrix, threshold float64, opts ...nn.Option,
) iter.Seq2[nn.Pair, error] {
	return ix.inner().JoinWith(ctx, x, threshold, opts...)
}

// Duplicates returns the groups of rows that pairs of at least threshold connect. It is
// [nn.Index.Duplicates], except that a missed pair may split a group.
func (ix *HyperplaneIndex) Duplicates(
	ctx context.Context, threshold float64, opts ...nn.Option,
) ([][]int, error) {
	return ix.inner().Duplicates(ctx, threshold, opts...)
}

// Groups returns groups whose members are all within threshold of their first. It is
// [nn.Index.Groups], except that a missed pair may put a row in a later group, or in none.
func (ix *HyperplaneIndex) Groups(
	ctx context.Context, threshold float64, opts ...nn.Option,
) ([][]int, error) {
	return ix.inner().Groups(ctx, threshold, opts...)
}

// Dims returns the number of rows held and their width; see [nn.Index.Dims].
func (ix *HyperplaneIndex) Dims() (rows, cols int) { return ix.inner().Dims() }

// IDs returns the IDs held, ascending; see [nn.Index.IDs].
func (ix *HyperplaneIndex) IDs() []int { return ix.inner().IDs() }

// Row returns a copy of the row with the given ID; see [nn.Index.Row].
func (ix *HyperplaneIndex) Row(id int) (mat.Vector, error) { return ix.inner().Row(id) }

// Add stores a copy of the rows of x and returns their IDs; see [nn.Index.Add].
func (ix *HyperplaneIndex) Add(ctx context.Context, x mat.Matrix) ([]int, error) {
	return ix.inner().Add(ctx, x)
}

// Upsert stores a copy of the rows of x under the given IDs, replacing rows that have them; see
// [nn.Index.Upsert].
func (ix *HyperplaneIndex) Upsert(ctx context.Context, ids []int, x mat.Matrix) error {
	return ix.inner().Upsert(ctx, ids, x)
}

// Remove deletes the rows with the given IDs, or none if one is unknown; see [nn.Index.Remove].
func (ix *HyperplaneIndex) Remove(ctx context.Context, ids ...int) error {
	return ix.inner().Remove(ctx, ids...)
}

// Save writes the index with its settings, signatures and tables; see [nn.Index.Save].
func (ix *HyperplaneIndex) Save(ctx context.Context, w io.Writer) error {
	return ix.inner().Save(ctx, w)
}

// SaveFile is Save in place of the file at path, atomically and durably; see [nn.Index.SaveFile].
func (ix *HyperplaneIndex) SaveFile(ctx context.Context, path string) error {
	return ix.inner().SaveFile(ctx, path)
}

// Close waits for the calls that are under way, and releases the rows and the file that the index
// is open on; see [nn.Index.Close].
func (ix *HyperplaneIndex) Close() error { return ix.inner().Close() }
