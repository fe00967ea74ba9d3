package lstsq

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
)

// eachRun calls use on a few rows at a time, sparse if the design is.
func (d *design) eachRun(ctx context.Context, w *scratch, use func(x *matrix.Matrix, y linalg.Dense)) error {
	run := min(256, max(16, d.x.RowsFor(1<<11)))
	var x matrix.Matrix
	for lo := 0; lo < d.x.Rows; lo += run {
		if lo/run%16 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		hi := min(d.x.Rows, lo+run)
		x = d.predictors(lo, hi, w)
		use(&x, d.targets(lo, hi, w))
	}
	return nil
}

// residuals makes one pass over the design. For each row z of coef it returns a
// row holding Aᵀ·r and then ‖r‖², where A is the predictors and r is the target of
// that number less A·z, or −A·z without targets.
func (d *design) residuals(ctx context.Context, coef linalg.Dense, targets bool) (linalg.Dense, error) {
	size, cols := max(256, d.x.RowsFor(1<<19)), coef.Cols+1
	return d.sumLeaves(ctx, size, coef.Rows, cols, func(ctx context.Context, leaf *design, sums linalg.Dense, w *scratch) error {
		// Short partial sums keep the rounding errors as small as QR's.
		part, rows := linalg.Scratch(&w.column, sums.Rows, cols), 0
		flush := func() {
			linalg.Axpy(1, part.Data, sums.Data)
			clear(part.Data)
			rows = 0
		}
		clear(part.Data)
		defer flush()
		return leaf.eachRun(ctx, w, func(x *matrix.Matrix, y linalg.Dense) {
			for l := range coef.Rows {
				var target linalg.Dense
				if targets {
					target = y.Slice(0, y.Rows, l, l+1)
				}
				addResiduals(part.Row(l), x, target, coef.Row(l))
			}
			if rows += x.Rows; rows >= 128 {
				flush()
			}
		})
	})
}

func addResiduals(sums []float64, x *matrix.Matrix, target linalg.Dense, z []float64) {
	squares := 0.0
	for i := range x.Rows {
		r := 0.0
		if target.Cols > 0 {
			r = target.Data[i*target.Stride]
		}
		if x.Form == matrix.Sparse {
			ind, val := x.Ind[x.Ptr[i]:x.Ptr[i+1]], x.Val[x.Ptr[i]:x.Ptr[i+1]]
			r -= matrix.SparseDot(ind, val, z)
			for k, j := range ind {
				sums[j] += r * val[k]
			}
		} else {
			row := x.Val[i*x.Stride:][:x.Cols]
			r -= linalg.Dot(row, z)
			linalg.Axpy(r, row, sums)
		}
		squares += r * r
	}
	sums[x.Cols] += squares
}

// refined holds the residual norms before and after the last correction.
type refined struct{ before, after []float64 }

// refine corrects each row of coef until another correction would be lost in
// rounding. It returns nil if that takes too many.
func (d *design) refine(ctx context.Context, ch *cholesky, coef linalg.Dense, targets bool, s settings) (*refined, error) {
	const mostPasses = 8
	rate := min(0.05, 100*epsilon*ch.inverseNorm*ch.inverseNorm) // well above the share of the error that a correction leaves
	out := &refined{make([]float64, coef.Rows), make([]float64, coef.Rows)}
	if coef.Rows == 0 {
		return out, nil
	}
	width := coef.Cols
	step := make([]float64, width)
	for range mostPasses {
		sums, err := d.residuals(ctx, coef, targets)
		if err != nil {
			return nil, err
		}
		converged := true
		for l := range coef.Rows {
			x, g, squares := coef.Row(l), sums.Row(l)[:width], sums.Row(l)[width]
			moved := ch.correction(step, x, g, s)
			penalty := s.ridge * (2*linalg.Dot(x[s.fixed:], step[s.fixed:]) + linalg.Dot(step[s.fixed:], step[s.fixed:]))
			linalg.Axpy(1, step, x)
			out.before[l], out.after[l] = math.Sqrt(squares), math.Sqrt(max(0, squares-moved*moved-penalty))
			size := weightedNorm(x, ch.lengths, ch.work)
			floor := 4 * epsilon * (size + ch.inverseNorm*out.after[l]) // of a correction made of rounding errors
			converged = converged && (rate*moved <= epsilon/8*(size+out.after[l]) || moved <= floor)
		}
		if converged {
			return out, nil
		}
	}
	return nil, nil
}

// correction sets step to what the normal equations add to x, given the
// predictors' products g with its residual, and returns how far that moves the
// fitted values.
func (f *factor) correction(step, x, g []float64, s settings) float64 {
	linalg.Axpy(-s.ridge, x[s.fixed:], g[s.fixed:])
	c := f.coordinates(f.work, g)
	moved := linalg.Norm(c)
	clear(step)
	f.addSolution(step, c)
	return moved
}
