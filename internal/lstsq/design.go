package lstsq

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// design stands for diag(factors)·([1 x y] − shift), which is only ever formed a
// few rows at a time. Its columns before y's are the predictors.
type design struct {
	x       matrix.Matrix
	y       linalg.Dense // the targets, perhaps none
	factors []float64    // square roots of the weights, or nil
	ones    bool         // whether there is a column of ones

	// shift, if not nil, has a value for each column, 0 for the ones. The
	// intercept makes up for it, and it spares the arithmetic a large offset
	// such as a timestamp's.
	shift []float64

	progress *progress
}

// newDesign checks everything but the values of x.
func newDesign(x matrix.Matrix, y linalg.Dense, weights []float64, ones bool) (*design, error) {
	if err := checkRows(x.Rows, y.Rows); err != nil {
		return nil, err
	}
	factors, err := Factors(weights, x.Rows)
	return &design{x: x, y: y, factors: factors, ones: ones}, err
}

// Factors checks the weights of the given number of rows and returns their
// square roots, or nil for nil.
func Factors(weights []float64, rows int) ([]float64, error) {
	if weights == nil {
		return nil, nil
	}
	if len(weights) != rows {
		return nil, errs.Inputf("x has %d rows but there are %d weights", rows, len(weights))
	}
	if err := matrix.CheckWeights("weights", weights); err != nil {
		return nil, err
	}
	factors := make([]float64, rows)
	for i, w := range weights {
		factors[i] = math.Sqrt(w)
	}
	return factors, nil
}

// Problem checks all but the values of x, and returns y as a column.
func Problem(ctx context.Context, x mat.Matrix, y []float64) (matrix.Matrix, linalg.Dense, error) {
	m, err := matrix.View(ctx, "x", x)
	if err == nil {
		err = checkRows(m.Rows, len(y))
	}
	if err == nil {
		err = matrix.CheckValues("y", y)
	}
	return m, linalg.Wrap(len(y), 1, y), err
}

func checkRows(x, y int) error {
	if x != y {
		return errs.Inputf("x has %d rows but y has %d", x, y)
	}
	return nil
}

// unlabelled returns the design of a matrix alone.
func unlabelled(x matrix.Matrix) *design { return &design{x: x, y: linalg.Dense{Rows: x.Rows}} }

// lead returns the number of columns before x's.
func (d *design) lead() int {
	if d.ones {
		return 1
	}
	return 0
}

// width returns the number of predictors.
func (d *design) width() int { return d.lead() + d.x.Cols }

func (d *design) factor(i int) float64 {
	if d.factors == nil {
		return 1
	}
	return d.factors[i]
}

// rows counts the rows of positive weight.
func (d *design) rows() int64 {
	n := int64(d.x.Rows)
	for _, f := range d.factors {
		if f == 0 {
			n--
		}
	}
	return n
}

// slice returns the design of rows [lo, hi).
func (d *design) slice(lo, hi int) design {
	part := *d
	part.x, part.y = d.x.Slice(lo, hi), d.y.Slice(lo, hi, 0, d.y.Cols)
	if d.factors != nil {
		part.factors = d.factors[lo:hi]
	}
	return part
}

// scratch is one worker's room for forming rows.
type scratch struct {
	raw, values, targets, column []float64
	ptr, ind, shifted            []int
	block                        linalg.Block
}

var scratches memory.Pool[scratch]

// chooseShift shifts each column that a sample shows to be far from zero for its
// spread, by the heaviest row's value, which is exact for the rows sampled. Other
// columns would gain little, and a sparse one stays sparse.
func (d *design) chooseShift(w *scratch) {
	const samples = 128
	d.shift = nil
	if !d.ones {
		return
	}
	heaviest := 0
	for i, f := range d.factors {
		if f > d.factors[heaviest] {
			heaviest = i
		}
	}
	width := d.width()
	shift, row := make([]float64, width+d.y.Cols), memory.Sized(&w.values, width+d.y.Cols)
	load := func(dst []float64, i int) {
		d.x.Row(i, &w.raw).Scatter(dst[1:width])
		copy(dst[width:], d.y.Row(i))
	}
	load(shift, heaviest)
	for i := 0; i < d.x.Rows && kernel.MaxAbs(shift) > 0; i += 1 + d.x.Rows/samples {
		if d.factor(i) == 0 {
			continue
		}
		load(row, i)
		for j, s := range shift {
			if s != 0 && math.Abs(row[j]-s) > math.Abs(s)/2 {
				shift[j] = 0
			}
		}
	}
	d.shift = shift
}

// dense returns the predictors of rows [lo, hi), as a view if nothing is done to
// them.
func (d *design) dense(lo, hi int, w *scratch) linalg.Dense {
	raw := linalg.Of(d.x.Block(lo, hi, &w.raw))
	if !d.ones && d.factors == nil {
		return raw
	}
	out := linalg.Scratch(&w.values, hi-lo, d.width())
	linalg.Copy(out.Slice(0, out.Rows, d.lead(), out.Cols), raw)
	if d.ones {
		for i := range out.Rows {
			out.Data[i*out.Stride] = 1
		}
	}
	d.adjust(out, lo, 0)
	return out
}

