package direct

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/factor"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
)

// pivotFloor is the relative squared distance from the earlier columns at which a Gram matrix
// can no longer tell whether a column is dependent.
//
// Its entries have relative errors of some multiple of ε, and a pivot is what remains when they
// have nearly cancelled.
const pivotFloor = 1e-11

// cholesky is a factor that comes from a Gram matrix.
type cholesky struct {
	*factor.Factor
	columns  linalg.Dense // of the Cholesky factor without its zero rows; predictors are scaled
	lengths  []float64    // of the predictors with the ridge's rows; unlike a scale, one may be 0
	distance float64      // the least of any basis column from the span of the others
}

// factorGram uses up what gramOf returned. It declines if that may have overflowed or
// underflowed, or has no basis.
//
// A ridge adds to the diagonal. The columns keep their order, without pivoting, which would
// cost the blocked products their speed. The targets' columns ride along and come out as
// Qᵀ·y.
func factorGram(
	ctx context.Context, gram linalg.Dense, shift []float64, s problem.Settings,
) (*cholesky, error) {
	width := gram.Rows - 1
	ch := &cholesky{lengths: make([]float64, width)}
	for j := range width {
		if j >= s.Fixed {
			gram.Row(j)[j] += s.Ridge
		}
		ch.lengths[j] = math.Sqrt(gram.Row(j)[j])
	}
	// The last row holds the targets' magnitudes, whose squares refinement will need.
	if !problem.SafeToSquare(ch.lengths...) || !problem.SafeToSquare(gram.Row(width)[width:]...) {
		return nil, problem.ErrDeclined
	}
	if err := linalg.Cholesky(ctx, gram.Slice(0, width, 0, gram.Cols), pivotFloor); err != nil {
		return nil, err
	}
	// Cholesky has left a row of zeros for each column that looks dependent. Close the gaps.
	var basis, others []int
	for j := range width {
		if gram.Row(j)[j] == 0 {
			others = append(others, j)
		} else {
			copy(gram.Row(len(basis)), gram.Row(j))
			basis = append(basis, j)
		}
	}
	// A Factor's basis starts with the intercept's column.
	if len(basis) == 0 || s.Fixed > 0 && basis[0] != 0 {
		return nil, problem.ErrDeclined
	}
	// The factor's columns have the design's inner products, so they can stand in for its columns.
	ch.columns = gram.Slice(0, len(basis), 0, gram.Cols).T()
	ch.Factor = factor.New(ch.columns.Slice(0, width, 0, len(basis)), shift, s)
	ch.Order = slices.Concat(basis, others)
	ch.ScaleColumns(ch.columns)
	nearest, err := ch.SetBasis(ctx, len(basis), ch.columns)
	if err != nil {
		return nil, err
	}
	// The inverse has overflowed.
	if nearest.Distance == 0 {
		return nil, problem.ErrDeclined
	}
	ch.distance = nearest.Distance
	return ch, nil
}

// suspects returns the columns that look dependent, but not zero.
func (ch *cholesky) suspects() []int {
	isZero := func(j int) bool { return ch.lengths[j] == 0 }
	return slices.DeleteFunc(slices.Clone(ch.Others()), isZero)
}

// addFitOf adds to x the normal equations' coefficients for column j, whose coordinates it
// uses up.
func (ch *cholesky) addFitOf(x []float64, j int) { ch.AddSolution(x, ch.columns.Row(j)) }

