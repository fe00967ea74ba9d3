package iterative

// Let B be A over √ridge·I, with its columns scaled to length 1, so that ‖B‖ ≥ 1.
// Coefficients u with the residual r solve exactly a problem whose matrix is within
//
//	min(‖Bᵀr‖/‖r‖, ‖r‖/‖u‖)
//
// of B (Stewart, 1977; Rigal and Gaches, 1967). That bound is the backward error here. Bᵀr and
// r come from passes over the data, not from a recurrence.

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
)

// The backward error at which to stop, and the most to accept when rounds no longer lower it.
const goalError, mostError = 1e-14, 1e-13

// slightRidge is the share of a column's squared length below which a ridge no longer governs
// a dependence: the backward error allows a relative error of goalError/slightRidge.
const slightRidge = 1e-7

// solver solves a system under one ridge.
type solver struct {
	*system
	equations           // of all the columns
	absorbed  *absorbed // smaller ones to solve in their place, or nil

	ridge   float64
	lengths []float64 // of the columns with the ridge's rows; 0 for those left out

	// nearlySingular says that the ridge is too slight to govern dependent columns.
	nearlySingular bool

	// uniform says that the preconditioner treats all columns alike. Every step then lies in
	// the row space, so the answer has the least norm.
	uniform bool

	steps int     // that are left of the budget
	cond  float64 // the largest estimate so far of the preconditioned A's condition number
}

// newSolver chooses the preconditioner. Jacobi's, one over each column's squared length, is the
// rule: levels of a factor may have one row or a million, and it makes the steps independent of
// that.
func newSolver(sys *system, ridge float64, steps int) *solver {
	cols := len(sys.squares)
	sv := &solver{
		system: sys, ridge: ridge, steps: steps, cond: 1,
		lengths:   make([]float64, cols),
		equations: equations{normal: sys.mulNormal, inverseSquares: make([]float64, cols)},
	}
	// The least, the largest and the second largest squared length among the columns in use.
	least := math.Inf(1)
	var largest, second float64
	for j, squares := range sys.squares {
		if squares == 0 {
			continue
		}
		sv.lengths[j] = math.Sqrt(squares + ridge)
		sv.inverseSquares[j] = 1 / (squares + ridge)
		least = min(least, squares)
		second = max(second, min(largest, squares))
		largest = max(largest, squares)
	}
	// A dependence takes two columns, so the second longest bounds its scale.
	sv.nearlySingular = ridge <= slightRidge*second
	sv.preconditioner = sv.inverseSquares

	// Jacobi's scaling saves few steps on columns of like lengths. And the null space of a wide
	// design is so large that it is best never entered.
	wide := int64(cols) > sys.design.Observations()
	sv.uniform = ridge <= slightRidge*least && (wide || largest <= 8*least)
	if sv.uniform {
		sv.precondition(func(float64) float64 { return largest })
	} else if wide {
		// A short column of a wide design is largely explained by others, so scaling it up in
		// full overshoots. The comparison lstsq/text-targets sets the constant.
		floor := ridge + 3*sys.typicalRowSquares()
		sv.precondition(func(squares float64) float64 { return squares + floor })
	}
	return sv
}

// precondition sets the preconditioner from what stands in for each column's squared length.
func (sv *solver) precondition(diagonal func(squares float64) float64) {
	sv.preconditioner = make([]float64, len(sv.squares))
	for j, squares := range sv.squares {
		if squares > 0 {
			sv.preconditioner[j] = 1 / diagonal(squares)
		}
	}
}

// openFit is a fit that the solver is still improving.
type openFit struct {
	*fit
	size         float64 // the largest ‖u‖ + ‖r‖ so far: the scale of rounding
	backward     float64 // the error when it was last measured
	residualNorm float64 // ‖r‖ before the last round
}

// solve improves the fits, which may be unmeasured, until each has a backward error near
// rounding. It declines if that takes too many steps, or a round does not help.
//
// A round is conjugate gradients until their own account says that they are done, and then a
// pass that measures the truth. The two drift apart by rounding, so a second, short round is
// common.
func (sv *solver) solve(ctx context.Context, fits []*fit) error {
	var open []*openFit
	for _, f := range fits {
		if f.gradient == nil {
			if err := sv.advance(ctx, f, nil); err != nil {
				return err
			}
		}
		open = append(open, &openFit{fit: f, backward: math.Inf(1)})
	}
	for {
		var corrections []*correction
		var unfinished []*openFit
		for _, p := range open {
			before := p.backward
			c := sv.measure(p)
			// A round must halve the error or the residual, so the loop ends.
			stalled := !(p.backward < before/2)
			if p.backward <= goalError || stalled && p.backward <= mostError {
				continue
			}
			// The bound rises on the way to a small residual, which is progress too.
			if stalled && !(c.residual < p.residualNorm/2) {
				return declined("it is too ill conditioned")
			}
			p.residualNorm = c.residual
			corrections = append(corrections, c)
			unfinished = append(unfinished, p)
		}
		open = unfinished
		if len(open) == 0 {
			return nil
		}
		if err := sv.correct(ctx, corrections); err != nil {
			return err
		}
		for k, p := range open {
			if err := sv.advance(ctx, p.fit, corrections[k].step); err != nil {
				return err
			}
		}
		sv.design.Progress.Pass(1)(0)
	}
}

// measure sets a fit's backward error, and returns the correction that would lower it.
func (sv *solver) measure(p *openFit) *correction {
	c := &correction{gradient: slices.Clone(p.gradient)}
	// The ridge's rows have the residual −√ridge·coef, which adds to the gradient and the norm.
	kernel.Axpy(-sv.ridge, p.coef, c.gradient)
	c.residual = math.Sqrt(p.squares + sv.ridge*kernel.Dot(p.coef, p.coef))
	p.size = max(p.size, linalg.WeightedNorm(p.coef, sv.lengths)+c.residual)
	c.exactFit = goalError / 2 * p.size
	p.backward = 0
	if c.residual > 0 {
		_, squares := sv.measureGradient(c.gradient, 0)
		p.backward = min(math.Sqrt(squares)/c.residual, c.residual/p.size)
	}
	return c
}

// sumError bounds the relative error of the plain sums in a product, where that matters.
//
// Part of the error lies in the null space, where no step can remove it. Conjugate gradients
// diverge if they are asked to, unless a ridge holds them.
func (sv *solver) sumError() float64 {
	terms := 16
	if sv.nearlySingular {
		terms = max(terms, sv.x.Rows)
	}
	return float64(terms) * problem.Epsilon
}
