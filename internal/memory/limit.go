// Package memory holds the limit on what a call may allocate, and the ways to
// get large buffers and reusable workspace.
package memory

import (
	"math"
	"os"
	"runtime/debug"

	"github.com/highdim-go/highdim/internal/errs"
)

const (
	// defaultLimit applies when GOMEMLIMIT is unset. Go ends the program when the system
	// refuses memory, so a mistaken size must be caught before it is asked for.
	defaultLimit = 16 << 30

	// addressable is the most that any platform's runtime hands out. make panics past it.
	addressable = min(math.MaxInt, 1<<47)

	// Sizes below smallSize always fit, and are not worth the runtime's lock.
	smallSize = 1 << 16
)

// Limit returns the most bytes that a result or workspace may take.
func Limit() int64 {
	limit := debug.SetMemoryLimit(-1)
	// The runtime reports the same value for "off" as for no setting.
	if limit == math.MaxInt64 && os.Getenv("GOMEMLIMIT") != "off" {
		limit = defaultLimit
	}
	return min(limit, addressable)
}

// Fits returns an error wrapping highdim.ErrTooLarge if the product of the
// factors, in bytes, is past the memory limit. what names the allocation.
func Fits(what string, factors ...int) error {
	size := 1.0 // a float, which cannot overflow
	for _, f := range factors {
		size *= float64(f)
	}
	return FitsBytes(what, size)
}

// FitsBytes is Fits for a size that is not a plain product.
func FitsBytes(what string, size float64) error {
	if size < smallSize {
		return nil
	}
	if limit := Limit(); size > float64(limit) {
		return errs.TooLargef("%s needs %.0f MiB and the limit is %d MiB (GOMEMLIMIT sets it)",
			what, math.Ceil(size/(1<<20)), limit>>20)
	}
	return nil
}
