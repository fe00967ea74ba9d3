package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/highdim-go/highdim/examples/internal/chart"
	"github.com/highdim-go/highdim/leverage"
)

// figure plots every row's leverage against its residual, and labels the top rows.
func (r *regression) figure(top []int) chart.Figure {
	// Studentized residuals are on one scale for all rows, but an exact fit has none.
	studentized := !slices.ContainsFunc(r.rows, func(row leverage.Influence) bool {
		return !row.FullLeverage && (math.IsNaN(row.Studentized) || math.IsInf(row.Studentized, 0))
	})
	place := func(row leverage.Influence) chart.Point {
		switch {
		case row.FullLeverage:
			return chart.Point{X: 0, Y: 1}
		case studentized:
			return chart.Point{X: row.Studentized, Y: row.Leverage}
		}
		return chart.Point{X: row.Residual, Y: row.Leverage}
	}

	all := chart.Series{Name: "a row", Color: chart.Sky, Mark: chart.Dot}
	left, right, least, most := 0.0, 0.0, 1.0, 0.0
	for _, row := range r.rows {
		p := place(row)
		all.Points = append(all.Points, p)
		left, right, least, most = min(left, p.X), max(right, p.X), min(least, p.Y), max(most, p.Y)
	}
	if len(r.rows) <= 200 {
		all.Mark = chart.Circle
	}
	influential := chart.Series{Name: "the most influential rows, with their lines in the file", Color: chart.Orange, Mark: chart.Circle}
	full := chart.Series{Name: "leverage 1: the fit passes through the row whatever its target", Color: chart.Purple, Mark: chart.Square}
	for _, i := range top {
		p := place(r.rows[i])
		if p.Label = strconv.Itoa(r.table.Lines[i]); r.rows[i].FullLeverage {
			full.Points = append(full.Points, p)
		} else {
			influential.Points = append(influential.Points, p)
		}
	}
	twice := chart.Series{}
	if level := 2 * float64(r.model.Rank) / float64(len(r.rows)); level < 1 {
		twice = chart.Level("twice the mean leverage", level, left, right)
	}

	x, y := chart.Axis{Label: "residual"}, chart.Axis{Label: "leverage", Include: []float64{0}}
	if studentized {
		x.Label = "studentized residual"
	}
	if least > 0 && most > 20*least {
		y = chart.Axis{Label: "leverage (log scale)", Log: true}
	}
	return chart.Figure{
		Title: "Leverage against residual in the fit of column " + r.table.Target,
		Note:  fmt.Sprintf("Data from %s: %d rows, rank %d", r.file, len(r.rows), r.model.Rank),
		Body:  chart.Panels{{X: x, Y: y, Series: []chart.Series{all, twice, full, influential}}},
	}
}
