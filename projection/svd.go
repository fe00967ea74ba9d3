package projection

import (
	"context"
	"io"
	"slices"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/svd"
)

// SVD is a Projector on the leading right singular vectors of a matrix, its components. Entry
// i of a point's image is (point − mean)·component i, where the mean is 0 after [FitSVD].
//
// The components are orthonormal, and each one's largest entry is positive. If the matrix has
// a lower rank than was asked for, the last singular values and components are zero. A
// singular value counts as zero below 1e-12 of the largest.
//
// Points must be as wide as the fitted matrix. A column in which it had only zeros, such as a
// vectoriser's spare one, counts for nothing.
type SVD struct{ model svd.Model }

// FitSVD returns the truncated singular value decomposition of x with k components: of all
// projections to k dimensions, the one that keeps most of x's sum of squares. On TF-IDF rows
// that is latent semantic analysis. k is at least 1, and at most x's rows and its columns.
//
// It runs the block Lanczos method from a random start, which the seed fixes, until it has
// measured the accuracy to be enough. If x has at most 1,024 rows, or that few columns in use,
// the result is exact to about ten digits. Otherwise expect each singular value within 1% (2% if
// they hardly decay), the leading ones far closer, and on text 99.9% of the best sum of squares.
//
// That takes about 3k + 200 products of x and of xᵀ with a vector. The memory is as many
// vectors of x's shorter side, and the components. A sparse x stays sparse and is copied once;
// its unused columns take no room. A dense x is read in place.
func FitSVD(ctx context.Context, x mat.Matrix, k int, seed uint64) (*SVD, error) {
	return fit(ctx, x, svd.Options{Rank: k, Seed: seed})
}

// FitPCA returns the first k principal components of x: [FitSVD] of x less its column means.
// The centring is implicit, so a sparse x stays sparse, and a column with a large offset loses
// no digits. Columns are not scaled; put them in comparable units first.
//
// Over the n fitted rows, the variance along component i is SingularValues()[i]² / (n − 1).
func FitPCA(ctx context.Context, x mat.Matrix, k int, seed uint64) (*SVD, error) {
	return fit(ctx, x, svd.Options{Rank: k, Centre: true, Seed: seed})
}

func fit(ctx context.Context, x mat.Matrix, opts svd.Options) (*SVD, error) {
	m, err := matrix.View(ctx, "x", x)
	if err != nil {
		return nil, err
	}
	model, err := svd.Fit(ctx, m, opts)
	if err != nil {
		return nil, err
	}
	return &SVD{*model}, nil
}

// fitted returns the model. That of a nil SVD has no components, like that of a zero one.
func (p *SVD) fitted() *svd.Model {
	if p == nil {
		return new(svd.Model)
	}
	return &p.model
}

// Dim returns the number of components, which is that of columns in a result.
func (p *SVD) Dim() int { return len(p.fitted().Values) }

// Project maps each row of x.
func (p *SVD) Project(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return project(ctx, p, x)
}

// ProjectVector maps one point, as Project maps a row.
func (p *SVD) ProjectVector(ctx context.Context, v mat.Vector) (*mat.VecDense, error) {
	return projectVector(ctx, p, v)
}

// multiply checks the width, which unlike a random projector's is fixed.
func (p *SVD) multiply(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter,
) error {
	if x.Rows > 0 && x.Cols != p.model.Cols {
		return errs.Inputf("the points have %d columns, and the fitted matrix had %d",
			x.Cols, p.model.Cols)
	}
	if p.model.Columns != nil {
		// A NaN in a column that is left out would not show in the image.
		if err := x.CheckFinite(ctx, "x"); err != nil {
			return err
		}
	}
	return p.model.Project(ctx, dst, x, meter)
}

// SingularValues returns one for each component, in descending order.
func (p *SVD) SingularValues() []float64 { return slices.Clone(p.fitted().Values) }

// VarianceShares returns the share of the fitted matrix's variance that each component keeps:
// its squared singular value over the matrix's sum of squares. After [FitPCA] those squares are
// about the column means, and after [FitSVD] about zero. The shares add up to at most 1.
func (p *SVD) VarianceShares() []float64 {
	shares := make([]float64, p.Dim())
	for i, value := range p.fitted().Values {
		if value > 0 {
			ratio := min(1, value/p.model.Norm)
			shares[i] = ratio * ratio
		}
	}
	return shares
}

// Components returns a copy of the components, one a row, as wide as the fitted matrix. It is
// a *mat.Dense or, if the matrix was sparse with many unused columns, a *sparse.CSR. An image
// times the components, plus the [SVD.Mean], is the nearest point that they can express.
func (p *SVD) Components() (mat.Matrix, error) {
	if p.Dim() == 0 {
		return nil, errZeroValue
	}
	byColumn := p.model.Components()
	columns := p.model.Columns
	if err := memory.Fits("the components", byColumn.Rows, p.Dim(), 16); err != nil {
		return nil, err
	}
	values := byColumn.T().Data
	if columns == nil {
		return mat.NewDense(p.Dim(), p.model.Cols, values), nil
	}
	starts := make([]int, p.Dim()+1)
	for i := range starts {
		starts[i] = i * len(columns)
	}
	return sparse.NewCSR(p.Dim(), p.model.Cols, starts, slices.Repeat(columns, p.Dim()), values), nil
}

// Mean returns a copy of the point that is subtracted before projecting: the column means
// after [FitPCA], and zeros after [FitSVD].
func (p *SVD) Mean() mat.Vector {
	model := p.fitted()
	mean := slices.Clone(model.Mean)
	switch {
	case mean == nil:
		return sparse.NewVector(model.Cols, nil, nil)
	case model.Columns == nil:
		return mat.NewVecDense(model.Cols, mean)
	}
	return sparse.NewVector(model.Cols, slices.Clone(model.Columns), mean)
}

// Save writes the projector in a versioned, checksummed format that is the same on every
// platform. docs/formats.md describes it.
func (p *SVD) Save(ctx context.Context, w io.Writer) error {
	if p.Dim() == 0 {
		return errZeroValue
	}
	if err := errs.NotNil("the writer", w); err != nil {
		return err
	}
	return p.model.Save(ctx, w)
}

// LoadSVD reads what [SVD.Save] wrote, and nothing after it, so a vectoriser, an SVD and an
// index can share a file. The projector gives the same results as the one that was saved. A
// damaged file gives an error that wraps highdim.ErrDamaged.
func LoadSVD(ctx context.Context, r io.Reader) (*SVD, error) {
	if err := errs.NotNil("the reader", r); err != nil {
		return nil, err
	}
	model, err := svd.Load(ctx, r)
	if err != nil {
		return nil, err
	}
	return &SVD{*model}, nil
}
