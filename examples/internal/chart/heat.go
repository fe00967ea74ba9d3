package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/highdim-go/highdim/examples/internal/printable"
)

// HeatMap shows a matrix, first row on top, from white to blue beside a colour bar.
type HeatMap struct {
	Values             mat.Matrix
	Rows, Cols         []string // a name for each
	RowLabel, ColLabel string
	Scale              Axis

	// Cell, if set, gives the text in a cell.
	Cell func(v float64) string
}

const (
	barWidth  = 14 // of the colour bar
	tickRoom  = 44 // for the numbers beside it
	barRoom   = 3*gap + barWidth + tickRoom + labelRoom
	nameLimit = 30 // characters
)

// heatLayout places the grid of cells.
type heatLayout struct {
	cell        vg.Length // the side of a cell
	left, below vg.Length // the room for names and labels
	slanted     bool      // the columns' names are too long to lie flat
}

// layout makes the grid about 300 points across, or more if its cells would get too small for a
// line of text.
func (h HeatMap) layout() heatLayout {
	l := heatLayout{
		cell:  vg.Length(max(18, 300/max(len(h.Rows), len(h.Cols)))),
		left:  labelRoom + widest(h.Rows) + gap,
		below: labelRoom + fontSize + 2*gap,
	}
	width := widest(h.Cols)
	if width > l.cell-gap {
		l.slanted = true
		l.below += ceil(width/math.Sqrt2) - gap // a name at 45° is that tall
	}
	return l
}

// widest returns the width of the longest name, as it will be drawn.
func widest(names []string) (width vg.Length) {
	for _, name := range names {
		width = max(width, black(text.XLeft, text.YTop).Width(printable.Short(name, nameLimit)))
	}
	return ceil(width)
}

func (h HeatMap) size() vg.Point {
	l := h.layout()
	return vg.Point{
		X: l.left + l.cell*vg.Length(len(h.Cols)) + barRoom,
		Y: l.below + l.cell*vg.Length(len(h.Rows)),
	}
}

func (h HeatMap) draw(c draw.Canvas) error {
	scale, err := h.Scale.over(mat.DenseCopyOf(h.Values).RawMatrix().Data)
	if err != nil {
		return err
	}
	l := h.layout()
	width, height := l.cell*vg.Length(len(h.Cols)), l.cell*vg.Length(len(h.Rows))
	grid := box(c.Min.X+l.left, c.Min.Y+l.below, width, height)
	for i := range h.Rows {
		for j := range h.Cols {
			x, y := grid.Min.X+l.cell*vg.Length(j), grid.Max.Y-l.cell*vg.Length(i+1)
			h.drawCell(c, box(x, y, l.cell, l.cell), h.Values.At(i, j), scale)
		}
	}
	outline(c, grid)
	h.drawNames(c, grid, l)
	drawBar(c, box(grid.Max.X+3*gap, grid.Min.Y, barWidth, grid.Size().Y), scale)
	return nil
}

func (h HeatMap) drawCell(c draw.Canvas, cell vg.Rectangle, v float64, scale span) {
	depth := scale.position(v)
	c.SetColor(shade(depth))
	c.Fill(cell.Path())
	if h.Cell == nil {
		return
	}
	ink := color.Black
	if depth > 0.65 { // black would not show on so dark a cell
		ink = color.White
	}
	size := min(titleSize, cell.Size().X/2)
	c.FillText(style(size, ink, text.XCenter, text.YCenter), centre(cell), h.Cell(v))
}

// drawNames writes the rows' and columns' names beside the grid, and the two labels beyond them.
func (h HeatMap) drawNames(c draw.Canvas, grid vg.Rectangle, l heatLayout) {
	for i, name := range h.Rows {
		at := vg.Point{X: grid.Min.X - gap, Y: grid.Max.Y - l.cell*(vg.Length(i)+0.5)}
		c.FillText(black(text.XRight, text.YCenter), at, printable.Short(name, nameLimit))
	}
	colStyle := black(text.XCenter, text.YTop)
	if l.slanted {
		colStyle = black(text.XRight, text.YCenter)
		colStyle.Rotation = math.Pi / 4
	}
	for j, name := range h.Cols {
		at := vg.Point{X: grid.Min.X + l.cell*(vg.Length(j)+0.5), Y: grid.Min.Y - gap}
		c.FillText(colStyle, at, printable.Short(name, nameLimit))
	}
	below := vg.Point{X: centre(grid).X, Y: c.Min.Y}
	c.FillText(black(text.XCenter, text.YBottom), below, h.ColLabel)
	upright(c, vg.Point{X: c.Min.X, Y: centre(grid).Y}, h.RowLabel)
}

// drawBar draws the colour scale in strips of one point, with its ticks and label.
func drawBar(c draw.Canvas, bar vg.Rectangle, scale span) {
	height := bar.Size().Y
	for y := vg.Length(0); y < height; y++ {
		c.SetColor(shade(float64(y / (height - 1))))
		c.Fill(box(bar.Min.X, bar.Min.Y+y, barWidth, 1).Path())
	}
	outline(c, bar)
	var labels []string
	for _, tick := range scale.ticks() {
		y := bar.Min.Y + height*vg.Length(scale.position(tick.Value))
		c.StrokeLine2(hairline, bar.Max.X, y, bar.Max.X+3, y)
		c.FillText(black(text.XLeft, text.YCenter), vg.Point{X: bar.Max.X + gap, Y: y}, tick.Label)
		labels = append(labels, tick.Label)
	}
	upright(c, vg.Point{X: bar.Max.X + 2*gap + widest(labels), Y: centre(bar).Y}, scale.Label)
}

// shade runs from white at 0 through a clear blue to navy at 1.
func shade(depth float64) color.Color {
	stops := [][3]float64{{255, 255, 255}, {100, 165, 215}, {5, 45, 110}}
	k := min(int(2*depth), 1) // depth lies between stops k and k+1
	mix := func(channel int) uint8 {
		from, to := stops[k][channel], stops[k+1][channel]
		return uint8(math.Round(from + (to-from)*(2*depth-float64(k))))
	}
	return color.RGBA{R: mix(0), G: mix(1), B: mix(2), A: 255}
}

var hairline = draw.LineStyle{Color: Grey, Width: 0.5}

func outline(c draw.Canvas, r vg.Rectangle) {
	c.SetLineStyle(hairline)
	c.Stroke(r.Path())
}

// upright writes a label that reads upwards, to the right of the point.
func upright(c draw.Canvas, at vg.Point, label string) {
	s := black(text.XCenter, text.YTop)
	s.Rotation = math.Pi / 2
	c.FillText(s, at, label)
}

// box returns the rectangle whose bottom left corner is (x, y).
func box(x, y, width, height vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: vg.Point{X: x, Y: y}, Max: vg.Point{X: x + width, Y: y + height}}
}

func centre(r vg.Rectangle) vg.Point { return r.Min.Add(r.Max).Scale(0.5) }
