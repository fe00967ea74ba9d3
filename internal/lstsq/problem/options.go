// Package problem holds the terms that every least-squares method shares: the options of a
// problem, its result, and the errors with which a method gives up.
package problem

import (
	"math"

	"github.com/highdim-go/highdim/internal/errs"
)

// DefaultTolerance is the distance from the span of the other columns, relative to its
// length, at or below which a column counts as dependent.
const DefaultTolerance = 1e-13

// fields is the underlying type of Options and of sketch.Options, which spells it out so that its
// documentation shows nothing internal. Collect does not compile if the two differ.
type fields = struct {
	Intercept bool
	Weights   []float64 // nil for none
	Ridge     float64
	Tolerance float64 // 0 for DefaultTolerance
	QR        bool    // try no cheaper factorization
	Rank      bool    // use only methods that find the rank
}

// Options describes a problem beyond its matrices, as the caller gave it.
type Options fields

// Collect applies a list of public options, of which any may be nil.
func Collect[T ~fields, Option ~func(*T)](opts []Option) Options {
	var collected T
	for _, apply := range opts {
		if apply != nil {
			apply(&collected)
		}
	}
	return Options(collected)
}

// OnlyWeights refuses every option but the weights. where completes the message by saying
// where the others belong.
func (o Options) OnlyWeights(where string) error {
	if o.Intercept || o.Ridge != 0 || o.Tolerance != 0 || o.QR || o.Rank {
		return errs.Inputf("only weights go with rows: the other options %s", where)
	}
	return nil
}

// Settings are what a method needs to know besides the design.
type Settings struct {
	Ridge     float64 // 0 for none
	Tolerance float64 // of the rank, with the default filled in

	// Fixed is 1 if column 0 is the intercept's, and otherwise 0. That column is always in
	// the basis, and counts towards neither the ridge nor the minimum norm.
	Fixed int

	// LeastScale is the length below which a column is not scaled up any further.
	LeastScale float64

	// PriorShift, if not nil, is the shift of a design that was shifted before it was
	// sketched, and so cannot choose one itself.
	PriorShift []float64

	ExactFactor bool // the factor itself must be accurate, not only the coefficients
	OnlyQR      bool // neither a Gram matrix nor a sketch may give the factor
	OnlyDirect  bool // the design or its transpose must be factored
}

// Settings checks the options other than the weights.
func (o Options) Settings() (Settings, error) {
	// Here and throughout, a test is negated so that NaN fails it.
	if !(o.Ridge >= 0 && o.Ridge <= math.MaxFloat64) {
		return Settings{}, errs.Inputf(
			"the ridge penalty %v is not a finite number of 0 or more", o.Ridge)
	}
	if !(o.Tolerance >= 0 && o.Tolerance < 1) {
		return Settings{}, errs.Inputf("the rank tolerance %v is outside [0, 1)", o.Tolerance)
	}
	s := Settings{Ridge: o.Ridge, Tolerance: o.Tolerance, OnlyQR: o.QR}
	s.OnlyDirect = o.QR || o.Rank || o.Tolerance != 0 // only a factor can apply a tolerance
	if s.Tolerance == 0 {
		s.Tolerance = DefaultTolerance
	}
	if o.Intercept {
		s.Fixed = 1
	}
	return s, nil
}
