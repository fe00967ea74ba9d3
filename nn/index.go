package nn

import (
	"context"
	"io"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/index"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/similarity"
)

// Index holds rows under IDs and searches them exactly. Make one with
// [NewIndex] or [LoadIndex].
//
// All its methods are safe for concurrent use. Each search, join or save sees
// one state of the index from start to end, and each change is all or nothing.
//
// An index takes at most 2.5 times the memory of its rows (1.5 times for dense
// float32), plus 64 bytes a row and a few megabytes.
//
// Rows and queries may have any form. They have the index's width, except that
// a sparse index takes sparse ones of any width from its first upward, as a
// vocabulary grows. Where a method takes a matrix, a mat.Vector counts as one
// row, except in a dense index of one column.
type Index index.Store

// NewIndex returns an index of a copy of the rows of x, with the IDs 0, 1, ...
// x may have no rows: it still fixes the width, the form (sparse or dense) and
// the precision (float32 for dataset.Float32).
func NewIndex(ctx context.Context, m similarity.Metric, x mat.Matrix) (*Index, error) {
	rows, err := matrix.View(ctx, "x", x)
	if err != nil {
		return nil, err
	}
	layout, err := index.LayoutFor(m, &rows)
	if err != nil {
		return nil, err
	}
	s, err := index.New(ctx, layout, rows)
	return (*Index)(s), err
}

func (ix *Index) store() *index.Store { return (*index.Store)(ix) }

// Dims returns the number of rows held and their width.
func (ix *Index) Dims() (rows, cols int) { return ix.store().Dims() }

// IDs returns the IDs held, ascending.
func (ix *Index) IDs() []int { return ix.store().IDs() }

// Row returns a copy of the row with the given ID, in the index's form, or an
// error wrapping highdim.ErrUnknownID.
func (ix *Index) Row(id int) (mat.Vector, error) { return ix.store().Row(id) }

// Add stores a copy of the rows of x and returns their IDs, which are higher
// than any the index has ever held. A float32 index refuses a value that it
// would have to round.
//
// A call now and then also merges what earlier ones added, so the cost is
// proportional to the rows' size on average, not on every call. If ctx ends during
// a merge the call still succeeds, and the next change completes the merge even
// past its own deadline.
func (ix *Index) Add(ctx context.Context, x mat.Matrix) ([]int, error) {
	return ix.store().Add(ctx, x)
}

// Upsert is [Index.Add] under IDs of the caller's choosing, one for each row,
// distinct and not negative. A row that has such an ID already is replaced: a
// search sees all the old rows or all the new ones, never both or neither.
func (ix *Index) Upsert(ctx context.Context, ids []int, x mat.Matrix) error {
	return ix.store().Upsert(ctx, ids, x)
}

// Remove deletes the rows with the given IDs. If one is unknown it deletes none
// and returns an error wrapping highdim.ErrUnknownID. Other rows keep their IDs.
// The memory returns once an eighth of the rows stored together are gone.
func (ix *Index) Remove(ctx context.Context, ids ...int) error { return ix.store().Remove(ctx, ids) }

// Save writes one consistent state of the index, holding up neither searches
// nor changes. The format is versioned, checksummed and the same on every
// platform; docs/formats.md describes it.
func (ix *Index) Save(ctx context.Context, w io.Writer) error { return ix.store().Save(ctx, w) }

// LoadIndex reads what [Index.Save] wrote, and no byte more. m is the metric that
// the index was made with; it may be nil for a built-in one. A truncated or
// altered file gives an error wrapping highdim.ErrDamaged.
func LoadIndex(ctx context.Context, m similarity.Metric, r io.Reader) (*Index, error) {
	s, err := index.Load(ctx, r, m, func(settings []byte, _ *index.Layout, _ *matrix.Matrix) (index.Hasher, error) {
		if len(settings) > 0 {
			return nil, errs.Inputf("this is a hashing index: load it with package lsh")
		}
		return nil, nil
	})
	return (*Index)(s), err
}
