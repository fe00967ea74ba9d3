package chart

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Distances from a point.
const (
	markRadius  = 4  // to the edge of its mark
	labelOffset = 10 // to the edge of its label
)

// sides is the directions in which a label may lie from its point, the best first.
var sides = []vg.Point{
	{Y: 1}, {X: 1}, {X: -1}, {Y: -1},
	{X: 1, Y: -1}, {X: -1, Y: 1}, {X: 1, Y: 1}, {X: -1, Y: -1},
}

// labels writes each point's label at the first place around it that is clear of
// the axes, the labelled points and the labels before it.
type labels []Series

// Plot implements plot.Plotter.
func (l labels) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	var labelled []Point
	var taken []vg.Rectangle
	for _, s := range l {
		for _, pt := range s.Points {
			if pt.Label != "" {
				labelled = append(labelled, pt)
				mark := box(x(pt.X)-markRadius, y(pt.Y)-markRadius, 2*markRadius, 2*markRadius)
				taken = append(taken, mark)
			}
		}
	}
	for _, pt := range labelled {
		taken = placeLabel(c, vg.Point{X: x(pt.X), Y: y(pt.Y)}, pt.Label, taken)
	}
}

// placeLabel writes one label, joined to its point by a line, if some side has room. It
// returns the places that are then taken.
func placeLabel(c draw.Canvas, at vg.Point, label string, taken []vg.Rectangle) []vg.Rectangle {
	ink := style(fontSize-1, color.Black, text.XCenter, text.YCenter)
	width, height := ink.Width(label)+2, ink.Font.Size+2
	for _, side := range sides {
		edge := at.Add(side.Scale(labelOffset))
		// The label touches edge with the side or corner that faces the point.
		room := box(edge.X+(side.X-1)*width/2, edge.Y+(side.Y-1)*height/2, width, height)
		if c.Contains(room.Min) && c.ContainsX(room.Max.X) && !overlaps(room, taken) {
			c.StrokeLines(hairline, []vg.Point{at.Add(side.Scale(markRadius - 1)), edge})
			c.FillText(ink, centre(room), label)
			return append(taken, room)
		}
	}
	return taken
}

func overlaps(a vg.Rectangle, others []vg.Rectangle) bool {
	return slices.ContainsFunc(others, func(b vg.Rectangle) bool {
		return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
	})
}
