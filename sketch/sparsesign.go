package sketch

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/sparsesign"
)

// SparseSign is the sparse sign sketch: each row of x is added, with a random sign
// and the weight 1/√8, to eight different rows of the result (to all of them if
// there are fewer). It is the fastest Sketcher that needs no knowledge of the
// data, at eight additions for each stored value.
//
// With d columns, lengths in x's column space change by a factor of about
// 1 ± √(d/Rows).
type SparseSign struct {
	Rows int // of the result
	Seed uint64

	// Offset is the position of x's first row in a larger matrix. The sketches
	// of a matrix's shards, each at its own Offset, add up to the sketch of the
	// whole, to rounding.
	Offset int64
}

// Sketch returns S·x.
func (s SparseSign) Sketch(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	if s.Offset < 0 {
		return nil, errs.Inputf("the row offset %d is negative", s.Offset)
	}
	m, out, err := newSketch(ctx, x, s.Rows)
	if err != nil {
		return nil, err
	}
	ctx, meter := parallel.Track(ctx, m.Rows)
	op := sparsesign.New(s.Rows, random.New(s.Seed, "sparse sign sketch"))
	in := sparsesign.Input{X: m, Offset: uint64(s.Offset)}
	if err := op.Sketch(ctx, linalg.Raw(out), in, meter); err != nil {
		return nil, err
	}
	return finishSketch(ctx, &m, out, meter)
}
