package main

import (
	"fmt"
	"image/color"

	"github.com/highdim-go/highdim/examples/internal/chart"
)

// In the figure of time against error, a colour is a method and a shape is a sample size.
var (
	methodColours = []color.Color{chart.Blue, chart.Orange, chart.Green}
	sizeMarks     = []chart.Mark{chart.Triangle, chart.Square, chart.Circle}
	sizeNames     = []string{"d", "d ln d", "10d"}
)

// figure draws each method at its median, since one nearly singular sample can rule a
// mean. The means, which the handout asks for, are crosses. A second panel leaves out
// c = d, whose error flattens the rest.
func (r *sampling) figure(data *songs, trials int) figure {
	runTime := chart.Axis{Label: "run time with the scores (ms)", Include: []float64{0}}
	all := chart.Panel{X: runTime, Y: chart.Axis{Label: "relative test error (log scale)", Log: true}}
	closeUp := chart.Panel{X: runTime, Y: chart.Axis{Label: "relative test error, without c = d"}}

	for m, method := range r.Methods() {
		for size, fits := range method.Sizes {
			series := summarize(methodColours[m], sizeMarks[size], fits.Time, fits.Error)
			all.Series = append(all.Series, series...)
			if size > 0 {
				closeUp.Series = append(closeUp.Series, series...)
			}
		}
	}
	// The fit to all rows has a relative error of 1 by definition.
	full := append(
		summarize(chart.Blue, chart.Ring, r.FullQR, outcomes{1}),
		summarize(chart.Green, chart.Ring, r.FullDefault, outcomes{1})...,
	)
	all.Series = append(all.Series, full...)
	closeUp.Series = append(closeUp.Series, full...)

	return figure{"leverage-time-error.png", chart.Figure{
		Title: fmt.Sprintf("Fits to c sampled rows: run time against test error, %d trials", trials),
		Note:  data.note(),
		Body:  chart.SharedLegend{Panels: chart.Panels{all, closeUp}, Columns: r.legend()},
	}}
}

// summarize returns a mark at the medians with bars between the quartiles, and a cross at
// the means.
func summarize(colour color.Color, mark chart.Mark, times, errors outcomes) []chart.Series {
	median := chart.Point{
		X: times.Median(), XSpread: times.quartiles(),
		Y: errors.Median(), YSpread: errors.quartiles(),
	}
	mean := chart.Point{X: times.Mean(), Y: errors.Mean()}
	return []chart.Series{
		{Color: colour, Mark: mark, Points: []chart.Point{median}},
		{Color: colour, Mark: chart.Cross, Points: []chart.Point{mean}},
	}
}

// legend returns a column each for the colours, the shapes and the statistics.
func (r *sampling) legend() [][]chart.Series {
	colours := []chart.Series{
		{Name: "exact, by QR", Color: methodColours[0], Line: chart.Solid},
		{Name: "approximate: c1 = 1500, c2 = 12", Color: methodColours[1], Line: chart.Solid},
		{Name: "exact, by default (an extra)", Color: methodColours[2], Line: chart.Solid},
	}
	var shapes []chart.Series
	for size, fits := range r.Exact.Sizes {
		name := fmt.Sprintf("c = %s = %d", sizeNames[size], fits.Rows)
		shapes = append(shapes, chart.Series{Name: name, Color: chart.Grey, Mark: sizeMarks[size]})
	}
	shapes = append(shapes,
		chart.Series{Name: "all rows, with no scores", Color: chart.Grey, Mark: chart.Ring})
	statistics := []chart.Series{
		{Name: "median and quartiles", Color: chart.Grey, Line: chart.Solid, Mark: chart.Circle},
		{Name: "mean", Color: chart.Grey, Mark: chart.Cross},
	}
	return [][]chart.Series{colours, shapes, statistics}
}
