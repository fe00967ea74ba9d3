package leverage

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/lstsq/scores"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/sketch"
)

// Approximate estimates the score of row i as ‖xᵢ·(S·X)⁺·Πᵀ‖², where S is a sketch
// of the rows and Π a Gaussian projection (Drineas, Magdon-Ismail, Mahoney and Woodruff, 2012).
// For n rows and d columns that takes O(n·d·ProjectionDim) time beside the sketch and its
// factorization, where exact scores take O(n·d²).
//
// The zero value aims to be within a factor of 2 of every score, with a chance of
// 99.9% or more over the seed. It skips each stage that would not save work, so for
// up to a few hundred columns, and for very sparse rows, it gives the exact scores.
// Its estimates lie in [0, 1].
//
// A Sketcher or ProjectionDim that is set is used as given. The estimates then fall
// on both sides of the scores, may exceed 1, and are only as good as those sizes
// allow: a small ProjectionDim serves for sampling, but not for judging single rows.
// [Beta] measures their quality.
type Approximate struct {
	// Sketcher is S. It should have several times as many rows as x has columns;
	// a sketch that has lost some of x's rank is an error. nil chooses a sparse
	// sign sketch.
	Sketcher sketch.Sketcher

	// ProjectionDim is the number of rows of Π, which adds a relative error of
	// about √(2/ProjectionDim). 0 chooses a safe size.
	ProjectionDim int

	// Seed fixes Π and the default sketch.
	Seed uint64

	// Tolerance is as for [Exact].
	Tolerance float64
}

// Scores returns the estimate for each row.
func (a Approximate) Scores(ctx context.Context, x mat.Matrix) ([]float64, error) {
	if a.ProjectionDim < 0 {
		return nil, errs.Inputf("ProjectionDim %d is negative", a.ProjectionDim)
	}
	m, err := matrix.View(ctx, "x", x)
	if err != nil {
		return nil, err
	}
	e := scores.Estimator{Dim: a.ProjectionDim, Seed: a.Seed, Tolerance: a.Tolerance}
	if a.Sketcher != nil {
		if err := errs.NotNil("the Sketcher", a.Sketcher); err != nil {
			return nil, err
		}
		e.Sketch = a.sketch
	}
	return e.Scores(ctx, m)
}

// sketch checks what the Sketcher, which may be the user's own, returns.
func (a Approximate) sketch(ctx context.Context, x matrix.Matrix) (matrix.Matrix, error) {
	out, err := a.Sketcher.Sketch(ctx, x.Public())
	if err != nil {
		return matrix.Matrix{}, err
	}
	small, err := matrix.Of(ctx, "the sketch", out)
	if err == nil && (small.Rows == 0 || small.Cols != x.Cols) {
		err = errs.Inputf("the Sketcher turned %d columns into a %d × %d matrix",
			x.Cols, small.Rows, small.Cols)
	}
	return small, err
}

// Beta returns the least β for which some multiple c of the estimates satisfies
//
//	exact[i] ≤ c·approx[i] ≤ β·exact[i]  for every i:
//
// the largest ratio approx[i]/exact[i] over the smallest. Sampling by the estimates
// needs at most β times as many rows as sampling by the exact scores.
//
// Rows where both are 0 are passed over. If only one is, β is +Inf. The slices have
// the same length, and their values are finite and not negative.
func Beta(exact, approx []float64) (float64, error) {
	if len(exact) != len(approx) {
		return 0, errs.Inputf("%d exact scores but %d estimates", len(exact), len(approx))
	}
	if err := matrix.CheckWeights("exact", exact); err != nil {
		return 0, err
	}
	if err := matrix.CheckWeights("approx", approx); err != nil {
		return 0, err
	}
	least := math.Inf(1)
	most := 0.0
	for i, score := range exact {
		if score == 0 && approx[i] == 0 {
			continue
		}
		ratio := math.Abs(approx[i] / score) // a score may be −0
		least = min(least, ratio)
		most = max(most, ratio)
	}
	if least == 0 || math.IsInf(most, 1) {
		return math.Inf(1), nil
	}
	return max(1, most/least), nil
}
