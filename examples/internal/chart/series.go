package chart

import (
	"image"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Series is points of one kind, as marks, a line or both.
type Series struct {
	Name   string // in the legend, if not empty
	Color  color.Color
	Line   Line
	Mark   Mark
	Points []Point
}

// Point is a place in a panel.
type Point struct {
	X, Y  float64
	Error float64 // half the length of a vertical bar
	Label string  // written beside it if there is room
}

// Line is a way to join points.
type Line int

// The lines.
const (
	NoLine Line = iota
	Solid
	Dashed
)

// Mark is a way to show a point.
type Mark int

// The marks. Dot is for crowds.
const (
	NoMark Mark = iota
	Dot
	Circle
	Square
	Triangle
)

var glyphs = map[Mark]draw.GlyphStyle{
	Dot:      {Shape: draw.CircleGlyph{}, Radius: 1.5},
	Circle:   {Shape: draw.CircleGlyph{}, Radius: 3.5},
	Square:   {Shape: draw.BoxGlyph{}, Radius: 4},
	Triangle: {Shape: draw.PyramidGlyph{}, Radius: 5},
}

// Level returns a dashed horizontal line to compare with.
func Level(name string, y, fromX, toX float64) Series {
	return Series{Name: name, Color: Grey, Line: Dashed, Points: []Point{{X: fromX, Y: y}, {X: toX, Y: y}}}
}

// Add appends a point.
func (s *Series) Add(x, y float64) { s.Points = append(s.Points, Point{X: x, Y: y}) }

// Plot implements plot.Plotter.
func (s Series) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	// A crowd is thinned to one mark in each square point, which looks the same
	// and bounds the time for any number of rows.
	taken := map[image.Point]bool{}
	var places []vg.Point
	for _, pt := range s.Points {
		at := vg.Point{X: x(pt.X), Y: y(pt.Y)}
		if spot := image.Pt(int(at.X), int(at.Y)); !taken[spot] {
			taken[spot], places = true, append(places, at)
		}
		if pt.Error > 0 {
			c.StrokeLine2(draw.LineStyle{Color: s.Color, Width: 1}, at.X, y(pt.Y-pt.Error), at.X, y(pt.Y+pt.Error))
		}
	}
	if s.Line != NoLine && len(places) > 1 {
		c.StrokeLines(s.lineStyle(), places)
	}
	for _, at := range places {
		s.drawMark(c, at)
	}
}

func (s Series) lineStyle() draw.LineStyle {
	if s.Line == Dashed {
		return draw.LineStyle{Color: s.Color, Width: 1, Dashes: []vg.Length{5, 3}}
	}
	return draw.LineStyle{Color: s.Color, Width: 1.5}
}

func (s Series) drawMark(c draw.Canvas, at vg.Point) {
	glyph := glyphs[s.Mark]
	glyph.Color = s.Color
	c.DrawGlyphNoClip(glyph, at)
}

// labels writes each point's label at the first place around it that is clear of
// the axes, the labelled points and the labels before it.
type labels []Series

// Plot implements plot.Plotter.
func (l labels) Plot(c draw.Canvas, p *plot.Plot) {
	const reach, leader = 4, 10 // from a point to the edge of its mark, and of its label
	x, y := p.Transforms(&c)
	var labelled []Point
	var taken []vg.Rectangle
	for _, s := range l {
		for _, pt := range s.Points {
			if pt.Label != "" {
				labelled, taken = append(labelled, pt), append(taken, box(x(pt.X)-reach, y(pt.Y)-reach, 2*reach, 2*reach))
			}
		}
	}
	ink := style(fontSize-1, color.Black, text.XCenter, text.YCenter)
	for _, pt := range labelled {
		at, w, h := vg.Point{X: x(pt.X), Y: y(pt.Y)}, ink.Width(pt.Label)+2, ink.Font.Size+2
		for _, side := range []vg.Point{{Y: 1}, {X: 1}, {X: -1}, {Y: -1}, {X: 1, Y: -1}, {X: -1, Y: 1}, {X: 1, Y: 1}, {X: -1, Y: -1}} {
			edge := at.Add(side.Scale(leader))
			room := box(edge.X+(side.X-1)*w/2, edge.Y+(side.Y-1)*h/2, w, h)
			if c.Contains(room.Min) && c.ContainsX(room.Max.X) && !overlaps(room, taken) {
				c.StrokeLines(hairline, []vg.Point{at.Add(side.Scale(reach - 1)), edge})
				c.FillText(ink, centre(room), pt.Label)
				taken = append(taken, room)
				break
			}
		}
	}
}

func overlaps(a vg.Rectangle, others []vg.Rectangle) bool {
	return slices.ContainsFunc(others, func(b vg.Rectangle) bool {
		return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
	})
}
