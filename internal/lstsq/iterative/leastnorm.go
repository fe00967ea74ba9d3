package iterative

// With Jacobi's scaling, a solve finds the answer of least norm in the scaled units, not in the
// caller's. The two differ by a null vector. Solving A·v = 0 from a start v gives N·v, the
// projection of v on the null space in the scaled inner product ⟨a, b⟩ = aᵀ·D·b, where D
// holds the columns' squared lengths. The null vector n that is nearest to x in the caller's
// units has
//
//	N·D⁻¹·n = N·D⁻¹·x,
//
// which conjugate gradients solve in that inner product, with N·D as the preconditioner. They
// take at most as many steps as the null space has dimensions, and mostly far fewer.

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/random"
)

// The seed is fixed, as any vector serves that was not chosen with the design in mind.
var probeKey = random.New(0, "least-squares null space")

// mostRatio bounds each factor by which the search for the least norm magnifies a solve's errors.
const mostRatio = 1e4

// nullSpace is what a probe has shown of A's null space.
type nullSpace struct {
	rank int // the design's, or problem.UnknownRank

	// plain solves without a ridge. It is nil if the answers have no null vector to lose.
	plain *solver

	// squares and inverses are D and D⁻¹ on the columns that take part in a dependence, and
	// zero elsewhere, where a very short column would magnify rounding errors.
	squares, inverses []float64

	// capped stands in for D in the preconditioner. It has ceiling for a few very long columns.
	capped  []float64
	ceiling float64 // 0 if there are none
}

// probeNullSpace projects a random vector on the null space, where that may matter.
func (sv *solver) probeNullSpace(ctx context.Context) (*nullSpace, error) {
	d := sv.design
	if sv.ridge > 0 {
		return sv.probeUnderRidge(ctx)
	}
	// The rank if no column that is in use depends on others.
	independent := d.Lead()
	for _, length := range sv.lengths {
		if length > 0 {
			independent++
		}
	}
	// A wide design is sure to be dependent, and the uniform steps see to the norm.
	if int64(independent) > d.Observations() && sv.uniform {
		return &nullSpace{rank: problem.UnknownRank}, nil
	}
	null, err := sv.probe(ctx)
	if err != nil {
		return nil, err
	}
	null.rank = problem.UnknownRank
	if null.plain == nil {
		null.rank = independent
	}
	// The probe has then served only to tell the rank.
	if sv.uniform {
		null.plain = nil
	}
	return null, nil
}

// probeUnderRidge looks for a null space only if the ridge is slight. The answer then has a
// small backward error even if its part in that space is wrong in the sixth digit, so removing
// that part is a refinement, to be given up if it costs much.
func (sv *solver) probeUnderRidge(ctx context.Context) (*nullSpace, error) {
	const mostSteps = 1000
	null := new(nullSpace)
	if sv.nearlySingular && int64(sv.x.Cols) <= sv.design.Observations() && !sv.uniform {
		found, err := newSolver(sv.system, 0, min(sv.steps, mostSteps)).probe(ctx)
		if err == nil {
			null = found
		} else if !problem.Declined(err) {
			return nil, err
		}
	}
	null.rank = sv.design.Width()
	return null, nil
}

// probe finds the columns that take part in a dependence, for a solver without a ridge.
//
// A random vector has, almost surely, a part in the null space if there is one, and that part
// uses every column that any null vector does. So one solve shows both whether the rank is full
// and where it is not.
func (sv *solver) probe(ctx context.Context) (*nullSpace, error) {
	v := make([]float64, len(sv.lengths))
	probeKey.Normals(v, 0)
	for j := range v {
		// The vector is standard normal in the scaled units, so no column is favoured by its length.
		v[j] *= math.Sqrt(sv.inverseSquares[j])
	}
	if err := sv.project(ctx, v); err != nil {
		return nil, err
	}
	// What is left of an independent column's entry is within the solve's forward error. A
	// dependent one's is a normal variable whose deviation is rarely below 1/√rows.
	noise := mostError * sv.cond * math.Sqrt(float64(len(v)))
	null := &nullSpace{squares: make([]float64, len(v)), inverses: make([]float64, len(v))}
	shortest := math.Inf(1)
	for j, length := range sv.lengths {
		if math.Abs(v[j])*length > noise {
			null.plain = sv
			null.squares[j] = length * length
			null.inverses[j] = sv.inverseSquares[j]
			shortest = min(shortest, length)
		}
	}
	return null, null.capLongColumns(ctx, sv, mostRatio*shortest)
}

// capLongColumns keeps the preconditioner from magnifying errors by the squared length of a column
// that is longer than limit, such as each user's salary beside a dummy for each user.
//
// If the long columns are independent of each other, every null vector has a fair part in the
// short ones, and that part decides its length in the caller's units. Otherwise it declines.
func (null *nullSpace) capLongColumns(ctx context.Context, sv *solver, limit float64) error {
	// The ceiling is the largest squared length among the others.
	var long []int
	ceiling := 0.0
	for j, squares := range null.squares {
		if squares > limit*limit {
			long = append(long, j)
		} else {
			ceiling = max(ceiling, squares)
		}
	}
	null.capped = slices.Clone(null.squares)
	for _, j := range long {
		null.capped[j] = ceiling
		null.ceiling = ceiling
	}
	return sv.needIndependent(ctx, long)
}

