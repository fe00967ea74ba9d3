package metric

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
)

// leastSquared is the least squared distance that underflow cannot have spoiled.
const leastSquared = 0x1p-900

// distance returns ‖x − y‖ from the differences themselves, so nothing cancels.
func distance(x, y *matrix.Row) float64 {
	// Copies are common, and a sum of 0 would otherwise be taken for underflow and redone.
	if x.Sparse == y.Sparse && slices.Equal(x.Ind, y.Ind) && slices.Equal(x.Val, y.Val) {
		return 0
	}
	var squared float64
	if x.Sparse || y.Sparse {
		squared = squaredDifferences(x, y, 1)
	} else {
		squared = kernel.Distance(x.Val, y.Val)
	}
	switch {
	// Squares have underflowed or overflowed. Scaling the differences by a power of two is exact.
	case squared < leastSquared:
		return math.Sqrt(squaredDifferences(x, y, 0x1p600)) * 0x1p-600
	case squared > math.MaxFloat64:
		return math.Sqrt(squaredDifferences(x, y, 0x1p-600)) * 0x1p600
	}
	return math.Sqrt(squared)
}

// squaredDifferences returns Σ (scale·(x − y))² for rows of any form.
func squaredDifferences(x, y *matrix.Row, scale float64) float64 {
	var sums kernel.Sums
	a, b := 0, 0 // positions in x and y
	if x.Sparse && y.Sparse {
		a, b = mergeSparse(&sums, x, y, scale)
	}
	// A merge by column, in which a row that has ended stands at a column past all others.
	for a < len(x.Val) || b < len(y.Val) {
		xCol, yCol := math.MaxInt, math.MaxInt
		if a < len(x.Val) {
			xCol = x.Col(a)
		}
		if b < len(y.Val) {
			yCol = y.Col(b)
		}
		var d float64
		if xCol <= yCol {
			d = x.Val[a]
			a++
		}
		if yCol <= xCol {
			d -= y.Val[b]
			b++
		}
		d *= scale
		sums[lane(min(xCol, yCol))] += float64(d * d)
	}
	return sums.Fold()
}

// mergeSparse takes the steps of squaredDifferences until one row ends, and returns the
// positions reached. It has no branches, as which row is ahead cannot be predicted.
func mergeSparse(sums *kernel.Sums, x, y *matrix.Row, scale float64) (a, b int) {
	xInd, xVal := x.Ind, x.Val[:len(x.Ind)]
	yInd, yVal := y.Ind, y.Val[:len(y.Ind)]
	for a < len(xInd) && b < len(yInd) {
		xCol, yCol := xInd[a], yInd[b]
		inX, inY := kernel.OneIf(xCol <= yCol), kernel.OneIf(yCol <= xCol)
		d := scale * (onlyIf(inX, xVal[a]) - onlyIf(inY, yVal[b]))
		col := yCol + (xCol-yCol)&-inX // the lesser of the two
		sums[lane(col)] += float64(d * d)
		a += inX
		b += inY
	}
	return a, b
}

// onlyIf returns v if one is 1, and 0 if it is 0.
func onlyIf(one int, v float64) float64 {
	return math.Float64frombits(math.Float64bits(v) & -uint64(one))
}
