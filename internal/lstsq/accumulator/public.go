package accumulator

// sketch.Accumulator holds an Accumulator in an unexported field, and package leverage needs it.
// No internal package may name the public type, so package sketch registers the way in.

// unwrap is a func(*Public) *Accumulator for the registered type.
var unwrap any

// Register says how to get the Accumulator out of the public type. Package sketch calls it once,
// as it is initialized.
func Register[Public any](inner func(*Public) *Accumulator) { unwrap = inner }

// Of returns the Accumulator inside a value of the registered type, which is not nil.
func Of[Public any](outer *Public) *Accumulator {
	return unwrap.(func(*Public) *Accumulator)(outer)
}
