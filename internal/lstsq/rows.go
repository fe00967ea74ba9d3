package lstsq

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// RowNorms sets dst to the squared lengths of the rows of x·w, which it never
// holds whole. If w has a column, NaN and Inf in a row of x reach its entry.
func RowNorms(ctx context.Context, x matrix.Matrix, w linalg.Dense, dst []float64) error {
	return unlabelled(x).rowNorms(ctx, newRowMap(w), dst)
}

// rowMap is a matrix W, prepared for finding ‖a·W‖² for many rows a.
type rowMap struct {
	w      linalg.Dense
	packed linalg.Packed

	// square, if set, is W·Wᵀ. It gives a sparse row's answer in time that does not
	// depend on W's size, but squares W's condition number.
	square linalg.Dense
}

func newRowMap(w linalg.Dense) *rowMap {
	m := &rowMap{w: w}
	padded := linalg.New(w.Rows, linalg.Padded(w.Cols)) // whole vectors are quicker to store
	linalg.Copy(padded, w)
	m.packed.PackUpper(padded)
	return m
}

// rowMap returns the map from a design's predictors to their leverage. sparse
// says whether most rows will be sparse.
func (f *fit) rowMap(ctx context.Context, sparse bool) (*rowMap, error) {
	w, err := f.whitener()
	if err != nil {
		return nil, err
	}
	m := newRowMap(w)
	if sparse && f.method == Cholesky { // whose errors are of that order already
		m.square = linalg.New(w.Rows, w.Rows)
		err = linalg.MulT(ctx, m.square, w, w)
	}
	return m, err
}

func (d *design) rowNorms(ctx context.Context, m *rowMap, dst []float64) error {
	// Rows that stay in the first-level cache, or enough to repay fetching a wide W.
	run := 24 * min(10, max(2, m.w.Cols/24, 100/(m.w.Cols+1)))
	size := run * linalg.CeilDiv(1<<21, run*(16+m.w.Rows)*(8+m.w.Cols)/2+1)
	if d.x.Form == matrix.Sparse {
		size = max(size, 8*run)
	}
	done := d.progress.pass(linalg.CeilDiv(d.x.Rows, size))
	return parallel.Blocks(ctx, d.x.Rows, size, func(_, start, end int) error {
		w := scratches.Get()
		defer scratches.Put(w)
		for lo := start; lo < end; lo += run {
			hi := min(end, lo+run)
			m.norms(dst[lo:hi], d.predictors(lo, hi, w), w)
		}
		done(start / size)
		return nil
	})
}

func (m *rowMap) norms(dst []float64, x matrix.Matrix, w *scratch) {
	if x.Form == matrix.Sparse && x.Entries() < x.Rows*x.Cols/8 {
		image := memory.Sized(&w.column, m.w.Cols)
		for i := range dst {
			dst[i] = m.sparseNorm(x.Row(i, nil), image)
		}
		return
	}
	images := linalg.Scratch(&w.column, x.Rows, linalg.Padded(m.w.Cols))
	m.packed.Mul(images, linalg.Of(x.Block(0, x.Rows, &w.targets)))
	rows := kernel.Rows{Val: images.Data, Stride: images.Stride}
	kernel.RowSums(kernel.Times, dst, &rows, &rows, images.Cols)
}

func (m *rowMap) sparseNorm(r matrix.Row, image []float64) float64 {
	if m.square.Data != nil && len(r.Ind) < len(image)/4 {
		sum := 0.0
		for k, j := range r.Ind {
			row := m.square.Row(j)
			sum += r.Val[k] * (r.Val[k]*row[j] + 2*matrix.SparseDot(r.Ind[k+1:], r.Val[k+1:], row))
		}
		return sum
	}
	clear(image)
	for k, j := range r.Ind {
		linalg.Axpy(r.Val[k], m.w.Row(j), image)
	}
	return linalg.Dot(image, image)
}

// rowResiduals sets dst to the first target less the predictors times coef.
func (d *design) rowResiduals(ctx context.Context, coef, dst []float64) error {
	return parallel.Blocks(ctx, d.x.Rows, d.x.RowsFor(1<<16), func(_, lo, hi int) error {
		w := scratches.Get()
		defer scratches.Put(w)
		part := d.slice(lo, hi)
		return part.eachRun(ctx, w, func(x *matrix.Matrix, y linalg.Dense) {
			run := dst[lo:][:x.Rows]
			x.Dots(run, 0, coef)
			for i, fitted := range run {
				run[i] = y.Data[i*y.Stride] - fitted
			}
			lo += x.Rows
		})
	})
}
