package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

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
					x := float64(panel[(i/PanelTile*columns+c)*PanelTile+i%PanelTile])
					if op == Least {
						want[i] = int16(math.Min(32767, float64(s)+math.Min(x, float64(w))))
					} else {
						want[i] += int16(math.Floor(x*float64(w)/32768 + 0.5))
					}
				}
			}
			require.Equal(t, want[5], PanelSum(op, panel, 5, packed, sums[5]))
			bar := []PanelThresholds{{9000, 4, -1}, {-1e30, 0, 0}, {1e30, 0, 0}}[trial%3]
			var wantHits, gotHits [tiles]PanelHits
			for i, s := range want {
				l := i/PanelTile*PanelLanes + i%PanelLanes
				if float32(s) >= min(32767, bar[0]+bar[1]*u[l]+bar[2]*v[l]) {
					wantHits[i/PanelTile][i%PanelTile/PanelLanes] |= 1 << (i % PanelLanes)
				}
			}
			for at := 0; at < tiles; at++ {
				var hits PanelHits
				at += ScanPanel(
					op,
					panel[at*columns*PanelTile:],
					columns,
					packed,
					sums[at*PanelTile:],
					u[at*PanelLanes:],
					v[at*PanelLanes:],
					&bar,
					&hits,
				)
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
				weight = weight * int16(1-n%4)
				value = func() int16 { return int16(rng.Uint32()) }
			}
			sums := guarded(t, PostingRows, -1, value)
			postings := guarded(
				t,
				n+PostingPad,
				0,
				func() uint32 { return uint32(value())<<16 | rng.Uint32N(4)*(PostingRows-1)/3 },
			)
			want := slices.Clone(sums)
			for _, e := range postings[:n] {
				x, at := float64(int16(e>>16)), uint16(e)
				if op == Least {
					want[at] = int16(math.Min(32767, float64(want[at])+math.Min(x, float64(weight))))
				} else {
					want[at] += int16(math.Floor(x*float64(weight)/32768 + 0.5))
				}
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
