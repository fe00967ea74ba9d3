// Package metric defines the built-in similarities to the bit, on checked rows.
// Everything that reports an exact score computes it here.
//
// Each score is made from the two rows' sizes, |x| and |y|, and their overlap o, a sum over
// the columns they share:
//
//	         size  overlap     score
//	Cosine   Σx²   Σxy         o / √(|x|·|y|)
//	Dot      Σx²   Σxy         o
//	L2       Σx²   Σxy         −√(|x| + |y| − 2o)
//	Jaccard  Σx    Σmin(x, y)  o / (|x| + |y| − o)
//
// All sums run in kernel.Lanes lanes by column number, so dense and sparse forms of a row
// give the same bits. Products are written as float64(x*y), which forbids the compiler to
// fuse them with the addition that follows on some processors and not on others.
package metric

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
)

// Point is a row with its Size.
type Point struct {
	matrix.Row
	Size float64
}

// OutOfRange is the Size of a non-zero row so large or small that products of sizes could
// leave float64's range. Scores with such a row are rescaled.
const OutOfRange = math.MaxFloat64

// Ordinary reports whether a sum can be a Size other than 0 and OutOfRange.
func Ordinary(size float64) bool { return size >= 1e-120 && size <= 1e120 }

// Size returns Σx for Jaccard and Σx² otherwise, or OutOfRange. It is 0 only for the zero
// vector, and OutOfRange for a row with NaN or Inf.
func (k Kind) Size(r *matrix.Row) float64 {
	size := k.Overlap(r, r)
	if Ordinary(size) || size == 0 && kernel.MaxAbs(r.Val) == 0 {
		return size
	}
	return OutOfRange
}

// Point returns r with its size.
func (k Kind) Point(r matrix.Row) Point { return Point{r, k.Size(&r)} }

// Score returns the similarity of two points of a built-in kind.
func (k Kind) Score(x, y *Point) float64 { return k.Finish(k.Overlap(&x.Row, &y.Row), x, y) }

// Finish is Score for a caller that has the Overlap already.
func (k Kind) Finish(overlap float64, x, y *Point) float64 {
	if x.Size == OutOfRange || y.Size == OutOfRange {
		return k.rescaled(overlap, &x.Row, &y.Row)
	}
	if k.Cancels(overlap, x.Size, y.Size) {
		return negate(distance(&x.Row, &y.Row))
	}
	return k.FromSizes(overlap, x.Size, y.Size)
}

// Cancels reports whether two points are too close for their distance to come from the
// expanded square: |x| + |y| − 2o would lose more than one bit.
func (k Kind) Cancels(overlap, xSize, ySize float64) bool {
	return k == L2 && 4*overlap > xSize+ySize
}

// FromSizes returns the score of two points that are in range and, for L2, not close to
// each other. Points that share no column have overlap 0 and qualify.
func (k Kind) FromSizes(overlap, xSize, ySize float64) float64 {
	switch {
	case k == L2:
		return negate(math.Sqrt(xSize + ySize - float64(2*overlap)))
	case k == Dot || overlap == 0:
		return overlap
	case k == Jaccard:
		return overlap / (xSize + ySize - overlap)
	default: // √(s·s) is exactly s, so identical rows give exactly 1
		return max(-1, min(1, overlap/math.Sqrt(xSize*ySize)))
	}
}

// negate returns −distance, and 0 where that would be −0.
func negate(distance float64) float64 { return 0 - distance }

// Factor returns what FinishRow needs of a row with this size: one over its length for
// Cosine, and otherwise the size. It is NaN for a row that is out of range.
func (k Kind) Factor(size float64) float64 {
	switch {
	case size == OutOfRange:
		return math.NaN()
	case k == Cosine && size > 0:
		return 1 / math.Sqrt(size)
	}
	return size
}

// FinishRow is FromSizes by vector code, for the overlaps of one row with many, in place.
// own and others are the rows' factors, and roundings is the most that went into an overlap
// and a size together. It leaves NaN where only Score will do: near ±1, which identical rows
// must reach exactly, and where cancellation may have cost a distance 4e-13 of itself.
func (k Kind) FinishRow(overlaps []float64, own float64, others []float64, roundings int) {
	const nearOne = 1 - 1e-11
	switch k {
	case Cosine:
		kernel.Cosines(overlaps, own, others, nearOne)
	case Jaccard:
		kernel.Jaccards(overlaps, own, others, nearOne)
	case L2:
		// The square is off by roundings·2⁻⁵³·(|x| + |y|), and its root by half that share.
		// Folding the lanes and the formula itself add fewer than 16 roundings.
		kernel.Distances(overlaps, own, others, float64(roundings+16)*0x1p-53/(2*4e-13))
	}
}
