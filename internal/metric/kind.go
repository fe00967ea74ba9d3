package metric

import (
	"math"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
)

// Kind names a metric.
type Kind uint8

// The kinds. Saved indexes hold these numbers.
const (
	Custom Kind = iota
	Cosine
	Jaccard
	L2
	Dot
)

// String returns the metric's name.
func (k Kind) String() string {
	return [...]string{"a user's metric", "Cosine", "Jaccard", "L2", "Dot"}[k]
}

// Op returns the kernel operation behind Overlap.
func (k Kind) Op() kernel.Op {
	if k == Jaccard {
		return kernel.Least
	}
	return kernel.Times
}

// Bilinear reports whether a score is the inner product of the two rows, each scaled by a
// number that depends on it alone.
func (k Kind) Bilinear() bool { return k == Cosine || k == Dot }

// Highest returns a score that no pair exceeds.
func (k Kind) Highest() float64 {
	switch k {
	case Cosine, Jaccard:
		return 1
	case L2:
		return 0
	default:
		return math.Inf(1)
	}
}

// Metric has the method of similarity.Metric.
type Metric interface {
	Similarity(x, y mat.Vector) (float64, error)
}

// Check refuses a nil metric.
func Check(m Metric) error { return errs.NotNil("the metric", m) }

// builtIn holds the public types of the built-in metrics. It is written only while package
// similarity is initialised, before any value of those types can reach KindOf.
var builtIn = map[reflect.Type]Kind{}

// Register makes T and *T the public types of a kind.
func Register[T Metric](k Kind) {
	builtIn[reflect.TypeFor[T]()] = k
	builtIn[reflect.TypeFor[*T]()] = k
}

// KindOf returns the kind of a public metric. It goes by concrete type, so a type that
// embeds a built-in metric is Custom.
func KindOf(m Metric) Kind { return builtIn[reflect.TypeOf(m)] }
