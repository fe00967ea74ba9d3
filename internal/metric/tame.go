package metric

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
)

// IntoRange returns r or, if its squares could leave float64's range, a copy with the
// same direction whose largest value is near 1.
func IntoRange(r matrix.Row) matrix.Row {
	if _, e := math.Frexp(kernel.MaxAbs(r.Val)); e < -400 || e > 400 {
		return *shifted(&r, -e)
	}
	return r
}
