package metric

import (
	"math"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// pairBuffers holds copies of vectors that are strided or float32, so that a caller's loop
// over pairs does not allocate.
var pairBuffers memory.Pool[[2][]float64]

// Pair checks two vectors and returns their similarity.
func (k Kind) Pair(x, y mat.Vector) (float64, error) {
	bufs := pairBuffers.Get()
	defer pairBuffers.Put(bufs)
	var a, b Point
	if err := a.View("x", x, &bufs[0]); err != nil {
		return 0, err
	}
	if err := b.View("y", y, &bufs[1]); err != nil {
		return 0, err
	}
	if x.Len() != y.Len() {
		return 0, errs.Inputf("x has %d columns and y has %d", x.Len(), y.Len())
	}
	if !a.Sparse && !b.Sparse {
		// One pass gives all three sums. If they are ordinary, so is every value.
		var overlap float64
		overlap, a.Size, b.Size = kernel.PairSums(k.Op(), a.Val, b.Val)
		if matrix.IsFinite(overlap) && Ordinary(a.Size) && Ordinary(b.Size) {
			return k.Finish(overlap, &a, &b), nil
		}
	}
	if err := k.measureVector(&a, "x"); err != nil {
		return 0, err
	}
	if err := k.measureVector(&b, "y"); err != nil {
		return 0, err
	}
	return k.Score(&a, &b), nil
}

// Caller hands rows to a user's metric as vectors, without allocating.
type Caller struct {
	dense  [2]mat.VecDense // the first and the second argument, in either form
	sparse [2]sparse.Vector
}

// Score returns m's similarity of two rows of the given width. NaN, which has no rank, is
// an error.
func (c *Caller) Score(m Metric, x, y *matrix.Row, cols int) (float64, error) {
	score, err := m.Similarity(c.vector(0, x, cols), c.vector(1, y, cols))
	if err == nil && math.IsNaN(score) {
		err = errs.Inputf("the metric returned NaN")
	}
	return score, err
}

// vector wraps r as the first or second argument. Its slices have no spare room, so that an
// append by the metric cannot reach the next row.
func (c *Caller) vector(side int, r *matrix.Row, cols int) mat.Vector {
	n := len(r.Val)
	if r.Sparse {
		c.sparse[side] = *sparse.NewVector(cols, r.Ind[:n:n], r.Val[:n:n])
		return &c.sparse[side]
	}
	c.dense[side].SetRawVector(blas64.Vector{N: n, Inc: 1, Data: r.Val[:n:n]})
	return &c.dense[side]
}
