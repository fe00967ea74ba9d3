// Package chart draws the example programs' figures with gonum/plot: heat maps,
// and panels of lines and points.
//
// A figure takes its size from its contents. As in gonum's canvases, y runs upwards from the
// bottom left corner, and draw.Crop adds its four lengths to the left, right, bottom and top edges.
package chart

import (
	"bytes"
	"fmt"
	"image/color"
	"math"
	"os"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/highdim-go/highdim/examples/internal/printable"
)

// Colours that stay apart under the common kinds of colour blindness.
var (
	Blue   = color.RGBA{R: 0, G: 114, B: 178, A: 255}
	Sky    = color.RGBA{R: 125, G: 185, B: 225, A: 255}
	Orange = color.RGBA{R: 213, G: 94, B: 0, A: 255}
	Green  = color.RGBA{R: 0, G: 158, B: 115, A: 255}
	Purple = color.RGBA{R: 204, G: 121, B: 167, A: 255}
	Grey   = color.RGBA{R: 90, G: 90, B: 90, A: 255}
)

// Lengths are in points.
const (
	dpi       = 144 // two pixels a point, so that whole points have sharp edges
	margin    = 12
	heading   = 44 // the room for the title and the note
	fontSize  = 11
	titleSize = 14
	gap       = 5
	labelRoom = 22 // for an axis's label
)

// Figure is a picture under a title and a note on where its data came from.
type Figure struct {
	Title, Note string
	Body        Body
}

// Body is a [HeatMap], [Panels] or a [SharedLegend].
type Body interface {
	size() vg.Point           // the room that it needs
	draw(c draw.Canvas) error // fails if a value has no place on its axis
}

// Save writes the figure as a PNG file.
func (f Figure) Save(path string) error {
	// Either may hold a user's text, of any length.
	title := printable.Short(f.Title, 120)
	note := printable.Short(f.Note, 160)
	titleStyle := style(titleSize, color.Black, text.XLeft, text.YTop)
	noteStyle := style(fontSize, Grey, text.XLeft, text.YTop)

	size := f.Body.size()
	width := max(size.X, titleStyle.Width(title), noteStyle.Width(note))
	image := vgimg.NewWith(
		vgimg.UseDPI(dpi),
		vgimg.UseWH(ceil(width)+2*margin, ceil(size.Y)+heading+2*margin))
	c := draw.Crop(draw.New(image), margin, -margin, margin, -margin)
	c.FillText(titleStyle, vg.Point{X: c.Min.X, Y: c.Max.Y}, title)
	c.FillText(noteStyle, vg.Point{X: c.Min.X, Y: c.Max.Y - titleSize - 6}, note)
	if err := f.Body.draw(draw.Crop(c, 0, 0, 0, -heading)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}

	// Encoding first leaves no broken file behind a failure.
	var png bytes.Buffer
	if _, err := (vgimg.PngCanvas{Canvas: image}).WriteTo(&png); err != nil {
		return err
	}
	return os.WriteFile(path, png.Bytes(), 0o666)
}

// style returns a style of text in the figures' one typeface. x and y say which point of the text
// is put at the place given.
func style(size vg.Length, c color.Color, x text.XAlignment, y text.YAlignment) text.Style {
	return text.Style{
		Color:   c,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		XAlign:  x,
		YAlign:  y,
		Handler: plot.DefaultTextHandler,
	}
}

// black is the style of ordinary text.
func black(x text.XAlignment, y text.YAlignment) text.Style {
	return style(fontSize, color.Black, x, y)
}

func ceil(l vg.Length) vg.Length { return vg.Length(math.Ceil(float64(l))) }
