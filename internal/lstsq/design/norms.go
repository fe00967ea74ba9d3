package design

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/matvec"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// RowMap is a matrix W, prepared for finding ‖a·W‖² for many rows a. If A·W has orthonormal
// columns, that is the row's leverage.
type RowMap struct {
	W      linalg.Dense  // a row for each predictor
	packed linalg.Packed // W, for products with dense rows
	square linalg.Dense  // W·Wᵀ, if Square has been called
}

// NewRowMap keeps w, which is often upper triangular.
func NewRowMap(w linalg.Dense) *RowMap {
	m := &RowMap{W: w}
	padded := linalg.New(w.Rows, linalg.Padded(w.Cols)) // whole vectors are quicker to store
	linalg.Copy(padded, w)
	m.packed.PackUpper(padded)
	return m
}

// Square forms W·Wᵀ. That gives a sparse row's answer in a time that does not depend on W's
// size, but squares W's condition number.
func (m *RowMap) Square(ctx context.Context) error {
	m.square = linalg.New(m.W.Rows, m.W.Rows)
	return linalg.MulT(ctx, m.square, m.W, m.W)
}

// RowNorms sets dst to the squared lengths of the rows of A·W, which it never holds whole.
// If W has a column, NaN and Inf in a row reach its entry.
//
// A dense row costs d·rank multiply-adds, or half of that if W is triangular. A sparse one
// costs rank for each entry, or after Square the square of its number of entries.
func (d *Design) RowNorms(ctx context.Context, m *RowMap, dst []float64) error {
	// The comparisons leverage/exact-tall and leverage/exact-medium set these sizes. A run is
	// whole tiles of rows that stay in the first-level cache, or enough of them to repay
	// fetching a wide W. A task is whole runs.
	const tileRows, taskWork = 24, 1 << 21
	run := tileRows * min(10, max(2, m.W.Cols/24, 100/(m.W.Cols+1)))
	runWork := run*(16+m.W.Rows)*(8+m.W.Cols)/2 + 1
	size := run * linalg.CeilDiv(taskWork, runWork)
	if d.X.Form == matrix.Sparse {
		size = max(size, 8*run)
	}
	done := d.Progress.Pass(linalg.CeilDiv(d.X.Rows, size))
	return parallel.Blocks(ctx, d.X.Rows, size, func(_, start, end int) error {
		work := Scratches.Get()
		defer Scratches.Put(work)
		for lo := start; lo < end; lo += run {
			hi := min(end, lo+run)
			m.norms(dst[lo:hi], d.Predictors(lo, hi, work), work)
		}
		done(start / size)
		return nil
	})
}

// norms sets dst to the squared lengths of the rows of a·W.
func (m *RowMap) norms(dst []float64, a matrix.Matrix, work *Scratch) {
	if quickerByEntries(&a) {
		image := memory.Sized(&work.sums, m.W.Cols)
		for i := range dst {
			dst[i] = m.sparseNorm(a.Row(i, nil), image)
		}
		return
	}
	images := m.Images(a, work)
	rows := kernel.Rows{Val: images.Data, Stride: images.Stride}
	kernel.RowSums(kernel.Times, dst, &rows, &rows, images.Stride) // the padding is zeros
}

// quickerByEntries reports whether rows are too sparse for a dense product, which is about eight
// times as quick for each entry.
func quickerByEntries(a *matrix.Matrix) bool {
	return a.Form == matrix.Sparse && a.Entries() < a.Rows*a.Cols/8
}

// Images returns a·W, in the scratch.
//
// Dense rows take one packed product, and sparse ones a row of W for each entry. The result's rows
// are padded with zeros only in the first case.
func (m *RowMap) Images(a matrix.Matrix, work *Scratch) linalg.Dense {
	padded := linalg.Scratch(&work.sums, a.Rows, linalg.Padded(m.W.Cols))
	images := padded.Slice(0, a.Rows, 0, m.W.Cols)
	if !quickerByEntries(&a) {
		m.packed.Mul(padded, linalg.Of(a.Block(0, a.Rows, &work.raw)))
		return images
	}
	for i := range a.Rows {
		linalg.RowTimes(images.Row(i), a.Row(i, nil), m.W)
	}
	return images
}

// Squared reports whether Square has been called.
func (m *RowMap) Squared() bool { return m.square.Data != nil }

// sparseNorm returns ‖a·W‖². image is room for a·W.
func (m *RowMap) sparseNorm(a matrix.Row, image []float64) float64 {
	// Pairs of entries are read one by one, and rows of W by vectors, so the square pays only for a
	// row that is much shorter than its image.
	if m.square.Data != nil && len(a.Ind) < len(image)/4 {
		// a·(W·Wᵀ)·aᵀ, from the diagonal and twice the entries above it.
		sum := 0.0
		for k, j := range a.Ind {
			row := m.square.Row(j)
			above := matvec.SparseDot(a.Ind[k+1:], a.Val[k+1:], row)
			sum += a.Val[k] * (a.Val[k]*row[j] + 2*above)
		}
		return sum
	}
	linalg.RowTimes(image, a, m.W)
	return linalg.Dot(image, image)
}
