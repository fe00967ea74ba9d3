// Package metric defines the built-in similarities to the bit, on checked rows.
// Everything that reports an exact score computes it here.
//
// Each score is made from the two rows' sizes and their overlap, a sum over the
// columns they share. All sums run in kernel.Lanes lanes by column number, so
// dense and sparse forms of a row give the same bits.
package metric

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
)

// Kind names a metric.
type Kind uint8

// The kinds. Saved indexes hold these numbers.
const (
	Custom Kind = iota
	Cosine
	Jaccard
	L2
	Dot
)

// String returns the metric's name.
func (k Kind) String() string {
	return [...]string{"a user's metric", "Cosine", "Jaccard", "L2", "Dot"}[k]
}

// Op returns the kernel operation behind Overlap.
func (k Kind) Op() kernel.Op { return kernel.Op(k == Jaccard) }

// Metric has the method of similarity.Metric.
type Metric interface {
	Similarity(x, y mat.Vector) (float64, error)
}

// KindOf tells the public types for Cosine, Jaccard, L2 and Dot apart by
// concrete type, so a type that embeds one of them is Custom.
func KindOf[C, J, L, D Metric](m Metric) Kind {
	switch {
	case is[C](m):
		return Cosine
	case is[J](m):
		return Jaccard
	case is[L](m):
		return L2
	case is[D](m):
		return Dot
	}
	return Custom
}

func is[T Metric](m Metric) bool {
	switch any(m).(type) {
	case T, *T:
		return true
	}
	return false
}

// Point is a row with its Size.
type Point struct {
	matrix.Row
	Size float64
}

// OutOfRange is the Size of a non-zero row so large or small that products of sizes
// could leave float64's range. Scores with such a row are rescaled.
const OutOfRange = math.MaxFloat64

// Size returns Σx for Jaccard and Σx² otherwise, or OutOfRange. It is 0 only for the
// zero vector, and OutOfRange for a row with NaN or Inf.
func (k Kind) Size(r *matrix.Row) float64 {
	s := k.Overlap(r, r)
	if Ordinary(s) || s == 0 && kernel.MaxAbs(r.Val) == 0 {
		return s
	}
	return OutOfRange
}

// Point returns r with its size.
func (k Kind) Point(r matrix.Row) Point { return Point{r, k.Size(&r)} }

// Highest returns a score that no pair exceeds.
func (k Kind) Highest() float64 {
	switch k {
	case Cosine, Jaccard:
		return 1
	case L2:
		return 0
	default:
		return math.Inf(1)
	}
}

// Score returns the similarity of two points of a built-in kind.
func (k Kind) Score(x, y *Point) float64 { return k.Finish(k.Overlap(&x.Row, &y.Row), x, y) }

// Ordinary reports whether a sum can be a Size other than 0 and OutOfRange.
func Ordinary(size float64) bool { return size >= 1e-120 && size <= 1e120 }

// Finish is Score for a caller that has the Overlap already.
func (k Kind) Finish(overlap float64, x, y *Point) float64 {
	if x.Size == OutOfRange || y.Size == OutOfRange {
		return k.rescaled(overlap, &x.Row, &y.Row)
	}
	if k.Cancels(overlap, x.Size, y.Size) {
		return 0 - distance(&x.Row, &y.Row)
	}
	return k.FromSizes(overlap, x.Size, y.Size)
}

// Cancels reports whether two points are too close for their distance to come from
// the expanded square.
func (k Kind) Cancels(overlap, xSize, ySize float64) bool { return k == L2 && 4*overlap > xSize+ySize }

// FromSizes returns the score of two points that are not OutOfRange and, for L2, not
// close to each other. Points that share no column have overlap 0 and qualify.
func (k Kind) FromSizes(overlap, xSize, ySize float64) float64 {
	switch {
	case k == L2:
		return 0 - math.Sqrt(xSize+ySize-float64(2*overlap))
	case k == Dot || overlap == 0:
		return overlap
	case k == Jaccard:
		return overlap / (xSize + ySize - overlap)
	default: // √(s·s) is exactly s, so identical rows give exactly 1
		return max(-1, min(1, overlap/math.Sqrt(xSize*ySize)))
	}
}
