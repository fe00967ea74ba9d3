package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// rowsInBothForms views the same values as float64 and as float32.
func rowsInBothForms(values []float64, stride int) []*Rows {
	narrow := make([]float32, len(values))
	for i, v := range values {
		narrow[i] = float32(v)
	}
	return []*Rows{{Val: values, Stride: stride}, {Val32: narrow, Stride: stride}}
}

func TestShortProductsAreExact(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		const cols, stride, offset = ShortCols - 3, MostShortLines * Lanes, 5000
		origin := slices.Repeat([]float64{offset}, cols)
		for _, lines := range []int{1, 6, MostShortLines} {
			x := make([]float64, 2*lines*cols)
			for k := range x {
				x[k] = offset - ShortLimit // every seventh column has the largest sums there are
				if k%cols%7 != 0 {
					x[k] += float64(rng.IntN(2 * ShortLimit))
				}
			}
			want := slices.Repeat([]float64{0.5}, ShortRows*ShortCols)
			for row := range slices.Chunk(x, cols) {
				for i, left := range row[ShortRows:][:ShortRows] {
					for j, right := range row {
						want[i*ShortCols+j] += (left - offset) * (right - offset)
					}
				}
			}
			for precision := range 2 {
				strips := guarded(t, 3*stride, 1, rng.Uint32)
				for line := range lines {
					pair := rowsInBothForms(x[2*line*cols:][:2*cols], cols)[precision]
					require.True(t, PackShorts(strips[line*Lanes:], stride, pair, origin))
				}
				got := guarded(t, len(want), 1e99, func() float64 { return 0.5 })
				AddShortProducts(got, ShortCols, strips[ShortRows:], strips, stride, lines)
				require.Equal(t, want, got)
			}
		}
	})
}

func TestPackShortsRefusesOtherValues(t *testing.T) {
	eachPath(t, func(t *testing.T, _ *rand.Rand) {
		const cols = Lanes + 3
		others := []float64{0.5, 1e-30, ShortLimit, -ShortLimit - 1, 1 << 32, math.Inf(1), math.NaN()}
		for _, other := range others {
			for place := range 2 * cols {
				x := make([]float64, 2*cols)
				x[place] = other
				for _, pair := range rowsInBothForms(x, cols) {
					fits := PackShorts(make([]uint32, 2*Lanes), Lanes, pair, make([]float64, cols))
					require.False(t, fits, "%v at %d", other, place)
				}
			}
		}
	})
}
