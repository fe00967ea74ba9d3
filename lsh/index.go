package lsh

import (
	"context"
	"io"
	"iter"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/hashed"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// index gives both kinds of index their methods. An embedded nn.Index would too, but their
// documentation would then not list them. In a zero index rows is nil, and so gives errors.
type index struct {
	rows   *nn.Index // whose searches go to the hasher first
	hasher *hashed.Hasher
}

// makeIndex sets up a hasher for m, through a function that calls a constructor of package nn.
func makeIndex(
	m similarity.Metric, c Config, construct func(similarity.Metric) (*nn.Index, error),
) (index, error) {
	hasher := &hashed.Hasher{Kind: metric.KindOf(m), Config: hashed.Config(c)}
	rows, err := construct(scan.MetricWithScheme{Metric: m, Scheme: hasher.Scheme()})
	return index{rows: rows, hasher: hasher}, err
}

func newIndex(ctx context.Context, m similarity.Metric, x mat.Matrix, c Config) (index, error) {
	return makeIndex(m, c, func(m similarity.Metric) (*nn.Index, error) {
		return nn.NewIndex(ctx, m, x)
	})
}

func loadIndex(ctx context.Context, m similarity.Metric, r io.Reader) (index, error) {
	return makeIndex(m, Config{}, func(m similarity.Metric) (*nn.Index, error) {
		return nn.LoadIndex(ctx, m, r)
	})
}

func openIndex(
	ctx context.Context, m similarity.Metric, path string, opts []nn.OpenOption,
) (index, error) {
	return makeIndex(m, Config{}, func(m similarity.Metric) (*nn.Index, error) {
		return nn.OpenIndex(ctx, m, path, opts...)
	})
}

// Search returns up to k rows similar to q, best first, with exact scores. It is [nn.Index.Search],
// except that it may miss a row, as the index's [Config] says.
func (ix index) Search(
	ctx context.Context, q mat.Vector, k int, opts ...nn.Option,
) ([]nn.Neighbor, error) {
	return ix.rows.Search(ctx, q, k, opts...)
}

// SearchBatch gives the answer of Search for each row of queries, faster than a loop over it.
func (ix index) SearchBatch(
	ctx context.Context, queries mat.Matrix, k int, opts ...nn.Option,
) ([][]nn.Neighbor, error) {
	return ix.rows.SearchBatch(ctx, queries, k, opts...)
}

// Graph returns up to k neighbours of each stored row, in order of ID. It is [nn.Index.Graph],
// except that it may miss a row as Search may.
func (ix index) Graph(ctx context.Context, k int, opts ...nn.Option) ([][]nn.Neighbor, error) {
	return ix.rows.Graph(ctx, k, opts...)
}

// Join streams pairs of stored rows whose similarity is at least threshold. It is [nn.Index.Join],
// except that it may miss a pair as Search may miss a row.
func (ix index) Join(
	ctx context.Context, threshold float64, opts ...nn.Option,
) iter.Seq2[nn.Pair, error] {
	return ix.rows.Join(ctx, threshold, opts...)
}

// JoinWith is Join between the rows of x and the stored rows; see [nn.Index.JoinWith].
func (ix index) JoinWith(
	ctx context.Context, x mat.Matrix, threshold float64, opts ...nn.Option,
) iter.Seq2[nn.Pair, error] {
	return ix.rows.JoinWith(ctx, x, threshold, opts...)
}

// Duplicates returns the groups of rows that pairs of at least threshold connect. It is
// [nn.Index.Duplicates], except that a missed pair may split a group.
func (ix index) Duplicates(
	ctx context.Context, threshold float64, opts ...nn.Option,
) ([][]int, error) {
	return ix.rows.Duplicates(ctx, threshold, opts...)
}

// Groups returns groups whose members are all within threshold of their first. It is
// [nn.Index.Groups], except that a missed pair may put a row in a later group, or in none.
func (ix index) Groups(
	ctx context.Context, threshold float64, opts ...nn.Option,
) ([][]int, error) {
	return ix.rows.Groups(ctx, threshold, opts...)
}

// Dims returns the number of rows held and their width; see [nn.Index.Dims].
func (ix index) Dims() (rows, cols int) { return ix.rows.Dims() }

// IDs returns the IDs held, ascending; see [nn.Index.IDs].
func (ix index) IDs() []int { return ix.rows.IDs() }

// Row returns a copy of the row with the given ID; see [nn.Index.Row].
func (ix index) Row(id int) (mat.Vector, error) { return ix.rows.Row(id) }

// Add stores a copy of the rows of x and returns their IDs; see [nn.Index.Add].
func (ix index) Add(ctx context.Context, x mat.Matrix) ([]int, error) { return ix.rows.Add(ctx, x) }

// Upsert stores a copy of the rows of x under the given IDs, replacing rows that have them; see
// [nn.Index.Upsert].
func (ix index) Upsert(ctx context.Context, ids []int, x mat.Matrix) error {
	return ix.rows.Upsert(ctx, ids, x)
}

// Remove deletes the rows with the given IDs, or none if one is unknown; see [nn.Index.Remove].
func (ix index) Remove(ctx context.Context, ids ...int) error { return ix.rows.Remove(ctx, ids...) }

// Save writes the index with its settings, signatures and tables; see [nn.Index.Save].
func (ix index) Save(ctx context.Context, w io.Writer) error { return ix.rows.Save(ctx, w) }

// SaveFile is Save in place of the file at path, atomically and durably; see [nn.Index.SaveFile].
func (ix index) SaveFile(ctx context.Context, path string) error {
	return ix.rows.SaveFile(ctx, path)
}

// Close waits for the calls that are under way, and releases the rows and the file that the index
// is open on; see [nn.Index.Close].
func (ix index) Close() error { return ix.rows.Close() }
