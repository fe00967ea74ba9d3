package metric

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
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
			if xy, xx, yy := kernel.PairSums32(k.Op(), x.RawData(), y.RawData()); usual(xy, xx, yy) && !k.cancels(xy, xx, yy) {
				return k.FromSizes(xy, xx, yy), nil
			}
		}
	}
	bufs := pairBuffers.Get()
	score, err := k.anyPair(x, y, bufs)
	pairBuffers.Put(bufs)
	return score, err
}

var pairBuffers parallel.Pool[[2][]float64]

// usual reports whether a pair with these sums plainly needs no checks.
func usual(overlap, xSize, ySize float64) bool {
	return overlap-overlap == 0 && ordinary(xSize) && ordinary(ySize)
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
	if k.cancels(xy, xx, yy) {
		squared := kernel.Distance(x, y)
		return 0 - math.Sqrt(squared), squared >= leastSquared
	}
	return k.FromSizes(xy, xx, yy), true
}

func (k Kind) anyPair(x, y mat.Vector, bufs *[2][]float64) (float64, error) {
	a, err := matrix.ViewVector("x", x, &bufs[0])
	if err != nil {
		return 0, err
	}
	b, err := matrix.ViewVector("y", y, &bufs[1])
	if err != nil {
		return 0, err
	}
	switch {
	case x.Len() != y.Len():
		return 0, matrix.Errorf("x has %d columns and y has %d", x.Len(), y.Len())
	case !a.Sparse && !b.Sparse:
		if score, ok := k.densePair(a.Val, b.Val); ok {
			return score, nil
		}
	case k == Dot && kernel.Dot(a.Val, a.Val)+kernel.Dot(b.Val, b.Val) <= 1e300: // so the sizes have no say
		return k.Overlap(&a, &b), nil
	}
	p, err := k.checked("x", a)
	if err != nil {
		return 0, err
	}
	q, err := k.checked("y", b)
	if err != nil {
		return 0, err
	}
	return k.Score(&p, &q), nil
}
