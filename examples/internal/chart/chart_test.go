package chart

import (
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
)

func render(t *testing.T, body Body) image.Image {
	t.Helper()
	path := filepath.Join(t.TempDir(), "figure.png")
	require.NoError(t, Figure{Title: "title", Note: "note", Body: body}.Save(path))
	f, err := os.Open(path)
	require.NoError(t, err)
	picture, err := png.Decode(f)
	require.NoError(t, err)
	require.NoError(t, f.Close())
	return picture
}

// middle returns the mean position of the pixels of one colour, with y downwards.
func middle(t *testing.T, picture image.Image, c color.Color) image.Point {
	t.Helper()
	var sum image.Point
	pixels := 0
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if color.RGBAModel.Convert(picture.At(x, y)) == c {
				sum = sum.Add(image.Pt(x, y))
				pixels++
			}
		}
	}
	require.Positive(t, pixels)
	return sum.Div(pixels)
}

func TestHeatMapIsLaidOutAsItsMatrix(t *testing.T) {
	names := []string{"a", "b"}
	values := mat.NewDense(2, 2, []float64{0, 4, 2, 0})
	picture := render(t, HeatMap{Values: values, Rows: names, Cols: names})
	topRight, bottomLeft := middle(t, picture, shade(1)), middle(t, picture, shade(0.5))
	assert.Greater(t, topRight.X, bottomLeft.X+200)
	assert.Less(t, topRight.Y, bottomLeft.Y-200)
	assert.Equal(t, color.RGBA{R: 255, G: 255, B: 255, A: 255}, shade(0))
}

func TestPointsLieWhereTheAxesSay(t *testing.T) {
	point := func(c color.Color, v float64) Series {
		return Series{Color: c, Mark: Square, Points: []Point{{X: v, Y: v}}}
	}
	series := []Series{point(Blue, 1), point(Orange, 10), point(Green, 100)}
	picture := render(t, Panels{{Y: Axis{Log: true}, Series: series}})
	a, b, c := middle(t, picture, Blue), middle(t, picture, Orange), middle(t, picture, Green)
	assert.Less(t, c.Y, a.Y)
	assert.InDelta(t, 0.5, float64(b.Y-a.Y)/float64(c.Y-a.Y), 0.01)
	assert.InDelta(t, 9.0/99, float64(b.X-a.X)/float64(c.X-a.X), 0.01)
}

func TestASharedLegendLiesBelowThePanels(t *testing.T) {
	low := Series{Color: Blue, Mark: Square, Points: []Point{{Y: 1, YSpread: Interval{1, 9}}}}
	picture := render(t, SharedLegend{
		Panels:  Panels{{Series: []Series{low}}},
		Columns: [][]Series{{{Color: Orange, Mark: Square}}, {{Color: Green, Mark: Square}}},
	})
	first, second := middle(t, picture, Orange), middle(t, picture, Green)
	assert.Greater(t, first.Y, middle(t, picture, Blue).Y)
	assert.Equal(t, first.Y, second.Y)
	assert.Greater(t, second.X, first.X+200)
}

func TestEveryRangeGetsDistinctTicks(t *testing.T) {
	for _, values := range [][]float64{
		{0}, {3}, {-3}, {0.99, 1}, {1, 1 + 1e-15}, {1, 1.0001},
		{1.1, 5.6}, {3, 70}, {1e-30, 1}, {-1e200, 1e200},
	} {
		for _, log := range []bool{false, values[0] > 0} {
			s, err := Axis{Log: log}.over(values)
			require.NoError(t, err)
			labels := map[string]bool{}
			for _, tick := range s.ticks() {
				labels[tick.Label] = true
			}
			assert.Len(t, labels, len(s.ticks()), "%v", values)
			assert.True(t, len(labels) >= 2 && len(labels) <= 13, "%v has the ticks %v", values, labels)
		}
	}
}

func TestValuesWithoutAPlaceAreErrors(t *testing.T) {
	path := filepath.Join(t.TempDir(), "figure.png")
	for _, v := range []float64{math.NaN(), math.Inf(1), 0} {
		axis := Axis{Label: "size", Log: true}
		names := []string{"a"}
		for _, body := range []Body{
			Panels{{Y: axis, Series: []Series{{Points: []Point{{Y: v}}}}}},
			HeatMap{Values: mat.NewDense(1, 1, []float64{v}), Rows: names, Cols: names, Scale: axis},
		} {
			assert.ErrorContains(t, Figure{Body: body}.Save(path), `no place on the axis "size"`)
		}
	}
	assert.NoFileExists(t, path)
}
