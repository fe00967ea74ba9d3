// Package factor holds the form in which every direct method ends: a triangle for an
// independent set of the scaled columns, and the other columns in terms of those. It judges
// rank, and finds the solution of least norm.
package factor

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
)

// Factor describes a design's predictors, each divided by its scale: the basis columns are
// Q·R for an orthonormal Q, and the others are combinations of them.
//
// So with S = diag(Scale), A·S⁻¹ in the given Order is Q·R·[I, Dependentᵀ], but for
// each dependent column's Gap. Q is never held. Householder's errors are small beside each
// column's own length, so in these units neither rank nor accuracy depends on the caller's.
type Factor struct {
	Order []int     // the basis columns, then the dependent ones in ascending order
	Rank  int       // the number of basis columns
	Fixed int       // as in the Settings
	Scale []float64 // each column's length after the shift, or 1 if that is 0
	Shift []float64 // the design's, or nil

	R, Inverse linalg.Dense // upper triangular
	Dependent  linalg.Dense // a row for each dependent column: its coefficients on the basis
	Gap        []float64    // each dependent column's distance from the span of the basis

	// InverseNorm and Cond are estimates for R. They govern the rounding errors.
	InverseNorm, Cond float64

	// rounding is how far each scaled column may have moved when its values were rounded at
	// the size of their offset. It is 0 for a column that is not shifted.
	rounding []float64

	// slack, at least 1, multiplies the tolerance for each column.
	slack []float64

	tolerance float64 // as in the Settings
}

// New returns a factor whose basis is yet to be set. columns has a row for each predictor,
// and the inner products of the design's columns.
func New(columns linalg.Dense, shift []float64, s problem.Settings) *Factor {
	width := columns.Rows
	if shift == nil {
		shift = s.PriorShift
	}
	f := &Factor{
		Order: make([]int, width), Fixed: s.Fixed, Scale: make([]float64, width), Shift: shift,
		rounding: make([]float64, width), slack: make([]float64, width), tolerance: s.Tolerance,
	}
	for j := range width {
		f.Order[j] = j
		f.slack[j] = 1
		f.Scale[j] = max(linalg.Norm(columns.Row(j)), s.LeastScale)
		if f.Scale[j] == 0 {
			f.Scale[j] = 1
		} else if shift != nil {
			// With a shift, column 0 is the ones, whose length is the root of the total weight. So the ratio
			// is a root mean square.
			f.rounding[j], f.slack[j] = Allowance(shift[j], f.Scale[j]/f.Scale[0], s)
		}
	}
	return f
}

// Allowance says what the shift of a column leaves in doubt, given the root mean square of
// the shifted values. rounding is the share of the column that may be rounding errors of the
// offset, and slack what that multiplies the rank tolerance by.
//
// Beside its spread, a timestamp is far less precise than ε: an end that is a start plus a
// duration misses by the rounding of 1.7e9. So a distance of that size must still count as a
// dependence, while anything larger is real however large the offset.
func Allowance(shift, spread float64, s problem.Settings) (rounding, slack float64) {
	rounding = design.RoundingOf(shift) / spread
	switch {
	case s.Tolerance > problem.DefaultTolerance:
		// The caller has said that the values are less precise, and that includes the offset.
		return rounding, max(1, math.Abs(shift)/spread)
	case s.Ridge > 0:
		// The penalty is exact, and makes a column independent whatever its values.
		return rounding, 1
	default:
		// This raises the tolerance to the rounding, if that is larger.
		return rounding, max(1, rounding/s.Tolerance)
	}
}

// Slack returns what the rank tolerance is multiplied by for column j.
func (f *Factor) Slack(j int) float64 { return f.slack[j] }

// Basis returns the columns of the basis, in R's order.
func (f *Factor) Basis() []int { return f.Order[:f.Rank] }

// Others returns the dependent columns.
func (f *Factor) Others() []int { return f.Order[f.Rank:] }

// ScaleColumns divides each predictor's row of columns by its scale.
func (f *Factor) ScaleColumns(columns linalg.Dense) {
	for j, scale := range f.Scale {
		column := columns.Row(j)
		for i := range column {
			column[i] /= scale
		}
	}
}

// Nearest is the basis column that is nearest to the span of the others.
type Nearest struct {
	At       int     // its position in the basis
	Distance float64 // over its slack, so as to compare with the tolerance
}

// SetBasis makes the first rank columns in Order the basis. columns has a row for each, which
// is scaled and ends at the diagonal.
//
// It inverts R, in d³/3 multiply-adds. The diagonal alone cannot show that a column is near to
// the span of later ones.
func (f *Factor) SetBasis(ctx context.Context, rank int, columns linalg.Dense) (Nearest, error) {
	f.Rank = rank
	f.R = linalg.New(rank, rank)
	f.Inverse = linalg.New(rank, rank)
	// R is the transpose of the basis's rows of columns.
	const together = 8 // columns, which fill a cache line of each row
	for first := 0; first < rank; first += together {
		end := min(rank, first+together)
		for i := range end {
			row := f.R.Row(i)
			for k := max(first, i); k < end; k++ {
				row[k] = columns.Data[f.Order[k]*columns.Stride+i]
			}
		}
	}
	if err := linalg.InvertUpper(ctx, f.Inverse, f.R); err != nil {
		return Nearest{}, err
	}
	// A column's distance from the others is one over the length of its row of the inverse.
	nearest := Nearest{Distance: math.Inf(1)}
	for k := rank - 1; k >= f.Fixed; k-- {
		distance := 1 / linalg.Norm(f.Inverse.Row(k)[k:]) / f.slack[f.Order[k]]
		// An overflow or a zero pivot spoils the rows above too, so the lowest is the one to blame.
		if !(distance > 0) {
			return Nearest{At: k}, nil
		}
		if distance < nearest.Distance {
			nearest = Nearest{k, distance}
		}
	}
	f.InverseNorm = linalg.Spectral(f.Inverse, nil, nil)
	f.Cond = max(1, f.InverseNorm*linalg.Spectral(f.R, nil, nil))
	return nearest, nil
}

