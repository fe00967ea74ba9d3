package nn

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/index"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/search"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/similarity"
)

// Index holds rows under IDs and searches them. Make one with [NewIndex], [OpenIndex] or
// [LoadIndex].
//
// All its methods are safe for concurrent use. Each search, join or save sees one state of the
// index from start to end, and each change is all or nothing.
//
// An index takes at most 2.5 times the memory of its rows (1.5 times for dense float32), plus 64
// bytes a row and a few megabytes. It keeps them in segments of at most 64 MiB, and a change
// copies one segment at a time.
//
// Rows and queries may have any form. They have the index's width, except that a sparse index
// takes sparse ones of any width from its first upward, as a vocabulary grows. Where a method
// takes a matrix, a mat.Vector counts as one row, except in a dense index of one column.
type Index struct {
	rows *index.Index
}

// NewIndex returns an index of a copy of the rows of x, with the IDs 0, 1, ... x may have no rows:
// it still fixes the width, the form (sparse or dense) and the precision (float32 for
// dataset.Float32).
func NewIndex(
	ctx context.Context, m similarity.Metric, x mat.Matrix, opts ...IndexOption,
) (*Index, error) {
	scheme, err := schemeOf(ctx, opts)
	if err != nil {
		return nil, err
	}
	if hashing, ok := m.(scan.MetricWithScheme); ok { // the call comes from package lsh
		m, scheme = hashing.Metric, hashing.Scheme
	}
	return wrap(index.New(ctx, m, x, scheme))
}

// wrap makes an Index of what a constructor of package index returned.
func wrap(rows *index.Index, err error) (*Index, error) {
	if err != nil {
		return nil, err
	}
	return &Index{rows}, nil
}

// inner returns the index behind ix. That is nil for a nil or zero Index, and then gives errors.
func (ix *Index) inner() *index.Index {
	if ix == nil {
		return nil
	}
	return ix.rows
}

// Dims returns the number of rows held and their width. Both are 0 once the index is closed, or its
// file has been cut short.
func (ix *Index) Dims() (rows, cols int) {
	// An index that cannot be read leaves the zeros.
	_ = ix.inner().Read(func(s *search.Snapshot) error {
		rows, cols = s.Rows.Live, s.Rows.Cols
		return nil
	})
	return rows, cols
}

// IDs returns the IDs held, ascending. It returns nil where [Index.Dims] returns zeros.
func (ix *Index) IDs() []int {
	var ids []int
	err := ix.inner().Read(func(s *search.Snapshot) error {
		ids = make([]int, s.Rows.Live)
		for i, p := range s.Rows.Places() {
			ids[i] = s.Rows.ID(p)
		}
		return nil
	})
	if err != nil {
		return nil
	}
	return ids
}

// Row returns a copy of the row with the given ID, in the index's form, or an error wrapping
// highdim.ErrUnknownID. It allocates only the copy.
func (ix *Index) Row(id int) (mat.Vector, error) {
	var row mat.Vector
	err := ix.inner().Read(func(s *search.Snapshot) error {
		p := s.Rows.Find(id)
		if p == store.Nowhere {
			return store.UnknownID(id)
		}
		row = s.Rows.Vector(p)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return row, nil
}

// Add stores a copy of the rows of x and returns their IDs, which are higher than any the index
// has ever held. A float32 index refuses a value that it would have to round.
//
// A call now and then also merges what earlier ones added, up to about one segment for a small x.
// So the cost is proportional to the rows' size on average, not on every call. If ctx ends during
// a merge the call still succeeds, and the next change completes the merge even past its own
// deadline. Changes wait for each other, and searches wait for nothing.
func (ix *Index) Add(ctx context.Context, x mat.Matrix) ([]int, error) {
	return ix.inner().Add(ctx, x)
}

// Upsert is [Index.Add] under IDs of the caller's choosing, one for each row, distinct and not
// negative. A row that has such an ID already is replaced: a search sees all the old rows or all
// the new ones, never both or neither.
func (ix *Index) Upsert(ctx context.Context, ids []int, x mat.Matrix) error {
	return ix.inner().Upsert(ctx, ids, x)
}

// Remove deletes the rows with the given IDs. If one is unknown it deletes none and returns an
// error wrapping highdim.ErrUnknownID. Other rows keep their IDs. The memory returns once a tenth
// of the rows' segment is gone.
func (ix *Index) Remove(ctx context.Context, ids ...int) error {
	return ix.inner().Remove(ctx, ids)
}

// Close waits for the calls that are under way, and releases the rows and the file that the index
// is open on. Later calls give an error wrapping fs.ErrClosed, except that Close itself may be
// repeated. Earlier results stay valid. As it waits, it must not be called from a filter, a metric
// or the loop of a join.
//
// An index that is not open on a file needs no Close.
func (ix *Index) Close() error { return ix.inner().Close() }
