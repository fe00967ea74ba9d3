package leverage

import (
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
)

// Coherence returns the largest of a matrix's leverage scores, or 0 if there are
// none. It is rank/n when the n rows matter equally, and 1 when some row cannot be
// done without. Uniform sampling needs n·Coherence/rank times as many rows as
// sampling by the scores.
func Coherence(scores []float64) (float64, error) {
	if err := matrix.CheckWeights("scores", scores); err != nil {
		return 0, err
	}
	return kernel.MaxAbs(scores), nil
}

// SampleSize returns how many rows to draw, in proportion to their leverage scores,
// from a matrix X of the given rank so that with probability at least 1 − delta the
// rescaled sample S·X has
//
//	(1 − epsilon)·‖X·v‖² ≤ ‖S·X·v‖² ≤ (1 + epsilon)·‖X·v‖²  for every v.
//
// For a regression, take the scores and the rank of [X y]: the fit to the sample
// then has a squared residual within (1 + epsilon)/(1 − epsilon) of the least. For
// estimated scores, multiply the size by their [Beta].
//
// The size is ⌈rank·ln(2·rank/delta) / ((1 + epsilon)·ln(1 + epsilon) − epsilon)⌉,
// from the matrix Chernoff bound (Tropp, 2012). epsilon and delta lie in (0, 1).
func SampleSize(rank int, epsilon, delta float64) (int, error) {
	switch {
	case rank < 1:
		return 0, errs.Inputf("the rank %d is not positive", rank)
	case !(epsilon > 0 && epsilon < 1):
		return 0, errs.Inputf("epsilon is %v, outside (0, 1)", epsilon)
	case !(delta > 0 && delta < 1):
		return 0, errs.Inputf("delta is %v, outside (0, 1)", delta)
	}
	rate := (1+epsilon)*math.Log1p(epsilon) - epsilon
	if epsilon < 1e-4 { // where that difference loses its digits
		rate = epsilon * epsilon * (0.5 - epsilon/6)
	}
	size := math.Ceil(float64(rank) * (math.Log(2*float64(rank)) - math.Log(delta)) / rate)
	if size >= math.MaxInt {
		return 0, errs.TooLargef("a sample of %.3g rows is past the range of int", size)
	}
	return int(size), nil
}
