package design

// Rows of the design are formed a few at a time, in a worker's Scratch, and used at once. So the
// ones, the shift and the weights cost no copy of X.

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// cacheValues is how many values are formed at a time, so that they stay in the first-level
// cache until they are used. The comparison lstsq/accumulated sets it.
const cacheValues = 2048

// Scratch is one worker's room for forming rows. What a method returns in it is valid until
// that method, or another that forms predictors, is given it again.
type Scratch struct {
	raw      []float64    // rows of X, as float64
	values   []float64    // predictors
	ptr, ind []int        // their structure, if they are sparse
	shifted  []int        // the predictors that are shifted
	targets  []float64    // shifted and weighted
	sums     []float64    // whatever a pass adds up on its way
	block    linalg.Block // for EachBlock
}

// Scratches keeps Scratch values between calls.
var Scratches memory.Pool[Scratch]

// Dense returns the predictors of rows [lo, hi), as a view if nothing is done to them.
func (d *Design) Dense(lo, hi int, work *Scratch) linalg.Dense {
	raw := linalg.Of(d.X.Block(lo, hi, &work.raw))
	// Without the ones, ChooseShift sets no shift either.
	if !d.Ones && d.Roots == nil {
		return raw
	}
	out := linalg.Scratch(&work.values, hi-lo, d.Width())
	linalg.Copy(out.Slice(0, out.Rows, d.Lead(), out.Cols), raw)
	if d.Ones {
		for i := range out.Rows {
			out.Data[i*out.Stride] = 1
		}
	}
	d.adjust(out, lo, 0)
	return out
}

// Targets is Dense for the targets.
func (d *Design) Targets(lo, hi int, work *Scratch) linalg.Dense {
	raw := d.Y.Slice(lo, hi, 0, d.Y.Cols)
	if d.Shift == nil && d.Roots == nil {
		return raw
	}
	out := linalg.Scratch(&work.targets, raw.Rows, raw.Cols)
	linalg.Copy(out, raw)
	d.adjust(out, lo, d.Width())
	return out
}

// adjust shifts and weights the part of the design whose corner is (i0, j0).
func (d *Design) adjust(part linalg.Dense, i0, j0 int) {
	var shift []float64
	if d.Shift != nil && kernel.MaxAbs(d.Shift[j0:j0+part.Cols]) > 0 {
		shift = d.Shift[j0 : j0+part.Cols]
	}
	if shift == nil && d.Roots == nil {
		return
	}
	for i := range part.Rows {
		row := part.Row(i)
		// The shift goes first, while it still cancels exactly. A nil one changes nothing.
		linalg.Axpy(-1, shift, row)
		if root := d.Root(i0 + i); root != 1 {
			linalg.Scale(root, row)
		}
	}
}

// Predictors is Dense that keeps a sparse design sparse.
//
// The ones and the shifted columns become stored entries of every row. A shifted column was
// nearly full already, so that adds little.
func (d *Design) Predictors(lo, hi int, work *Scratch) matrix.Matrix {
	if d.X.Form != matrix.Sparse {
		return d.Dense(lo, hi, work).Matrix()
	}
	if !d.Ones && d.Roots == nil && d.Shift == nil {
		return d.X.Slice(lo, hi)
	}
	work.shifted = d.appendShifted(work.shifted[:0])
	// At most X's entries, and in each row a one and every shifted column.
	room := d.X.Ptr[hi] - d.X.Ptr[lo] + (hi-lo)*(1+len(work.shifted))
	out := matrix.Matrix{
		Rows: hi - lo, Cols: d.Width(), Form: matrix.Sparse,
		Ptr: memory.Sized(&work.ptr, hi-lo+1),
		Ind: memory.Sized(&work.ind, room),
		Val: memory.Sized(&work.values, room),
	}
	out.Ptr[0] = 0
	for i := range out.Rows {
		at := out.Ptr[i]
		out.Ptr[i+1] = at + d.sparseRow(lo+i, work.shifted, out.Ind[at:], out.Val[at:])
	}
	return out
}

// sparseRow writes row i's predictors and returns their number. It merges the row's entries
// with the shifted columns, which have an entry even where X has none.
func (d *Design) sparseRow(i int, shifted, ind []int, val []float64) int {
	root := d.Root(i)
	lead := d.Lead()
	n := 0
	put := func(j int, v float64) {
		ind[n] = j
		val[n] = v * root
		n++
	}
	if d.Ones {
		put(0, 1)
	}
	for k := d.X.Ptr[i]; k < d.X.Ptr[i+1]; k++ {
		j := d.X.Ind[k] + lead
		v := d.X.Val[k]
		// Both lists ascend. A shifted column before j has no entry in X, so it holds 0 − shift.
		for ; len(shifted) > 0 && shifted[0] <= j; shifted = shifted[1:] {
			if next := shifted[0]; next == j {
				v -= d.Shift[j]
			} else {
				put(next, -d.Shift[next])
			}
		}
		put(j, v)
	}
	for _, j := range shifted {
		put(j, -d.Shift[j])
	}
	return n
}

// EachRun calls use on the predictors and the targets of a few rows at a time, in order.
//
// A run is short enough to be still in the first-level cache when use reads it, and long enough
// to repay the call.
func (d *Design) EachRun(
	ctx context.Context, work *Scratch, use func(a *matrix.Matrix, y linalg.Dense),
) error {
	const runsPerCheck = 16
	run := min(256, max(16, d.X.RowsFor(cacheValues)))
	var a matrix.Matrix // outside the loop, as use makes it escape
	for lo := 0; lo < d.X.Rows; lo += run {
		if lo/run%runsPerCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		hi := min(d.X.Rows, lo+run)
		a = d.Predictors(lo, hi, work)
		use(&a, d.Targets(lo, hi, work))
	}
	return nil
}

// EachBlock loads so many rows at a time into a block, and calls use on it. After each call,
// the length of what the block has in each target's column is added, in quadrature, to that
// target's entry of norms.
//
// After reflections, what remains in a target's column is its part of the residual. After a
// Gram product it is the target itself, whose size shows whether squaring was safe.
func (d *Design) EachBlock(
	ctx context.Context, work *Scratch, rows int, norms []float64, use func(*linalg.Block) error,
) error {
	width := d.Width()
	block := &work.block
	run := max(8, cacheValues/(width+1))
	for lo := 0; lo < d.X.Rows; lo += rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		hi := min(d.X.Rows, lo+rows)
		block.Reset(hi-lo, width+d.Y.Cols)
		for i := lo; i < hi; i += run {
			block.Set(i-lo, 0, d.Dense(i, min(hi, i+run), work))
		}
		block.Set(0, width, d.Targets(lo, hi, work))
		// The next block's rows are fetched while the arithmetic runs on this one.
		block.Next = d.storage(hi, 2*hi-lo)
		err := use(block)
		block.Next = nil // the pool must not keep the caller's data alive
		if err != nil {
			return err
		}
		column := memory.Sized(&work.sums, hi-lo)
		for target := range norms {
			block.Column(column, width+target)
			norms[target] = math.Hypot(norms[target], linalg.Norm(column))
		}
	}
	return nil
}

// storage returns the memory of rows [lo, hi) of X, to be prefetched, if they are dense and
// have no gap of a cache line between them.
func (d *Design) storage(lo, hi int) []float64 {
	x := &d.X
	if x.Form != matrix.Dense || x.Stride >= x.Cols+8 {
		return nil
	}
	return x.Val[min(len(x.Val), lo*x.Stride):min(len(x.Val), hi*x.Stride)]
}
