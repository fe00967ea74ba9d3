package chart

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Panels are drawn side by side.
type Panels []Panel

// Panel is a pair of axes. Its legend lies below it, where it hides nothing.
type Panel struct {
	X, Y   Axis
	Series []Series
}

const legendRow = 16

func (ps Panels) legendHeight() (height vg.Length) {
	for _, p := range ps {
		height = max(height, gap+legendRow*vg.Length(len(p.named())))
	}
	return height
}

func (ps Panels) size() vg.Point {
	return vg.Point{X: max(540, 370*vg.Length(len(ps))), Y: 310 + ps.legendHeight()}
}

func (ps Panels) draw(c draw.Canvas) error {
	tiles := draw.Tiles{Rows: 1, Cols: len(ps), PadX: 24}
	for i, panel := range ps {
		p, err := panel.plot()
		if err != nil {
			return err
		}
		// The labels are drawn here, as gonum's shrink a logarithmic axis.
		tile := draw.Crop(tiles.At(c, i, 0), 0, 0, ps.legendHeight(), 0)
		axes := draw.Crop(tile, labelRoom, 0, labelRoom, -2*gap)
		p.Draw(axes)
		data := p.DataCanvas(axes)
		c.FillText(black(text.XCenter, text.YBottom), vg.Point{X: data.Center().X, Y: tile.Min.Y + gap}, panel.X.Label)
		upright(c, vg.Point{X: tile.Min.X, Y: data.Center().Y}, panel.Y.Label)
		panel.drawLegend(c, vg.Point{X: data.Min.X, Y: tile.Min.Y - gap})
	}
	return nil
}

func (p Panel) plot() (*plot.Plot, error) {
	out := plot.New()
	faint := draw.LineStyle{Color: color.Gray{Y: 228}, Width: 0.5}
	out.Add(&plotter.Grid{Vertical: faint, Horizontal: faint})
	var xs, ys []float64
	for _, s := range p.Series {
		out.Add(s)
		for _, pt := range s.Points {
			xs, ys = append(xs, pt.X), append(ys, pt.Y-pt.Error, pt.Y+pt.Error)
		}
	}
	out.Add(labels(p.Series))
	if err := p.X.set(&out.X, xs); err != nil {
		return nil, err
	}
	return out, p.Y.set(&out.Y, ys)
}

func (a Axis) set(to *plot.Axis, values []float64) error {
	s, err := a.over(values)
	if err != nil {
		return err
	}
	s = s.padded()
	to.Min, to.Max, to.Scale, to.Tick.Marker = s.lo, s.hi, s.scale(), s.ticks()
	to.Padding, to.Tick.Length, to.Tick.Label.Font = 0, 4, black(text.XLeft, text.YTop).Font
	return nil
}

// named returns the series that the legend lists.
func (p Panel) named() (named []Series) {
	for _, s := range p.Series {
		if s.Name != "" && len(s.Points) > 0 {
			named = append(named, s)
		}
	}
	return named
}

func (p Panel) drawLegend(c draw.Canvas, topLeft vg.Point) {
	const sample = 24
	for i, s := range p.named() {
		x, y := topLeft.X, topLeft.Y-legendRow*(vg.Length(i)+0.5)
		if s.Line != NoLine {
			c.StrokeLine2(s.lineStyle(), x, y, x+sample, y)
		}
		s.drawMark(c, vg.Point{X: x + sample/2, Y: y})
		c.FillText(black(text.XLeft, text.YCenter), vg.Point{X: x + sample + gap, Y: y}, s.Name)
	}
}
