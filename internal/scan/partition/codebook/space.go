package codebook

import (
	"math"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/store"
)

// Space is where centres and codes live. A row is scaled as its metric asks, centred, brought to
// a typical length of about 1 so that float32 holds it, padded and rotated. The rotation spreads
// every vector over all the columns, so that one bit or four a column suit any data.
//
// A key in this space is −½‖a − x‖² for a query a and a row x. Under Dot it is a·x,
// and a has length 1 and is not centred.
type Space struct {
	Kind   metric.Kind
	Mean   []float64
	Unit   float64    // multiplies a centred row; a power of two, so that it rounds nothing
	key    random.Key // of the rotation
	Width  int
	stages int       // of the rotation; even
	signs  []float64 // each stage reads its own window of them

	// The rotation lengthens a vector by 2^(stages/2). These two undo that beforehand.
	factor float64
	origin []float64
}

// MaxLength is the longest vector of a space whose keys float32 holds.
const MaxLength = 1e15

// signShift is the distance between the windows of two stages.
const signShift = 8

// newSpace returns the space with this mean, unit and rotation.
func newSpace(kind metric.Kind, mean []float64, unit float64, key random.Key) *Space {
	s := &Space{Kind: kind, Mean: mean, Unit: unit, key: key}
	s.Width = kernel.RoundUp(len(mean), kernel.CellLanes)
	// After log₂(width) stages every column has reached every other. The rest makes it random.
	s.stages = kernel.RoundUp(bits.Len(uint(s.Width))+2, 2)
	s.signs = make([]float64, s.Width/2+signShift*s.stages)
	for i := range s.signs {
		s.signs[i] = float64(2*key.Below(uint64(i), 2) - 1)
	}
	s.factor = math.Ldexp(unit, -s.stages/2)
	s.origin = make([]float64, len(mean))
	kernel.Scale(s.origin, s.factor, mean)
	return s
}

// fitSpace takes the mean and the unit from some rows, at least one.
func fitSpace(rows *store.Snapshot, places []store.Place, key random.Key) *Space {
	// A few huge rows must not drag the mean away from all the others.
	const farLength = 10
	var point metric.Point
	var buf []float64
	scaled := make([][]float64, len(places))
	for i, p := range places {
		rows.Load(&point, p, &buf)
		scaled[i] = make([]float64, rows.Cols)
		kernel.Scale(scaled[i], rows.Kind.ScaleFactor(point.Size), point.Val)
	}
	mean := make([]float64, rows.Cols)
	limit := farLength * medianDistance(scaled, mean)
	near := slices.DeleteFunc(slices.Clone(scaled), func(v []float64) bool {
		return math.Sqrt(kernel.Dot(v, v)) > limit
	})
	for _, v := range near {
		kernel.Axpy(1/float64(len(near)), v, mean)
	}
	_, exponent := math.Frexp(medianDistance(scaled, mean)) // 0 for a distance of 0
	return newSpace(rows.Kind, mean, math.Ldexp(1, -exponent), key)
}

func medianDistance(vectors [][]float64, from []float64) float64 {
	squares := make([]float64, len(vectors))
	for i, v := range vectors {
		squares[i] = kernel.Distance(v, from)
	}
	slices.Sort(squares)
	return math.Sqrt(squares[len(squares)/2])
}

// Mapper is one goroutine's memory for taking vectors into a space. A vector that it returns is
// valid until its next call.
type Mapper struct{ vector, spare []float64 }

// row returns a vector as a row of the space and its squared length, which may be past any limit.
func (m *Mapper) row(s *Space, x *kernel.Rows, size float64) (v []float64, square float64) {
	centred := [1]kernel.Centred{{Factor: s.factor * s.Kind.ScaleFactor(size)}}
	kernel.CentreRows(memory.Sized(&m.vector, s.Width+kernel.Lanes), x, s.origin, centred[:])
	return m.rotate(s), math.Ldexp(centred[0].Squares, s.stages)
}

// KeyScale turns a key of package metric into one of a space: (key − shift)·factor.
type KeyScale struct{ Shift, Factor float64 }

// Query returns a query in the space, or false if it is too long.
func (m *Mapper) Query(s *Space, q *metric.Point) ([]float64, KeyScale, bool) {
	if s.Kind.IgnoresShift() {
		_, constant := s.Kind.KeyTerms()
		v, square := m.row(s, &kernel.Rows{Val: q.Val}, q.Size)
		return v, KeyScale{constant, s.Unit * s.Unit}, square <= MaxLength*MaxLength
	}
	perLength := 1 / math.Sqrt(q.Size)
	v := memory.Sized(&m.vector, s.Width+kernel.Lanes)
	kernel.Scale(v[:len(q.Val)], math.Ldexp(perLength, -s.stages/2), q.Val)
	return m.rotate(s), KeyScale{kernel.Dot(q.Val, s.Mean), s.Unit * perLength}, true
}

// rotate pads m.vector and takes it through all the stages.
func (m *Mapper) rotate(s *Space) []float64 {
	v, spare := m.vector[:s.Width], memory.Sized(&m.spare, s.Width)
	clear(v[len(s.Mean):])
	for stage := range s.stages {
		kernel.Butterflies(spare, v, s.signs[signShift*stage:])
		v, spare = spare, v
	}
	return v
}

// roundToBytes writes v as signed bytes within ±limit, and returns their step.
func roundToBytes(dst []byte, v []float64, limit float64) (step float64) {
	const leastStep = 1e-20 // keeps a zero vector finite
	step = kernel.MaxAbs(v)/limit + leastStep
	notes := [1]kernel.Quantized{{Factor: 1 / step}}
	kernel.QuantizeRows(dst, 0, v, len(v), notes[:], limit, 0)
	return step
}
