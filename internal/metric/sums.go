package metric

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
)

func lane(col int) uint { return uint(col) % kernel.Lanes }

// Overlap returns Σ min(x, y) for Jaccard and Σ x·y otherwise.
func (k Kind) Overlap(x, y *matrix.Row) float64 {
	if !x.Sparse {
		x, y = y, x
	}
	switch {
	case !x.Sparse && k == Jaccard:
		return kernel.SumMin(x.Val, y.Val)
	case !x.Sparse:
		return kernel.Dot(x.Val, y.Val)
	case y.Sparse && x != y:
		return k.intersect(x.Ind, x.Val, y.Ind, y.Val)
	}
	var s kernel.Sums
	switch val, dense := x.Val[:len(x.Ind)], y.Val; {
	case x == y:
		k.addTerms(&s, x.Ind, val, val)
	case k == Jaccard:
		for i, j := range x.Ind {
			s[lane(j)] += Lesser(val[i], dense[j])
		}
	default:
		for i, j := range x.Ind {
			s[lane(j)] += float64(val[i] * dense[j])
		}
	}
	return s.Fold()
}

// addTerms adds the terms of two rows' values in the listed columns.
func (k Kind) addTerms(s *kernel.Sums, ind []int, x, y []float64) {
	x, y = x[:len(ind)], y[:len(ind)]
	if k == Jaccard {
		for i, j := range ind {
			s[lane(j)] += Lesser(x[i], y[i])
		}
		return
	}
	for i, j := range ind {
		s[lane(j)] += float64(x[i] * y[i])
	}
}

// Lesser is min for values that are not negative, without its NaN handling.
func Lesser(a, b float64) float64 {
	return math.Float64frombits(min(math.Float64bits(a)<<1, math.Float64bits(b)<<1) >> 1)
}

// intersect is Overlap for two sparse rows.
func (k Kind) intersect(xInd []int, xVal []float64, yInd []int, yVal []float64) float64 {
	if len(xInd) > len(yInd) {
		xInd, xVal, yInd, yVal = yInd, yVal, xInd, xVal
	}
	var s kernel.Sums
	if lopsided := len(yInd)/64 > len(xInd); lopsided || len(xInd) < 8 {
		b := 0
		for a, j := range xInd {
			if lopsided {
				skip, _ := slices.BinarySearch(yInd[b:], j)
				b += skip
			}
			for b < len(yInd) && yInd[b] < j {
				b++
			}
			if b < len(yInd) && yInd[b] == j {
				k.addTerms(&s, xInd[a:a+1], xVal[a:], yVal[b:])
			}
		}
		return s.Fold()
	}
	for {
		var partners [128]float64
		ind := xInd[:min(len(xInd), len(partners))]
		kernel.Partners(partners[:], ind, yInd, yVal)
		if k.addTerms(&s, ind, xVal, partners[:]); len(ind) == len(xInd) {
			return s.Fold()
		}
		xInd, xVal = xInd[len(ind):], xVal[len(ind):]
		skip, _ := slices.BinarySearch(yInd, xInd[0])
		yInd, yVal = yInd[skip:], yVal[skip:]
	}
}

// leastSquared is the least squared distance that underflow cannot have spoiled.
const leastSquared = 0x1p-900

// distance returns ‖x − y‖ from the differences themselves.
func distance(x, y *matrix.Row) float64 {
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
	case squared < leastSquared:
		return math.Sqrt(squaredDifferences(x, y, 0x1p600)) * 0x1p-600
	case squared > math.MaxFloat64:
		return math.Sqrt(squaredDifferences(x, y, 0x1p-600)) * 0x1p600
	}
	return math.Sqrt(squared)
}

// squaredDifferences returns Σ (scale·(x − y))² for rows of any form.
func squaredDifferences(x, y *matrix.Row, scale float64) float64 {
	var s kernel.Sums
	a, b := 0, 0
	if x.Sparse && y.Sparse { // the same steps without branches, until one row ends
		xi, yi, xv, yv := x.Ind, y.Ind, x.Val[:len(x.Ind)], y.Val[:len(y.Ind)]
		for a < len(xi) && b < len(yi) {
			i, j := xi[a], yi[b]
			inX, inY := kernel.OneIf(i <= j), kernel.OneIf(j <= i)
			d := scale * (onlyIf(inX, xv[a]) - onlyIf(inY, yv[b]))
			s[lane(j+(i-j)&-inX)] += float64(d * d)
			a, b = a+inX, b+inY
		}
	}
	for a < len(x.Val) || b < len(y.Val) {
		i, j := math.MaxInt, math.MaxInt
		if a < len(x.Val) {
			i = x.Col(a)
		}
		if b < len(y.Val) {
			j = y.Col(b)
		}
		var d float64
		if i <= j {
			d = x.Val[a]
			a++
		}
		if j <= i {
			d -= y.Val[b]
			b++
		}
		d *= scale
		s[lane(min(i, j))] += float64(d * d)
	}
	return s.Fold()
}

// onlyIf returns v if one is 1, and 0 if it is 0.
func onlyIf(one int, v float64) float64 {
	return math.Float64frombits(math.Float64bits(v) & -uint64(one))
}

// rescaled scores a pair with a OutOfRange row by moving the values into range by
// powers of two. A score that is itself past float64's range is ±Inf.
func (k Kind) rescaled(overlap float64, x, y *matrix.Row) float64 {
	if k == L2 {
		return 0 - distance(x, y)
	}
	if k == Dot && math.Abs(overlap) <= math.MaxFloat64 {
		return overlap
	}
	_, ex := math.Frexp(kernel.MaxAbs(x.Val))
	_, ey := math.Frexp(kernel.MaxAbs(y.Val))
	if k == Jaccard {
		ex, ey = max(ex, ey), max(ex, ey)
	}
	sx, sy := shifted(x, -ex), shifted(y, -ey)
	if overlap = k.Overlap(sx, sy); k == Dot {
		return math.Ldexp(overlap, ex+ey)
	}
	return k.FromSizes(overlap, k.Overlap(sx, sx), k.Overlap(sy, sy))
}

// shifted returns a copy of r times 2^e, in two steps as 2^e may overflow.
func shifted(r *matrix.Row, e int) *matrix.Row {
	val := make([]float64, len(r.Val))
	kernel.Scale(val, math.Ldexp(1, e/2), r.Val)
	kernel.Scale(val, math.Ldexp(1, e-e/2), val)
	return &matrix.Row{Val: val, Ind: r.Ind, Sparse: r.Sparse}
}
