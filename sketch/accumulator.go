package sketch

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/lstsq/accumulator"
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
type Accumulator struct{ core accumulator.Accumulator }

// leverage.FitAccumulated needs the core too.
func init() {
	accumulator.Register(func(a *Accumulator) *accumulator.Accumulator { return &a.core })
}

var errNilAccumulator = errs.Inputf("the accumulator is nil")

// Add takes in the rows of x and their targets y, and keeps neither. The result
// has the same bits however the rows are cut into blocks. Its only option is
// [WithWeights], with the weights of these rows.
func (a *Accumulator) Add(ctx context.Context, x mat.Matrix, y []float64, opts ...Option) error {
	if a == nil {
		return errNilAccumulator
	}
	m, target, err := design.Arguments(ctx, x, y)
	if err != nil {
		return err
	}
	return a.core.Add(ctx, m, target, problem.Collect(opts))
}

// Merge takes in the rows that other has seen, in O(d³) time. other is unchanged.
// Different orders of merging agree to rounding.
func (a *Accumulator) Merge(ctx context.Context, other *Accumulator) error {
	if a == nil {
		return errNilAccumulator
	}
	if err := errs.NotNil("the other accumulator", other); err != nil {
		return err
	}
	return a.core.Merge(ctx, &other.core)
}

// Dims returns the number of rows taken in, not counting those of weight 0, and
// the number of columns.
func (a *Accumulator) Dims() (rows int64, cols int) {
	if a == nil {
		return 0, 0
	}
	return a.core.Dims()
}

// Solve returns what [LeastSquares] would for the rows so far, in O(d³) time. It
// takes every option but [WithWeights]. The accumulator is unchanged, so it can
// take more rows, or be solved with other options.
func (a *Accumulator) Solve(ctx context.Context, opts ...Option) (*Solution, error) {
	if a == nil {
		return nil, errNilAccumulator
	}
	ctx, meter := parallel.Track(ctx, 1)
	fit, err := a.core.Fit(ctx, problem.Collect(opts))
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
	if a == nil {
		return nil, errNilAccumulator
	}
	return a.core.Marshal()
}

// UnmarshalBinary replaces the accumulator by one that MarshalBinary saved. Data
// that is cut short, altered or of another kind gives highdim.ErrDamaged.
func (a *Accumulator) UnmarshalBinary(data []byte) error {
	if a == nil {
		return errNilAccumulator
	}
	return a.core.Unmarshal(data)
}
