package leverage

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/svd"
)

// LowRank computes rank-k leverage scores: the squared lengths of the rows of U, where U·Σ·Vᵀ
// is the truncated SVD with Rank components. They lie in [0, 1], and add up to Rank or to the
// rank of x if that is less.
//
// Wide data nearly always has independent rows, so its exact scores are all 1. These instead
// tell how much of the main structure rests on each row: one near 1 has a leading component to
// itself. The scores of x.T() do the same for columns, and a few columns drawn in proportion to
// them nearly span that structure (Mahoney and Drineas, 2009).
type LowRank struct {
	// Rank is k, at least 1.
	Rank int

	// Centre subtracts the column means first, so that the components are the principal ones.
	Centre bool

	// Seed fixes the random start of the decomposition.
	Seed uint64
}

// Scores returns the score of each row. They are the exact scores of the rows' images under
// projection.FitSVD, or FitPCA, which state the accuracy and the cost. Where singular values k
// and k + 1 nearly tie, the data does not decide which of the two directions counts.
func (l LowRank) Scores(ctx context.Context, x mat.Matrix) ([]float64, error) {
	if l.Rank < 1 {
		return nil, errs.Inputf("the Rank is %d, not positive", l.Rank)
	}
	m, err := matrix.View(ctx, "x", x)
	if err != nil {
		return nil, err
	}
	k := min(l.Rank, m.Rows, m.Cols)
	if k == 0 {
		return Exact{}.Scores(ctx, x)
	}
	if err := memory.Fits("the projected rows", m.Rows, k, 8); err != nil {
		return nil, err
	}
	model, err := svd.Fit(ctx, m, svd.Options{Rank: k, Centre: l.Centre, Seed: l.Seed})
	if err != nil {
		return nil, err
	}

	ctx = parallel.WithProgress(ctx, nil) // the fit is most of the work, and has reported it
	image := linalg.New(m.Rows, k)
	if err := model.Project(ctx, image, m, nil); err != nil {
		return nil, err
	}
	// The image is U·Σ only as far as the iteration went. Its own scores add up to k exactly.
	return Exact{}.Scores(ctx, matrix.AsDense(m.Rows, k, image.Data))
}
