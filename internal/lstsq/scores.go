package lstsq

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// Whiten returns a matrix W for which x·W is an orthonormal basis of x's column
// space. Its number of columns is x's rank by the given tolerance, 0 for the
// default; if that is full, W is usually upper triangular. x, which has rows, may
// hold NaN or Inf, and the error then calls it x.
func Whiten(ctx context.Context, x matrix.Matrix, tolerance float64) (linalg.Dense, error) {
	s, err := Options{Tolerance: tolerance}.settings()
	if err != nil {
		return linalg.Dense{}, err
	}
	s.exactFactor = true
	f, err := unlabelled(x).fit(ctx, s)
	if err != nil {
		return linalg.Dense{}, err
	}
	return f.whitener()
}

// Scores returns the leverage scores of x, whose values need not have been
// checked, under the options' ridge and tolerance.
func Scores(ctx context.Context, x matrix.Matrix, o Options) ([]float64, error) {
	s, err := o.settings()
	if err != nil {
		return nil, err
	}
	if err := memory.Fits("the scores", x.Rows, 8); err != nil {
		return nil, err
	}
	d, scores, rank := unlabelled(x), make([]float64, x.Rows), 0
	ctx = d.track(ctx)
	if x.Entries() > 0 {
		s.exactFactor = true
		rank, err = d.scores(ctx, scores, s)
	} else {
		err = ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	if lowest, highest := kernel.Range(scores); lowest < 0 || highest > 1 {
		for i, h := range scores {
			scores[i] = min(1, max(0, h))
		}
	}
	if s.ridge == 0 {
		settle(scores, rank)
	}
	d.progress.finish()
	return scores, nil
}

func (d *design) scores(ctx context.Context, dst []float64, s settings) (rank int, err error) {
	if _, err := d.dropEmptyColumns(ctx); err != nil {
		return 0, err
	}
	w, err := d.dual(ctx, s)
	if err != nil {
		return 0, err
	}
	if w != nil {
		if rank, err := w.scores(ctx, dst, s); rank >= 0 || err != nil {
			return rank, err
		}
	}
	f, err := d.fit(ctx, s)
	if err != nil {
		return 0, err
	}
	m, err := f.rowMap(ctx, d.x.Form == matrix.Sparse)
	if err != nil {
		return 0, err
	}
	return f.rank, d.rowNorms(ctx, m, dst)
}

// settle moves the scores, within their error, to add up to the rank. That error
// grows with the condition number, and is least at 0 and 1, which stay as they are.
func settle(scores []float64, rank int) {
	if rank == len(scores) {
		for i := range scores {
			scores[i] = 1
		}
		return
	}
	sum, room := 0.0, 0.0
	for lo := 0; lo < len(scores); lo += 1024 {
		part := scores[lo:min(len(scores), lo+1024)]
		total := kernel.SumMin(part, part)
		sum, room = sum+total, room+(total-kernel.Dot(part, part))
	}
	if missing := float64(rank) - sum; room > 0 && missing*missing > 1e-26*sum*sum {
		share := min(1, max(-1, missing/room))
		for i, h := range scores {
			scores[i] = min(1, h+share*h*(1-h))
		}
	}
}
