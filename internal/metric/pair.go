package metric

import (
	"cmp"
	"math"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// Pair checks two vectors and returns their similarity.
func (k Kind) Pair(x, y mat.Vector) (float64, error) {
	switch x := x.(type) {
	case *mat.VecDense:
		if y, ok := y.(*mat.VecDense); ok && x != nil && y != nil {
			if a, b := x.RawVector(), y.RawVector(); a.Inc == 1 && b.Inc == 1 && a.N == b.N && a.N <= min(len(a.Data), len(b.Data)) && a.N > 0 {
				if score, ok := k.densePair(a.Data[:a.N], b.Data); ok {
					return score, nil
				}
			}
		}
	case *matrix.Float32Vector:
		if y, ok := y.(*matrix.Float32Vector); ok && x != nil && y != nil && x.Len() == y.Len() {
			if xy, xx, yy := kernel.PairSums32(k.Op(), x.RawData(), y.RawData()); usual(xy, xx, yy) && !k.Cancels(xy, xx, yy) {
				return k.FromSizes(xy, xx, yy), nil
			}
		}
	case *sparse.Vector:
		if y, ok := y.(*sparse.Vector); ok && x != nil && y != nil && x.Len() == y.Len() {
			if score, ok := k.sparsePair(x, y); ok {
				return score, nil
			}
		}
	}
	bufs := pairBuffers.Get()
	score, err := k.anyPair(x, y, bufs)
	pairBuffers.Put(bufs)
	return score, err
}

var pairBuffers memory.Pool[[2][]float64]

// usual reports whether a pair with these sums plainly needs no checks.
func usual(overlap, xSize, ySize float64) bool {
	return overlap-overlap == 0 && Ordinary(xSize) && Ordinary(ySize)
}

// densePair scores unchecked values in one pass, if they are usual.
func (k Kind) densePair(x, y []float64) (score float64, ok bool) {
	if k == Dot {
		score = kernel.Dot(x, y)
		return score, score-score == 0 // NaN or Inf in either would show
	}
	xy, xx, yy := kernel.PairSums(k.Op(), x, y)
	if !usual(xy, xx, yy) {
		return 0, false
	}
	if k.Cancels(xy, xx, yy) {
		squared := kernel.Distance(x, y)
		return 0 - math.Sqrt(squared), squared >= leastSquared
	}
	return k.FromSizes(xy, xx, yy), true
}

// sparsePair is densePair for sparse vectors, which must also be in order.
func (k Kind) sparsePair(x, y *sparse.Vector) (score float64, ok bool) {
	xVal, xInd := x.RawVector()
	yVal, yInd := y.RawVector()
	xx, yy := k.sparseSize(xInd, xVal, x.Len()), k.sparseSize(yInd, yVal, y.Len())
	if !Ordinary(xx) || !Ordinary(yy) {
		return 0, false
	}
	xy := k.intersect(xInd, xVal, yInd, yVal)
	if k.Cancels(xy, xx, yy) {
		return 0 - distance(&matrix.Row{Val: xVal, Ind: xInd, Sparse: true}, &matrix.Row{Val: yVal, Ind: yInd, Sparse: true}), true
	}
	return k.FromSizes(xy, xx, yy), true
}

// sparseSize returns the Size of an unchecked sparse vector, or for Dot about that. It
// is not ordinary if anything is amiss.
func (k Kind) sparseSize(ind []int, val []float64, n int) float64 {
	if len(ind) != len(val) || !matrix.Ascending(ind, n) || k == Jaccard && matrix.FirstNegative(val) >= 0 {
		return OutOfRange
	}
	if k == Dot {
		return linalg.Dot(val, val)
	}
	var s kernel.Sums
	k.addTerms(&s, ind, val, val)
	return s.Fold()
}

func (k Kind) anyPair(x, y mat.Vector, bufs *[2][]float64) (float64, error) {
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
		if score, ok := k.densePair(a.Val, b.Val); ok {
			return score, nil
		}
	}
	if err := cmp.Or(k.check(&a, "x"), k.check(&b, "y")); err != nil {
		return 0, err
	}
	return k.Score(&a, &b), nil
}
