package sketch

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	inner "github.com/highdim-go/highdim/internal/lstsq/accumulator"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Accumulator fits a regression to rows that it sees once, a block at a time, with
// the accuracy of Householder QR. For d columns it takes O(d²) time a row, or less
// for rows of few entries, and O(d²) memory however many rows there are.
// Accumulators of different rows merge, in any order, and can be sent between
// processes. leverage.FitAccumulated gives standard errors, and the influence of
// each row in a second pass.
//
// The zero value is empty, and takes its width from the first block. A call that
// fails leaves it as it was. Calls that do not change it may run concurrently with
// each other, but not with those that do; give each goroutine its own, and merge.
// Do not copy one that is in use.
type Accumulator accumulator

// accumulator keeps the internal type out of the documentation. As the underlying type is the
// same, package leverage can still convert an Accumulator to it.
type accumulator inner.Accumulator

// core returns the internal form of the accumulator, if there is one.
func (a *Accumulator) core() (*inner.Accumulator, error) {
	return (*inner.Accumulator)(a), errs.NotNil("the accumulator", a)
}

// Add takes in the rows of x and their targets y, and keeps neither. The result
// has the same bits however the rows are cut into blocks. Its only option is
// [WithWeights], with the weights of these rows.
func (a *Accumulator) Add(ctx context.Context, x mat.Matrix, y []float64, opts ...Option) error {
	core, err := a.core()
	if err != nil {
		return err
	}
	m, target, err := design.Arguments(ctx, x, y)
	if err != nil {
		return err
	}
	return core.Add(ctx, m, target, problem.Collect(opts))
}

// Merge takes in the rows that other has seen, in O(d³) time. other is unchanged.
// Different orders of merging agree to rounding.
func (a *Accumulator) Merge(ctx context.Context, other *Accumulator) error {
	core, err := a.core()
	if err != nil {
		return err
	}
	if err := errs.NotNil("the other accumulator", other); err != nil {
		return err
	}
	return core.Merge(ctx, (*inner.Accumulator)(other))
}

// Dims returns the number of rows taken in, not counting those of weight 0, and
// the number of columns.
func (a *Accumulator) Dims() (rows int64, cols int) {
	core, err := a.core()
	if err != nil {
		return 0, 0
	}
	return core.Dims()
}

// Solve returns what [LeastSquares] would for the rows so far, in O(d³) time. It
// takes every option but [WithWeights]. The accumulator is unchanged, so it can
// take more rows, or be solved with other options.
func (a *Accumulator) Solve(ctx context.Context, opts ...Option) (*Solution, error) {
	core, err := a.core()
	if err != nil {
		return nil, err
	}
	ctx, meter := parallel.Track(ctx, 1)
	fit, err := core.Fit(ctx, problem.Collect(opts))
	if err != nil {
		return nil, err
	}
	r, err := fit.Result(ctx)
	if err != nil {
		return nil, err
	}
	meter.Finish()
	return solution(r, 0), nil
}

// MarshalBinary returns the accumulator in about 4·d² bytes, the same on every
// platform. Numbers are little-endian:
//
//	"HDLS"
//	uint16   version: 2 if weights were given, otherwise 1
//	uint16   flags: 1 if the width is fixed, 2 if weights were given
//	uint64   d, the number of columns
//	uint64   the number of rows; if it is 0, no shifts or triangle follow
//	float64  in version 2, the sum of the logarithms of the positive weights
//	float64  d+1 shifts: s for the columns of x, then t for y
//	float64  the upper triangle, by rows, of the (d+2) × (d+2) factor R in the
//	         QR factorization of √weight·[1, x − s, y − t]; no diagonal value is negative
//	uint32   CRC-32C of all the bytes before it
func (a *Accumulator) MarshalBinary() ([]byte, error) {
	core, err := a.core()
	if err != nil {
		return nil, err
	}
	return core.Marshal()
}

// UnmarshalBinary replaces the accumulator by one that MarshalBinary saved. Data
// that is cut short, altered or of another kind gives highdim.ErrDamaged.
func (a *Accumulator) UnmarshalBinary(data []byte) error {
	core, err := a.core()
	if err != nil {
		return err
	}
	return core.Unmarshal(data)
}
