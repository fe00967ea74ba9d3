package metric

// This file holds the algebra by which the search structures turn what they can bound, such
// as an inner product or a box, into bounds on a score.
//
// Bounds are taken on a key that rises with the score: minus half the squared distance for
// L2, and the score itself otherwise. Under every metric but Jaccard, the key of vectors x
// and y that have been multiplied by their ScaleFactor is
//
//	x·y + perSquare·(‖x‖² + ‖y‖²) + constant
//
// with the two coefficients of KeyTerms.

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
)

// Slop is a relative allowance for rounding: eight times the error of the few float32
// operations that combine the factors of a bound. It also covers the float64 rounding in an
// exact score.
const Slop = 0x1p-19

// SumRounding bounds the error of any float64 sum of products over so many columns, relative
// to the product of the two vectors' norms.
func SumRounding(cols int) float64 { return float64(cols+64) * 0x1p-50 }

// UsesMinima reports whether the overlap is a sum of minima, and not an inner product.
func (k Kind) UsesMinima() bool { return k.Op() == kernel.Least }

// IgnoresLength reports whether scaling a vector leaves its scores as they are.
func (k Kind) IgnoresLength() bool { return k == Cosine }

// IgnoresShift reports whether the key stays the same when one centre is subtracted from
// both scaled vectors. That is so where the key is a distance.
func (k Kind) IgnoresShift() bool { return k == Cosine || k == L2 }

// ScoresZero reports whether a vector of this size has the score 0 with every row.
func (k Kind) ScoresZero(size float64) bool { return size == 0 && k != L2 }

// Length returns the measure of a vector that grows in proportion to its values: their sum
// for Jaccard, and otherwise the Euclidean norm.
func (k Kind) Length(size float64) float64 {
	if k == Jaccard {
		return size
	}
	return math.Sqrt(size)
}

// ScaleFactor returns what a vector of this size is multiplied by before its key is taken.
// Cosine compares unit vectors. The factor is 0 for a vector that is zero or out of range.
func (k Kind) ScaleFactor(size float64) float64 {
	switch {
	case size == 0 || size == OutOfRange:
		return 0
	case k == Cosine:
		return 1 / math.Sqrt(size)
	}
	return 1
}

// KeyTerms returns the coefficients of the key's formula at the top of this file.
func (k Kind) KeyTerms() (perSquare, constant float64) {
	switch k {
	case Cosine:
		return -0.5, 1
	case L2:
		return -0.5, 0
	}
	return 0, 0
}

// KeyOf returns the key of a score, or a little less.
func (k Kind) KeyOf(score float64) float64 {
	if k != L2 {
		return score
	}
	distance := -min(score, 0) // a threshold may be above 0, where no score is
	return -distance * distance / 2 * (1 + 0x1p-48)
}

// ScoreOf returns the score that has a key.
func (k Kind) ScoreOf(key float64) float64 {
	if k != L2 {
		return key
	}
	return -math.Sqrt(max(0, -2*key))
}

// OverlapShare returns a share of two rows' total size that their overlap exceeds if their
// Jaccard similarity reaches the threshold: s/(total − s) ≥ t means s ≥ total·t/(1 + t).
func OverlapShare(threshold float64) float64 {
	threshold = max(0, min(threshold, 2))
	return threshold / (1 + threshold) * (1 - Slop)
}

// JaccardBounds returns bounds on the Jaccard similarity of two rows from bounds on their
// overlap o. The similarity o/(|x| + |y| − o) rises with o, which is at most the smaller size.
func JaccardBounds(xSize, ySize, lowOverlap, highOverlap float64) (low, high float64) {
	lowOverlap = max(lowOverlap, 0)
	highOverlap = min(highOverlap, xSize, ySize)
	total := xSize + ySize
	low = lowOverlap / (total - lowOverlap) * (1 - Slop)
	high = highOverlap / (total - highOverlap) * (1 + Slop)
	return low, high
}

// The bounds below are for rows of a few columns.
const (
	fewColumnsSlop = 0x1p-45 // covers float64's rounding in a bound and in the exact score
	underflow      = 1e-300  // covers products that underflow
)

// BoxBound returns a score that x does not exceed with any vector between the corners least
// and most. All are scaled, and have a few columns.
func (k Kind) BoxBound(x, least, most []float64) float64 {
	least, most = least[:len(x)], most[:len(x)]
	switch k {
	case Dot:
		// Each column takes the end of its range that gives the larger product.
		var product, magnitude float64
		for j, v := range x {
			a, b := v*least[j], v*most[j]
			product += max(a, b)
			magnitude += math.Abs(a) + math.Abs(b)
		}
		return product + fewColumnsSlop*magnitude + underflow
	case Jaccard:
		// Σ min is at most that with the upper corner, and Σ max at least that with the lower.
		var overlap, union float64
		for j, v := range x {
			overlap += min(v, most[j])
			union += max(v, least[j])
		}
		return min(1, overlap/union*(1+fewColumnsSlop)+underflow)
	}
	// The distance to the nearest point of the box. Between unit vectors, cosine = 1 − distance²/2.
	var squared float64
	for j, v := range x {
		gap := max(least[j]-v, v-most[j], 0)
		squared += gap * gap
	}
	if k == Cosine {
		return min(1, 1-squared/2+fewColumnsSlop)
	}
	return -math.Sqrt(max(0, squared*(1-fewColumnsSlop)-underflow))
}

// KeyBounds sets keys to upper bounds on the keys of the scaled vector x, whose size was
// xSize, with the listed rows of a contiguous matrix of a few columns.
func KeyBounds[T float32 | float64](
	k Kind, keys, x []float64, xSize float64, values []T, sizes []float64, rows []int32,
) {
	for i, r := range rows {
		row := values[int(r)*len(x):][:len(x)]
		sum := 0.0
		switch k {
		case L2:
			for j, v := range x {
				gap := v - float64(row[j])
				sum += gap * gap
			}
			keys[i] = underflow - sum/2*(1-fewColumnsSlop)
			continue
		case Jaccard:
			for j, v := range x {
				sum += Lesser(v, float64(row[j]))
			}
			keys[i] = sum/(xSize+sizes[r]-sum)*(1+fewColumnsSlop) + underflow
			continue
		}
		for j, v := range x {
			sum += v * float64(row[j])
		}
		if k == Cosine {
			keys[i] = sum/math.Sqrt(sizes[r]) + fewColumnsSlop
		} else {
			keys[i] = sum + fewColumnsSlop*math.Sqrt(sizes[r]*xSize)
		}
	}
}
