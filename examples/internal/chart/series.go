package chart

import (
	"image"
	"image/color"

	"gonum.org/v1/plot"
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
	X, Y             float64
	XSpread, YSpread Interval // drawn as bars through the point, unless empty
	Label            string   // written beside it if there is room
}

// Interval is a range of values along one axis.
type Interval struct{ Low, High float64 }

func (i Interval) empty() bool { return i.Low == i.High }

// with returns v and the ends of its interval, which an axis must all cover.
func (i Interval) with(v float64) []float64 {
	if i.empty() {
		return []float64{v}
	}
	return []float64{v, i.Low, i.High}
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
	Ring
	Cross
)

var glyphs = map[Mark]draw.GlyphStyle{
	Dot:      {Shape: draw.CircleGlyph{}, Radius: 1.5},
	Circle:   {Shape: draw.CircleGlyph{}, Radius: 3.5},
	Square:   {Shape: draw.BoxGlyph{}, Radius: 4},
	Triangle: {Shape: draw.PyramidGlyph{}, Radius: 5},
	Ring:     {Shape: draw.RingGlyph{}, Radius: 4.5},
	Cross:    {Shape: draw.CrossGlyph{}, Radius: 4},
}

// Level returns a dashed horizontal line to compare with.
func Level(name string, y, fromX, toX float64) Series {
	ends := []Point{{X: fromX, Y: y}, {X: toX, Y: y}}
	return Series{Name: name, Color: Grey, Line: Dashed, Points: ends}
}

// Add appends a point.
func (s *Series) Add(x, y float64) { s.Points = append(s.Points, Point{X: x, Y: y}) }

// Plot implements plot.Plotter.
func (s Series) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	bar := draw.LineStyle{Color: s.Color, Width: 1}
	// A crowd is thinned to one mark in each square point, which looks the same
	// and bounds the time for any number of rows.
	taken := map[image.Point]bool{}
	var places []vg.Point
	for _, pt := range s.Points {
		at := vg.Point{X: x(pt.X), Y: y(pt.Y)}
		spot := image.Pt(int(at.X), int(at.Y))
		if !taken[spot] {
			taken[spot] = true
			places = append(places, at)
		}
		if !pt.XSpread.empty() {
			c.StrokeLine2(bar, x(pt.XSpread.Low), at.Y, x(pt.XSpread.High), at.Y)
		}
		if !pt.YSpread.empty() {
			c.StrokeLine2(bar, at.X, y(pt.YSpread.Low), at.X, y(pt.YSpread.High))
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
