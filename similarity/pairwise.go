package similarity

import (
	"context"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/pairwise"
)

// Pairwise returns the matrix whose entry (i, j) is the similarity of row i of
// a and row j of b.
//
// Under a built-in metric each entry is within 1e-12 of Similarity's, relative
// to the distance for L2 and to the two lengths for Dot, and identical rows
// score exactly as they do there. A row of the result does not depend on the
// other rows of a.
func Pairwise(ctx context.Context, m Metric, a, b mat.Matrix) (*mat.Dense, error) {
	if err := metric.Check(m); err != nil {
		return nil, err
	}
	kind := metric.KindOf(m)
	aRows, err := checkRows(ctx, kind, "a", a)
	if err != nil {
		return nil, err
	}
	if kind != metric.Custom && identical(a, b) {
		return pairwise.Symmetric(ctx, kind, aRows)
	}
	bRows, err := checkRows(ctx, kind, "b", b)
	if err != nil {
		return nil, err
	}
	if aRows.Cols != bRows.Cols {
		return nil, errs.Inputf("a has %d columns and b has %d", aRows.Cols, bRows.Cols)
	}
	if kind == metric.Custom {
		return pairwise.Custom(ctx, m, aRows, bRows)
	}
	return pairwise.All(ctx, kind, aRows, bRows)
}

// GroupMeans returns the matrix whose entry (A, B) is the mean similarity over
// all ways to pair a row of x in group A with one in group B. The diagonal
// includes each row paired with itself. groups gives each row's group, counting
// from 0, and no group may be empty.
//
// Cosine and Dot need only the groups' mean vectors. Other metrics score every
// pair, holding a few megabytes of scores at a time.
func GroupMeans(ctx context.Context, m Metric, x mat.Matrix, groups []int) (*mat.Dense, error) {
	if err := metric.Check(m); err != nil {
		return nil, err
	}
	rows, err := checkRows(ctx, metric.KindOf(m), "x", x)
	if err != nil {
		return nil, err
	}
	return pairwise.GroupMeans(ctx, m, rows, groups)
}

// checkRows checks the argument of the given name, and measures its rows.
func checkRows(
	ctx context.Context, kind metric.Kind, name string, x mat.Matrix,
) (pairwise.Rows, error) {
	m, err := matrix.View(ctx, name, x)
	if err != nil {
		return pairwise.Rows{}, err
	}
	sizes, err := kind.Sizes(ctx, name, m)
	return pairwise.Rows{Matrix: m, Sizes: sizes}, err
}

// identical reports whether a and b are one pointer, or transposes of one. Other types may
// not be comparable.
func identical(a, b mat.Matrix) bool {
	if aT, ok := a.(mat.Transpose); ok {
		bT, ok := b.(mat.Transpose)
		return ok && identical(aT.Matrix, bT.Matrix)
	}
	return reflect.TypeOf(a).Kind() == reflect.Pointer && a == b
}
