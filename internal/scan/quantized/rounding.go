package quantized

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/store"
)

// frame is what rows and queries are rounded against. The bounds hold for any frame, and a
// good one makes them tight.
type frame struct {
	centre     []float64 // zeros under Jaccard
	centreNorm float64   // ‖centre‖
	unit       float64   // the step under Jaccard
}

func newFrame(centre []float64, unit float64) *frame {
	return &frame{centre: centre, centreNorm: math.Sqrt(kernel.Dot(centre, centre)), unit: unit}
}

// equal reports whether a query that is rounded for one frame serves for the other.
func (f *frame) equal(other *frame) bool {
	return f.unit == other.unit && slices.Equal(f.centre, other.centre)
}

const (
	// A row of the sample is ignored if its size is this many times the median.
	farSize = 100

	// A centre serves another segment if it adds at most this share to the mean squared norm of
	// that segment's centred rows, and so a twentieth to the width of their bounds.
	sharedCentreLoss = 0.1
)

// fitFrame chooses the centre or the unit from a sample of a segment. The centre is the mean of the
// scaled rows, or that of other if it is nearly as good. The unit makes the sample's largest value
// the largest byte; a larger one is clipped, which the bounds count as taken off.
func fitFrame(kind metric.Kind, seg *store.Segment, other *Codes) *frame {
	sample := scan.Sample(seg, 0, seg.Len())
	// A few giant rows would pull the centre away from all the others, or make the unit coarse.
	if !kind.IgnoresLength() && len(sample) > 0 {
		limit := farSize * scan.SizeQuantile(seg, sample, 0.5)
		sample = slices.DeleteFunc(sample, func(slot int) bool { return seg.Sizes[slot] > limit })
	}
	var buf []float64
	mean := make([]float64, seg.Rows.Cols)
	if kind.UsesMinima() {
		largest := 0.0
		for _, slot := range sample {
			largest = max(largest, kernel.MaxAbs(seg.Rows.Row(slot, &buf).Val))
		}
		return newFrame(mean, max(tiny, min(huge, largest/math.MaxUint8)))
	}

	weight := 1 / float64(len(sample))
	for _, slot := range sample {
		kernel.Axpy(weight*kind.ScaleFactor(seg.Sizes[slot]), seg.Rows.Row(slot, &buf).Val, mean)
	}
	if other == nil {
		return newFrame(mean, 0)
	}
	// About a centre c, the mean squared norm is spread + ‖mean − c‖². kernel.Distance is
	// squared.
	spread := 0.0
	scaled := make([]float64, len(mean))
	for _, slot := range sample {
		kernel.Scale(scaled, kind.ScaleFactor(seg.Sizes[slot]), seg.Rows.Row(slot, &buf).Val)
		spread += weight * kernel.Distance(scaled, mean)
	}
	if kernel.Distance(mean, other.frame.centre) <= sharedCentreLoss*spread {
		return other.frame
	}
	return newFrame(mean, 0)
}

// rounder is memory for rounding a run of vectors, and what it finds about each.
type rounder struct {
	values  []float64          // the vectors, as they are about to be rounded
	bytes   []byte             // and afterwards
	centred []kernel.Centred   // each one's squared norm and largest magnitude
	errors  []kernel.Quantized // each one's steps per unit, and its rounding errors in steps
}

var rounders memory.Pool[rounder]

// centre returns rows with the given sizes, scaled and less the centre, and sets r.centred. The
// result is valid until the rounder's next use.
func (r *rounder) centre(kind metric.Kind, f *frame, rows *kernel.Rows, sizes []float64) []float64 {
	centred := memory.Sized(&r.centred, len(sizes))
	for i, size := range sizes {
		centred[i].Factor = kind.ScaleFactor(size)
	}
	n := len(sizes) * len(f.centre)
	kernel.CentreRows(memory.Sized(&r.values, n+kernel.Lanes), rows, f.centre, centred)
	return r.values[:n]
}

// centreQuery returns the vector a of a query, and sets r.centred for it.
func (r *rounder) centreQuery(kind metric.Kind, f *frame, q *metric.Point) []float64 {
	if kind.IgnoresShift() {
		return r.centre(kind, f, &kernel.Rows{Val: q.Val}, []float64{q.Size})
	}
	// Under Dot the query is not centred, and its size is its squared norm.
	r.centred = append(r.centred[:0], kernel.Centred{Squares: q.Size, Largest: kernel.MaxAbs(q.Val)})
	return q.Val
}

// round writes the vectors that r.centred describes to dst. Each has its own step, which takes
// its largest value to limit, and offset is added to every byte.
func (r *rounder) round(dst []byte, stride int, values []float64, limit, offset float64) {
	errors := memory.Sized(&r.errors, len(r.centred))
	for i := range errors {
		// tiny keeps the factor finite for a vector that equals the centre.
		errors[i].Factor = limit / (r.centred[i].Largest + tiny*limit)
	}
	kernel.QuantizeRows(dst, stride, values, len(values)/len(errors), errors, limit, offset)
}

// roundedVector describes a vector v that was rounded to ṽ.
type roundedVector struct {
	scale    float64 // the step
	norm     float64 // ‖v‖
	residual float64 // at least ‖v − ṽ‖
}

// rounded describes vector i of the last call of round.
func (r *rounder) rounded(i int) roundedVector {
	scale := 1 / r.errors[i].Factor
	norm := math.Sqrt(r.centred[i].Squares) + tiny
	// The errors were summed in steps. The padding covers the rounding of the factors and of the test
	// in float32, which is relative to the norm as well as to the residual.
	residual := scale*math.Sqrt(r.errors[i].Squares)*(1+metric.Slop) + metric.Slop*norm + tiny
	return roundedVector{scale, norm, residual}
}

// roundToUnit is round for n vectors under Jaccard.
func (r *rounder) roundToUnit(dst []byte, stride int, values []float64, n int, unit float64) {
	for i := range memory.Sized(&r.errors, n) {
		r.errors[i].Factor = 1 / unit
	}
	kernel.QuantizeRows(dst, stride, values, len(values)/n, r.errors, math.MaxUint8, 0)
}

// unitErrors bounds what roundToUnit took off and added to vector i, which has this size.
func (r *rounder) unitErrors(i int, size, unit float64) (takenOff, added float64) {
	e := &r.errors[i]
	pad := metric.Slop*(size+e.Below*unit) + tiny
	return e.Above*unit + pad, e.Below*unit + pad
}
