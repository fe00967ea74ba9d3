package metric

import (
	"math"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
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
	case x == y && k == Jaccard:
		val := x.Val[:len(x.Ind)]
		for i, j := range x.Ind {
			s[lane(j)] += val[i]
		}
	case x == y:
		val := x.Val[:len(x.Ind)]
		for i, j := range x.Ind {
			s[lane(j)] += float64(val[i] * val[i])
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

// places finds a column's place in a row: by its low bits, the last place that had
// them. What earlier rows left behind does no harm, as each place is verified.
type places struct{ at []int32 }

var placeTables parallel.Pool[places]

// intersect adds the terms of the shared columns. A merge of the two lists would
// mispredict a branch, or wait for a load, at every step.
func (k Kind) intersect(s *kernel.Sums, x, y *matrix.Row) {
	if len(x.Ind) > len(y.Ind) {
		x, y = y, x
	}
	add := func(a, b int) {
		if k == Jaccard {
			s[lane(x.Ind[a])] += Lesser(x.Val[a], y.Val[b])
		} else {
			s[lane(x.Ind[a])] += float64(x.Val[a] * y.Val[b])
		}
	}
	xi, yi := x.Ind, y.Ind
	if len(yi)/16 >= len(xi) || len(yi) > 1<<26 {
		for a, b := 0, 0; a < len(xi); a++ {
			skip, found := slices.BinarySearch(yi[b:], xi[a])
			if b += skip; found {
				add(a, b)
			}
		}
		return
	}
	table := placeTables.Get()
	at := parallel.Sized(&table.at, 1<<bits.Len(uint(min(8*len(yi), yi[len(yi)-1]))))
	mask := len(at) - 1
	for b, j := range yi {
		at[j&mask] = int32(b)
	}
	var alike [64]int32 // entries of x whose low bits y has too
	for a := 0; a < len(xi); {
		n := 0
		for end := min(len(xi), a+len(alike)); a < end; a++ {
			alike[n%len(alike)] = int32(a)
			n += kernel.OneIf((yi[min(int(at[xi[a]&mask]), len(yi)-1)]^xi[a])&mask == 0)
		}
		for _, a := range alike[:n] {
			b := min(int(at[xi[a]&mask]), len(yi)-1)
			found := yi[b] == xi[a]
			if yi[b] > xi[a] {
				b, found = slices.BinarySearch(yi[:b], xi[a])
			}
			if found {
				add(int(a), b)
			}
		}
	}
	placeTables.Put(table)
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
