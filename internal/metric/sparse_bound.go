package metric

// This file holds the algebra of the structures for sparse rows, which bound a score through
// the columns that two rows share. See bound.go for the others.

import "math"

// Mass returns what a value adds to its vector's Size. It is the inverse of Length.
func (k Kind) Mass(value float64) float64 {
	if k == Jaccard {
		return value
	}
	return value * value
}

// lengthSlop covers float64's rounding of the squared lengths in a distance.
const lengthSlop = 1e-9

// Need is the least cosine, or for Jaccard the least overlap, with which a row of length l
// reaches a threshold: Constant + PerInverse/l + PerLength·l. PerLength is not negative.
type Need struct{ Constant, PerInverse, PerLength float64 }

// NeedOf returns what a threshold asks of a row, for a query of the given length. Lengths and
// overlaps are multiples of unit.
func (k Kind) NeedOf(threshold, length, unit float64) Need {
	switch k {
	case Cosine:
		return Need{Constant: threshold}
	case Dot: // the score is length·l·cosine
		return Need{PerInverse: threshold / unit / unit / length}
	case L2: // the squared distance is length² + l² − 2·length·l·cosine
		distance := min(threshold, 0) / unit
		excess := length*length*(1-lengthSlop) - distance*distance*(1+lengthSlop)
		return Need{PerInverse: excess / (2 * length), PerLength: (1 - lengthSlop) / (2 * length)}
	}
	share := OverlapShare(threshold)
	return Need{Constant: share * length, PerLength: share}
}

// Least returns the least need of the lengths in [shortest, longest].
func (n Need) Least(shortest, longest float64) float64 {
	l := shortest
	if n.PerInverse > 0 { // the need falls until its two terms are equal
		l = min(max(l, math.Sqrt(n.PerInverse/n.PerLength)), longest)
	}
	return n.Constant + n.PerInverse/l + n.PerLength*l
}

// FromCosines returns bounds on the Dot or L2 score of two rows from bounds on their cosine.
func (k Kind) FromCosines(xSize, ySize, lowCosine, highCosine float64) (low, high float64) {
	lengths := math.Sqrt(xSize * ySize)
	perSquare, _ := k.KeyTerms()
	squares := perSquare * (xSize + ySize)
	low = k.ScoreOf(lowCosine*lengths + squares*(1+lengthSlop))
	high = k.ScoreOf(highCosine*lengths + squares*(1-lengthSlop))
	return low, high
}

// PairwiseSlack returns how far a score from package pairwise may be from the exact one, for rows
// that are not out of range. It is twice what that package promises.
func (k Kind) PairwiseSlack(score, xSize, ySize float64) float64 {
	const slack = 2e-12
	switch k {
	case L2:
		return -score * slack
	case Dot:
		return math.Sqrt(xSize*ySize) * slack
	}
	return slack
}

// BoundedByShares reports whether a positive score needs the shared columns to hold a large share
// of each row's Size, whatever the two sizes are; see NeededShare.
func (k Kind) BoundedByShares() bool { return k == Cosine || k == Jaccard }

// NeededShare returns the share of a row's Size that its shared columns must hold to reach a
// threshold in (0, 1], if those hold at most the share other, which is at least
// NeededShare(threshold, 1), of the other row's.
//
// With shares a and b, Cauchy–Schwarz gives cosine² ≤ a·b. Under Jaccard the overlap o is at
// most a·|x| and b·|y|, so 1/score = |x|/o + |y|/o − 1 ≥ 1/a + 1/b − 1.
func (k Kind) NeededShare(threshold, other float64) float64 {
	if k == Jaccard {
		return 1 / (1/threshold + 1 - 1/other)
	}
	return threshold * threshold / other
}
