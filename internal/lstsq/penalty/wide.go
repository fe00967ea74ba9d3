package penalty

import (
	"cmp"
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/dual"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matvec"
	"github.com/highdim-go/highdim/internal/parallel"
)

// wideFits is the fits of a wide design under the penalties of a path, in the terms of package
// dual: the path is that of M.
type wideFits struct {
	*path
	system *dual.System
	cond   float64 // of M's factor, under the least penalty

	// coefficients turns z and v into those of the shifted design, in one more pass over it.
	coefficients func(ctx context.Context, best wideFit) (linalg.Dense, error)

	// targets and explicit hold basisᵀ times each target, and each explicit column, as rows.
	targets, explicit linalg.Dense
}

// wideFit is the fit under one penalty. It has a row of z and of v for each target.
type wideFit struct{ z, v linalg.Dense }

// tryWide factors the design's transpose, or declines. If K is the map from y to z, the residuals
// are penalty·z and the leave-one-out residuals zᵢ/Kᵢᵢ, which involves no cancellation.
func tryWide(
	ctx context.Context, d *design.Design, wide *dual.Wide, penalties []float64,
	s problem.Settings,
) (trial, error) {
	sys, err := wide.NewRidgeSystem(ctx, s)
	if err != nil {
		return trial{}, err
	}
	p, err := newPath(ctx, sys.Factor, penalties)
	if err != nil {
		return trial{}, err
	}
	coefficients := func(ctx context.Context, best wideFit) (linalg.Dense, error) {
		return wide.Coefficients(ctx, sys, best.z, best.v)
	}
	f := &wideFits{path: p, system: sys, cond: sys.Factor.Cond, coefficients: coefficients}
	return f.try(ctx, d, penalties)
}

// try fits the design under each penalty of the path.
func (f *wideFits) try(ctx context.Context, d *design.Design, penalties []float64) (trial, error) {
	y := d.Targets(0, d.X.Rows, new(design.Scratch)).T()
	h := f.system.H
	// The products with the basis do not depend on the penalty, so they are made once.
	f.targets = linalg.New(y.Rows, y.Cols)
	f.explicit = linalg.New(h.Rows, y.Cols)
	err := cmp.Or(linalg.Mul(ctx, f.targets, y, f.basis), linalg.Mul(ctx, f.explicit, h, f.basis))
	if err != nil {
		return trial{}, err
	}
	// A penalty then takes O(n²) time for each target, and is one task.
	squares := linalg.New(len(f.ldls), d.Y.Cols)
	fits := make([]wideFit, len(f.ldls))
	err = parallel.For(ctx, len(fits), func(_, k int) error {
		var err error
		fits[k], err = f.fit(parallel.WithWorkers(ctx, 1), f.ldls[k], squares.Row(k))
		return err
	})
	if err != nil {
		return trial{}, err
	}

	result := func(ctx context.Context, chosen []int) (problem.Result, error) {
		r := problem.Result{
			Residual: make([]float64, y.Rows), Rank: d.Width(), Cond: f.cond, Method: problem.Dual,
		}
		best := wideFit{linalg.New(y.Rows, y.Cols), linalg.New(y.Rows, h.Rows)}
		for target, k := range chosen {
			copy(best.z.Row(target), fits[k].z.Row(target))
			copy(best.v.Row(target), fits[k].v.Row(target))
			r.Residual[target] = penalties[k] * linalg.Norm(best.z.Row(target))
		}
		coef, err := f.coefficients(ctx, best)
		if err == nil {
			err = r.SetCoef(coef, d.Lead(), d.Shift)
		}
		return r, err
	}
	return trial{squares: squares, result: result}, nil
}

// fit solves under one penalty, and sets each target's sum of squared leave-one-out residuals.
func (f *wideFits) fit(ctx context.Context, s ldl, squares []float64) (wideFit, error) {
	n := f.basis.Rows
	basis := f.basis.Matrix()
	// K is M⁻¹, less a term of low rank if there are explicit columns.
	diagonal := make([]float64, n)
	s.norms(diagonal, f.basis)

	c := whitened(s, f.targets)
	fit := wideFit{z: linalg.New(c.Rows, n), v: linalg.Dense{Rows: c.Rows}}
	// Fit the explicit columns first, and leave what remains of each target to z.
	//
	// This is dual.System's solve, with the path's whitener in place of R⁻¹.
	if f.explicit.Rows > 0 {
		columns := whitened(s, f.explicit)
		g := columns.T()
		explicit, err := f.system.FitExplicit(ctx, g, c.T())
		if err != nil {
			return fit, err
		}
		fit.v = explicit.Coef
		for target := range c.Rows {
			for k, v := range fit.v.Row(target) {
				linalg.Axpy(-v, columns.Row(k), c.Row(target))
			}
		}
		whitener, err := explicit.Whitener()
		if err != nil {
			return fit, err
		}
		dual.SubtractExplicit(diagonal, g, whitener, func(c []float64) []float64 {
			z := make([]float64, n)
			s.unwhiten(c)
			matvec.Dots(z, &basis, 0, c)
			return z
		})
	}
	for target := range c.Rows {
		z := fit.z.Row(target)
		s.unwhiten(c.Row(target))
		matvec.Dots(z, &basis, 0, c.Row(target))
		for i, v := range z {
			if !(diagonal[i] > 0) { // lost to cancellation, as in a tall design
				squares[target] = math.Inf(1)
				break
			}
			squares[target] += (v / diagonal[i]) * (v / diagonal[i])
		}
	}
	return fit, nil
}

// whitened returns a copy of some rows, each whitened under one penalty.
func whitened(s ldl, rows linalg.Dense) linalg.Dense {
	out := rows.Clone()
	for i := range out.Rows {
		s.whiten(out.Row(i))
	}
	return out
}
