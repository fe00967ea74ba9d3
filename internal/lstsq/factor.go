package lstsq

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/linalg"
)

// factor describes a design's predictors, each divided by its scale: the basis
// columns are Q·r for an orthonormal Q, and the others are combinations of them.
type factor struct {
	order       []int // the basis columns, then the dependent ones
	rank, fixed int
	scale       []float64 // each column's length before the shift, or 1 if that is 0
	shift       []float64

	r, inverse linalg.Dense // upper triangular
	dependent  linalg.Dense // for each dependent column, its coefficients on the basis
	gap        []float64    // and its distance from their span

	inverseNorm, cond float64
	work              []float64 // two values for each column
}

// newFactor returns a factor whose basis is yet to be set. columns has a row for
// each predictor, and the inner products of the design's columns.
func newFactor(columns linalg.Dense, shift []float64, s settings) *factor {
	width := columns.Rows
	floats := make([]float64, width+max(2*width, columns.Cols))
	f := &factor{order: make([]int, width), fixed: s.fixed, scale: floats[:width], shift: shift, work: floats[width:]}
	for j := range width {
		column := columns.Row(j)
		if shift != nil && shift[j] != 0 {
			column = f.work[:copy(f.work, column)]
			linalg.Axpy(shift[j], columns.Row(0), column)
		}
		f.order[j], f.scale[j] = j, max(linalg.Norm(column), s.leastScale)
		if f.scale[j] == 0 {
			f.scale[j] = 1
		}
	}
	return f
}

// setBasis makes the first rank columns in order the basis. columns holds them
// scaled and triangular. It returns the position of the one that is nearest to
// the span of the others, and its distance.
func (f *factor) setBasis(ctx context.Context, rank int, columns linalg.Dense) (nearest int, distance float64, err error) {
	both := linalg.New(2*rank, rank)
	f.rank, f.r, f.inverse = rank, both.Slice(0, rank, 0, rank), both.Slice(rank, 2*rank, 0, rank)
	const together = 8 // columns, which fill a cache line of each row
	for first := 0; first < rank; first += together {
		for i := range min(rank, first+together) {
			row := f.r.Row(i)
			for k := max(first, i); k < min(rank, first+together); k++ {
				row[k] = columns.Data[f.order[k]*columns.Stride+i]
			}
		}
	}
	if err := linalg.InvertUpper(ctx, f.inverse, f.r); err != nil {
		return 0, 0, err
	}
	distance = math.Inf(1)
	for k := rank - 1; k >= f.fixed; k-- {
		d := 1 / linalg.Norm(f.inverse.Row(k)[k:])
		if !(d > 0) {
			return k, 0, nil
		}
		if d < distance {
			nearest, distance = k, d
		}
	}
	f.inverseNorm = linalg.Spectral(f.inverse, nil, f.work)
	f.cond = max(1, f.inverseNorm*linalg.Spectral(f.r, nil, f.work))
	return nearest, distance, nil
}

// scaleColumns divides each predictor's row of columns by its scale.
func (f *factor) scaleColumns(columns linalg.Dense) {
	for j, s := range f.scale {
		column := columns.Row(j)
		for i := range column {
			column[i] /= s
		}
	}
}

// reduced is a small matrix with the inner products of a design's columns.
type reduced struct {
	a           linalg.Dense
	width, most int // the number of predictors, and a bound on their rank
	shift       []float64
	triangular  bool
}

// reveal finds the rank of m and the minimizers that use only the basis.
func reveal(ctx context.Context, m reduced, s settings) (*fit, error) {
	columns := m.a.T()
	f := newFactor(columns.Slice(0, m.width, 0, columns.Cols), m.shift, s)
	if !finite(f.scale) {
		return nil, outOfRange("a column's length")
	}
	f.scaleColumns(columns)
	full := m.triangular && m.most == m.width
	for j := 0; full && j < m.width; j++ {
		full = columns.Row(j)[j] > s.tolerance
	}
	if full {
		_, distance, err := f.setBasis(ctx, m.width, columns)
		if err != nil {
			return nil, err
		}
		full = distance > s.tolerance && f.inverseNorm <= inverseLimit(s.tolerance)
	}
	if !full {
		var err error
		if columns, err = f.pivot(ctx, columns, m.most, s.tolerance); err != nil {
			return nil, err
		}
	}
	targets := m.a.Cols - m.width
	floats := make([]float64, targets*(m.width+1))
	out := &fit{f, linalg.Wrap(targets, m.width, floats[targets:]), floats[:targets:targets], QR}
	for l := range targets {
		f.addSolution(out.coef.Row(l), columns.Row(m.width + l)[:f.rank])
	}
	return out, nil
}