// confirmDependent sets the factor's dependent columns, and declines unless the data bear
// them out. The design has no targets.
//
// A Gram matrix tells distances only down to about 3e-6, and the tolerance is far below that.
// So each suspect is fitted to the basis like a target, with refinement, which measures its
// distance in the data.
func (ch *cholesky) confirmDependent(
	ctx context.Context, d *design.Design, tolerance float64,
) error {
	others := ch.Others()
	suspects := ch.suspects()
	// The other columns had a squared length of 0, which may be an underflow.
	if len(others) > len(suspects) {
		zero, err := d.AreZero(ctx, ch.lengths)
		if err != nil {
			return err
		}
		if !zero {
			return problem.ErrDeclined
		}
	}
	// Each row of null is a suspect's fit to the basis, less the scaled suspect itself.
	null := linalg.New(len(suspects), d.Width())
	for k, j := range suspects {
		ch.addFitOf(null.Row(k), j)
		null.Row(k)[j] = -1 / ch.Scale[j]
	}
	gaps, err := ch.measureGaps(ctx, d, null, tolerance)
	if err != nil {
		return err
	}
	// A column of zeros keeps no coefficients and no gap. A suspect's null vector gives its
	// coefficients, once they are in the scaled units.
	ch.Dependent = linalg.New(len(others), ch.Rank)
	ch.Gap = make([]float64, len(others))
	for k, j := range suspects {
		at, _ := slices.BinarySearch(others, j)
		ch.Gap[at] = gaps[k]
		for i, b := range ch.Basis() {
			ch.Dependent.Row(at)[i] = null.Row(k)[b] * ch.Scale[b]
		}
	}
	return nil
}

// measureGaps refines the suspects' null vectors, and returns their residual norms if they
// are measured to be within the tolerance.
func (ch *cholesky) measureGaps(
	ctx context.Context, d *design.Design, null linalg.Dense, tolerance float64,
) ([]float64, error) {
	suspects := ch.suspects()
	// A null vector has −1 on its scaled suspect, so its residual norm is the suspect's relative
	// distance from the basis.
	within := func(gaps []float64, limit float64) bool {
		for k, j := range suspects {
			if !(gaps[k] <= limit*ch.Slack(j)) {
				return false
			}
		}
		return true
	}
	// The norm after a correction is only predicted, so a promising one is measured again.
	for range 2 {
		norms, err := ch.refine(ctx, d, null, 0)
		if err != nil {
			return nil, err
		}
		if within(norms.before, tolerance) {
			return norms.before, nil
		}
		// A suspect that is still this far away is independent, and only QR can resolve it.
		if !within(norms.after, 1e3*tolerance) {
			break
		}
	}
	return nil, problem.ErrDeclined
}

// residualNorms are those before and after the last correction of a refinement.
type residualNorms struct{ before, after []float64 }

// refine corrects each row of coef until another correction would be lost in rounding. It
// declines if that takes too many passes.
//
// A row is done if the next correction is predicted to be lost in rounding, which saves a pass,
// or if the last was no larger than rounding errors in the gradient would make it.
func (ch *cholesky) refine(
	ctx context.Context, d *design.Design, coef linalg.Dense, ridge float64,
) (residualNorms, error) {
	const mostPasses = 8
	const epsilon = problem.Epsilon
	norms := residualNorms{make([]float64, coef.Rows), make([]float64, coef.Rows)}
	if coef.Rows == 0 {
		return norms, nil
	}
	// rate is well above the share of the error that a correction leaves.
	rate := min(0.05, 100*epsilon*ch.InverseNorm*ch.InverseNorm)
	for range mostPasses {
		g, err := d.Gradients(ctx, coef)
		if err != nil {
			return norms, err
		}
		converged := true
		for l := range coef.Rows {
			x := coef.Row(l)
			step, moved := ch.Correction(x, g.Gradient(l), ridge)
			// The step lowers ‖r‖² + ridge·‖x‖² by moved².
			penalized := step[ch.Fixed:]
			addedPenalty := ridge * (2*linalg.Dot(x[ch.Fixed:], penalized) +
				linalg.Dot(penalized, penalized))
			linalg.Axpy(1, step, x)
			norms.before[l] = math.Sqrt(g.Squares(l))
			norms.after[l] = math.Sqrt(max(0, g.Squares(l)-moved*moved-addedPenalty))

			// A residual is rounded at the size of its terms, and Aᵀ·r at that of r, which the inverse
			// then magnifies.
			size := linalg.WeightedNorm(x, ch.lengths)
			nextIsLost := rate*moved <= epsilon/8*(size+norms.after[l])
			wasNoise := moved <= 4*epsilon*(size+ch.InverseNorm*norms.after[l])
			converged = converged && (nextIsLost || wasNoise)
		}
		if converged {
			return norms, nil
		}
	}
	return norms, problem.ErrDeclined
}