// CentredCond estimates the condition number of the basis columns scaled to length 1 and, if
// there is an intercept, centred. Unlike Cond, it does not depend on the shift.
func (f *Factor) CentredCond() float64 {
	if f.Fixed == 0 || f.Rank == 0 {
		return max(1, f.Cond)
	}
	// R without its first row and column is the triangle of the centred columns.
	n := f.Rank - 1
	r := f.R.Slice(1, f.Rank, 1, f.Rank)
	// Scaling the columns by 1/length scales the inverse's rows by length.
	lengths := make([]float64, n)
	for i := range n {
		for k, v := range r.Row(i) {
			lengths[k] += v * v
		}
	}
	reciprocals := make([]float64, n)
	for k, squares := range lengths {
		lengths[k] = math.Sqrt(squares)
		reciprocals[k] = 1 / lengths[k]
	}
	inverse := f.Inverse.Slice(1, f.Rank, 1, f.Rank)
	return max(1, linalg.Spectral(r, nil, reciprocals)*linalg.Spectral(inverse, lengths, nil))
}

// ByBasis returns the entries of v, which has one for each column, in the order of the basis.
func (f *Factor) ByBasis(v []float64) []float64 {
	picked := make([]float64, f.Rank)
	for k, j := range f.Basis() {
		picked[k] = v[j]
	}
	return picked
}

// AddSolution adds to x the coefficients that make the predictors give Q·c. It uses c up.
//
// They are S⁻¹·R⁻¹·c on the basis, and zero elsewhere.
func (f *Factor) AddSolution(x, c []float64) {
	linalg.Backward(f.R, c)
	for k, j := range f.Basis() {
		x[j] += c[k] / f.Scale[j]
	}
}

// Coordinates returns Qᵀ·v, given the predictors' products Aᵀ·v.
//
// As Q = A·S⁻¹·R⁻¹ on the basis, that is R⁻ᵀ·S⁻¹·Aᵀ·v.
func (f *Factor) Coordinates(products []float64) []float64 {
	c := make([]float64, f.Rank)
	for k, j := range f.Basis() {
		c[k] = products[j] / f.Scale[j]
	}
	linalg.Forward(f.R, c)
	return c
}

// Fitted returns Qᵀ·A·x, the fitted values of the coefficients x in Q's coordinates.
func (f *Factor) Fitted(x []float64) []float64 {
	// A·x is the scaled basis times onBasis, to which a dependent column adds its coefficients.
	onBasis := make([]float64, f.Rank)
	for k, j := range f.Basis() {
		onBasis[k] = x[j] * f.Scale[j]
	}
	for k, j := range f.Others() {
		linalg.Axpy(x[j]*f.Scale[j], f.Dependent.Row(k), onBasis)
	}
	fitted := make([]float64, f.Rank)
	f.timesR(fitted, onBasis)
	return fitted
}

// Correction returns what the normal equations add to x, given the predictors' products with
// its residual, which it uses up. moved is how far that moves the fitted values.
//
// The step solves (AᵀA + ridge)·step = Aᵀ·r − ridge·x.
func (f *Factor) Correction(x, gradient []float64, ridge float64) (step []float64, moved float64) {
	linalg.Axpy(-ridge, x[f.Fixed:], gradient[f.Fixed:])
	c := f.Coordinates(gradient)
	moved = linalg.Norm(c)
	step = make([]float64, len(x))
	f.AddSolution(step, c)
	return step, moved
}

// Size returns the length of coefficients in the scaled units.
//
// That is the size of the fitted terms before any of them cancel, and so the scale of the
// rounding errors in a residual.
func (f *Factor) Size(x []float64) float64 { return linalg.WeightedNorm(x, f.Scale) }

// Sensitivities returns how much each scaled basis coefficient moves for a unit change of
// the target.
//
// Those are the lengths of the rows of R⁻¹.
func (f *Factor) Sensitivities() []float64 {
	norms := make([]float64, f.Rank)
	for k := range norms {
		norms[k] = linalg.Norm(f.Inverse.Row(k)[k:])
	}
	return norms
}

// Whitener returns the matrix W, with a row for each predictor, for which A·W = Q. So W·Wᵀ is
// a generalized inverse of AᵀA, which is zero in the dependent columns.
func (f *Factor) Whitener() (linalg.Dense, error) {
	w := linalg.New(len(f.Order), f.Rank)
	for k, j := range f.Basis() {
		row := w.Row(j)
		for i, v := range f.Inverse.Row(k) {
			row[i] = v / f.Scale[j]
		}
	}
	if !problem.Finite(w.Data) {
		return w, problem.OutOfRange("the inverse of a column's length")
	}
	return w, nil
}

// timesR sets dst to R·c.
func (f *Factor) timesR(dst, c []float64) {
	for i := range dst {
		dst[i] = linalg.Dot(c[i:], f.R.Row(i)[i:])
	}
}
