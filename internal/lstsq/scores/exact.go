// Package scores computes the leverage scores of a matrix, exactly or from a sketch.
//
// If X·W has orthonormal columns that span those of X, the score of row i is ‖xᵢ·W‖².
package scores

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/direct"
	"github.com/highdim-go/highdim/internal/lstsq/dual"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// Exact returns the scores of x, whose values need not have been checked. The options have
// neither weights nor an intercept.
//
// Rounding can leave scores a little outside [0, 1], or with a sum that misses the rank.
// Callers sample by them, so both are put right.
func Exact(ctx context.Context, x matrix.Matrix, o problem.Options) ([]float64, error) {
	s, err := o.Settings()
	if err != nil {
		return nil, err
	}
	s.ExactFactor = true
	if err := memory.Fits("the scores", x.Rows, 8); err != nil {
		return nil, err
	}
	d := design.Unlabelled(x)
	ctx = d.Track(ctx)
	scores := make([]float64, x.Rows)
	rank, err := compute(ctx, d, scores, s)
	if err != nil {
		return nil, err
	}
	if lowest, highest := kernel.Range(scores); lowest < 0 || highest > 1 {
		for i, h := range scores {
			scores[i] = min(1, max(0, h))
		}
	}
	if s.Ridge == 0 {
		sumToRank(scores, rank)
	}
	d.Progress.Finish()
	return scores, nil
}

// compute sets dst, which is zero, to the scores, and returns the rank.
//
// The Gram matrix serves only if it is very well conditioned, since nothing can refine a score
// as it can a coefficient.
func compute(
	ctx context.Context, d *design.Design, dst []float64, s problem.Settings,
) (int, error) {
	if d.X.Entries() == 0 {
		return 0, ctx.Err()
	}
	if _, err := d.DropEmptyColumns(ctx); err != nil {
		return 0, err
	}
	// The dual declines a design that is not wide. It leaves dst zero at full row rank, where
	// sumToRank makes every score 1.
	rank, err := dual.Scores(ctx, d, dst, s)
	if !problem.Declined(err) {
		return rank, err
	}
	fit, err := direct.Fit(ctx, d, s)
	if err != nil {
		return 0, err
	}
	m, err := fit.RowMap(ctx, d.X.Form == matrix.Sparse)
	if err != nil {
		return 0, err
	}
	return fit.Rank, d.RowNorms(ctx, m, dst)
}

// sumToRank moves the scores, within their error, to add up to the rank. That error grows with
// the condition number and is least at 0 and 1, so each moves in proportion to h·(1 − h).
func sumToRank(scores []float64, rank int) {
	if rank == len(scores) {
		for i := range scores {
			scores[i] = 1
		}
		return
	}
	sum := 0.0
	room := 0.0                                    // Σ h·(1 − h)
	for part := range slices.Chunk(scores, 1024) { // short sums round less
		// The minimum of a value and itself is the value, so this is a vector sum.
		total := kernel.SumMin(part, part)
		sum += total
		room += total - kernel.Dot(part, part)
	}
	missing := float64(rank) - sum
	if room <= 0 || math.Abs(missing) <= 1e-13*sum {
		return
	}
	// A share within ±1 keeps every score within [0, 1].
	share := min(1, max(-1, missing/room))
	for i, h := range scores {
		scores[i] = min(1, h+share*h*(1-h))
	}
}
