package model

// With A·W = Q, the errors of the coefficients are W times those of Qᵀ·y. So every estimate of
// their covariance is W·C·Wᵀ, where C is that of Qᵀ·y, and a combination l of the
// coefficients has the variance g·C·gᵀ for its image g = l·W. Working with images, which are
// well scaled, avoids the cancellation in l·(W·C·Wᵀ)·lᵀ when columns are nearly dependent.

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// Uncertainty is a model with one estimate of its coefficients' covariance. It does not change.
type Uncertainty struct {
	*Model
	Freedom int64 // of the estimate; 0 if there is none, and every error is NaN

	// C is scale² times middle, or times the identity if that is empty.
	scale  float64
	middle linalg.Dense
	trace  float64 // of middle

	// extended is middle with one more column for each blind row: the image of a row whose noise
	// the estimate cannot see; see Sandwich. A combination that depends on one has no standard error.
	extended linalg.Dense
}

// Classical returns the estimate for noise that has one variance.
func (m *Model) Classical() *Uncertainty {
	freedom, sigma := m.Noise()
	return &Uncertainty{Model: m, Freedom: freedom, scale: sigma}
}

// timesMiddle returns images·middle, followed in each row by its products with the blind rows.
func (u *Uncertainty) timesMiddle(ctx context.Context, images linalg.Dense) (linalg.Dense, error) {
	if u.middle.Data == nil {
		return images, ctx.Err()
	}
	product := linalg.New(images.Rows, u.extended.Cols)
	return product, linalg.Mul(ctx, product, images, u.extended)
}

// seesAll reports whether a combination depends on no blind row, given what timesMiddle makes of
// its image of length 1.
func (u *Uncertainty) seesAll(product []float64) bool {
	// The product with a blind row's image is how much the combination moves with that row's target. A
	// leverage is a sum of such squares, so this has the root of its error.
	rounding := max(1e-7, math.Sqrt(u.LeverageError))
	return len(product) == u.Rank || kernel.MaxAbs(product[u.Rank:]) <= rounding
}

// leastError returns the smallest standard error, for an image of length 1, that a sandwich
// estimate can tell from 0. Residuals and images are known only to rounding, so less is what that
// leaves of scores which cancel. They do when each cluster has a dummy of its own.
func (u *Uncertainty) leastError() float64 {
	_, sigma := u.Noise()
	return u.ResidualError + u.LeverageError*sigma
}

// sandwichErrors returns scale·√(unit·middle·unitᵀ) for each of some images of length 1,
// given their products with middle, or NaN if rounding could have made it. A tiny error in its
// place would call anything significant.
func (u *Uncertainty) sandwichErrors(units, products linalg.Dense) []float64 {
	least := u.leastError()
	stdErrs := rowDots(units, products)
	for i, variance := range stdErrs {
		stdErrs[i] = u.scale * math.Sqrt(variance)
		if !u.resolves(units.Row(i), variance) || stdErrs[i] <= least || !u.seesAll(products.Row(i)) {
			stdErrs[i] = math.NaN()
		}
	}
	return stdErrs
}

// resolves reports whether unit·middle·unitᵀ, which came out as variance, has about three
// digits.
//
// An entry of middle is rounded in proportion to the roots of the two diagonal entries in its row
// and column. The sum of those bounds is at most the trace, which nearly always settles it.
func (u *Uncertainty) resolves(unit []float64, variance float64) bool {
	const resolved = 1e-12
	if variance > resolved*u.trace {
		return true
	}
	uncancelled := 0.0
	for j, v := range unit {
		uncancelled += math.Abs(v) * math.Sqrt(u.middle.Row(j)[j])
	}
	return variance > resolved*uncancelled*uncancelled
}

// rowDots returns the dot product of each row of a with the start of the same row of b.
func rowDots(a, b linalg.Dense) []float64 {
	dots := make([]float64, a.Rows)
	left := kernel.Rows{Val: a.Data, Stride: a.Stride}
	right := kernel.Rows{Val: b.Data, Stride: b.Stride}
	kernel.RowSums(kernel.Times, dots, &left, &right, a.Cols)
	return dots
}

// lengthsOf returns the length of each image.
func lengthsOf(images linalg.Dense) []float64 {
	lengths := rowDots(images, images)
	for i, squares := range lengths {
		if squares > 0x1p-900 && squares < 0x1p900 {
			lengths[i] = math.Sqrt(squares)
		} else { // a square may have overflowed or underflowed
			lengths[i] = linalg.Norm(images.Row(i))
		}
	}
	return lengths
}

// divideRows divides each row by its length, unless that is 0.
func divideRows(rows linalg.Dense, lengths []float64) {
	for i, length := range lengths {
		if length > 0 {
			linalg.Scale(1/length, rows.Row(i))
		}
	}
}

