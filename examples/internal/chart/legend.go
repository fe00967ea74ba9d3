package chart

import (
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	legendRow    = 16 // the height of an entry
	legendSample = 24 // the length of its line
)

// SharedLegend is panels above one legend for them all. Their series need no names.
type SharedLegend struct {
	Panels Panels

	// Columns holds the legend's entries, which need no points.
	Columns [][]Series
}

// legendHeight is that of the longest column.
func (s SharedLegend) legendHeight() (height vg.Length) {
	for _, column := range s.Columns {
		height = max(height, legendHeight(column))
	}
	return height
}

func (s SharedLegend) size() vg.Point {
	return s.Panels.size().Add(vg.Point{Y: s.legendHeight()})
}

func (s SharedLegend) draw(c draw.Canvas) error {
	const indent = 2 * labelRoom // about where the first panel's axes begin
	width := (c.Size().X - indent) / vg.Length(len(s.Columns))
	for i, column := range s.Columns {
		topLeft := vg.Point{X: indent + width*vg.Length(i), Y: s.legendHeight()}
		drawLegend(c, c.Min.Add(topLeft), column)
	}
	return s.Panels.draw(draw.Crop(c, 0, 0, s.legendHeight(), 0))
}

func legendHeight(entries []Series) vg.Length { return gap + legendRow*vg.Length(len(entries)) }

// drawLegend lists the entries downwards, each as its line and mark and then its name.
func drawLegend(c draw.Canvas, topLeft vg.Point, entries []Series) {
	for i, s := range entries {
		x, y := topLeft.X, topLeft.Y-legendRow*(vg.Length(i)+0.5)
		if s.Line != NoLine {
			c.StrokeLine2(s.lineStyle(), x, y, x+legendSample, y)
		}
		s.drawMark(c, vg.Point{X: x + legendSample/2, Y: y})
		c.FillText(black(text.XLeft, text.YCenter), vg.Point{X: x + legendSample + gap, Y: y}, s.Name)
	}
}
