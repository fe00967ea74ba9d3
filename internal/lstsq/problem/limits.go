package problem

import (
	"errors"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
)

// Epsilon is the distance from 1 to the next float64, written ε in the comments.
const Epsilon = 0x1p-52

// ErrDeclined is the error of a method that cannot vouch for its answer. Its caller goes on
// to another method.
var ErrDeclined = errors.New("gave up")

// Declined reports whether err is, or wraps, ErrDeclined.
func Declined(err error) bool { return errors.Is(err, ErrDeclined) }

// SafeToSquare reports whether the squares of values of these sizes are far inside the range
// of float64. That of NaN is not.
func SafeToSquare(sizes ...float64) bool {
	for _, size := range sizes {
		if size != 0 && !(size > 0x1p-300 && size < 0x1p300) {
			return false
		}
	}
	return true
}

// Finite reports whether v holds neither NaN nor Inf.
func Finite(v []float64) bool { return matrix.CheckValues("", v) == nil }

// OutOfRange returns the error for a quantity that overflows although the data are finite.
func OutOfRange(what string) error {
	return errs.Inputf("%s is beyond the range of float64; rescale the data", what)
}

// NeedRows refuses a problem whose number of rows of positive weight is 0.
func NeedRows(rows int64) error {
	if rows == 0 {
		return errs.Inputf("there is nothing to fit: no rows, or none of positive weight")
	}
	return nil
}
