package pairwise

// Dense rows under Cosine, Dot and L2: the overlaps are the matrix product a·bᵀ. The strip is
// packed once in the order that the product's kernel reads it, and every block of a reuses that.
// Rows are multiplied as they are, and Cosine scales the sums afterwards, so that a float64 block
// needs no copy.

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
)

// sampleMean returns the mean of up to 64 evenly spaced rows of a dense matrix.
//
// For L2, rows are moved by it before they are multiplied. That changes no distance, and
// without it an offset common to the data would cancel in ‖x‖² + ‖y‖² − 2x·y and
// send every pair to be scored exactly.
func sampleMean(rows *Rows) []float64 {
	mean := make([]float64, rows.Cols)
	step := rows.Rows/64 + 1
	share := 1 / float64(linalg.CeilDiv(rows.Rows, step))
	var buf []float64
	for i := 0; i < rows.Rows; i += step {
		// One enormous row would carry the centre away from all the others.
		if rows.Sizes[i] != metric.OutOfRange {
			kernel.Axpy(share, rows.Row(i, &buf).Val, mean)
		}
	}
	return mean
}

// scoreByProducts is score by one matrix product. Each entry is a sum in a fixed order, whatever
// its place in the block, so it is the same in any batch and on either side of the diagonal.
func (w *worker) scoreByProducts(out linalg.Dense, first int) {
	rows := w.a.Slice(first, first+out.Rows)
	factors := memory.Sized(&w.aFactors, out.Rows)
	w.strip.packed.Mul(out, w.operand(&rows, w.a.Sizes[first:first+out.Rows], factors))
	if w.kind == metric.Dot && w.inRange {
		return // the overlaps are the scores, and none has overflowed
	}
	roundings := linalg.Roundings(rows.Cols) + squaresRoundings(rows.Cols)
	for i := range out.Rows {
		w.finish(out.Row(i), first+i, factors[i], roundings)
	}
}

// operand returns dense rows as the product takes them, and sets their factors. A copy lies in
// w.block, and lasts until the next call.
func (w *worker) operand(rows *matrix.Matrix, sizes, factors []float64) linalg.Dense {
	if w.kind == metric.L2 {
		return w.centredOperand(rows, factors)
	}
	for i, size := range sizes {
		factors[i] = w.kind.Factor(size)
	}
	return linalg.Of(rows.Block(0, rows.Rows, &w.block))
}

// centredOperand returns rows less the centre, and sets factors to their squared lengths.
// The stored sizes are those of the rows before the move, and so are of no use here.
func (w *worker) centredOperand(rows *matrix.Matrix, factors []float64) linalg.Dense {
	// The kernel may write a vector past the last row.
	moved := linalg.Wrap(rows.Rows, rows.Cols, memory.Sized(&w.block, rows.Entries()+kernel.Lanes))
	centred := memory.Sized(&w.centred, rows.Rows)
	for i := range centred {
		centred[i].Factor = 1
	}
	kernel.CentreRows(moved.Data, rows.From(0), w.centre, centred)
	for i := range centred {
		factors[i] = centred[i].Squares
		// On long rows the kernel's own sum rounds more than squaresRoundings allows.
		if rows.Cols > squaresRun/2 || !metric.Ordinary(factors[i]) {
			factors[i] = squares(moved.Row(i))
		}
	}
	return moved
}

// squaresRun is how many values squares sums at a time, which limits its rounding.
const squaresRun = 512

// squares returns Σx² within squaresRoundings, or NaN if that is too large or small to
// work with.
func squares(x []float64) float64 {
	var sum float64
	for lo := 0; lo < len(x); lo += squaresRun {
		run := x[lo:min(len(x), lo+squaresRun)]
		sum += kernel.Dot(run, run)
	}
	// A sum of 0 may also come from squares that underflow.
	if metric.Ordinary(sum) || sum == 0 && kernel.MaxAbs(x) == 0 {
		return sum
	}
	return math.NaN()
}

// squaresRoundings returns the most roundings on the way of one term of n into the sum: those
// of its lane within a run, and one for each run.
func squaresRoundings(n int) int { return min(2*n, squaresRun)/kernel.Lanes + n/squaresRun }
