package model

// A design with fewer rows than predictors would have a whitener larger than itself. Its model
// keeps a dual.Hat instead, which gives leverages and nothing more. No more is needed: the fit has
// a ridge or passes through every row, and either way has no standard errors.

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/dual"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
)

// fitWide completes the model from a factor of the design's transpose, or declines.
func (m *Model) fitWide(ctx context.Context, d *design.Design, s problem.Settings) error {
	fit, err := dual.Solve(ctx, d, s)
	if err != nil {
		return err
	}
	hat, err := fit.Hat(ctx)
	if err != nil {
		return err
	}
	m.wide = hat
	m.Result = fit.Result
	m.shift = d.Shift
	m.coef = slices.Clone(fit.Shifted.Row(0))
	m.spread = spreadOf(d)
	m.LeverageError = hat.Error
	m.ResidualError = residualError(d.X.Rows, fit.Size(m.coef))
	m.Sensitivity = slices.Repeat([]float64{math.NaN()}, len(m.coef))
	// A ridge leaves one best fit, and so determines every coefficient.
	if s.Ridge > 0 {
		m.Undetermined = make([]bool, len(m.coef))
		return nil
	}
	m.Undetermined, err = hat.Undetermined(ctx)
	if err != nil || !m.ones {
		return err
	}
	// The intercept is determined if a row of zeros lies in the row space.
	origin := matrix.General(1, len(m.coef), m.origin())
	return m.markOutsideRowSpace(ctx, origin, m.Undetermined[:1])
}

// spreadOf returns the norm of a design's weighted target, about its mean if there is an intercept.
func spreadOf(d *design.Design) float64 {
	var work design.Scratch
	target := d.Targets(0, d.X.Rows, &work).Clone().Data
	// Weighted, the ones are the roots. Taking the mean out is projecting off their direction.
	if d.Ones {
		roots := make([]float64, len(target))
		for i := range roots {
			roots[i] = d.Root(i)
		}
		linalg.Scale(1/linalg.Norm(roots), roots)
		linalg.Axpy(-linalg.Dot(roots, target), roots, target)
	}
	return linalg.Norm(target)
}
