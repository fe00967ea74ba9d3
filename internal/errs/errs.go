// Package errs makes the errors that wrap the root package's error values.
package errs

import (
	"fmt"

	"github.com/highdim-go/highdim"
)

// Inputf returns an error that wraps highdim.ErrInput.
func Inputf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", highdim.ErrInput, fmt.Errorf(format, args...))
}

// Damagedf returns an error that wraps highdim.ErrDamaged.
func Damagedf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", highdim.ErrDamaged, fmt.Errorf(format, args...))
}

// TooLargef returns an error that wraps highdim.ErrTooLarge.
func TooLargef(format string, args ...any) error {
	return fmt.Errorf("%w: %w", highdim.ErrTooLarge, fmt.Errorf(format, args...))
}
