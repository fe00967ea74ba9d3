// Package penalty finds the exact leave-one-out error of ridge fits under many penalties, and
// the best of those fits, from one factorization.
//
// The design, or its transpose if it is wide, is factored as accurately as ever under the least
// penalty. A larger one then changes the factor by a tridiagonal matrix (path.go), at a cost for
// each row of O(d) where a new factor would take O(d²). A wide design that is dense
// and well conditioned needs no factor, only its Gram matrix (gram.go).
package penalty

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/dual"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// Choice is the outcome for one target.
type Choice struct {
	problem.Result           // the best fit, as the only target
	Penalty        float64   // of that fit
	Errors         []float64 // for each penalty, in the caller's order
}

// trial is what one factorization shows of some penalties.
type trial struct {
	// squares has a row for each of the penalties that the factor reaches, which are the first.
	// It holds each target's weighted sum of squared leave-one-out residuals.
	squares linalg.Dense

	// result returns each target's fit under the penalty of the given number.
	result func(ctx context.Context, chosen []int) (problem.Result, error)
}

// Choose tries the penalties for each column of y. x's values need not have been checked.
//
// The error of a penalty is Σ wᵢ·eᵢ²/Σ wᵢ, where eᵢ is row i's target less what the
// fit without that row predicts.
func Choose(
	ctx context.Context, x matrix.Matrix, y linalg.Dense, penalties []float64, o problem.Options,
) ([]Choice, error) {
	if err := checkPenalties(penalties, o); err != nil {
		return nil, err
	}
	d, s, err := design.ToFit(x, y, o)
	if err != nil {
		return nil, err
	}
	if d.Observations() < 2 {
		return nil, errs.Inputf("leaving a row out takes at least two rows of positive weight")
	}
	s.ExactFactor = true
	// The coefficients, and a solution in the factor's terms for each penalty.
	values := float64(x.Cols) + float64(len(penalties))*float64(min(x.Rows, d.Width()))
	if err := memory.FitsBytes("the fits", 16*values*float64(y.Cols+1)); err != nil {
		return nil, err
	}
	ctx = d.Track(ctx)
	kept, err := d.DropEmptyColumns(ctx)
	if err != nil {
		return nil, err
	}
	choices, err := tryAll(ctx, d, penalties, s)
	if err != nil {
		return nil, err
	}
	for target := range choices {
		kept.Restore(&choices[target].Result, choices[target].Penalty)
	}
	d.Progress.Finish()
	return choices, nil
}

// checkPenalties refuses 0 too, under which a leverage of 1 leaves a row without a prediction.
func checkPenalties(penalties []float64, o problem.Options) error {
	if o.Ridge != 0 {
		return errs.Inputf("the ridge penalty is being chosen, so it cannot be an option too")
	}
	if len(penalties) == 0 {
		return errs.Inputf("there are no penalties to choose from")
	}
	for k, penalty := range penalties {
		if !(penalty > 0 && penalty <= math.MaxFloat64) {
			return errs.Inputf("penalty %d is %v, not a finite number above 0", k, penalty)
		}
	}
	return nil
}

// tryAll takes the penalties in ascending order, with a new factorization whenever they pass
// the reach of the last.
func tryAll(
	ctx context.Context, d *design.Design, penalties []float64, s problem.Settings,
) ([]Choice, error) {
	m := methods{design: d}
	// squares has a row for each distinct penalty, and the first done of them are filled in.
	ascending := slices.Compact(slices.Sorted(slices.Values(penalties)))
	squares := linalg.New(len(ascending), d.Y.Cols)
	choices := make([]Choice, d.Y.Cols)
	for done := 0; done < len(ascending); {
		s.Ridge = ascending[done]
		t, err := m.try(ctx, ascending[done:], s)
		if err != nil {
			return nil, err
		}
		linalg.Copy(squares.Slice(done, squares.Rows, 0, squares.Cols), t.squares)
		chosen := leastRows(t.squares)
		r, err := t.result(ctx, chosen)
		if err != nil {
			return nil, err
		}
		// Keep the fits that are the best so far.
		best := leastRows(squares.Slice(0, done+t.squares.Rows, 0, squares.Cols))
		for target, k := range best {
			if k >= done {
				choices[target] = Choice{Result: r.OneTarget(target), Penalty: ascending[k]}
			}
		}
		done += t.squares.Rows
	}

	// Turn the sums into weighted means, in the caller's order.
	weight := float64(d.X.Rows)
	if d.Roots != nil {
		weight = linalg.Dot(d.Roots, d.Roots)
	}
	for target := range choices {
		c := &choices[target]
		for _, penalty := range penalties {
			k, _ := slices.BinarySearch(ascending, penalty)
			c.Errors = append(c.Errors, squares.Row(k)[target]/weight)
		}
		// If every error is infinite, the choice among them would be arbitrary.
		if !(slices.Min(c.Errors) <= math.MaxFloat64) {
			return nil, errs.Inputf("no leave-one-out error can be measured: " +
				"the penalties are too slight, or the values too large to square")
		}
	}
	return choices, nil
}

// methods chooses how to factor a design, and keeps what serves more than one factorization.
type methods struct {
	design *design.Design
	tried  bool       // the Gram matrix and the transpose have had their one chance
	wide   *dual.Wide // nil if the design is tall, or its transpose is of no use
}

// try factors the design under the first of some ascending penalties, which is s.Ridge.
//
// With no more rows than columns, leverages are near 1, and only the dual keeps their digits. But
// a wide design whose transpose is too ill conditioned is factored as it is, if that fits in
// memory.
func (m *methods) try(ctx context.Context, penalties []float64, s problem.Settings) (trial, error) {
	d := m.design
	if !m.tried && d.X.Rows <= d.Width() {
		m.tried = true
		t, err := tryGram(ctx, d, penalties)
		if !problem.Declined(err) {
			return t, err
		}
		m.wide, err = dual.New(ctx, d, s.Ridge)
		if err != nil && !problem.Declined(err) {
			return trial{}, err
		}
	}
	if m.wide != nil {
		t, err := tryWide(ctx, d, m.wide, penalties, s)
		if !problem.Declined(err) {
			return t, err
		}
	}
	// The direct method chooses its own shift, and the transpose must keep to the design's.
	copied := *d
	return tryTall(ctx, &copied, penalties, s)
}

// leastRows returns, for each column, the last row that has its least value: of penalties that
// do equally well, the largest.
func leastRows(m linalg.Dense) []int {
	least := make([]int, m.Cols)
	for k := range m.Rows {
		for target, v := range m.Row(k) {
			if v <= m.Row(least[target])[target] {
				least[target] = k
			}
		}
	}
	return least
}
