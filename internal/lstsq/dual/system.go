package dual

// A column far longer than the others, such as a timestamp's, would drown them in A·Aᵀ. But a
// column h acts just as the pair s·h and √(1 − s²)·h does, for any s below 1. So A·Aᵀ
// gets only the first, at a typical length, and the second becomes an explicit unknown. The
// intercept is one too, and has no penalty.
//
// With M = A·diag(s)²·Aᵀ + ridge = RᵀR, the explicit columns H and G = R⁻ᵀ·H, their
// coefficients v minimize ‖R⁻ᵀ·y − G·v‖² + ‖v‖², and then z = M⁻¹·(y −
// H·v).

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/direct"
	"github.com/highdim-go/highdim/internal/lstsq/factor"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
)

// System is A·Aᵀ + ridge, factored.
type System struct {
	Factor   *factor.Factor // of M
	Scales   []float64      // s, for each predictor
	Explicit []int          // the predictors in H, the intercept's first
	Shares   []float64      // what each of those is multiplied by in H
	H        linalg.Dense   // a row for each

	fixed    int
	whitened linalg.Dense // G
}

// NewSystem factors the design in the caller's units.
func (w *Wide) NewSystem(ctx context.Context, s problem.Settings) (*System, error) {
	sys := &System{fixed: s.Fixed}
	sys.split(w.lengths, w.a.Rows, s.Ridge)
	var err error
	sys.Factor, err = w.factorScaled(ctx, sys.Scales, s)
	if err != nil {
		return nil, err
	}
	sys.H = linalg.New(len(sys.Explicit), w.a.Rows)
	whitened := linalg.New(len(sys.Explicit), sys.Factor.Rank)
	for k, j := range sys.Explicit {
		w.transposed.Row(j, nil).Scatter(sys.H.Row(k))
		linalg.Scale(sys.Shares[k], sys.H.Row(k))
		copy(whitened.Row(k), sys.Factor.Coordinates(sys.H.Row(k)))
	}
	sys.whitened = whitened.T()
	return sys, nil
}

// split chooses the explicit columns and the scales.
func (sys *System) split(lengths []float64, rows int, ridge float64) {
	const (
		mostExplicit = 64  // each costs a triangular solve
		long         = 100 // times the typical length, which would cost M four digits
	)
	var columns []int // those that are penalized and not zero, the longest first
	for j := sys.fixed; j < len(lengths); j++ {
		if lengths[j] > 0 {
			columns = append(columns, j)
		}
	}
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(lengths[b], lengths[a]) })
	candidates := columns[:min(mostExplicit, rows/2, len(columns)/2)]

	// The typical length is the root of the mean eigenvalue of M without the candidates.
	squares := 0.0
	for _, j := range columns[len(candidates):] {
		squares += lengths[j] * lengths[j]
	}
	typical := math.Sqrt(squares/float64(rows) + ridge)

	sys.Scales = slices.Repeat([]float64{1}, len(lengths))
	if sys.fixed > 0 {
		sys.Explicit = append(sys.Explicit, 0)
		sys.Shares = append(sys.Shares, 1)
		if typical > 0 && lengths[0] > 0 { // any scale gives the same answer; this is safest
			sys.Scales[0] = typical / lengths[0]
		}
	}
	for _, j := range candidates {
		if lengths[j] > long*typical {
			sys.Scales[j] = typical / lengths[j]
			sys.Explicit = append(sys.Explicit, j)
			sys.Shares = append(sys.Shares, math.Sqrt(1-sys.Scales[j]*sys.Scales[j]))
		}
	}
}

// FitExplicit minimizes ‖c − G·v‖² + ‖v‖², without the intercept's penalty, for each
// column c of targets.
func (sys *System) FitExplicit(ctx context.Context, g, targets linalg.Dense) (*factor.Fit, error) {
	s := problem.Settings{
		Ridge: 1, Tolerance: problem.DefaultTolerance, Fixed: sys.fixed, OnlyQR: true,
	}
	fit, err := direct.Fit(ctx, &design.Design{X: g.Matrix(), Y: targets}, s)
	if err == nil && fit.Rank < g.Cols {
		err = fit.LeastNorm(ctx, fit.Coef)
	}
	return fit, err
}

// explicitWhitener returns the W for which W·Wᵀ is the inverse of GᵀG + I, less the
// intercept's penalty.
func (sys *System) explicitWhitener(ctx context.Context) (linalg.Dense, error) {
	if len(sys.Explicit) == 0 {
		return linalg.Dense{}, nil
	}
	fit, err := sys.FitExplicit(ctx, sys.whitened, linalg.Dense{Rows: sys.whitened.Rows})
	if err != nil {
		return linalg.Dense{}, err
	}
	return fit.Whitener()
}

// solve returns z and v for the right-hand side y.
func (sys *System) solve(ctx context.Context, y []float64) (z, v []float64, err error) {
	c := sys.Factor.Coordinates(y)
	if len(sys.Explicit) > 0 {
		fit, err := sys.FitExplicit(ctx, sys.whitened, linalg.Wrap(len(c), 1, c))
		if err != nil {
			return nil, nil, err
		}
		v = fit.Coef.Row(0)
		for i := range c {
			c[i] -= linalg.Dot(v, sys.whitened.Row(i))
		}
	}
	z = make([]float64, len(y))
	sys.Factor.AddSolution(z, c)
	return z, v, nil
}

// inverseDiagonal sets dst to the diagonal of the map from y to z, for a factor of full rank. By
// Woodbury's formula that map is M⁻¹ − R⁻¹·G·W·(R⁻¹·G·W)ᵀ, with the explicit
// whitener W.
func (sys *System) inverseDiagonal(ctx context.Context, dst []float64) error {
	f := sys.Factor
	for k, sensitivity := range f.Sensitivities() {
		dst[f.Order[k]] = math.Pow(sensitivity/f.Scale[f.Order[k]], 2)
	}
	w, err := sys.explicitWhitener(ctx)
	if err != nil || w.Cols == 0 {
		return err
	}
	images := linalg.New(w.Cols, f.Rank)
	if err := linalg.MulT(ctx, images, w.T(), sys.whitened); err != nil {
		return err
	}
	for k := range images.Rows {
		column := make([]float64, len(dst))
		f.AddSolution(column, images.Row(k))
		for i, v := range column {
			dst[i] -= v * v
		}
	}
	return nil
}

// addCoefficients adds to x the coefficients that belong to v and to products, which is Aᵀ·z.
func (sys *System) addCoefficients(x, products, v []float64) {
	// An explicit column's product with z suffers cancellation, so v alone gives its
	// coefficient: v·share from H, and v·s²/share from the part that is in M.
	for k, j := range sys.Explicit {
		products[j] = v[k] / sys.Shares[k]
	}
	kernel.Axpy(1, products, x)
}
