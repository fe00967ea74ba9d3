package main

import (
	"slices"

	"gonum.org/v1/gonum/stat"
)

// sample is the outcomes of repeated trials.
type sample []float64

// Mean returns their mean.
func (s sample) Mean() float64 { return stat.Mean(s, nil) }

// StdDev returns their standard deviation.
func (s sample) StdDev() float64 { return stat.StdDev(s, nil) }

// StdErr returns the standard error of their mean.
func (s sample) StdErr() float64 { return stat.StdErr(s.StdDev(), float64(len(s))) }

// Median returns the middle one, or the mean of the middle two.
func (s sample) Median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}
