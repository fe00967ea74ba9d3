package lstsq

import (
	"math"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/parallel"
)

// polish refines a small fit with residuals in twice the working precision
// (Björck, 1967), which leaves little but the error of rounding the answer.
func (d *design) polish(f *fit, s settings) {
	if f.rank == 0 || f.cond > 1e13 {
		return
	}
	w := scratches.Get()
	defer scratches.Put(w)
	width, passes := d.width(), 1
	if f.cond > 1e6 {
		passes = 2
	}
	for l := range f.coef.Rows {
		x := f.coef.Row(l)
		if f.shift == nil && !worthPolishing(x, f.scale, f.cond, f.residual[l]) || !f.safe(l) {
			continue
		}
		a, y := d.dense(0, d.x.Rows, w), d.targets(0, d.x.Rows, w)
		sums := parallel.Sized(&w.column, 2*width)
		for range passes {
			residual := exactGradient(sums, a, y.Slice(0, y.Rows, l, l+1), x)
			linalg.Axpy(-s.ridge, x[s.fixed:], sums[s.fixed:])
			c := f.coordinates(sums[width:], sums)
			if s.ridge == 0 {
				f.residual[l] = remaining(residual, c)
			}
			f.addSolution(x, c)
		}
	}
}

// remaining returns the norm of a residual once its part Q·c is taken out.
func remaining(residual float64, c []float64) float64 {
	return math.Sqrt(max(0, residual*residual-linalg.Dot(c, c)))
}

// worthPolishing reports whether rounding may have cost some coefficient two of
// its digits.
func worthPolishing(x, scale []float64, cond, residual float64) bool {
	least, most := math.Inf(1), 0.0
	for j, v := range x {
		size := math.Abs(v) * scale[j]
		least, most = min(least, size), max(most, size)
	}
	return cond*(most+cond*residual) > 50*least
}

// exactGradient puts aᵀ·r in the first half of sums, for r = y − a·x, and returns ‖r‖.
func exactGradient(sums []float64, a, y linalg.Dense, x []float64) float64 {
	clear(sums)
	high, low, squares := sums[:a.Cols], sums[a.Cols:], 0.0
	for i := range a.Rows {
		r := addExactResidual(high, low, a.Data[i*a.Stride:][:a.Cols], x, y.Data[i*y.Stride])
		squares += r * r
	}
	linalg.Axpy(1, low, high)
	return math.Sqrt(squares)
}

// addExactResidual adds r·row to the sums high + low, where r = target − row·x,
// keeping each rounding error (Ogita, Rump and Oishi, 2005). It returns r.
func addExactResidual(high, low, row, x []float64, target float64) float64 {
	x, high, low = x[:len(row)], high[:len(row)], low[:len(row)]
	r, rest := target, 0.0
	for j, v := range row {
		var lost float64
		r, lost = addProduct(r, -v, x[j])
		rest += lost
	}
	r, rest = twoSum(r, rest)
	for j, v := range row {
		var lost float64
		high[j], lost = addProduct(high[j], v, r)
		low[j] += lost + v*rest
	}
	return r
}

// addProduct returns s + a·b and its rounding error.
func addProduct(s, a, b float64) (sum, lost float64) {
	product := float64(a * b)
	sum, lost = twoSum(s, product)
	return sum, lost + math.FMA(a, b, -product)
}

func twoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	part := sum - a
	return sum, (a - (sum - part)) + (b - part)
}
