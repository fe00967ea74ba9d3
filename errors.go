package highdim

import "errors"

// The kinds of failure, for errors.Is. A cancelled call returns its context's
// error, and a failing reader's or writer's error is passed on.
var (
	// ErrInput marks a bad argument: nil, NaN, Inf, a broken sparse matrix, a shape
	// mismatch, a negative weight, a setting out of range, or text that cannot be read.
	ErrInput = errors.New("bad input")

	// ErrUnknownID marks an ID that an index does not hold, or that has no label.
	ErrUnknownID = errors.New("unknown ID")

	// ErrDamaged marks saved data that is truncated, altered or not in its format.
	ErrDamaged = errors.New("damaged file")

	// ErrTooLarge marks a result or workspace past GOMEMLIMIT (16 GiB when
	// unset, no limit when "off"), or input past another stated limit.
	ErrTooLarge = errors.New("too large")
)
