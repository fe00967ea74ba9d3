package lstsq

// Rank is judged on scaled columns, but the norm to minimize is in the caller's
// units, where columns may differ in length by many orders. Two steps keep that
// from magnifying rounding errors: coefficients of dependent columns that are only
// noise become exact zeros, and the basis is exchanged for one in which no
// coefficient is large.

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
)

// noise returns how far rounding may have moved a scaled column that has the
// coefficients c.
func noise(c []float64) float64 { return 64 * epsilon * math.Hypot(1, linalg.Norm(c)) }

// sensitivities returns how much each basis coefficient moves for a unit change
// of the target.
func (f *factor) sensitivities() []float64 {
	norms := make([]float64, f.rank)
	for k := range norms {
		norms[k] = linalg.Norm(f.inverse.Row(k)[k:])
	}
	return norms
}

// denoised returns the dependent columns' coefficients without those that the
// columns can do without.
func (f *factor) denoised(ctx context.Context) (linalg.Dense, error) {
	const mostRefitted = 64
	all, sensitivity := f.dependent.Clone(), f.sensitivities()
	uneven := slices.Max(f.scale) > 16*slices.Min(f.scale) // or noise is never magnified
	change, moved := make([]float64, f.rank), make([]float64, f.rank)
	for k := range all.Rows {
		if err := ctx.Err(); err != nil {
			return all, err
		}
		c := all.Row(k)
		level, needed := noise(c), []int{}
		for i, v := range c {
			if change[i] = v; i < f.fixed || math.Abs(v) > level*sensitivity[i] {
				change[i], needed = 0, append(needed, i)
			}
		}
		if kernel.MaxAbs(change) == 0 {
			continue
		}
		if f.times(moved, change); linalg.Norm(moved) <= level {
			kernel.Axpy(-1, change, c)
		} else if uneven && len(needed) <= mostRefitted { // in an ill-conditioned basis the noise is correlated
			if err := f.refit(ctx, c, needed, level); err != nil {
				return all, err
			}
		}
	}
	return all, nil
}

// times sets dst to r·c.
func (f *factor) times(dst, c []float64) {
	for i := range dst {
		dst[i] = kernel.Dot(c[i:], f.r.Row(i)[i:])
	}
}

// refit replaces c by the best coefficients on the needed basis columns alone, if
// they give the same column to within level.
func (f *factor) refit(ctx context.Context, c []float64, needed []int, level float64) error {
	n := len(needed)
	rows, column := linalg.New(f.rank, n+1), make([]float64, f.rank)
	f.times(column, c)
	for i := range f.rank {
		for k, j := range needed {
			rows.Row(i)[k] = f.r.Row(i)[j]
		}
		rows.Row(i)[n] = column[i]
	}
	t := newTriangle(n, 1)
	if err := t.absorbRows(ctx, rows); err != nil || t.tail[0] > level {
		return err
	}
	best := t.r.T().Row(n)
	linalg.Backward(t.r, best)
	clear(c)
	for k, j := range needed {
		c[j] = best[k]
	}
	return nil
}

// rowSpace is the row space of the predictors other than the intercept's, in the
// caller's units: that of [I cᵀ], whose columns are basis and others.
type rowSpace struct {
	basis, others []int
	c             linalg.Dense // no entry exceeds 2 in size, so I + cᵀ·c is well conditioned
	root          linalg.Dense // the Cholesky factor of that
	onIntercept   []float64    // by column: its coefficient on the intercept's, in the factor's basis
}

func (f *factor) rowSpace(ctx context.Context) (*rowSpace, error) {
	c, err := f.denoised(ctx)
	if err != nil {
		return nil, err
	}
	order, fixed := slices.Clone(f.order), min(f.fixed, f.rank)
	s := &rowSpace{
		basis: order[fixed:f.rank], others: order[f.rank:],
		c: c.Slice(0, c.Rows, fixed, f.rank), onIntercept: make([]float64, len(order)),
	}
	for k, j := range s.others {
		row := c.Row(k)
		for i, b := range order[:f.rank] {
			row[i] = row[i] * f.scale[j] / f.scale[b]
		}
		if fixed > 0 {
			s.onIntercept[j] = row[0]
		}
	}
	if !finite(c.Data) {
		return nil, outOfRange("the ratio of two dependent columns")
	}
	if err := s.balance(ctx); err != nil {
		return nil, err
	}
	n, transposed := len(s.basis), s.c.T()
	s.root = linalg.New(n, n)
	if err := linalg.MulT(ctx, s.root, transposed, transposed); err != nil {
		return nil, err
	}
	for i := range n {
		s.root.Row(i)[i]++
	}
	return s, linalg.Cholesky(ctx, s.root, 0)
}

