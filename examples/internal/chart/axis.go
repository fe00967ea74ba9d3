package chart

import (
	"fmt"
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

// Axis is a direction of a [Panel], or the colour scale of a [HeatMap].
type Axis struct {
	Label   string
	Log     bool
	Include []float64 // values that the range covers besides the data
	Ticks   []float64 // nil chooses round numbers
}

// span is an axis with its range.
type span struct {
	Axis
	lo, hi float64
}

// over returns the least range, of positive length, that holds the values.
func (a Axis) over(values []float64) (span, error) {
	s := span{Axis: a, lo: math.Inf(1), hi: math.Inf(-1)}
	for _, list := range [][]float64{values, a.Include} {
		for _, v := range list {
			if math.IsNaN(v) || math.IsInf(v, 0) || a.Log && v <= 0 {
				return s, fmt.Errorf("%v has no place on the axis %q", v, a.Label)
			}
			s.lo = min(s.lo, v)
			s.hi = max(s.hi, v)
		}
	}
	size := max(-s.lo, s.hi) // the largest magnitude
	switch {
	case s.lo > s.hi:
		return s, fmt.Errorf("the axis %q has no values", a.Label)
	case size == 0:
		s.hi = 1
	case s.hi-s.lo < 1e-5*size: // the ticks' labels could not tell such values apart
		s.lo, s.hi = s.lo-size/10, s.hi+size/10
	}
	return s, nil
}

// padded widens the range, so that points at its ends are drawn whole.
func (s span) padded() span {
	const share = 0.05
	if s.Log {
		factor := math.Pow(s.hi/s.lo, share)
		s.lo, s.hi = s.lo/factor, s.hi*factor
	} else {
		room := share * (s.hi - s.lo)
		s.lo, s.hi = s.lo-room, s.hi+room
	}
	return s
}

// scale returns gonum's mapping of values to positions.
func (s span) scale() plot.Normalizer {
	if s.Log {
		return plot.LogScale{}
	}
	return plot.LinearScale{}
}

// position maps the range to [0, 1].
func (s span) position(v float64) float64 { return s.scale().Normalize(s.lo, s.hi, v) }

// ticks returns labelled ticks. gonum's own leave a short logarithmic axis bare.
func (s span) ticks() plot.ConstantTicks {
	values := s.Ticks
	switch {
	case values != nil: // the caller chose them
	case s.Log && s.hi > 5*s.lo:
		values = logSteps(s.lo, s.hi)
	default:
		values = linearSteps(s.lo, s.hi)
	}
	var ticks plot.ConstantTicks
	for _, v := range values {
		if v >= s.lo && v <= s.hi {
			label := strconv.FormatFloat(v, 'g', 7, 64)
			ticks = append(ticks, plot.Tick{Value: v, Label: label})
		}
	}
	return ticks
}

// linearSteps covers [lo, hi] in two to eight steps of 1, 2 or 5 times a power of 10.
func linearSteps(lo, hi float64) (values []float64) {
	least := (hi - lo) / 8   // the shortest step allowed
	if max(-lo, hi) >= 1e5 { // labels of six digits would run into each other
		least = (hi - lo) / 6
	}
	unit := math.Pow(10, math.Floor(math.Log10(least)))
	step := 10 * unit
	for _, m := range []float64{5, 2, 1} {
		if m*unit >= least {
			step = m * unit
		}
	}
	// A few too many, from below lo on. ticks drops those outside the range.
	for i := range 11 {
		values = append(values, (math.Floor(lo/step)+float64(i))*step)
	}
	return values
}

// logSteps covers [lo, hi] by powers of 10, with their doubles and halves if they are few.
func logSteps(lo, hi float64) (values []float64) {
	first, last := int(math.Floor(math.Log10(lo))), int(math.Ceil(math.Log10(hi)))
	step := 1 + (last-first)/10 // at most about ten ticks
	for e := first; e <= last; e += step {
		v := math.Pow10(e)
		values = append(values, v)
		if last-first <= 4 {
			values = append(values, 2*v, 5*v)
		}
	}
	return values
}
