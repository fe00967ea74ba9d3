package matrix

import (
	"fmt"
	"math"
	"runtime/debug"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
)

// Errorf returns an error that wraps highdim.ErrInput.
func Errorf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", highdim.ErrInput, fmt.Errorf(format, args...))
}

// Damagedf returns an error that wraps highdim.ErrDamaged.
func Damagedf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", highdim.ErrDamaged, fmt.Sprintf(format, args...))
}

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

// NewDense returns a zeroed result matrix if it fits. Unlike mat.NewDense, it
// accepts zero rows or columns.
func NewDense(what string, rows, cols int) (*mat.Dense, error) {
	if err := Fits(what, rows, cols, 8); err != nil {
		return nil, err
	}
	return AsDense(rows, cols, Make[float64](rows*cols)), nil
}

// UnsetDense is NewDense for a matrix whose every entry the caller sets.
func UnsetDense(what string, rows, cols int) (*mat.Dense, error) {
	if err := Fits(what, rows, cols, 8); err != nil {
		return nil, err
	}
	return AsDense(rows, cols, Unset[float64](rows*cols)), nil
}

// AsDense wraps row-major data, which may have zero rows or columns.
func AsDense(rows, cols int, data []float64) *mat.Dense {
	d := new(mat.Dense)
	d.SetRawMatrix(blas64.General{Rows: rows, Cols: cols, Stride: cols, Data: data})
	return d
}
