package design

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/matvec"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Gradients holds, for each of some residuals r, a row with Aᵀ·r and then ‖r‖².
type Gradients struct{ sums linalg.Dense }

// Gradient returns Aᵀ·r for residual number l.
func (g Gradients) Gradient(l int) []float64 { return g.sums.Row(l)[:g.sums.Cols-1] }

// Squares returns ‖r‖² for residual number l.
func (g Gradients) Squares(l int) float64 { return g.sums.Row(l)[g.sums.Cols-1] }

// Gradients makes one pass over the design, for the residuals r = y − A·z, where z is row l
// of coef and y is target l. In a design without targets, y is zero.
//
// Aᵀ·r is the direction of steepest descent of ‖r‖², and is zero at a minimizer. Each
// row gives its residual and is at once added back with that weight, so r is never stored and A
// is read once.
func (d *Design) Gradients(ctx context.Context, coef linalg.Dense) (Gradients, error) {
	const (
		leafEntries = 1 << 19 // repay a leaf's own sums; set by the comparison lstsq/sparse
		partRows    = 128     // short partial sums keep the rounding errors as small as QR's
	)
	// The sums have three levels: a part of about partRows rows, a leaf, and the whole.
	add := func(ctx context.Context, leaf *Design, sums linalg.Dense, work *Scratch) error {
		part := linalg.Scratch(&work.sums, sums.Rows, sums.Cols)
		clear(part.Data)
		rows := 0
		err := leaf.EachRun(ctx, work, func(a *matrix.Matrix, y linalg.Dense) {
			for l := range coef.Rows {
				addGradient(part.Row(l), a, y, l, coef.Row(l))
			}
			rows += a.Rows
			if rows >= partRows {
				linalg.Axpy(1, part.Data, sums.Data)
				clear(part.Data)
				rows = 0
			}
		})
		linalg.Axpy(1, part.Data, sums.Data)
		return err
	}
	size := max(256, d.X.RowsFor(leafEntries))
	sums, err := d.SumLeaves(ctx, size, coef.Rows, coef.Cols+1, add)
	return Gradients{sums}, err
}

// WithoutTargets returns the design of the predictors alone.
func (d *Design) WithoutTargets() *Design {
	predictors := *d
	predictors.Y = linalg.Dense{Rows: d.X.Rows}
	return &predictors
}

// addGradient adds aᵀ·r and ‖r‖² to sums. r is column l of y, or zeros if y has no columns,
// less a·z.
func addGradient(sums []float64, a *matrix.Matrix, y linalg.Dense, l int, z []float64) {
	squares := 0.0
	for i := range a.Rows {
		r := 0.0
		if y.Cols > 0 {
			r = y.Data[i*y.Stride+l]
		}
		// Either form takes r = y − row·z, and then adds r·row while the row is in the cache.
		if a.Form == matrix.Sparse {
			ind := a.Ind[a.Ptr[i]:a.Ptr[i+1]]
			val := a.Val[a.Ptr[i]:a.Ptr[i+1]]
			r -= matvec.SparseDot(ind, val, z)
			for k, j := range ind {
				sums[j] += r * val[k]
			}
		} else {
			row := a.Val[i*a.Stride:][:a.Cols]
			r -= linalg.Dot(row, z)
			linalg.Axpy(r, row, sums)
		}
		squares += r * r
	}
	sums[a.Cols] += squares
}

// twiceSums holds Aᵀ·r as a high and a low part, and ‖r‖².
type twiceSums struct {
	high, low []float64
	squares   float64
}

// newTwiceSums returns the sums of no rows.
func newTwiceSums(width int) twiceSums {
	return twiceSums{high: make([]float64, width), low: make([]float64, width)}
}