// pivot chooses the basis by a pivoted QR factorization, and returns the columns
// as that leaves them. Pivoting can miss a dependence that is spread over many
// columns, as in Kahan's matrix. The inverse shows it, and the column most
// involved is then barred (Chan, 1987).
func (f *factor) pivot(ctx context.Context, scaled linalg.Dense, most int, tolerance float64) (linalg.Dense, error) {
	const slack = 16 // what pivoting misses on ordinary matrices
	for allowed := len(f.order); ; allowed-- {
		columns := scaled.Clone()
		rank, err := linalg.Pivoting{Order: f.order[:allowed], Fixed: f.fixed, Floor: tolerance, Most: most}.Factor(ctx, columns)
		if err != nil {
			return columns, err
		}
		nearest, distance, err := f.setBasis(ctx, rank, columns)
		if sound := f.soundRank(tolerance); err == nil && sound < rank {
			nearest, distance, err = f.setBasis(ctx, sound, columns)
		}
		if err != nil {
			return columns, err
		}
		if distance > tolerance/slack {
			return columns, f.setDependent(ctx, columns)
		}
		f.order[nearest], f.order[allowed-1] = f.order[allowed-1], f.order[nearest]
	}
}

// inverseLimit is the norm of the scaled factor's inverse past which the basis is
// singular but for rounding.
func inverseLimit(tolerance float64) float64 { return 2 / min(tolerance, DefaultTolerance) }

// soundRank returns the rank without the last pivots that are only rounding errors.
// Those grow with a column's coefficients on the earlier ones, and pass the
// tolerance when it is, say, the intercept less 600 other dummies. The inverse's
// column is those coefficients over the pivot.
func (f *factor) soundRank(tolerance float64) int {
	rank := f.rank
	for ; rank > max(1, f.fixed) && math.Abs(f.r.Row(rank - 1)[rank-1]) <= float64(rank)*tolerance; rank-- {
		column := f.work[:rank]
		for i := range column {
			column[i] = f.inverse.Row(i)[rank-1]
		}
		if !(linalg.Norm(column) > inverseLimit(tolerance)) {
			break
		}
	}
	return rank
}

// setDependent expresses the other columns in the basis.
func (f *factor) setDependent(ctx context.Context, columns linalg.Dense) error {
	others := f.order[f.rank:]
	slices.Sort(others)
	tops := linalg.New(len(others), f.rank)
	f.gap = make([]float64, len(others))
	for k, j := range others {
		copy(tops.Row(k), columns.Row(j))
		f.gap[k] = linalg.Norm(columns.Row(j)[f.rank:])
	}
	coefficients := tops.T()
	err := linalg.SolveUpper(ctx, f.r, coefficients)
	f.dependent = tops
	linalg.Transpose(tops, coefficients)
	return err
}

// addSolution adds to x the coefficients that make the predictors give Q·c. It
// uses c up.
func (f *factor) addSolution(x, c []float64) {
	linalg.Backward(f.r, c)
	for k, j := range f.order[:f.rank] {
		x[j] += c[k] / f.scale[j]
	}
}

// coordinates sets c to Qᵀ·v, given the predictors' products g with v.
func (f *factor) coordinates(c, g []float64) []float64 {
	c = c[:f.rank]
	for k, j := range f.order[:f.rank] {
		c[k] = g[j] / f.scale[j]
	}
	linalg.Forward(f.r, c)
	return c
}

// size returns the length of coefficients in the scaled units.
func (f *factor) size(x []float64) float64 { return weightedNorm(x, f.scale, f.work) }

func weightedNorm(x, weights, work []float64) float64 {
	for j, v := range x {
		work[j] = v * weights[j]
	}
	return linalg.Norm(work[:len(x)])
}

// whitener returns the matrix W, with a row for each predictor, for which the
// predictors times W are Q.
func (f *factor) whitener() (linalg.Dense, error) {
	w := linalg.New(len(f.order), f.rank)
	for k, j := range f.order[:f.rank] {
		row := w.Row(j)
		for i, v := range f.inverse.Row(k) {
			row[i] = v / f.scale[j]
		}
	}
	if !finite(w.Data) {
		return w, outOfRange("the inverse of a column's length")
	}
	return w, nil
}

// measure sets the residual norms from a reduced design and the norms of what it
// leaves out.
func (f *fit) measure(a linalg.Dense, tail []float64) {
	residual := f.work[:a.Rows]
	for l := range f.coef.Rows {
		for i := range residual {
			residual[i] = a.Row(i)[f.coef.Cols+l] - linalg.Dot(f.coef.Row(l), a.Row(i))
		}
		f.residual[l] = math.Hypot(tail[l], linalg.Norm(residual))
	}
}