// stdErrs returns the standard errors of combinations from their images. products is the images
// times middle by a shorter route, or empty. It uses both up.
func (u *Uncertainty) stdErrs(
	ctx context.Context, images, products linalg.Dense,
) ([]float64, error) {
	lengths := lengthsOf(images)
	if u.middle.Data == nil {
		linalg.Scale(u.scale, lengths)
		return lengths, ctx.Err()
	}
	// Images of length 1 keep the squares in range.
	divideRows(images, lengths)
	if products.Data != nil {
		divideRows(products, lengths)
	}
	if products.Data == nil || u.mayHaveCancelled(images, products) {
		var err error
		products, err = u.timesMiddle(ctx, images)
		if err != nil {
			return nil, err
		}
	}
	stdErrs := u.sandwichErrors(images, products)
	for i, length := range lengths {
		// A combination with no image is the constant 0, and certain, whatever its unit vector gave.
		stdErrs[i] *= length
		if length == 0 {
			stdErrs[i] = 0
		}
	}
	return stdErrs, nil
}

// mayHaveCancelled reports whether some variance is too small for products that were not made
// from the images themselves, and so have rounding errors of their own.
func (u *Uncertainty) mayHaveCancelled(units, products linalg.Dense) bool {
	for i, variance := range rowDots(units, products) {
		if !(variance > 1e-6*u.trace) && u.seesAll(products.Row(i)) {
			return true
		}
	}
	return false
}

// termImages returns the image of each term, the intercept's first.
func (m *Model) termImages() linalg.Dense {
	images := m.rowMap.W.Clone()
	if m.ones {
		copy(images.Row(0), m.imageOf(matrix.Row{Val: m.origin()}))
	}
	return images
}

// imageOf returns l·W.
func (m *Model) imageOf(l matrix.Row) []float64 {
	image := make([]float64, m.rowMap.W.Cols)
	linalg.RowTimes(image, l, m.rowMap.W)
	return image
}

// StdErrs returns the standard error of each term, the intercept's first.
func (u *Uncertainty) StdErrs(ctx context.Context) ([]float64, error) {
	// The classical errors are sigma times the sensitivities, which even a wide model has.
	if u.middle.Data == nil {
		stdErrs := slices.Clone(u.Sensitivity)
		linalg.Scale(u.scale, stdErrs)
		return stdErrs, nil
	}
	stdErrs, err := u.stdErrs(ctx, u.termImages(), linalg.Dense{})
	if err != nil {
		return nil, err
	}
	for j, undetermined := range u.Undetermined {
		if undetermined {
			stdErrs[j] = math.NaN()
		}
	}
	return stdErrs, nil
}

// NeedEstimate refuses a model whose noise cannot be estimated.
func (m *Model) NeedEstimate() error {
	if m.ridge > 0 {
		return errs.Inputf("a ridge penalty biases the fit, so it has no standard errors")
	}
	if freedom, _ := m.Noise(); freedom == 0 {
		return errs.Inputf("the fit has no degree of freedom left to estimate the noise from")
	}
	return nil
}

// Covariance returns that of the terms. A term without a standard error has NaN in its row and its
// column.
func (u *Uncertainty) Covariance(ctx context.Context) (linalg.Dense, error) {
	n := len(u.coef)
	if err := u.NeedEstimate(); err != nil {
		return linalg.Dense{}, err
	}
	if err := memory.Fits("the covariance", 3, n, n, 8); err != nil {
		return linalg.Dense{}, err
	}
	// Entry (i, j) is sizes[i]·unitᵢ·middle·unitⱼᵀ·sizes[j]. Keeping the sizes apart until
	// the end keeps the products in range, and lets a NaN size mark a whole row and column.
	images := u.termImages()
	sizes := lengthsOf(images)
	divideRows(images, sizes)
	product, err := u.timesMiddle(ctx, images)
	if err != nil {
		return linalg.Dense{}, err
	}
	stdErrs := make([]float64, n)
	if u.middle.Data != nil {
		stdErrs = u.sandwichErrors(images, product)
	}
	for j := range sizes {
		sizes[j] *= u.scale
		if math.IsNaN(stdErrs[j]) || u.Undetermined[j] {
			sizes[j] = math.NaN()
		}
	}
	covariance := linalg.New(n, n)
	if err := linalg.MulT(ctx, covariance, product.Slice(0, n, 0, u.Rank), images); err != nil {
		return linalg.Dense{}, err
	}
	// The lower triangle is a copy of the upper, so that the result is symmetric to the bit.
	for i := range n {
		for j := i; j < n; j++ {
			v := sizes[i] * covariance.Row(i)[j] * sizes[j]
			if math.IsInf(v, 0) {
				return linalg.Dense{}, problem.OutOfRange("a covariance")
			}
			covariance.Row(i)[j] = v
			covariance.Row(j)[i] = v
		}
	}
	return covariance, nil
}
