package factor

// Rank is judged on scaled columns, but the norm to minimize is in the caller's units, where
// columns may differ in length by many orders. Two steps keep that from magnifying rounding
// errors: coefficients of dependent columns that are only noise become exact zeros, and the
// basis is exchanged for one in which no coefficient is large.

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
)

// RowSpace is the row space of the predictors other than the intercept's, in the caller's
// units: that of [I cᵀ], whose columns are basis and then others.
//
// c has a row for each of the others, with its coefficients on the basis. The split into basis and
// others is the RowSpace's own, and may differ from the factor's.
type RowSpace struct {
	basis, others []int
	c             linalg.Dense // no entry exceeds 2 in size, so I + cᵀ·c is well conditioned
	root          linalg.Dense // the Cholesky factor of that

	// onIntercept is, by column, its coefficient on the intercept's in the factor's basis.
	onIntercept []float64
}

// RowSpace returns the row space of a factor that has dependent columns.
//
// A vector is in that space when it is orthogonal to every null vector, so the minimizer that
// lies in it has the least norm. It takes O(rank²·d) time.
func (f *Factor) RowSpace(ctx context.Context) (*RowSpace, error) {
	c, err := f.denoised(ctx)
	if err != nil {
		return nil, err
	}
	order := slices.Clone(f.Order)
	// The intercept's column stays out of the space, as its coefficient is free.
	fixed := min(f.Fixed, f.Rank)
	s := &RowSpace{
		basis: order[fixed:f.Rank], others: order[f.Rank:],
		c: c.Slice(0, c.Rows, fixed, f.Rank), onIntercept: make([]float64, len(order)),
	}
	// Go from the scaled units to the caller's.
	for k, j := range f.Others() {
		row := c.Row(k)
		for i, b := range f.Basis() {
			row[i] = row[i] * f.Scale[j] / f.Scale[b]
		}
		if fixed > 0 {
			s.onIntercept[j] = row[0]
		}
	}
	if !problem.Finite(c.Data) {
		return nil, errRatio()
	}
	if err := s.balance(ctx); err != nil {
		return nil, err
	}
	// root is the factor of B·Bᵀ = I + cᵀ·c, for B = [I cᵀ].
	transposed := s.c.T()
	s.root = linalg.New(len(s.basis), len(s.basis))
	if err := linalg.MulT(ctx, s.root, transposed, transposed); err != nil {
		return nil, err
	}
	for i := range s.basis {
		s.root.Row(i)[i]++
	}
	return s, linalg.Cholesky(ctx, s.root, 0)
}

// errRatio is for dependent columns whose lengths are too far apart for float64.
func errRatio() error { return problem.OutOfRange("the ratio of two dependent columns") }

// balance exchanges columns until no coefficient exceeds 2. Each exchange at least doubles
// the basis's volume, so it ends.
func (s *RowSpace) balance(ctx context.Context) error {
	for balanced := false; !balanced; {
		balanced = true
		for k := range s.others {
			row := s.c.Row(k)
			largest := kernel.MaxAbs(row)
			if !(largest > 2) {
				continue
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if !problem.Finite(row) {
				return errRatio()
			}
			s.exchange(k, slices.IndexFunc(row, func(v float64) bool { return math.Abs(v) == largest }))
			balanced = false
		}
	}
	return nil
}

// exchange swaps dependent column k with basis column i, by a step of Gauss and Jordan.
//
// If column k is Σ c[b]·(basis column b), then basis column i is column k less the other
// terms, over c[i]. That replaces column i wherever it occurs.
func (s *RowSpace) exchange(k, i int) {
	s.others[k], s.basis[i] = s.basis[i], s.others[k]
	pivot := s.c.Row(k)
	divisor := pivot[i]
	// With −1 there, one scaling gives 1/c[i] for column k and −c[b]/c[i] for the rest.
	pivot[i] = -1
	kernel.Scale(pivot, -1/divisor, pivot)
	for other := range s.others {
		row := s.c.Row(other)
		share := row[i]
		if other == k || share == 0 {
			continue
		}
		row[i] = 0
		for j, old := range row {
			row[j] += share * pivot[j]
			if math.Abs(row[j]) <= 256*problem.Epsilon*math.Abs(old) {
				row[j] = 0 // what cancels should leave nothing
			}
		}
	}
}

// Project replaces v, but for the intercept's entry, by its orthogonal projection on the
// space: Bᵀ·(B·Bᵀ)⁻¹·B·v for B = [I cᵀ].
func (s *RowSpace) Project(v []float64) {
	// The projection is the vector of the space that has the same product with B. It is built up from
	// zero, and each round solves for what that product still lacks.
	want := s.times(v)
	for _, j := range slices.Concat(s.basis, s.others) {
		v[j] = 0
	}
	for range 2 { // the second time refines
		step := s.times(v)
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

// times returns [I cᵀ]·v.
func (s *RowSpace) times(v []float64) []float64 {
	product := make([]float64, len(s.basis))
	for i, j := range s.basis {
		product[i] = v[j]
	}
	for k, j := range s.others {
		kernel.Axpy(v[j], s.c.Row(k), product)
	}
	return product
}

// Diagonal sets dst to the diagonal of the projection on the space: the squared lengths of
// the rows of Bᵀ·root⁻¹.
func (s *RowSpace) Diagonal(ctx context.Context, dst []float64) error {
	inverse := linalg.New(len(s.basis), len(s.basis))
	if err := linalg.InvertUpper(ctx, inverse, s.root); err != nil {
		return err
	}
	norms := make([]float64, len(s.others))
	err := design.Unlabelled(s.c.Matrix()).RowNorms(ctx, design.NewRowMap(inverse), norms)
	if err != nil {
		return err
	}
	for i, j := range s.basis {
		dst[j] = kernel.Dot(inverse.Row(i), inverse.Row(i))
	}
	for k, j := range s.others {
		dst[j] = norms[k]
	}
	return nil
}

// LeastNorm replaces each row of coef by the coefficients of least norm that give the same
// fitted values.
//
// The intercept is not part of the norm.
func (f *Factor) LeastNorm(ctx context.Context, coef linalg.Dense) error {
	s, err := f.RowSpace(ctx)
	if err != nil {
		return err
	}
	for target := range coef.Rows {
		x := coef.Row(target)
		// Dependent columns may hold a multiple of the ones, for which the intercept makes up.
		before := kernel.Dot(x, s.onIntercept)
		s.Project(x)
		x[0] += before - kernel.Dot(x, s.onIntercept)
	}
	return nil
}
