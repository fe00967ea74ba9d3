package factor

// Rank is judged on columns of length 1, in three steps. A triangle whose columns are clearly
// independent is its own factor. Any other is factored again with pivoting, which stops when every
// remaining column is within the tolerance of those taken. The inverse of the result then exposes
// what pivoting can miss: last pivots that are only rounding, and a dependence spread thinly over
// many columns.

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
)

// inverseLimit is the norm of the scaled factor's inverse past which the basis is singular
// but for rounding.
func inverseLimit(tolerance float64) float64 {
	return 2 / min(tolerance, problem.DefaultTolerance)
}

// tryFullRank makes all the columns of a scaled triangle the basis, in their order, if they
// are clearly independent. That spares the far slower pivoting.
//
// The tests go from cheap to dear: the diagonal, each column's distance from all the others,
// and the smallest singular value, which sees a dependence that is spread too thinly for
// either.
func (f *Factor) tryFullRank(
	ctx context.Context, columns linalg.Dense, tolerance float64,
) (bool, error) {
	for j, slack := range f.slack {
		if !(columns.Row(j)[j] > tolerance*slack) {
			return false, nil
		}
	}
	nearest, err := f.SetBasis(ctx, len(f.Order), columns)
	if err != nil || nearest.Distance <= tolerance {
		return false, err
	}
	return linalg.Spectral(f.Inverse, f.slack, nil) <= inverseLimit(tolerance), nil
}

// pivot chooses the basis by a pivoted QR factorization, and returns the columns as that
// leaves them.
//
// Pivoting can miss a dependence that is spread over many columns, as in Kahan's matrix. The
// inverse shows it, and the column most involved is then barred (Chan, 1987).
func (f *Factor) pivot(
	ctx context.Context, scaled linalg.Dense, mostRank int, tolerance float64,
) (linalg.Dense, error) {
	const missed = 16 // the factor by which pivoting overrates distances on ordinary matrices
	// The barred columns collect at the end of Order. Each round starts again from the same columns.
	for allowed := len(f.Order); ; allowed-- {
		columns := scaled.Clone()
		pivoting := linalg.Pivoting{
			Order: f.Order[:allowed], Fixed: f.Fixed, Floor: tolerance, Most: mostRank,
		}
		// Shrinking a column by its slack lets one floor serve for all.
		for j, slack := range f.slack {
			linalg.Scale(1/slack, columns.Row(j))
		}
		rank, err := pivoting.Factor(ctx, columns)
		if err != nil {
			return columns, err
		}
		for j, slack := range f.slack {
			linalg.Scale(slack, columns.Row(j))
		}
		nearest, err := f.setSoundBasis(ctx, rank, columns, tolerance)
		if err != nil {
			return columns, err
		}
		if nearest.Distance > tolerance/missed {
			return columns, f.setDependent(ctx, columns)
		}
		f.Order[nearest.At], f.Order[allowed-1] = f.Order[allowed-1], f.Order[nearest.At]
	}
}

// setSoundBasis is SetBasis without the last pivots that are only rounding errors.
//
// Those errors grow with a column's coefficients on the earlier ones, and pass the tolerance
// when it is, say, the intercept less 600 other dummies. Its column of the inverse is those
// coefficients over the pivot.
func (f *Factor) setSoundBasis(
	ctx context.Context, rank int, columns linalg.Dense, tolerance float64,
) (Nearest, error) {
	nearest, err := f.SetBasis(ctx, rank, columns)
	if err != nil {
		return nearest, err
	}
	slack := f.ByBasis(f.slack)
	for ; rank > max(1, f.Fixed); rank-- {
		last := rank - 1
		// A pivot this large is taken as real, without a look at its coefficients.
		if math.Abs(f.R.Row(last)[last]) > float64(rank)*tolerance*slack[last] {
			break
		}
		column := make([]float64, rank)
		for i := range column {
			column[i] = f.Inverse.Row(i)[last]
		}
		if !(linalg.WeightedNorm(column, slack) > inverseLimit(tolerance)) {
			break
		}
	}
	if rank == f.Rank {
		return nearest, nil
	}
	return f.SetBasis(ctx, rank, columns)
}

// setDependent expresses the other columns in the basis.
//
// A column's first Rank entries are its coordinates in Q, so R⁻¹ times them is its
// coefficients. The rest is what the basis cannot give.
func (f *Factor) setDependent(ctx context.Context, columns linalg.Dense) error {
	others := f.Others()
	slices.Sort(others)
	f.Dependent = linalg.New(len(others), f.Rank)
	f.Gap = make([]float64, len(others))
	for k, j := range others {
		copy(f.Dependent.Row(k), columns.Row(j))
		f.Gap[k] = linalg.Norm(columns.Row(j)[f.Rank:])
	}
	// The solver takes its right-hand sides as columns.
	coefficients := f.Dependent.T()
	if err := linalg.SolveUpper(ctx, f.R, coefficients); err != nil {
		return err
	}
	linalg.Transpose(f.Dependent, coefficients)
	return nil
}

// noise returns how far rounding may have moved dependent column number k, scaled.
//
// The factorization's errors are a multiple of ε in each column, and add up with the
// coefficients as weights. A larger gap shows that the data were rounded too.
func (f *Factor) noise(k int) float64 {
	c := f.Dependent.Row(k)
	arithmetic := 64 * problem.Epsilon * math.Hypot(1, linalg.Norm(c))
	if f.Gap[k] <= arithmetic {
		return arithmetic // the data themselves are exact, whatever their offsets
	}
	// The rounding of the column's own offset, and of the basis's as its coefficients weight them.
	data := math.Hypot(f.rounding[f.Others()[k]], linalg.WeightedNorm(c, f.ByBasis(f.rounding)))
	return arithmetic + data
}

// Undetermined reports for each column whether a dependence involves it.
//
// A basis column is involved if its coefficient in some dependent column is more than noise
// could have made it.
func (f *Factor) Undetermined() []bool {
	flags := make([]bool, len(f.Order))
	sensitivities := f.Sensitivities()
	for k, j := range f.Others() {
		flags[j] = true
		doubt := f.noise(k) + f.Gap[k]
		for i, c := range f.Dependent.Row(k) {
			if math.Abs(c) > doubt*sensitivities[i] {
				flags[f.Order[i]] = true
			}
		}
	}
	return flags
}