// balance exchanges columns until no coefficient is large. Each exchange at least
// doubles the basis's volume, so it ends.
func (s *rowSpace) balance(ctx context.Context) error {
	for settled := false; !settled; {
		settled = true
		for k := range s.others {
			row := s.c.Row(k)
			if largest := kernel.MaxAbs(row); largest > 2 {
				if err := ctx.Err(); err != nil {
					return err
				}
				i := slices.IndexFunc(row, func(v float64) bool { return math.Abs(v) == largest })
				if i < 0 || !finite(row) {
					return outOfRange("the ratio of two dependent columns")
				}
				s.exchange(k, i)
				settled = false
			}
		}
	}
	return nil
}

// exchange swaps dependent column k with basis column i.
func (s *rowSpace) exchange(k, i int) {
	s.others[k], s.basis[i] = s.basis[i], s.others[k]
	pivot := s.c.Row(k)
	divisor := pivot[i]
	pivot[i] = -1
	kernel.Scale(pivot, -1/divisor, pivot)
	for l := range s.others {
		row := s.c.Row(l)
		share := row[i]
		if l == k || share == 0 {
			continue
		}
		row[i] = 0
		for j, old := range row {
			if row[j] += share * pivot[j]; math.Abs(row[j]) <= 256*epsilon*math.Abs(old) {
				row[j] = 0 // what cancels should leave nothing
			}
		}
	}
}

// project replaces v's entries at the basis and the others by their orthogonal
// projection on the space.
func (s *rowSpace) project(v []float64) {
	want, step := make([]float64, len(s.basis)), make([]float64, len(s.basis))
	s.gather(want, v)
	for _, j := range slices.Concat(s.basis, s.others) {
		v[j] = 0
	}
	for range 2 { // the second time refines
		s.gather(step, v)
		for i := range step {
			step[i] = want[i] - step[i]
		}
		linalg.Forward(s.root, step)
		linalg.Backward(s.root, step)
		for i, j := range s.basis {
			v[j] += step[i]
		}
		for k, j := range s.others {
			v[j] += kernel.Dot(step, s.c.Row(k))
		}
	}
}

// gather sets dst to [I cᵀ]·v.
func (s *rowSpace) gather(dst, v []float64) {
	for i, j := range s.basis {
		dst[i] = v[j]
	}
	for k, j := range s.others {
		kernel.Axpy(v[j], s.c.Row(k), dst)
	}
}

// diagonal sets dst to the diagonal of the projection on the space.
func (s *rowSpace) diagonal(ctx context.Context, dst []float64) error {
	n := len(s.basis)
	inverse, others := linalg.New(n, n), make([]float64, len(s.others))
	if err := linalg.InvertUpper(ctx, inverse, s.root); err != nil {
		return err
	}
	if err := RowNorms(ctx, s.c.Matrix(), inverse, others); err != nil {
		return err
	}
	for i, j := range s.basis {
		dst[j] = kernel.Dot(inverse.Row(i), inverse.Row(i))
	}
	for k, j := range s.others {
		dst[j] = others[k]
	}
	return nil
}

// leastNorm turns minimizers that use only the basis, one a row, into those of
// least norm.
func (f *factor) leastNorm(ctx context.Context, coef linalg.Dense) error {
	s, err := f.rowSpace(ctx)
	if err != nil {
		return err
	}
	for l := range coef.Rows {
		x := coef.Row(l)
		s.project(x)
		x[0] -= kernel.Dot(x, s.onIntercept)
	}
	return nil
}

// determines reports whether the data fix the combination of coefficients that
// has the given weights, by column, and the given sensitivity.
func (f *factor) determines(weights func(j int) float64, sensitivity float64) bool {
	for k, j := range f.order[f.rank:] {
		c, change := f.dependent.Row(k), weights(j)/f.scale[j]
		for i, b := range f.order[:f.rank] {
			change -= c[i] * weights(b) / f.scale[b]
		}
		if math.Abs(change) > (noise(c)+f.gap[k])*sensitivity {
			return false
		}
	}
	return true
}

// undetermined reports for each column whether a dependence involves it.
func (f *factor) undetermined() []bool {
	flags, sensitivity := make([]bool, len(f.order)), f.sensitivities()
	for k, j := range f.order[f.rank:] {
		c := f.dependent.Row(k)
		level := noise(c) + f.gap[k]
		flags[j] = true
		for i, b := range f.order[:f.rank] {
			flags[b] = flags[b] || math.Abs(c[i]) > level*sensitivity[i]
		}
	}
	return flags
}
