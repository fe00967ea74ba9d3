// Package design presents the matrices of a regression as one weighted, shifted design
// matrix, without ever forming it whole, and makes passes over its rows.
//
// A pass cuts the rows into leaves by the data's shape alone and combines their results in
// order, so its bits do not depend on the number of workers.
package design

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
)

// Design stands for diag(Roots)·([1 X Y] − Shift). Its columns before Y's are the predictors,
// written A in the comments.
//
// Weighted least squares is ordinary least squares on rows that are multiplied by the roots of
// their weights. With the ones among the predictors, subtracting a constant from a column
// leaves their span as it is. So every method can solve the plain problem min ‖y − A·x‖,
// and know of neither.
type Design struct {
	X     matrix.Matrix // its values need not have been checked
	Y     linalg.Dense  // the targets, perhaps none
	Roots []float64     // the square roots of the weights, or nil
	Ones  bool          // whether there is a column of ones

	// Shift, if not nil, has a value for each column, 0 for the ones. The intercept makes up
	// for it, and it spares the arithmetic a large offset such as a timestamp's.
	Shift []float64

	Progress *Progress // that passes report to, or nil
}

// New checks the shapes and the weights, which may be nil.
func New(x matrix.Matrix, y linalg.Dense, weights []float64, ones bool) (*Design, error) {
	if err := checkRows(x.Rows, y.Rows); err != nil {
		return nil, err
	}
	d := &Design{X: x, Y: y, Ones: ones}
	if weights == nil {
		return d, nil
	}
	if len(weights) != x.Rows {
		return nil, errs.Inputf("x has %d rows but there are %d weights", x.Rows, len(weights))
	}
	if err := matrix.CheckWeights("weights", weights); err != nil {
		return nil, err
	}
	d.Roots = make([]float64, len(weights))
	for i, weight := range weights {
		d.Roots[i] = math.Sqrt(weight)
	}
	return d, nil
}

// ToFit returns the design and the settings of a problem that has something to fit.
func ToFit(x matrix.Matrix, y linalg.Dense, o problem.Options) (*Design, problem.Settings, error) {
	s, err := o.Settings()
	if err != nil {
		return nil, s, err
	}
	d, err := New(x, y, o.Weights, o.Intercept)
	if err != nil {
		return nil, s, err
	}
	return d, s, problem.NeedRows(d.Observations())
}

// Unlabelled returns the design of a matrix alone.
//
// It has no target, no intercept and no weights, so its predictors are x itself.
func Unlabelled(x matrix.Matrix) *Design {
	return &Design{X: x, Y: linalg.Dense{Rows: x.Rows}}
}

// Split returns the design of a dense matrix whose first width columns are the predictors.
//
// The other columns are the targets. Such a matrix, a sketch or a triangle, has had any ones, shift
// and weights worked in already.
func Split(rows linalg.Dense, width int) *Design {
	return &Design{
		X: rows.Slice(0, rows.Rows, 0, width).Matrix(),
		Y: rows.Slice(0, rows.Rows, width, rows.Cols),
	}
}

// Arguments checks the x and y of a public call, all but the values of x, and returns y as
// a column.
func Arguments(
	ctx context.Context, x mat.Matrix, y []float64,
) (matrix.Matrix, linalg.Dense, error) {
	m, err := matrix.View(ctx, "x", x)
	if err == nil {
		err = checkRows(m.Rows, len(y))
	}
	if err == nil {
		err = matrix.CheckValues("y", y)
	}
	return m, linalg.Wrap(len(y), 1, y), err
}

// AsRows returns x, or its transpose if it is a vector that can only be meant as one row of
// the given width. To gonum a vector is a column.
func AsRows(x mat.Matrix, width int) mat.Matrix {
	// A transposed vector is still a mat.Vector, and is a row already.
	_, isVector := x.(mat.Vector)
	_, isRow := x.(mat.Untransposer)
	if !isVector || isRow || errs.IsNil(x) {
		return x
	}
	if _, cols := x.Dims(); cols == 1 && width != 1 {
		return x.T()
	}
	return x
}

func checkRows(x, y int) error {
	if x != y {
		return errs.Inputf("x has %d rows but y has %d", x, y)
	}
	return nil
}

// Lead returns the number of columns before X's.
func (d *Design) Lead() int {
	if d.Ones {
		return 1
	}
	return 0
}

// Width returns the number of predictors.
func (d *Design) Width() int { return d.Lead() + d.X.Cols }

// Root returns the square root of row i's weight.
func (d *Design) Root(i int) float64 {
	if d.Roots == nil {
		return 1
	}
	return d.Roots[i]
}

// Observations counts the rows of positive weight.
func (d *Design) Observations() int64 {
	n := int64(d.X.Rows)
	for _, root := range d.Roots {
		if root == 0 {
			n--
		}
	}
	return n
}

// Slice returns the design of rows [lo, hi).
//
// It shares d's storage, shift and progress.
func (d *Design) Slice(lo, hi int) Design {
	part := *d
	part.X = d.X.Slice(lo, hi)
	part.Y = d.Y.Slice(lo, hi, 0, d.Y.Cols)
	if d.Roots != nil {
		part.Roots = d.Roots[lo:hi]
	}
	return part
}

// OneTarget returns the design with only the given target.
//
// The shift has an entry for each target after the predictors', so it is cut down too.
func (d *Design) OneTarget(target int) *Design {
	one := *d
	one.Y = d.Y.Slice(0, d.Y.Rows, target, target+1)
	if d.Shift != nil {
		width := d.Width()
		one.Shift = append(d.Shift[:width:width], d.Shift[width+target])
	}
	return &one
}

// ExplainNonFinite returns the error for a NaN or Inf that a pass has produced: the place of
// one in X or, failing that, an overflow.
//
// Methods do not look for such values first, as that would be a pass of its own. Any of them
// spoils a sum, even in a row of weight 0.
func (d *Design) ExplainNonFinite(ctx context.Context) error {
	if err := d.X.CheckFinite(ctx, "x"); err != nil {
		return err
	}
	return problem.OutOfRange("a column's length")
}

// AddLogWeights returns sum plus the logarithm of each positive weight, added in the rows' order.
func (d *Design) AddLogWeights(sum float64) float64 {
	for _, root := range d.Roots {
		if root > 0 {
			// The weight is root².
			sum += 2 * math.Log(root)
		}
	}
	return sum
}
