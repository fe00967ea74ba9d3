// Package similarity compares vectors: one pair, all pairs of two matrices, or
// groups of rows on average. A higher score always means more alike.
//
// The built-in metrics give the same bits for dense and sparse forms of a
// vector, and stay accurate for values from 1e-300 to 1e300. An L2 or Dot score
// that is itself past float64's range is ±Inf.
package similarity

import (
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/metric"
)

// Metric scores a pair of vectors of one length; higher is more alike.
//
// A user's own Metric works wherever a plain scan can serve. It may be called
// concurrently, must not change or keep its arguments, and must not return NaN.
// Fast paths go by concrete type, so a type that embeds a built-in metric keeps
// its own method.
type Metric interface {
	Similarity(x, y mat.Vector) (float64, error)
}

// Cosine is x·y / (‖x‖‖y‖). It lies in [-1, 1], is exactly 1 for identical
// vectors, and is 0 if either is zero.
type Cosine struct{}

// Similarity returns the cosine of the angle between x and y.
func (Cosine) Similarity(x, y mat.Vector) (float64, error) { return metric.Cosine.Pair(x, y) }

// Jaccard is the weighted Jaccard similarity Σ min(x, y) / Σ max(x, y), which
// for 0/1 vectors is that of sets. It lies in [0, 1], is exactly 1 for identical
// vectors, and is 0 if either is zero. A negative weight is an error.
type Jaccard struct{}

// Similarity returns the weighted Jaccard similarity of x and y.
func (Jaccard) Similarity(x, y mat.Vector) (float64, error) { return metric.Jaccard.Pair(x, y) }

// L2 is the negated Euclidean distance −‖x − y‖, accurate however close the
// vectors are.
type L2 struct{}

// Similarity returns minus the distance between x and y.
func (L2) Similarity(x, y mat.Vector) (float64, error) { return metric.L2.Pair(x, y) }

// Dot is the inner product x·y.
type Dot struct{}

// Similarity returns the inner product of x and y.
func (Dot) Similarity(x, y mat.Vector) (float64, error) { return metric.Dot.Pair(x, y) }

// The internal packages cannot import these types, and need to know them for the fast paths.
func init() {
	metric.Register[Cosine](metric.Cosine)
	metric.Register[Jaccard](metric.Jaccard)
	metric.Register[L2](metric.L2)
	metric.Register[Dot](metric.Dot)
}
