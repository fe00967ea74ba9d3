package iterative

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/factor"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/operator"
)

// system is A = √W·(X − 1·meansᵀ), for a design's shifted X and its weights W.
//
// For any coefficients the best intercept makes the residual's mean zero, which is what
// centring the columns does. That leaves no unpenalized unknown, and a norm that is the
// coefficients' alone. A is never formed, as it is dense.
type system struct {
	design *design.Design
	x      matrix.Matrix // X, shifted, without the ones and the weights
	sums   []float64     // of X's columns, weighted
	means  []float64     // nil without an intercept
	weight float64       // of all the rows

	// squares holds the squared lengths of A's columns. One that is constant but for rounding
	// has 0, and its coefficient stays 0.
	squares []float64

	// rankTolerance is the largest relative distance at which any column counts as dependent.
	rankTolerance float64

	single *operator.Normal // for products with one vector
	block  blockProduct     // for those with several
}

// newSystem takes a design that has chosen its shift.
func newSystem(ctx context.Context, d *design.Design, s problem.Settings) (*system, error) {
	// Each target in a block has a residual, and a few vectors as long as a row.
	targets := float64(min(d.Y.Cols, blockTargets) + 1)
	values := targets * (3*float64(d.X.Rows) + 8*float64(d.X.Cols))
	if err := memory.FitsBytes("the iterative method", 8*values); err != nil {
		return nil, err
	}
	sys := &system{
		design: d, x: d.X, rankTolerance: s.Tolerance,
		sums: make([]float64, d.X.Cols), squares: make([]float64, d.X.Cols),
	}
	// A large offset must leave the values themselves, as implicit centring would cancel.
	if d.Shift != nil && kernel.MaxAbs(d.Shift[:d.Width()]) > 0 {
		shifted := design.Unlabelled(d.X)
		shifted.Shift = d.Shift[1:]
		sys.x = shifted.Predictors(0, d.X.Rows, new(design.Scratch))
	}
	weights := slices.Clone(d.Roots)
	for i, root := range weights {
		weights[i] = root * root
	}
	var err error
	sys.single, err = operator.NewNormal(ctx, sys.x, weights)
	if err != nil {
		return nil, err
	}
	return sys, sys.measureColumns(ctx, s)
}

// measureColumns sets the means and the squares, and declines values that cannot be squared.
func (sys *system) measureColumns(ctx context.Context, s problem.Settings) error {
	d := sys.design
	var err error
	sys.weight, err = sys.single.Moments(ctx, sys.sums, sys.squares)
	if err != nil {
		return err
	}
	if d.Ones {
		sys.means = make([]float64, len(sys.sums))
	}
	for j, sum := range sys.sums {
		squares := sys.squares[j]
		if math.IsNaN(sum) || !problem.SafeToSquare(math.Sqrt(squares)) {
			return cmp.Or(d.X.CheckFinite(ctx, "x"), errRange())
		}
		if !d.Ones {
			continue
		}
		sys.means[j] = sum / sys.weight
		// The shift has left little to cancel; the floor is for when weights defeat it.
		sys.squares[j] = max(squares-sum*sys.means[j], 1e-12*squares)
		if d.Shift[j+1] == 0 || squares == 0 {
			continue
		}
		// Apply the direct methods' rule for the rounding of an offset.
		_, slack := factor.Allowance(d.Shift[j+1], math.Sqrt(sys.squares[j]/sys.weight), s)
		// All of the column may be rounding, so it counts as constant.
		if slack*s.Tolerance >= 1 {
			sys.squares[j] = 0
		} else {
			sys.rankTolerance = max(sys.rankTolerance, slack*s.Tolerance)
		}
	}
	return nil
}

// typicalRowSquares returns the mean squared length of A's rows, without the few longest columns,
// such as a timestamp among words.
func (sys *system) typicalRowSquares() float64 {
	const outliers = 64
	sorted := slices.Sorted(slices.Values(sys.squares))
	sum := 0.0
	for _, squares := range sorted[:len(sorted)-min(outliers, len(sorted)/2)] {
		sum += squares
	}
	return sum / float64(sys.x.Rows)
}

// errRange leaves extreme values to the direct methods, which scale them.
func errRange() error { return declined("some values are too large or too small to square") }

// mulNormal sets the listed rows of dst to AᵀA times those of v. It may set the others too.
//
// With t = X·v − meansᵀ·v in every row, that is Xᵀ·W·t − means·Σ wᵢ·tᵢ. The
// last term is zero but for rounding, which it takes out.
func (sys *system) mulNormal(ctx context.Context, dst, v linalg.Dense, rows []int) error {
	// A block is padded to eight vectors, and costs about as much as three single ones. The
	// comparison lstsq/text-targets sets that.
	const leastBlock = 4
	if len(rows) >= leastBlock {
		return sys.block.normal(ctx, sys, dst, v)
	}
	for _, k := range rows {
		sum, err := sys.single.Mul(ctx, dst.Row(k), v.Row(k), -kernel.Dot(sys.means, v.Row(k)))
		if err != nil {
			return err
		}
		kernel.Axpy(-sum, sys.means, dst.Row(k))
	}
	return nil
}

// fit is a least-squares problem for the system, and the answer so far.
type fit struct {
	coef      []float64
	intercept float64

	// residual is y − X·coef − intercept, unweighted. Each step is taken from it as it is made,
	// rather than starting again from y: that would add new errors of the size of y's, which
	// could be far from orthogonal to the columns.
	residual []float64
	mean     float64   // the residual's, which has yet to join the intercept
	squares  float64   // its weighted squared length, about that mean
	gradient []float64 // Aᵀ times it
}

// advance adds a step, which may be nil, to a fit's coefficients and measures the result.
//
// It is one compensated pass over the data.
func (sys *system) advance(ctx context.Context, f *fit, step []float64) error {
	if f.gradient == nil {
		f.gradient = make([]float64, len(f.coef))
	}
	// The intercept takes up the mean that was left, and the one that the step would add.
	constant := f.mean
	if step != nil {
		constant -= kernel.Dot(sys.means, step)
	}
	totals, err := sys.single.Residual(ctx, f.gradient, f.residual, step, constant)
	if err != nil {
		return err
	}
	kernel.Axpy(1, step, f.coef)
	f.intercept += constant
	f.squares = totals.Squares
	// Take the residual about its mean, as A's columns are centred.
	if sys.design.Ones {
		f.mean = totals.Sum / sys.weight
		f.squares = max(0, totals.Squares-totals.Sum*f.mean)
		kernel.Axpy(-totals.Sum, sys.means, f.gradient)
	}
	underflowed := totals.Squares == 0 && kernel.MaxAbs(f.gradient) > 0
	if underflowed || !problem.SafeToSquare(math.Sqrt(totals.Squares)) {
		return errRange()
	}
	return nil
}