// add takes in the rows of a, with the residual r = y − a·z in twice the precision.
//
// Near a minimizer the terms of Aᵀ·r cancel almost wholly, so both r and the sums are kept
// as a high and a low part (Ogita, Rump and Oishi, 2005).
func (s *twiceSums) add(a, y linalg.Dense, z []float64) {
	squares := 0.0
	for i := range a.Rows {
		row := a.Data[i*a.Stride:][:a.Cols]
		// y − fitted is r + lost exactly. Folding in the fit's low part leaves the residual as r +
		// rLow.
		fitted, fittedLow := kernel.DotTwice(row, z)
		r, lost := kernel.TwoSum(y.Data[i*y.Stride], -fitted)
		r, rLow := kernel.TwoSum(r, lost-fittedLow)
		kernel.AxpyTwice(r, rLow, row, s.high, s.low)
		squares += r * r
	}
	s.squares += squares
}

// ExactGradient is Gradients for the first target, computed in twice the working precision
// and then rounded. It returns Aᵀ·r and ‖r‖².
func (d *Design) ExactGradient(ctx context.Context, z []float64) ([]float64, float64, error) {
	const leafValues = 1 << 17 // set by the comparison lstsq/tall-1e10
	size := linalg.CeilDiv(leafValues, len(z)+8)
	run := max(16, cacheValues/len(z))
	total := newTwiceSums(len(z))
	err := Pass[twiceSums]{
		Leaves:   linalg.CeilDiv(d.X.Rows, size),
		Values:   2 * len(z),
		Progress: d.Progress,
		Sum: func(_ context.Context, leaf int, part *twiceSums, work *Scratch) error {
			*part = newTwiceSums(len(z))
			end := min(d.X.Rows, (leaf+1)*size)
			for lo := leaf * size; lo < end; lo += run {
				hi := min(end, lo+run)
				part.add(d.Dense(lo, hi, work), d.Targets(lo, hi, work), z)
			}
			return nil
		},
		Combine: func(_ context.Context, part *twiceSums) error {
			// Only the high parts are large enough for their sum to round.
			kernel.AxpyTwice(1, 0, part.high, total.high, total.low)
			linalg.Axpy(1, part.low, total.low)
			total.squares += part.squares
			return nil
		},
	}.Run(ctx)
	linalg.Axpy(1, total.low, total.high)
	return total.high, total.squares, err
}

// Residuals sets dst to the first target less the predictors times coef. Like the rows, the
// residuals are weighted.
func (d *Design) Residuals(ctx context.Context, coef, dst []float64) error {
	size := d.X.RowsFor(matrix.PassEntries)
	return parallel.Blocks(ctx, d.X.Rows, size, func(_, lo, hi int) error {
		work := Scratches.Get()
		defer Scratches.Put(work)
		part := d.Slice(lo, hi)
		return part.EachRun(ctx, work, func(a *matrix.Matrix, y linalg.Dense) {
			run := dst[lo:][:a.Rows]
			matvec.Dots(run, a, 0, coef)
			for i, fitted := range run {
				run[i] = y.Data[i*y.Stride] - fitted
			}
			lo += a.Rows
		})
	})
}

// AreZero tells columns of zeros from columns whose squares underflowed. It reports whether
// a magnified mixture of the predictors whose length came out as 0 is zero in every row.
//
// A value of 1e-200 has a square of 0, so a Gram matrix cannot see its column. Taking that for
// empty would lose a real predictor. Times 2⁶⁰⁰, it shows.
func (d *Design) AreZero(ctx context.Context, lengths []float64) (bool, error) {
	mixture := linalg.New(1, len(lengths))
	for j, length := range lengths {
		if length == 0 {
			// Irrational ratios keep the columns from cancelling.
			mixture.Data[j] = 0x1p600 * math.Sqrt(math.Pi+float64(j))
		}
	}
	// Without targets the residual is −A·mixture.
	g, err := d.WithoutTargets().Gradients(ctx, mixture)
	if err != nil {
		return false, err
	}
	return g.Squares(0) == 0, nil
}
