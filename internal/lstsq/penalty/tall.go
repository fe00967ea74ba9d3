package penalty

// With the path's basis P, the inverse of AᵀA + λ is P·(I + δ·T)⁻¹·Pᵀ. So a row's one
// product with P, in O(d²), serves every penalty λ. Each then costs the row O(d) for its
// leverage, and as much for each target's fitted value.

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/direct"
	"github.com/highdim-go/highdim/internal/lstsq/factor"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
)

// tallFits is the fits of a design under the penalties of a path.
type tallFits struct {
	*path
	targets int // their number

	// solutions has row k·targets + l for penalty k and target l. The path's basis times it is
	// the coefficients.
	solutions linalg.Dense

	// Rows times the first are their images, and those times the second their fitted values.
	packedBasis, packedSolutions linalg.Packed
}

// tryTall factors the design itself. A row's leave-one-out residual is its residual over one
// less its leverage.
//
// That follows from the Sherman–Morrison formula for taking one row out of AᵀA + ridge, and
// holds exactly, with weights and an intercept too. After the factorization it takes one more
// pass over the rows.
func tryTall(
	ctx context.Context, d *design.Design, penalties []float64, s problem.Settings,
) (trial, error) {
	fit, err := direct.Fit(ctx, d, s)
	if err != nil {
		return trial{}, err
	}
	p, err := newPath(ctx, fit.Factor, penalties)
	if err != nil {
		return trial{}, err
	}
	fits, err := newTallFits(ctx, p, fit)
	if err != nil {
		return trial{}, err
	}
	count := len(p.ldls)
	const leafRows = 1024 // few enough for a medium design to keep several workers busy
	sums, err := d.SumLeaves(ctx, leafRows, 2*count, d.Y.Cols, fits.addSquares)
	if err != nil {
		return trial{}, err
	}
	// The fit keeps its factor, and takes each target's coefficients under its chosen penalty.
	result := func(ctx context.Context, chosen []int) (problem.Result, error) {
		for target, k := range chosen {
			solution := fits.solutions.Row(k*fits.targets + target)
			for j := range fit.Coef.Cols {
				fit.Coef.Row(target)[j] = linalg.Dot(solution, p.basis.Row(j))
			}
			fit.Residual[target] = math.Sqrt(sums.Row(count + k)[target])
		}
		return fit.Result(ctx)
	}
	return trial{squares: sums.Slice(0, count, 0, sums.Cols), result: result}, nil
}

// newTallFits starts from the fit under the least penalty, whose coordinates are Wᵀ·Aᵀ·y.
func newTallFits(ctx context.Context, p *path, fit *factor.Fit) (*tallFits, error) {
	f := &tallFits{path: p, targets: fit.Coef.Rows}
	// Only (I + δ·T)⁻¹ depends on the penalty, so the right-hand side is made once.
	coordinates := linalg.New(f.targets, fit.Rank)
	for target := range f.targets {
		copy(coordinates.Row(target), fit.Fitted(fit.Coef.Row(target)))
	}
	if fit.Rank > 0 {
		if err := p.t.MulQT(ctx, coordinates); err != nil {
			return nil, err
		}
	}
	f.solutions = linalg.New(len(p.ldls)*f.targets, fit.Rank)
	for k, ldl := range p.ldls {
		for target := range f.targets {
			solution := f.solutions.Row(k*f.targets + target)
			copy(solution, coordinates.Row(target))
			ldl.whiten(solution)
			ldl.unwhiten(solution)
		}
	}
	f.packedBasis.Pack(p.basis)
	f.packedSolutions.PackT(f.solutions)
	return f, nil
}

// addSquares adds a leaf's squared leave-one-out residuals to a row of sums for each penalty, and
// its squared residuals to as many rows after those.
// Rows are weighted, so their residuals are too.
func (f *tallFits) addSquares(
	ctx context.Context, leaf *design.Design, sums linalg.Dense, work *design.Scratch,
) error {
	const (
		runRows = 48 // whole tiles of a product, whose images stay in a near cache

		// leastComplement is the 1 − leverage at which that has only a few digits. The penalty is
		// then too slight for the other rows to predict this one, and counts as infinitely bad.
		leastComplement = 1e-12
	)
	images := linalg.New(runRows, f.basis.Cols)
	fitted := linalg.New(runRows, f.solutions.Rows)
	leverages := make([]float64, runRows)
	for lo := 0; lo < leaf.X.Rows; lo += runRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		hi := min(leaf.X.Rows, lo+runRows)
		images.Rows = hi - lo
		fitted.Rows = hi - lo
		// A row's image gives both its fitted values and its leverage under every penalty.
		f.setImages(images, leaf.Predictors(lo, hi, work))
		f.packedSolutions.Mul(fitted, images)
		y := leaf.Targets(lo, hi, work)
		for k, ldl := range f.ldls {
			ldl.norms(leverages, images)
			leftOut := sums.Row(k)
			plain := sums.Row(len(f.ldls) + k)
			for i := range y.Rows {
				complement := 1 - leverages[i]
				for target, v := range y.Row(i) {
					residual := v - fitted.Data[i*fitted.Stride+k*f.targets+target]
					plain[target] += residual * residual
					if complement > leastComplement {
						leftOut[target] += residual * residual / (complement * complement)
					} else {
						leftOut[target] = math.Inf(1)
					}
				}
			}
		}
	}
	return nil
}

// setImages sets dst to some predictors times the basis.
func (f *tallFits) setImages(dst linalg.Dense, a matrix.Matrix) {
	if a.Form != matrix.Sparse {
		f.packedBasis.Mul(dst, linalg.Of(a))
		return
	}
	for i := range a.Rows {
		linalg.RowTimes(dst.Row(i), a.Row(i, nil), f.basis)
	}
}