// targets is dense for the targets.
func (d *design) targets(lo, hi int, w *scratch) linalg.Dense {
	raw := d.y.Slice(lo, hi, 0, d.y.Cols)
	if d.shift == nil && d.factors == nil {
		return raw
	}
	out := linalg.Scratch(&w.targets, raw.Rows, raw.Cols)
	linalg.Copy(out, raw)
	d.adjust(out, lo, d.width())
	return out
}

// adjust shifts and weights the part of the design whose corner is (i0, j0).
func (d *design) adjust(part linalg.Dense, i0, j0 int) {
	var shift []float64
	if d.shift != nil && kernel.MaxAbs(d.shift[j0:j0+part.Cols]) > 0 {
		shift = d.shift[j0 : j0+part.Cols]
	}
	if shift == nil && d.factors == nil {
		return
	}
	for i := range part.Rows {
		row, factor := part.Row(i), d.factor(i0+i)
		linalg.Axpy(-1, shift, row)
		if factor != 1 {
			linalg.Scale(factor, row)
		}
	}
}

// predictors is dense that keeps a sparse design sparse.
func (d *design) predictors(lo, hi int, w *scratch) matrix.Matrix {
	switch {
	case d.x.Form != matrix.Sparse:
		return d.dense(lo, hi, w).Matrix()
	case !d.ones && d.factors == nil:
		return d.x.Slice(lo, hi)
	}
	w.shifted = w.shifted[:0]
	for j := 0; d.shift != nil && j < d.width(); j++ {
		if d.shift[j] != 0 {
			w.shifted = append(w.shifted, j)
		}
	}
	room := d.x.Ptr[hi] - d.x.Ptr[lo] + (hi-lo)*(1+len(w.shifted))
	out := matrix.Matrix{
		Rows: hi - lo, Cols: d.width(), Form: matrix.Sparse,
		Ptr: memory.Sized(&w.ptr, hi-lo+1), Ind: memory.Sized(&w.ind, room), Val: memory.Sized(&w.values, room),
	}
	out.Ptr[0] = 0
	for i := range out.Rows {
		at := out.Ptr[i]
		out.Ptr[i+1] = at + d.sparseRow(lo+i, w.shifted, out.Ind[at:], out.Val[at:])
	}
	return out
}

// sparseRow writes row i's predictors, of which the shifted ones are never
// absent, and returns their number.
func (d *design) sparseRow(i int, shifted, ind []int, val []float64) int {
	factor, lead := d.factor(i), d.lead()
	if d.ones {
		ind[0], val[0] = 0, factor
	}
	n := lead
	for k := d.x.Ptr[i]; k < d.x.Ptr[i+1]; k++ {
		j, v := d.x.Ind[k]+lead, d.x.Val[k]
		for ; len(shifted) > 0 && shifted[0] <= j; shifted = shifted[1:] {
			if s := shifted[0]; s == j {
				v -= d.shift[j]
			} else {
				ind[n], val[n], n = s, -d.shift[s]*factor, n+1
			}
		}
		ind[n], val[n], n = j, v*factor, n+1
	}
	for _, s := range shifted {
		ind[n], val[n], n = s, -d.shift[s]*factor, n+1
	}
	return n
}

// eachBlock loads the rows into the worker's block, so many at a time,
// and calls use. After each call, what the block has in each target's
// column is added to that target's entry of norms.
func (d *design) eachBlock(ctx context.Context, w *scratch, rows int, norms []float64, use func(*linalg.Block) error) error {
	width, b := d.width(), &w.block
	group := max(8, 2048/(width+1)) // rows that stay in the first-level cache on their way
	for lo := 0; lo < d.x.Rows; lo += rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		hi := min(d.x.Rows, lo+rows)
		b.Reset(hi-lo, width+d.y.Cols)
		for i := lo; i < hi; i += group {
			b.Set(i-lo, 0, d.dense(i, min(hi, i+group), w))
		}
		b.Set(0, width, d.targets(lo, hi, w))
		if x := &d.x; x.Form == matrix.Dense && x.Stride < x.Cols+8 {
			b.Next = x.Val[min(len(x.Val), hi*x.Stride):min(len(x.Val), (2*hi-lo)*x.Stride)]
		}
		err := use(b)
		if b.Next = nil; err != nil { // the pool must not keep the caller's data alive
			return err
		}
		column := memory.Sized(&w.column, hi-lo)
		for l := range norms {
			b.Column(column, width+l)
			norms[l] = math.Hypot(norms[l], linalg.Norm(column))
		}
	}
	return nil
}

// notFinite explains a NaN or Inf that a pass over the design has produced.
func (d *design) notFinite(ctx context.Context) error {
	if err := d.x.CheckFinite(ctx, "x"); err != nil {
		return err
	}
	return outOfRange("a column's length")
}
