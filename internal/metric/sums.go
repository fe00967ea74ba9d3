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
	var s kernel.Sums
	switch {
	case !x.Sparse && k == Jaccard:
		return kernel.SumMin(x.Val, y.Val)
	case !x.Sparse:
		return kernel.Dot(x.Val, y.Val)
	case !y.Sparse && k == Jaccard:
		val, dense := x.Val[:len(x.Ind)], y.Val
		for i, j := range x.Ind {
			s[lane(j)] += Lesser(val[i], dense[j])
		}
	case !y.Sparse:
		val, dense := x.Val[:len(x.Ind)], y.Val
		for i, j := range x.Ind {
			s[lane(j)] += float64(val[i] * dense[j])
		}
	case x == y:
		for i, v := range x.Val[:len(x.Ind)] {
			if k != Jaccard {
				v = float64(v * v)
			}
			s[lane(x.Ind[i])] += v
		}
	default:
		k.intersect(&s, x, y)
	}
	return s.Fold()
}

// Lesser is min for values that are not negative, without its NaN handling.
func Lesser(a, b float64) float64 {
	return math.Float64frombits(min(math.Float64bits(a)<<1, math.Float64bits(b)<<1) >> 1)
}

func (k Kind) intersect(s *kernel.Sums, x, y *matrix.Row) {
	if len(x.Ind) > len(y.Ind) {
		x, y = y, x
	}
	xi, yi := x.Ind, y.Ind
	lopsided := len(yi)/16 > len(xi)
	for a, b := 0, 0; a < len(xi) && b < len(yi); {
		if lopsided && yi[b] < xi[a] {
			skip, _ := slices.BinarySearch(yi[b:], xi[a])
			b += skip
			continue
		}
		i, j := xi[a], yi[b]
		if i == j {
			if k == Jaccard {
				s[lane(j)] += Lesser(x.Val[a], y.Val[b])
			} else {
				s[lane(j)] += float64(x.Val[a] * y.Val[b])
			}
		}
		a, b = a+kernel.OneIf(i <= j), b+kernel.OneIf(j <= i)
	}
}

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
	case squared < 0x1p-900:
		return math.Sqrt(squaredDifferences(x, y, 0x1p600)) * 0x1p-600
	case squared > math.MaxFloat64:
		return math.Sqrt(squaredDifferences(x, y, 0x1p-600)) * 0x1p600
	}
	return math.Sqrt(squared)
}

// squaredDifferences returns Σ (scale·(x − y))² for rows of any form.
func squaredDifferences(x, y *matrix.Row, scale float64) float64 {
	var s kernel.Sums
	for a, b := 0, 0; a < len(x.Val) || b < len(y.Val); {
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

// rescaled scores a pair with a Wild row by moving the values into range by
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
