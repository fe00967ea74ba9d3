package direct

import (
	"context"
	"slices"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
)

// Condense returns at most as many dense rows as a sparse design has predictors, with the same
// Gram matrix in all but the ignored columns, which become zeros. It declines unless that is
// both accurate and much quicker than dense products of all the rows.
//
// The rows are the Cholesky factor of the Gram matrix, which sparse rows give in the squares of
// their entry counts.
func Condense(ctx context.Context, d *design.Design, ignored []int) (linalg.Dense, error) {
	// The relative error in any direction is ε times the square of this: nine digits remain.
	const mostInverseNorm = 2e3
	d = d.WithoutTargets()
	c := CostsOf(d)
	if c.Rows < 4*c.Width || 2*c.SparseGram > c.DenseGram {
		return linalg.Dense{}, problem.ErrDeclined
	}
	gram, err := gramOf(ctx, d, c)
	if err != nil {
		return linalg.Dense{}, err
	}
	// Only the upper triangle is set, so a column is the row from the diagonal on and the entries
	// above it.
	for _, j := range ignored {
		clear(gram.Row(j))
		for i := range j {
			gram.Row(i)[j] = 0
		}
	}
	ch, err := factorGram(ctx, gram, nil, problem.Settings{})
	if err != nil {
		return linalg.Dense{}, err
	}
	if ch.InverseNorm > mostInverseNorm || len(ch.suspects()) > 0 {
		return linalg.Dense{}, problem.ErrDeclined
	}
	// Any other column that seems empty may only have underflowed.
	if ch.Rank+len(ignored) < d.Width() {
		lengths := slices.Clone(ch.lengths)
		for _, j := range ignored {
			lengths[j] = 1
		}
		zero, err := d.AreZero(ctx, lengths)
		if err != nil {
			return linalg.Dense{}, err
		}
		if !zero {
			return linalg.Dense{}, problem.ErrDeclined
		}
	}
	// Back from the factor's scaled units to the design's.
	for j, scale := range ch.Scale {
		linalg.Scale(scale, ch.columns.Row(j))
	}
	return ch.columns.T(), nil
}