// needIndependent declines unless the columns are few, and far from dependent on each other.
func (sv *solver) needIndependent(ctx context.Context, columns []int) error {
	const (
		mostColumns = 64   // each costs a step
		leastSquare = 1e-4 // of a column's relative distance from the span of the earlier ones
	)
	if len(columns) == 0 {
		return nil
	}
	if len(columns) > mostColumns {
		return errUnequalLengths()
	}
	// Each product gives a row of the Gram matrix of the scaled columns. Cholesky then leaves a zero
	// for one that is too near the earlier ones.
	gram := linalg.New(len(columns), len(columns))
	unit, image := linalg.New(1, sv.x.Cols), linalg.New(1, sv.x.Cols)
	for k, j := range columns {
		unit.Clear()
		unit.Data[j] = 1 / sv.lengths[j]
		if err := sv.mulNormal(ctx, image, unit, []int{0}); err != nil {
			return err
		}
		for at := k; at < len(columns); at++ {
			gram.Row(k)[at] = image.Data[columns[at]] / sv.lengths[columns[at]]
		}
	}
	if err := linalg.Cholesky(ctx, gram, leastSquare); err != nil {
		return err
	}
	for k := range columns {
		if gram.Row(k)[k] == 0 {
			return errUnequalLengths()
		}
	}
	return nil
}

func errUnequalLengths() error {
	return declined("columns of very different lengths are dependent")
}

// project replaces v by N·v, for a solver without a ridge.
//
// It fits targets of zero, starting from v. The steps are orthogonal to the null space in the
// scaled inner product, so they remove all of v but its part there.
func (sv *solver) project(ctx context.Context, v []float64) error {
	f := &fit{coef: make([]float64, len(v)), residual: make([]float64, sv.x.Rows)}
	if err := sv.advance(ctx, f, v); err != nil {
		return err
	}
	if err := sv.solve(ctx, []*fit{f}); err != nil {
		return err
	}
	copy(v, f.coef)
	return nil
}

// remove takes the null vector out of each of sv's fits, and restores its backward error.
//
// The null vector is null only to within the solves' errors, so the fits are measured again,
// and corrected if need be.
func (null *nullSpace) remove(ctx context.Context, sv *solver, fits []*fit) error {
	if null.plain == nil {
		return nil
	}
	steps := sv.steps
	for _, f := range fits {
		null.plain.steps = steps
		part, err := null.partOf(ctx, f.coef)
		// Under a ridge the fit is sound already; see probeUnderRidge.
		if problem.Declined(err) && sv.ridge > 0 {
			continue
		}
		if err != nil {
			return err
		}
		linalg.Scale(-1, part)
		if err := sv.advance(ctx, f, part); err != nil {
			return err
		}
	}
	sv.steps = steps
	return sv.solve(ctx, fits)
}

// partOf returns the null vector that is nearest to x in the caller's units.
//
// Each round takes two solves. Two connected factors and an intercept have a null space of two
// dimensions, and so take two rounds; separate groups of levels add a dimension each, but much
// alike.
func (null *nullSpace) partOf(ctx context.Context, x []float64) ([]float64, error) {
	const mostRounds = 100
	sv := null.plain
	part := make([]float64, len(x))
	direction := make([]float64, len(x))
	// unsolved is N·D⁻¹·(x − part), and noise bounds the error that the solves leave in it.
	unsolved := times(null.inverses, x)
	noise := goalError * sv.cond * linalg.WeightedNorm(unsolved, sv.lengths)
	if err := sv.project(ctx, unsolved); err != nil {
		return nil, err
	}
	// An infinite energy gives the first direction no share of an earlier one.
	energy := math.Inf(1)
	for range mostRounds {
		weighted := times(null.squares, unsolved)
		if math.Sqrt(kernel.Dot(unsolved, weighted)) <= 4*noise {
			// Long columns can take over nearly all of x. The noise, in the caller's units, must
			// then still be small beside the answer x − part.
			allowed := mostRatio * goalError * sv.cond * floats.Distance(x, part, 2)
			if noise*math.Sqrt(null.ceiling) > allowed {
				return nil, errUnequalLengths()
			}
			return part, nil
		}
		// From here on it is a step of conjugate gradients, in which each product with N is a solve.
		preconditioned := times(null.capped, unsolved)
		if err := sv.project(ctx, preconditioned); err != nil {
			return nil, err
		}
		before := energy
		energy = kernel.Dot(weighted, preconditioned)
		linalg.Scale(energy/before, direction)
		kernel.Axpy(1, preconditioned, direction)

		// For a null vector p, ⟨p, N·D⁻¹·p⟩ is its squared length in the caller's units.
		image := times(null.inverses, direction)
		alpha := energy / kernel.Dot(direction, direction)
		noise += goalError * sv.cond * alpha * linalg.WeightedNorm(image, sv.lengths)
		if err := sv.project(ctx, image); err != nil {
			return nil, err
		}
		kernel.Axpy(alpha, direction, part)
		kernel.Axpy(-alpha, image, unsolved)
	}
	return nil, declined("the answer of least norm converges too slowly")
}

// times returns the products of the entries of a and b.
func times(a, b []float64) []float64 { return floats.MulTo(make([]float64, len(a)), a, b) }
