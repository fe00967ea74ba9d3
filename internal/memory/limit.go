// Package memory holds the limit on what a call may allocate, and the ways to
// get large buffers and reusable workspace.
package memory

import (
	"fmt"
	"math"
	"runtime/debug"

	"github.com/highdim-go/highdim"
)

// Fits returns an error wrapping highdim.ErrTooLarge if the product of the
// factors, in bytes, is past the memory limit. what names the allocation.
func Fits(what string, factors ...int) error {
	size := 1.0
	for _, f := range factors {
		size *= float64(f)
	}
	return FitsBytes(what, size)
}

// FitsBytes is Fits for a size that is not a plain product.
func FitsBytes(what string, size float64) error {
	if size < 1<<16 { // not worth the runtime's lock
		return nil
	}
	limit := debug.SetMemoryLimit(-1)
	if limit == math.MaxInt64 {
		limit = 16 << 30
	}
	if limit = min(limit, math.MaxInt); size > float64(limit) {
		return fmt.Errorf("%w: %s needs %.0f MiB and the limit is %d MiB (GOMEMLIMIT sets it)",
			highdim.ErrTooLarge, what, math.Ceil(size/(1<<20)), limit>>20)
	}
	return nil
}
