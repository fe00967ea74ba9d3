package factor

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/triangle"
)

// denoised returns the dependent columns' coefficients without those that the columns can do
// without. In the caller's units, noise on a short column would pass for a real dependence.
func (f *Factor) denoised(ctx context.Context) (linalg.Dense, error) {
	const mostRefitted = 64 // a refit costs the square of its number of columns
	all := f.Dependent.Clone()
	// Moving a column by δ moves its coefficient i by at most δ·sensitivities[i].
	sensitivities := f.Sensitivities()
	uneven := slices.Max(f.Scale) > 16*slices.Min(f.Scale) // or noise is never magnified
	doubtful := make([]float64, f.Rank)
	moved := make([]float64, f.Rank)
	for k := range all.Rows {
		if err := ctx.Err(); err != nil {
			return all, err
		}
		c := all.Row(k)
		noise := f.noise(k)
		var needed []int
		for i, v := range c {
			// A coefficient is in doubt if that much noise could account for it.
			doubtful[i] = v
			if i < f.Fixed || math.Abs(v) > noise*sensitivities[i] {
				doubtful[i] = 0
				needed = append(needed, i)
			}
		}
		if kernel.MaxAbs(doubtful) == 0 {
			continue
		}
		// Drop them all if together they move the column no more than noise does.
		f.timesR(moved, doubtful)
		if linalg.Norm(moved) <= noise {
			kernel.Axpy(-1, doubtful, c)
			continue
		}
		// In an ill-conditioned basis the noise is correlated with the other coefficients.
		if uneven && len(needed) <= mostRefitted {
			if err := f.refit(ctx, c, needed, noise); err != nil {
				return all, err
			}
		}
	}
	return all, nil
}

// refit replaces c by the best coefficients on the needed basis columns alone, if they give
// the same column to within noise.
//
// It is a small least-squares problem in Q's coordinates, where the basis columns are those of R
// and the dependent column is R·c.
func (f *Factor) refit(ctx context.Context, c []float64, needed []int, noise float64) error {
	n := len(needed)
	column := make([]float64, f.Rank)
	f.timesR(column, c)
	rows := linalg.New(f.Rank, n+1)
	for i := range f.Rank {
		for k, j := range needed {
			rows.Row(i)[k] = f.R.Row(i)[j]
		}
		rows.Row(i)[n] = column[i]
	}
	t := triangle.New(n, 1)
	if err := t.AddRows(ctx, rows); err != nil {
		return err
	}
	if t.Tail[0] > noise {
		return nil
	}
	// The triangle's last column is the target's, and back substitution makes it the solution.
	best := t.R.T().Row(n)
	linalg.Backward(t.R, best)
	clear(c)
	for k, j := range needed {
		c[j] = best[k]
	}
	return nil
}
