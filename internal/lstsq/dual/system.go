package dual

// A column far longer than the others, such as a timestamp's, would drown them in A·Aᵀ. But a
// column h acts just as the pair s·h and √(1 − s²)·h does, for any s below 1. So A·Aᵀ
// gets only the first, at a typical length, and the second becomes an explicit unknown. The
// intercept is one too, and has no penalty.
//
// With M = A·diag(s)²·Aᵀ + ridge = RᵀR, the explicit columns H and G = R⁻ᵀ·H, their
// coefficients v minimize
//
//	‖R⁻ᵀ·y − G·v‖² + ‖v‖²,  and then  z = M⁻¹·(y − H·v).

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

	fixed    int          // as in the Settings
	whitened linalg.Dense // G
}

// NewSystem factors the design in the caller's units.
func (w *Wide) NewSystem(ctx context.Context, s problem.Settings) (*System, error) {
	sys := &System{fixed: s.Fixed}
	sys.split(w.lengths, w.design.X.Rows, s.Ridge)
	var err error
	sys.Factor, err = w.factorScaled(ctx, sys.Scales, s)
	if err != nil {
		return nil, err
	}
	// H is a share of each explicit column, and G its coordinates.
	sys.H = linalg.New(len(sys.Explicit), w.design.X.Rows)
	whitened := linalg.New(len(sys.Explicit), sys.Factor.Rank)
	for k, j := range sys.Explicit {
		w.transposed.Row(j, nil).Scatter(sys.H.Row(k))
		linalg.Scale(sys.Shares[k], sys.H.Row(k))
		copy(whitened.Row(k), sys.Factor.Coordinates(sys.H.Row(k)))
	}
	sys.whitened = whitened.T()
	return sys, nil
}

// NewUnfactored returns the explicit part of a system, for a caller that solves with M in its own
// way. H has the intercept's column, or no row.
func NewUnfactored(h linalg.Dense) *System { return &System{H: h, fixed: h.Rows} }

// NewRidgeSystem is NewSystem under a ridge. It declines if that is too slight to make the rows
// independent.
func (w *Wide) NewRidgeSystem(ctx context.Context, s problem.Settings) (*System, error) {
	sys, err := w.NewSystem(ctx, s)
	if err != nil {
		return nil, err
	}
	if sys.Factor.Rank < w.design.X.Rows || sys.Factor.Cond > w.condLimit() {
		return nil, problem.ErrDeclined
	}
	return sys, nil
}

// split chooses the explicit columns and the scales.
//
// Only a few columns can be made explicit. If more are long, the typical length is long too and
// none is chosen; M's condition number then decides whether the dual declines.
func (sys *System) split(lengths []float64, rows int, ridge float64) {
	const (
		mostExplicit = 64  // each costs a triangular solve
		long         = 100 // times the typical length, which would cost M four digits
	)
	longest := longestColumns(lengths, sys.fixed, min(mostExplicit, rows/2))

	// The typical length is the root of the mean eigenvalue of M without the longest columns.
	others := slices.Clone(lengths)
	for _, j := range longest {
		others[j] = 0
	}
	squares := kernel.Dot(others[sys.fixed:], others[sys.fixed:])
	typical := math.Sqrt(squares/float64(rows) + ridge)

	sys.Scales = slices.Repeat([]float64{1}, len(lengths))
	// The intercept has no penalty, so the part of it that M holds changes nothing, and H takes it
	// whole.
	if sys.fixed > 0 {
		sys.Explicit = append(sys.Explicit, 0)
		sys.Shares = append(sys.Shares, 1)
		if typical > 0 && lengths[0] > 0 { // any scale gives the same answer; this is safest
			sys.Scales[0] = typical / lengths[0]
		}
	}
	for _, j := range longest {
		if lengths[j] > long*typical {
			sys.Scales[j] = typical / lengths[j]
			sys.Explicit = append(sys.Explicit, j)
			sys.Shares = append(sys.Shares, math.Sqrt(1-sys.Scales[j]*sys.Scales[j]))
		}
	}
}

// longestColumns returns up to so many columns from number first on, the longest first, and no
// more than half of those that are not zero.
//
// It keeps a short sorted list, since a text has too many columns to sort for this.
func longestColumns(lengths []float64, first, most int) []int {
	longerFirst := func(j int, length float64) int { return cmp.Compare(length, lengths[j]) }
	var longest []int
	used := 0
	for j := first; j < len(lengths); j++ {
		if lengths[j] == 0 {
			continue
		}
		used++
		// The list has room for one more than is returned, and most columns are no longer than that one.
		if len(longest) > most && lengths[j] <= lengths[longest[most]] {
			continue
		}
		at, _ := slices.BinarySearchFunc(longest, lengths[j], longerFirst)
		longest = slices.Insert(longest[:min(len(longest), most)], at, j)
	}
	return longest[:min(most, used/2)]
}

// FitExplicit minimizes ‖c − G·v‖² + ‖v‖², without the intercept's penalty, for each
// column c of targets.
//
// G's columns are long and may be dependent, like a time given twice, so this small problem
// gets all the care of package direct.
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
//
// c is R⁻ᵀ·y. What the explicit columns leave of it, times R⁻¹, is z.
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

// SubtractExplicit turns the diagonal of M⁻¹ into that of the map from y to z. By Woodbury's
// formula that map is M⁻¹ − R⁻¹·G·W·(R⁻¹·G·W)ᵀ, where W is the whitener of
// FitExplicit's fit. unwhiten returns R⁻¹·c, and may use c up.
func SubtractExplicit(diagonal []float64, g, w linalg.Dense, unwhiten func(c []float64) []float64) {
	columns := w.T()
	for k := range columns.Rows {
		c := make([]float64, g.Rows)
		for i := range c {
			c[i] = linalg.Dot(g.Row(i), columns.Row(k))
		}
		for i, v := range unwhiten(c) {
			diagonal[i] -= v * v
		}
	}
}

// Coefficients returns, for the shifted design, the coefficients that belong to each row of z and
// of v.
func (w *Wide) Coefficients(
	ctx context.Context, sys *System, z, v linalg.Dense,
) (linalg.Dense, error) {
	coef := linalg.New(z.Rows, w.design.Width())
	if err := timesTransposed(ctx, coef, z, w.transposed); err != nil {
		return coef, err
	}
	// An explicit column's product with z suffers cancellation, so v alone gives its
	// coefficient: v·share from H, and v·s²/share from the part that is in M.
	for target := range coef.Rows {
		for k, j := range sys.Explicit {
			coef.Row(target)[j] = v.Row(target)[k] / sys.Shares[k]
		}
	}
	return coef, nil
}
