// Package svd fits, applies and saves the truncated singular value decomposition of a matrix,
// which may be centred first.
//
// The singular vectors of A's shorter side are the largest eigenvectors of AᵀA or AAᵀ, which
// package eigen finds from products with A. The squares in that matrix drown singular values
// below a thousandth of the largest, so those are found in further stages, each orthogonal to
// the ones before. That makes them about as accurate as a full SVD's.
//
// The random start, and the accuracy that is asked for, depend on the values alone and not on
// how they are stored. So all forms of a matrix give the same model, to rounding.
package svd

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/highdim-go/highdim/internal/eigen"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/operator"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
)

const (
	// exactSide is the longest short side for which the iteration goes on to rounding error.
	// Up to there it costs little more, and tables of measurements are of that size.
	exactSide = 1024

	// tolerance is the relative residual at which it otherwise stops. The tests of slowly
	// decaying spectra show the accuracy that this gives.
	tolerance = 0.015

	// rankFloor is the share of the largest singular value below which one is rounding error.
	rankFloor = 1e-12
)

// Options say which decomposition to fit.
type Options struct {
	Rank   int    // the number of components
	Centre bool   // subtract the column means
	Seed   uint64 // fixes the random start
}

// Fit returns the model of x, whose values it checks.
func Fit(ctx context.Context, x matrix.Matrix, opts Options) (*Model, error) {
	k := opts.Rank
	if k < 1 || k > min(x.Rows, x.Cols) {
		return nil, errs.Inputf("%d components of a %d × %d matrix: the number must be positive, "+
			"and at most that of its rows or columns", k, x.Rows, x.Cols)
	}
	ctx, meter := parallel.Track(ctx, typicalProducts(k))
	in, err := prepare(ctx, x, opts.Centre)
	if err != nil {
		return nil, err
	}
	if err := memory.Fits("the components", in.x.Cols, linalg.Padded(k), 8); err != nil {
		return nil, err
	}
	m := &Model{
		Cols:       x.Cols,
		Rows:       x.Rows,
		Columns:    in.columns,
		Mean:       in.mean,
		Norm:       math.Sqrt(in.squares),
		Values:     make([]float64, k),
		components: linalg.NewPadded(in.x.Cols, k),
	}
	// A matrix of zeros, or of constant columns when centred, keeps singular values of zero.
	if in.squares > 0 {
		key := random.New(opts.Seed, "truncated SVD")
		if err := m.decompose(ctx, in, key, meter); err != nil {
			return nil, err
		}
	}
	if err := m.unscale(in.exponent); err != nil {
		return nil, err
	}
	m.index()
	meter.Finish()
	return m, nil
}

// typicalProducts returns about how many vectors are multiplied to find k components.
func typicalProducts(k int) int { return 3*k + 200 }

// decompose fills in the singular values and the components. Those past the rank stay zero.
func (m *Model) decompose(
	ctx context.Context, in *input, key random.Key, meter *parallel.Meter,
) error {
	a, err := operator.New(ctx, in.x, operator.Options{Centre: in.mean})
	if err != nil {
		return err
	}
	// The shorter side goes by the columns that hold a value, which do not depend on the form.
	gram := &gramMatrix{a: a, ofRows: in.x.Rows < len(in.active), meter: meter}
	problem := eigen.Problem{Dim: gram.dim(), Mul: gram.mul, Key: key.Sub(0)}
	problem.Start = func(dst linalg.Dense) { in.randomStart(dst, gram.ofRows, key.Sub(1)) }
	side := min(in.x.Rows, len(in.active))
	if side > exactSide {
		problem.Tolerance = tolerance
	}

	k := min(len(m.Values), side)
	if err := gram.writeOutIfCheaper(ctx, in, k); err != nil {
		return err
	}
	// Each stage finds the values down to a thousandth of its largest, orthogonal to the earlier
	// stages' vectors. An eigenvalue of the Gram matrix is a squared singular value.
	rank := 0
	for rank < k {
		squares, vectors, err := problem.Largest(ctx, k-rank)
		if err != nil {
			return err
		}
		found := m.record(rank, squares)
		if found == 0 {
			break
		}
		vectors = vectors.Slice(0, vectors.Rows, 0, found)
		if err := m.setComponents(ctx, rank, vectors, gram); err != nil {
			return err
		}
		rank += found
		problem.Found = append(problem.Found, vectors)
		problem.Norm = m.Values[0] * m.Values[0]
		gram.written = nil // its rounding errors are as large as what is left
	}

	components := m.components.Slice(0, m.components.Rows, 0, rank)
	if gram.ofRows && len(problem.Found) > 1 {
		// The error of Aᵀ·u is a rounding of the largest value, and lies along its components.
		if err := eigen.Orthonormalize(ctx, components, key.Sub(2)); err != nil {
			return err
		}
	}
	return fixSigns(ctx, components)
}

// record sets the singular values from first on, and returns how many are not rounding error.
func (m *Model) record(first int, squares []float64) int {
	for i, square := range squares {
		value := math.Sqrt(square)
		if value <= rankFloor*m.Values[0] {
			return i
		}
		if first+i > 0 {
			// Equal values that fell to different stages could otherwise rise by a rounding.
			value = min(value, m.Values[first+i-1])
		}
		m.Values[first+i] = value
	}
	return len(squares)
}

// setComponents sets the components from first on, given the Gram matrix's eigenvectors. An
// eigenvector u of AAᵀ gives the component Aᵀ·u/σ.
func (m *Model) setComponents(
	ctx context.Context, first int, vectors linalg.Dense, gram *gramMatrix,
) error {
	dst := m.components.Slice(0, m.components.Rows, first, first+vectors.Cols)
	if !gram.ofRows {
		linalg.Copy(dst, vectors)
		return nil
	}
	// The eigenvectors stay as they are for the later stages.
	scaled := vectors.Clone()
	for i := range scaled.Rows {
		floats.Div(scaled.Row(i), m.Values[first:][:scaled.Cols])
	}
	return gram.a.MulT(ctx, dst, scaled)
}

// unscale takes the model of x·2^−exponent to that of x.
func (m *Model) unscale(exponent int) error {
	for _, values := range [][]float64{m.Values, m.Mean} {
		for i, v := range values {
			values[i] = math.Ldexp(v, exponent)
		}
	}
	m.Norm = math.Ldexp(m.Norm, exponent)
	if math.IsInf(max(m.Norm, m.Values[0]), 0) {
		return matrix.Overflow("x")
	}
	return nil
}
