package dual

import (
	"context"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/matvec"
	"github.com/highdim-go/highdim/internal/parallel"
)

// fewRows is the most rows for which a pass over a dense matrix for each is quicker than
// packing it for one product. The comparison lstsq/wide sets it.
const fewRows = 2

// asRow views a vector as a matrix of one row.
func asRow(v []float64) linalg.Dense { return linalg.Wrap(1, len(v), v) }

// times sets dst = left·m. It passes over the zeros of left if m is sparse.
func times(ctx context.Context, dst, left linalg.Dense, m matrix.Matrix) error {
	if m.Form == matrix.Sparse {
		return parallel.For(ctx, left.Rows, func(_, i int) error {
			combineSparseRows(dst.Row(i), left.Row(i), &m)
			return nil
		})
	}
	rows := linalg.Of(m)
	if left.Rows > fewRows {
		return linalg.Mul(ctx, dst, left, rows)
	}
	// A row of the result is a sum of m's rows, so tasks take some of them each.
	size := m.RowsFor(matrix.PassEntries)
	return linalg.SumBlocks(ctx, dst, m.Rows, size, func(sum linalg.Dense, lo, hi int) error {
		for j := lo; j < hi; j++ {
			for i := range left.Rows {
				linalg.Axpy(left.Row(i)[j], rows.Row(j), sum.Row(i))
			}
		}
		return nil
	})
}

// combineSparseRows sets dst to the sum of m's rows, each times its weight.
func combineSparseRows(dst, weights []float64, m *matrix.Matrix) {
	clear(dst)
	for j, weight := range weights {
		if weight == 0 {
			continue
		}
		row := m.Row(j, nil)
		for k, i := range row.Ind {
			dst[i] += weight * row.Val[k]
		}
	}
}

// timesTransposed sets dst = left·mᵀ.
func timesTransposed(ctx context.Context, dst, left linalg.Dense, m matrix.Matrix) error {
	if m.Form != matrix.Sparse && left.Rows > fewRows {
		return linalg.MulT(ctx, dst, left, linalg.Of(m))
	}
	for i := range left.Rows {
		if err := matvec.Mul(ctx, dst.Row(i), &m, left.Row(i)); err != nil {
			return err
		}
	}
	return nil
}
