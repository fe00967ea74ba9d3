package penalty

// For a wide design A let A·Aᵀ = Q·T·Qᵀ. Under every penalty λ, then,
//
//	A·Aᵀ + λ = Q·(T + λ)·Qᵀ,
//
// which spares the transposed copy, the factor and its inverse. The errors are roundings of T's
// norm, so this serves only if T + λ is well conditioned, as with many columns of like lengths.

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/eigen"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/dual"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/operator"
)

// mostCond is the largest condition number of T + λ to accept, which keeps about ten digits.
const mostCond = 3e5

// tryGram tries all of some ascending penalties on a wide design, or declines.
func tryGram(ctx context.Context, d *design.Design, penalties []float64) (trial, error) {
	n := d.X.Rows
	if d.X.Form == matrix.Sparse || d.X.Cols == 0 || memory.Fits("a fit", 4, n, n, 8) != nil {
		return trial{}, problem.ErrDeclined
	}
	// The means would give A·Aᵀ one huge eigenvalue, and the intercept makes up for any shift.
	centred := *d
	centred.Shift = nil
	a := &operator.Dense{X: d.X, Options: operator.Options{RowScale: d.Roots}}
	h := linalg.New(d.Lead(), n) // the intercept's column, as a row
	if d.Ones {
		for i := range n {
			h.Data[i] = d.Root(i)
		}
		var err error
		centred.Shift, err = columnMeans(ctx, d, h.Data)
		if err != nil {
			return trial{}, err
		}
		a.Centre = centred.Shift[1:d.Width()]
	}
	if err := probe(ctx, a, penalties[0]); err != nil {
		return trial{}, err
	}
	t, cond, err := reduceGram(ctx, a, h.Data, penalties[0])
	if err != nil {
		return trial{}, err
	}
	d.Progress.Pass(1)(0)

	// With Q as the basis and T + λ in place of I + δ·T, a path's formulas hold as they are.
	p := &path{t: t}
	p.basis, err = t.Q(ctx)
	if err != nil {
		return trial{}, err
	}
	for _, penalty := range penalties {
		p.ldls = append(p.ldls, newLDL(t, penalty, 1))
	}
	coefficients := func(ctx context.Context, best wideFit) (linalg.Dense, error) {
		coef := linalg.New(best.z.Rows, d.Width())
		linalg.Copy(coef, best.v)
		return coef, a.CombineRows(ctx, coef.Slice(0, coef.Rows, d.Lead(), coef.Cols), best.z)
	}
	f := &wideFits{
		path: p, system: dual.NewUnfactored(h), cond: math.Sqrt(cond), coefficients: coefficients,
	}
	return f.try(ctx, &centred, penalties)
}

// columnMeans returns the shift that takes the weighted mean from each predictor and target.
func columnMeans(ctx context.Context, d *design.Design, roots []float64) ([]float64, error) {
	// Each row's weight over the total. Dividing before squaring keeps that in range.
	shares := linalg.New(1, len(roots))
	length := linalg.Norm(roots)
	for i, root := range roots {
		shares.Data[i] = (root / length) * (root / length)
	}
	shift := make([]float64, d.Width()+d.Y.Cols)
	for i, share := range shares.Data {
		kernel.Axpy(share, d.Y.Row(i), shift[d.Width():])
	}
	x := operator.Dense{X: d.X}
	return shift, x.CombineRows(ctx, linalg.Wrap(1, d.X.Cols, shift[1:]), shares)
}

// probe declines if evenly spaced rows show that the whole would be ill conditioned. A wrong
// answer costs only time.
//
// Their Gram matrix is part of the whole one, whose eigenvalues therefore reach as far both ways.
// And where rows are alike, the largest grows with their number.
func probe(ctx context.Context, a *operator.Dense, penalty float64) error {
	const step, leastRows = 8, 16 // the comparison lstsq/ridge-spectra sets them
	// A longer stride picks every eighth row without a copy.
	sample := *a
	sample.X.Rows /= step
	if sample.X.Rows < leastRows {
		return nil
	}
	sample.X.Stride *= step
	sample.RowScale = nil
	for i := 0; i < len(a.RowScale); i += step {
		sample.RowScale = append(sample.RowScale, a.RowScale[i])
	}
	_, cond, err := reduceGram(ctx, &sample, nil, penalty)
	if cond*step > mostCond {
		return problem.ErrDeclined
	}
	return err
}

// reduceGram returns T and the condition number of T + penalty. It declines if that is too large,
// or some value is not finite.
//
// h is the intercept's column, or empty. Centring makes it a null vector, so A gets it as one more
// column at a typical length. That changes no fit, since the intercept has no penalty.
func reduceGram(
	ctx context.Context, a *operator.Dense, h []float64, penalty float64,
) (*eigen.Tridiagonal, float64, error) {
	gram, err := a.Gram(ctx, true)
	if err != nil {
		return nil, 0, err
	}
	typical := 0.0 // the mean eigenvalue
	for i := range gram.Rows {
		typical += gram.Row(i)[i] / float64(gram.Rows)
	}
	if !problem.SafeToSquare(math.Sqrt(typical), math.Sqrt(penalty)) {
		return nil, 0, problem.ErrDeclined
	}
	// One more column √typical·unit adds typical·unit·unitᵀ to A·Aᵀ.
	unit := slices.Clone(h)
	kernel.Divide(unit, linalg.Norm(h))
	for i, v := range unit {
		if v*v > 0.9 { // the intercept all but fits this row alone, and its Kᵢᵢ would cancel
			return nil, 0, problem.ErrDeclined
		}
		kernel.Axpy(typical*v, unit[i:], gram.Row(i)[i:])
	}
	t, err := eigen.Tridiagonalize(ctx, gram)
	if err != nil {
		return nil, 0, err
	}
	cond := condOf(t, penalty)
	if cond > mostCond {
		return nil, 0, problem.ErrDeclined
	}
	return t, cond, nil
}

// condOf returns the condition number of T + penalty, to a few digits. It is huge if rounding
// leaves that matrix indefinite.
func condOf(t *eigen.Tridiagonal, penalty float64) float64 {
	// bisect finds where a test of x starts to hold, among the eigenvalues that can be resolved.
	bisect := func(holds func(x float64) bool) float64 {
		high := penalty + kernel.MaxAbs(t.Diag) + 2*kernel.MaxAbs(t.Off) // Gershgorin's bound
		for low := high * problem.Epsilon; high > 1.001*low; {
			if middle := math.Sqrt(low * high); holds(middle) {
				high = middle
			} else {
				low = middle
			}
		}
		return high
	}
	// x is above every eigenvalue of T + penalty exactly if x − penalty − T is positive definite,
	// and below them all if T + penalty − x is.
	largest := bisect(func(x float64) bool { return newLDL(t, x-penalty, -1).definite() })
	least := bisect(func(x float64) bool { return !newLDL(t, penalty-x, 1).definite() })
	return largest / least
}

// definite reports whether the matrix that was factored is positive definite.
func (s ldl) definite() bool {
	return !slices.ContainsFunc(s.inverses, func(v float64) bool { return !(v > 0) })
}
