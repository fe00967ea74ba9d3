package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// plainAdd16 is the arithmetic of the 16-bit routines, in floating point.
func plainAdd16(op Op, sum, x, weight int16) int16 {
	if op == Least {
		return int16(math.Min(math.MaxInt16, float64(sum)+math.Min(float64(x), float64(weight))))
	}
	return sum + int16(math.Floor(float64(x)*float64(weight)/32768+0.5))
}

func TestScanPanelReportsEveryHit(t *testing.T) {
	const tiles, columns = 9, 7
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for trial := range 24 {
			op := Op(trial%2 == 1)
			terms := trial / 2
			value := func() int16 {
				if op == Least {
					return int16(rng.IntN(9000))
				}
				return int16(rng.IntN(18000) - 9000)
			}
			whole := func() float32 { return float32(rng.IntN(9000)) }
			panel := guarded(t, tiles*columns*PanelTile, -1, value)
			sums := guarded(t, tiles*PanelTile, -1, value)
			u := guarded(t, tiles*PanelLanes, -1, whole)
			v := guarded(t, tiles*PanelLanes, -1, whole)
			want := slices.Clone(sums)
			packed := make([]uint64, terms)
			for k := range packed {
				c := rng.IntN(columns)
				w := value()
				packed[k] = PanelTerm(c, w)
				for i, s := range want {
					want[i] = plainAdd16(op, s, panel[(i/PanelTile*columns+c)*PanelTile+i%PanelTile], w)
				}
			}
			require.Equal(t, want[5], PanelSum(op, panel, 5, packed, sums[5]))
			// Thresholds among the sums, below them all, and above them all.
			limits := []PanelThresholds{{9000, 4, -1}, {-1e30, 0, 0}, {1e30, 0, 0}}[trial%3]
			var wantHits, gotHits [tiles]PanelHits
			for i, s := range want {
				l := i/PanelTile*PanelLanes + i%PanelLanes
				if float32(s) >= min(32767, limits[0]+limits[1]*u[l]+limits[2]*v[l]) {
					wantHits[i/PanelTile][i%PanelTile/PanelLanes] |= 1 << (i % PanelLanes)
				}
			}
			for at := 0; at < tiles; at++ {
				var hits PanelHits
				at += ScanPanel(op, panel[at*columns*PanelTile:], columns, packed, sums[at*PanelTile:],
					u[at*PanelLanes:], v[at*PanelLanes:], &limits, &hits)
				if at < tiles {
					gotHits[at] = hits
					require.Equal(t, want[at*PanelTile:][:PanelTile], sums[at*PanelTile:][:PanelTile])
				}
			}
			require.Equal(t, wantHits, gotHits)
		}
	})
}

func TestAddPostings(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 70 {
			op := Op(n%2 == 1)
			weight := int16(rng.IntN(32768))
			value := func() int16 { return int16(rng.IntN(32768)) }
			if op == Times {
				weight *= int16(1 - n%4) // n is even, so that is 1 or -1
				value = func() int16 { return int16(rng.Uint32()) }
			}
			sums := guarded(t, PostingRows, -1, value)
			postings := guarded(t, n+PostingPad, 0, func() uint32 {
				// Four positions, with both ends among them, so that many postings share a sum.
				return uint32(value())<<16 | rng.Uint32N(4)*(PostingRows-1)/3
			})
			want := slices.Clone(sums)
			for _, e := range postings[:n] {
				position := uint16(e)
				want[position] = plainAdd16(op, want[position], int16(e>>16), weight)
			}
			AddPostings(op, (*[PostingRows]int16)(sums), postings[:n], weight)
			require.Equal(t, want, sums)
		}
	})
}

func TestCombineColumns(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 12 {
			op := Op(n%2 == 1)
			tile := guarded(t, 5*ColumnTile, 1e99, rng.Float64)
			weights := guarded(t, n, 1e99, rng.Float64)
			columns := guarded(t, n, -1, func() int32 { return rng.Int32N(5) })
			dst := guarded(t, ColumnTile, 1e99, rng.Float64)
			CombineColumns(op, (*[ColumnTile]float64)(dst), tile, columns, weights)
			for i, got := range dst {
				want := 0.0
				for k, c := range columns {
					x := tile[int(c)*ColumnTile+i]
					if op == Least {
						want += math.Min(x, weights[k])
					} else {
						want += x * weights[k]
					}
				}
				require.InDelta(t, want, got, 1e-14)
			}
		}
	})
}
