package main

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/highdim-go/highdim/examples/internal/chart"
)

// outcomes is observed values, such as the results of repeated trials, with their statistics.
type outcomes []float64

// Mean returns their mean.
func (s outcomes) Mean() float64 { return stat.Mean(s, nil) }

// StdDev returns their standard deviation.
func (s outcomes) StdDev() float64 { return stat.StdDev(s, nil) }

// StdErr returns the standard error of their mean.
func (s outcomes) StdErr() float64 { return stat.StdErr(s.StdDev(), float64(len(s))) }

// Median returns the middle one, or the mean of the middle two.
func (s outcomes) Median() float64 { return s.Quantile(0.5) }

// Quantile returns the value at position p·(n − 1) of the sorted outcomes, between two of
// them if need be. gonum's two kinds of quantile do not give the usual median.
func (s outcomes) Quantile(p float64) float64 {
	sorted := slices.Sorted(slices.Values(s))
	position := p * float64(len(s)-1)
	below := int(position)
	above := min(below+1, len(s)-1)
	return sorted[below] + (position-float64(below))*(sorted[above]-sorted[below])
}

// quartiles returns the range of the middle half.
func (s outcomes) quartiles() chart.Interval {
	return chart.Interval{Low: s.Quantile(0.25), High: s.Quantile(0.75)}
}

// meanPoint returns the point (x, mean), with a bar that reaches margin to either side.
func (s outcomes) meanPoint(x, margin float64) chart.Point {
	mean := s.Mean()
	spread := chart.Interval{Low: mean - margin, High: mean + margin}
	return chart.Point{X: x, Y: mean, YSpread: spread}
}
