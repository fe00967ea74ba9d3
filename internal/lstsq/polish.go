package lstsq

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
)

// polish refines QR's answer with residuals in twice the working precision
// (Björck, 1967), which leaves little but the error of rounding the coefficients.
// A correction has an error of about cond·ε times its size, so one is usually enough.
func (d *design) polish(ctx context.Context, f *fit, s settings) error {
	const mostPasses = 4
	for l := range f.coef.Rows {
		x := f.coef.Row(l)
		if !f.safe(l) || d.small() && f.shift == nil && !worthPolishing(x, f.scale, f.cond, f.residual[l]) {
			continue
		}
		for pass := range mostPasses {
			sums, err := d.exactResiduals(ctx, x, l)
			if err != nil {
				return err
			}
			g, step := sums.high(), sums.low()
			moved := f.correction(step, x, g, s)
			if linalg.Axpy(1, step, x); s.ridge == 0 {
				f.residual[l] = sums.remaining(moved)
			}
			// Small problems get a second pass for the last digits of each coefficient.
			if 8*f.cond*moved <= f.size(x) && (pass > 0 || f.cond < 1e6 || !d.small()) {
				break
			}
		}
	}
	return nil
}

// worthPolishing reports whether rounding may have cost some coefficient two of
// its digits.
func worthPolishing(x, scale []float64, cond, residual float64) bool {
	least, most := math.Inf(1), 0.0
	for j, v := range x {
		size := math.Abs(v) * scale[j]
		least, most = min(least, size), max(most, size)
	}
	return cond*(most+cond*residual) > 50*least
}

// exactSums holds Aᵀ·r for a residual r, as a high and a low part, and then ‖r‖².
type exactSums []float64

func (e exactSums) high() []float64 { return e[:len(e)/2] }

func (e exactSums) low() []float64 { return e[len(e)/2 : len(e)-1] }

// add takes in the rows of a, with the residual y − a·x.
func (e exactSums) add(a, y linalg.Dense, x []float64) {
	high, low, squares := e.high(), e.low(), 0.0
	for i := range a.Rows {
		row := a.Data[i*a.Stride:][:a.Cols]
		fitted, rest := kernel.DotTwice(row, x)
		r, lost := kernel.TwoSum(y.Data[i*y.Stride], -fitted)
		r, rest = kernel.TwoSum(r, lost-rest)
		kernel.AxpyTwice(r, rest, row, high, low)
		squares += r * r
	}
	e[len(e)-1] += squares
}

// round leaves Aᵀ·r in the high part.
func (e exactSums) round() { linalg.Axpy(1, e.low(), e.high()) }

// remaining returns ‖r‖ once a correction has taken out a part of the given length.
func (e exactSums) remaining(moved float64) float64 {
	return math.Sqrt(max(0, e[len(e)-1]-moved*moved))
}

// exactResiduals returns the rounded sums for the coefficients x of target l.
func (d *design) exactResiduals(ctx context.Context, x []float64, l int) (exactSums, error) {
	total := make(exactSums, 2*len(x)+1)
	addRows := func(sums exactSums, lo, end int, w *scratch) {
		for run := max(16, 2048/len(x)); lo < end; lo += run {
			hi := min(end, lo+run)
			sums.add(d.dense(lo, hi, w), d.targets(lo, hi, w).Slice(0, hi-lo, l, l+1), x)
		}
	}
	size := linalg.CeilDiv(1<<17, len(x)+8)
	if d.x.Rows <= size {
		w := scratches.Get()
		defer scratches.Put(w)
		addRows(total, 0, d.x.Rows, w)
		total.round()
		return total, ctx.Err()
	}
	err := leafPass[exactSums]{
		leaves: linalg.CeilDiv(d.x.Rows, size), values: len(total), progress: d.progress,
		sum: func(_ context.Context, leaf int, part *exactSums, w *scratch) error {
			*part = append((*part)[:0], make(exactSums, len(total))...)
			addRows(*part, leaf*size, min(d.x.Rows, (leaf+1)*size), w)
			return nil
		},
		combine: func(_ context.Context, part *exactSums) error {
			kernel.AxpyTwice(1, 0, part.high(), total.high(), total.low())
			linalg.Axpy(1, (*part)[len(x):], total[len(x):])
			return nil
		},
	}.run(ctx)
	total.round()
	return total, err
}
