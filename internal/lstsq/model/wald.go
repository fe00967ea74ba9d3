package model

// A Wald statistic does not change when its contrasts are replaced by independent combinations of
// them. So they are first made orthonormal as images, which removes the columns' units and most of
// the ill conditioning, and shows any contrast that follows from the others.

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
)

// Wald returns the F statistic for the hypothesis that the contrasts in the rows of l have the
// given values: δᵀ·V⁻¹·δ over their number, where δ is how far the estimates miss and V
// is their covariance. It is NaN if V is unknown or singular, as with fewer clusters than
// contrasts.
func (u *Uncertainty) Wald(
	ctx context.Context, l matrix.Matrix, values []float64,
) (float64, error) {
	if err := u.NeedEstimate(); err != nil {
		return 0, err
	}
	if l.Rows == 0 || l.Rows > u.Rank {
		return 0, errs.Inputf("%d contrasts are given, and the fit can test 1 to %d", l.Rows, u.Rank)
	}
	c, err := u.Contrasts(ctx, l)
	if err != nil {
		return 0, err
	}
	if i := slices.Index(c.Undetermined, true); i >= 0 {
		return 0, errs.Inputf("the fit does not determine contrast %d, as columns are dependent", i)
	}
	shifted, err := u.shifted(l)
	if err != nil {
		return 0, err
	}
	images := linalg.New(l.Rows, u.Rank)
	if err := linalg.Mul(ctx, images, shifted, u.rowMap.W); err != nil {
		return 0, err
	}
	// With orthonormal images the classical V is σ²·I, and any other is well scaled.
	//
	// nil values leave the estimates as they are, which tests them against zero.
	misses := c.Value
	linalg.Axpy(-1, values, misses)
	if err := orthonormalize(ctx, images, misses); err != nil {
		return 0, err
	}
	return u.wald(ctx, images, misses)
}

// orthonormalize replaces a hypothesis by the same one in contrasts whose images are orthonormal,
// by Gram–Schmidt. A second round of each projection removes what rounding left of the first.
func orthonormalize(ctx context.Context, images linalg.Dense, misses []float64) error {
	const independent = 1e-11 // of an image's length must remain
	for i := range images.Rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		image := images.Row(i)
		length := linalg.Norm(image)
		for step := range 2 * i {
			earlier := step % i
			// A contrast's miss is linear in it, so it undergoes the same steps.
			along := linalg.Dot(images.Row(earlier), image)
			linalg.Axpy(-along, images.Row(earlier), image)
			misses[i] -= along * misses[earlier]
		}
		remains := linalg.Norm(image)
		if !(remains > independent*length) {
			return errs.Inputf("contrast %d is zero or follows from the earlier ones", i)
		}
		linalg.Scale(1/remains, image)
		misses[i] /= remains
	}
	return nil
}

// wald is Wald for contrasts with orthonormal images. It uses misses up.
func (u *Uncertainty) wald(
	ctx context.Context, images linalg.Dense, misses []float64,
) (float64, error) {
	if u.middle.Data != nil {
		product, err := u.timesMiddle(ctx, images)
		if err != nil {
			return 0, err
		}
		for i := range product.Rows {
			if !u.seesAll(product.Row(i)) {
				return math.NaN(), nil
			}
		}
		product = product.Slice(0, product.Rows, 0, u.Rank)
		// V over scale² is images·middle·imagesᵀ. Solving with its Cholesky factor whitens the
		// misses.
		root := linalg.New(images.Rows, images.Rows)
		if err := linalg.MulT(ctx, root, product, images); err != nil {
			return 0, err
		}
		// A pivot is the standard error, over scale, of what a contrast adds to the earlier ones.
		//
		// A squared pivot at this share of middle's norm is lost in the rounding of its entries.
		const singular = 1e-11
		floor := singular * linalg.Norm(u.middle.Data)
		if err := linalg.Cholesky(ctx, root, singular); err != nil {
			return 0, err
		}
		for i := range root.Rows {
			pivot := root.Row(i)[i]
			if pivot*pivot <= floor || u.scale*pivot <= u.leastError() {
				return math.NaN(), nil
			}
		}
		linalg.Forward(root, misses)
	}
	// V is scale²·rootᵀ·root, so this is √(δᵀ·V⁻¹·δ).
	size := linalg.Norm(misses) / u.scale
	return size * size / float64(len(misses)), nil
}

// Overall returns the F statistic for the hypothesis that the columns explain nothing, and the
// number of contrasts in it. The statistic is NaN where Wald would give that or an error.
func (u *Uncertainty) Overall(ctx context.Context) (f float64, contrasts int, err error) {
	contrasts = max(0, u.Rank-u.lead())
	if u.Freedom == 0 || contrasts == 0 || u.spread <= u.ResidualError {
		return math.NaN(), contrasts, nil
	}
	// The hypothesis says that Qᵀ·y is 0 past the intercept, so its images are unit vectors.
	var images linalg.Dense // the classical estimate needs none
	if u.middle.Data != nil {
		images = linalg.New(contrasts, u.Rank)
		for i := range contrasts {
			images.Row(i)[u.lead()+i] = 1
		}
	}
	f, err = u.wald(ctx, images, slices.Clone(u.explained))
	return f, contrasts, err
}
