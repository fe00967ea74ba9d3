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

// legendHeight is that of the longest legend, so that the panels line up.
func (ps Panels) legendHeight() (height vg.Length) {
	for _, p := range ps {
		height = max(height, legendHeight(p.named()))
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
		below := vg.Point{X: data.Center().X, Y: tile.Min.Y + gap}
		c.FillText(black(text.XCenter, text.YBottom), below, panel.X.Label)
		upright(c, vg.Point{X: tile.Min.X, Y: data.Center().Y}, panel.Y.Label)
		drawLegend(c, vg.Point{X: data.Min.X, Y: tile.Min.Y - gap}, panel.named())
	}
	return nil
}

// plot returns the grid, the series and the ticks, without the axes' labels.
func (p Panel) plot() (*plot.Plot, error) {
	out := plot.New()
	faint := draw.LineStyle{Color: color.Gray{Y: 228}, Width: 0.5}
	out.Add(&plotter.Grid{Vertical: faint, Horizontal: faint})
	var xs, ys []float64
	for _, s := range p.Series {
		out.Add(s)
		for _, pt := range s.Points {
			xs = append(xs, pt.XSpread.with(pt.X)...)
			ys = append(ys, pt.YSpread.with(pt.Y)...)
		}
	}
	out.Add(labels(p.Series))
	if err := p.X.set(&out.X, xs); err != nil {
		return nil, err
	}
	return out, p.Y.set(&out.Y, ys)
}

// set makes one of gonum's axes cover the values.
func (a Axis) set(to *plot.Axis, values []float64) error {
	s, err := a.over(values)
	if err != nil {
		return err
	}
	s = s.padded()
	to.Min, to.Max = s.lo, s.hi
	to.Scale = s.scale()
	to.Padding = 0 // the range has its own
	to.Tick.Marker = s.ticks()
	to.Tick.Length = 4
	to.Tick.Label.Font = black(text.XLeft, text.YTop).Font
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
