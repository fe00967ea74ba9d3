// Package accumulator reduces a stream of rows with one target to a triangle, which can be
// merged with others, saved and solved.
package accumulator

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/factor"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/lstsq/triangle"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Accumulator always carries a column of ones, so that the intercept can be chosen afterwards.
// Rows wait until they fill a leaf, so the bits do not depend on how they arrive. A call that
// fails changes nothing, as it works on a copy of the cascade. The zero value is empty.
//
// Its triangle R is that of √weight·[1, x − s, y − t]. RᵀR is the rows' Gram matrix,
// which adds up over blocks and machines, but R has only the square root of its condition
// number.
type Accumulator struct {
	started   bool             // whether cols is fixed
	cols      int              // of x
	weighted  bool             // see Weighted
	logWeight float64          // see LogWeight
	done      triangle.Cascade // the whole leaves, and whatever was merged or loaded
	waiting   waitingRows      // the rows since the last whole leaf
}

// Dims returns the number of rows of positive weight, and of columns.
func (a *Accumulator) Dims() (rows int64, cols int) {
	waiting := a.waiting.design(a.cols)
	return waiting.Observations() + a.done.Rows(), a.cols
}

// Weighted reports whether any rows came with weights.
func (a *Accumulator) Weighted() bool { return a.weighted }

// LogWeight returns the sum of the logarithms of the positive weights, which the likelihood needs.
// It is NaN if weighted rows came from a saved form that lacks it.
func (a *Accumulator) LogWeight() float64 { return a.logWeight }

// checkWidth refuses rows of another width, or of one that is too large.
func (a *Accumulator) checkWidth(what string, cols int) error {
	if a.started && cols != a.cols {
		return errs.Inputf("%s has %d columns but the accumulator has %d", what, cols, a.cols)
	}
	// Three levels, their copies during a call, and a leaf of waiting rows.
	rows := 16*float64(cols) + 2048
	return memory.FitsBytes("the accumulator", 8*rows*(float64(cols)+2))
}

// Add takes rows. Of the options it takes only weights.
//
// Everything that can fail comes before the first assignment to a. A row costs O(d) while it
// waits and O(d²) in its leaf, and a call that completes a leaf copies the cascade, in O(d²).
func (a *Accumulator) Add(
	ctx context.Context, x matrix.Matrix, y linalg.Dense, o problem.Options,
) error {
	if err := o.OnlyWeights("are chosen when solving"); err != nil {
		return err
	}
	if err := a.checkWidth("x", x.Cols); err != nil {
		return err
	}
	d, err := design.New(x, y, o.Weights, true)
	if err != nil {
		return err
	}
	if err := checkMagnitudes(ctx, d); err != nil {
		return err
	}
	ctx = d.Track(ctx)

	// The first rows top up the waiting ones, whole leaves follow, and the rest will wait.
	size := design.LeafRows(d.Width())
	first := min(x.Rows, (size-a.waiting.len())%size)
	rest := x.Rows - (x.Rows-first)%size
	waiting := a.waiting.with(d, 0, first, size)
	var leaves []design.Design
	if waiting.len() == size {
		leaves = append(leaves, waiting.design(x.Cols))
	}
	for lo := first; lo < rest; lo += size {
		leaves = append(leaves, d.Slice(lo, lo+size))
	}
	// A cascade is of no use after an error, so the leaves go into a copy.
	if len(leaves) > 0 {
		done := a.done.Clone()
		if err := done.PushLeaves(ctx, leaves, d.Progress); err != nil {
			return err
		}
		if !done.Finite() {
			return errTooLong()
		}
		a.done = done
		waiting = waiting.emptied()
	}
	a.waiting = waiting.with(d, rest, x.Rows, size)
	a.started = true
	a.cols = x.Cols
	a.weighted = a.weighted || o.Weights != nil
	a.logWeight = d.AddLogWeights(a.logWeight)
	d.Progress.Finish()
	return nil
}

// errTooLong is for a triangle that has overflowed, although each of its values was checked.
func errTooLong() error { return problem.OutOfRange("a column's length") }

// checkMagnitudes refuses values that would overflow while they wait for a leaf, when it
// would be too late to refuse them. NaN and Inf are named.
func checkMagnitudes(ctx context.Context, d *design.Design) error {
	const largest = 1e303 // leaves room for the length of a leaf's column
	return parallel.Blocks(ctx, d.X.Rows, d.X.RowsFor(matrix.PassEntries), func(_, lo, hi int) error {
		part := d.Slice(lo, hi)
		squares := part.X.Squares(0, hi-lo) + kernel.Dot(part.Y.Data[:hi-lo], part.Y.Data)
		// Nearly always one vector sum shows that every row is far from the limit.
		if squares < 1e280 && kernel.MaxAbs(part.Roots) < 1e140 {
			return nil
		}
		var buf []float64
		for i := lo; i < hi; i++ {
			size := linalg.Norm(d.X.Row(i, &buf).Val) + math.Abs(d.Y.Row(i)[0])
			if !(size*max(1, d.Root(i)) <= largest) {
				return d.ExplainNonFinite(ctx)
			}
		}
		return nil
	})
}

// total returns a new triangle of all the rows, if there are any.
//
// The waiting rows go in as a short leaf. That happens on a copy, so later rows still fill the
// same leaves as if nobody had asked.
func (a *Accumulator) total(ctx context.Context) (triangle.Triangle, error) {
	done := a.done.Clone()
	if a.waiting.len() > 0 {
		if err := done.PushLeaves(ctx, []design.Design{a.waiting.design(a.cols)}, nil); err != nil {
			return triangle.Triangle{}, err
		}
	}
	t, err := done.Total(ctx)
	if err == nil && !t.Finite() {
		err = errTooLong()
	}
	return t, err
}

// Merge adds other's rows.
//
// All of other becomes one triangle, which goes in like a leaf. It is made before a changes, so
// other may be a itself.
func (a *Accumulator) Merge(ctx context.Context, other *Accumulator) error {
	if err := ctx.Err(); err != nil || !other.started {
		return err
	}
	if err := a.checkWidth("the other accumulator", other.cols); err != nil {
		return err
	}
	t, err := other.total(ctx)
	if err != nil {
		return err
	}
	done := a.done.Clone()
	if t.Rows > 0 {
		if err := done.Push(ctx, &t); err != nil {
			return err
		}
	}
	if !done.Finite() {
		return errTooLong()
	}
	a.done = done
	a.started = true
	a.cols = other.cols
	a.weighted = a.weighted || other.weighted
	a.logWeight += other.logWeight
	return nil
}

// Fit factors and solves the rows so far. It takes every option but weights.
//
// The rows are gone, so nothing refines the answer: it has the errors of plain Householder QR.
func (a *Accumulator) Fit(ctx context.Context, o problem.Options) (*factor.Fit, error) {
	s, err := o.Settings()
	if err != nil {
		return nil, err
	}
	if o.Weights != nil {
		return nil, errs.Inputf("an accumulator takes weights with their rows, not when solving")
	}
	t, err := a.total(ctx)
	if err != nil {
		return nil, err
	}
	// A triangle of no rows has no shape either.
	if err := problem.NeedRows(t.Rows); err != nil {
		return nil, err
	}
	// The ones were carried in case of an intercept.
	if !o.Intercept {
		t, err = t.WithoutOnes(ctx)
		if err != nil {
			return nil, err
		}
	}
	// The triangle has the rows' inner products, so it has their rank and their solutions too.
	return factor.OfTriangle(ctx, &t, s)
}
