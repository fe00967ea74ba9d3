package sketch

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/dct"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
)

// DCT is the subsampled randomized cosine transform. It gives each of x's n rows a
// random sign, takes the orthonormal DCT-II of each column, keeps Rows different
// frequencies chosen at random, and multiplies them by √(n/Rows).
//
// Any n is fast, at about 2√Rows multiply-adds for each value of x: where n is
// large and has no convenient factor, a few rows of zeros are added first. They
// are also added to an x with fewer than Rows rows, whose lengths are then kept
// exactly. For sparse x, [SparseSign] is much faster.
type DCT struct {
	Rows int // of the result
	Seed uint64
}

// Sketch returns S·x.
func (s DCT) Sketch(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	m, out, err := newSketch(ctx, x, s.Rows)
	if err != nil {
		return nil, err
	}
	ctx, meter := parallel.Track(ctx, dct.Steps)
	key := random.New(s.Seed, "cosine sketch")
	if err := dct.Sketch(ctx, linalg.Raw(out), m, key, meter); err != nil {
		return nil, err
	}
	return finishSketch(ctx, &m, out, meter)
}
