package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/highdim-go/highdim/examples/internal/chart"
	"github.com/highdim-go/highdim/leverage"
)

// figure has the three usual diagnostic plots. The last labels the top rows.
func (r *regression) figure(top []int) chart.Figure {
	scale := r.residualScale()
	return chart.Figure{
		Title: "Residuals in the fit of column " + r.table.Target,
		Note:  fmt.Sprintf("Data from %s: %d rows, rank %d", r.file, len(r.rows), r.model.Rank),
		Body:  chart.Panels{r.fittedPanel(scale), r.normalPanel(scale), r.leveragePanel(scale, top)},
	}
}

// residualScale is the kind of residual that the plots show.
type residualScale struct{ studentized bool }

// residualScale chooses studentized residuals, which are on one scale for all rows, unless the fit
// is too exact to have them.
func (r *regression) residualScale() residualScale {
	lacksOne := func(row leverage.Influence) bool {
		return !row.FullLeverage && (math.IsNaN(row.Studentized) || math.IsInf(row.Studentized, 0))
	}
	return residualScale{studentized: !slices.ContainsFunc(r.rows, lacksOne)}
}

// of returns a row's residual on the scale. The fit passes through a row of leverage 1.
func (s residualScale) of(row leverage.Influence) float64 {
	switch {
	case row.FullLeverage:
		return 0
	case s.studentized:
		return row.Studentized
	}
	return row.Residual
}

func (s residualScale) axis() chart.Axis {
	if s.studentized {
		return chart.Axis{Label: "studentized residual"}
	}
	return chart.Axis{Label: "residual"}
}

// rowSeries returns a series for every row, with marks that suit their number.
func (r *regression) rowSeries() chart.Series {
	const mostCircles = 200 // more would hide each other
	series := chart.Series{Name: "a row", Color: chart.Sky, Mark: chart.Circle}
	if len(r.rows) > mostCircles {
		series.Mark = chart.Dot
	}
	return series
}

// across returns the least and the greatest x of some points.
func across(points []chart.Point) (left, right float64) {
	left, right = points[0].X, points[0].X
	for _, p := range points {
		left, right = min(left, p.X), max(right, p.X)
	}
	return left, right
}

// fittedPanel shows a curve that the fit misses, or noise that changes with the fitted value.
func (r *regression) fittedPanel(scale residualScale) chart.Panel {
	rows := r.rowSeries()
	for i, row := range r.rows {
		// The fitted value is the target less its residual.
		rows.Add(r.table.Y[i]-row.Residual, scale.of(row))
	}
	left, right := across(rows.Points)
	zero := chart.Level("no residual", 0, left, right)
	return chart.Panel{
		X: chart.Axis{Label: "fitted value"}, Y: scale.axis(), Series: []chart.Series{rows, zero},
	}
}

// normalPanel is a Q-Q plot, in which Gaussian noise lies along the line.
func (r *regression) normalPanel(scale residualScale) chart.Panel {
	residuals := make([]float64, len(r.rows))
	for i, row := range r.rows {
		residuals[i] = scale.of(row)
	}
	slices.Sort(residuals)
	rows := r.rowSeries()
	for rank, residual := range residuals {
		// The half keeps the first and the last quantile finite.
		share := (float64(rank) + 0.5) / float64(len(residuals))
		rows.Add(distuv.UnitNormal.Quantile(share), residual)
	}
	// Only studentized residuals have the standard scale on which the line is y = x.
	var gaussian chart.Series
	if scale.studentized {
		left, right := across(rows.Points)
		gaussian = chart.Series{Name: "Gaussian noise", Color: chart.Grey, Line: chart.Dashed}
		gaussian.Add(left, left)
		gaussian.Add(right, right)
	}
	return chart.Panel{
		X: chart.Axis{Label: "normal quantile"}, Y: scale.axis(), Series: []chart.Series{rows, gaussian},
	}
}

// leveragePanel shows the rows that pull the fit: those far up and far to one side.
func (r *regression) leveragePanel(scale residualScale, top []int) chart.Panel {
	rows := r.rowSeries()
	least, most := 1.0, 0.0
	for _, row := range r.rows {
		rows.Add(scale.of(row), row.Leverage)
		least = min(least, row.Leverage)
		most = max(most, row.Leverage)
	}
	influential := chart.Series{
		Name: "most influential, by line", Color: chart.Orange, Mark: chart.Circle,
	}
	full := chart.Series{Name: "leverage 1, by line", Color: chart.Purple, Mark: chart.Square}
	for _, i := range top {
		p := rows.Points[i]
		p.Label = strconv.Itoa(r.table.Lines[i])
		if r.rows[i].FullLeverage {
			full.Points = append(full.Points, p)
		} else {
			influential.Points = append(influential.Points, p)
		}
	}
	// Leverages add up to the rank, and twice their mean is the usual mark of a high one.
	var twice chart.Series
	if height := 2 * float64(r.model.Rank) / float64(len(r.rows)); height < 1 {
		left, right := across(rows.Points)
		twice = chart.Level("twice the mean leverage", height, left, right)
	}
	y := chart.Axis{Label: "leverage", Include: []float64{0}}
	// On a linear axis a few high leverages would press all the others against zero.
	if least > 0 && most > 20*least {
		y = chart.Axis{Label: "leverage (log scale)", Log: true}
	}
	return chart.Panel{X: scale.axis(), Y: y, Series: []chart.Series{rows, twice, full, influential}}
}
