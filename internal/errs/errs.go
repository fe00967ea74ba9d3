// Package errs makes the errors that wrap the root package's error values.
package errs

import (
	"fmt"
	"reflect"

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

// NotNil returns an error that wraps highdim.ErrInput if an argument of an interface type is
// nil, or holds a nil pointer or function. what names it, as in "the reader".
func NotNil[T any](what string, arg T) error {
	if IsNil(arg) {
		return Inputf("%s is nil", what)
	}
	return nil
}

// IsNil reports whether an interface value is nil, or holds a nil pointer or function.
func IsNil[T any](arg T) bool {
	v := reflect.ValueOf(arg)
	switch v.Kind() {
	case reflect.Invalid:
		return true
	case reflect.Pointer, reflect.Func:
		return v.IsNil()
	}
	return false
}
