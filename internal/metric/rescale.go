package metric

// Rows that are out of range are moved into it by powers of two, which round nothing.

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
)

// IntoRange returns r or, if its squares could leave float64's range, a copy with the same
// direction whose largest value is near 1.
func IntoRange(r matrix.Row) matrix.Row {
	e := exponent(&r)
	if e < -400 || e > 400 {
		return *shifted(&r, -e)
	}
	return r
}

// rescaled scores a pair with a row that is out of range. A score that is itself past
// float64's range is ±Inf.
func (k Kind) rescaled(overlap float64, x, y *matrix.Row) float64 {
	if k == L2 {
		return negate(distance(x, y))
	}
	// The sizes play no part in Dot, so its sum stands unless it has overflowed.
	if k == Dot && matrix.IsFinite(overlap) {
		return overlap
	}
	// Bring each row's largest value near 1. Cosine ignores that, and Dot undoes it at the end.
	ex, ey := exponent(x), exponent(y)
	if k == Jaccard { // which is unchanged only if both rows are scaled alike
		ex = max(ex, ey)
		ey = ex
	}
	x, y = shifted(x, -ex), shifted(y, -ey)
	overlap = k.Overlap(x, y)
	if k == Dot {
		return math.Ldexp(overlap, ex+ey)
	}
	return k.FromSizes(overlap, k.Overlap(x, x), k.Overlap(y, y))
}

// exponent returns the binary exponent of r's largest magnitude.
func exponent(r *matrix.Row) int {
	_, e := math.Frexp(kernel.MaxAbs(r.Val))
	return e
}

// shifted returns a copy of r times 2^e, in two steps as 2^e may overflow.
func shifted(r *matrix.Row, e int) *matrix.Row {
	val := make([]float64, len(r.Val))
	kernel.Scale(val, math.Ldexp(1, e/2), r.Val)
	kernel.Scale(val, math.Ldexp(1, e-e/2), val)
	return &matrix.Row{Val: val, Ind: r.Ind, Sparse: r.Sparse}
}
