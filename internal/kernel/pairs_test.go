package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestScanPairs(t *testing.T) {
	const columns = 5
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for trial := range 12 {
			tiles := trial % 4
			value := func() int16 { return int16(rng.IntN(18000) - 9000) }
			panel := guarded(t, tiles*columns*PanelTile, -1, value)
			sums := guarded(t, tiles*PanelTile, -1, value)
			terms := make([]uint64, trial/2)
			for k := range terms {
				terms[k] = PanelTerm(rng.IntN(columns), value())
			}
			want := slices.Clone(sums)
			own := value()
			thresholds := guarded(t, len(sums), -1, value)
			wantHits := make([]uint64, tiles*PairWords)
			for i := range want {
				tile := panel[i/PanelTile*columns*PanelTile:]
				want[i] = PanelSum(Times, tile, i%PanelTile, terms, sums[i])
				thresholds[i] = want[i] + int16(rng.IntN(3)-1)
				if want[i] >= own || want[i] >= thresholds[i] {
					wantHits[i/64] |= 1 << (i % 64)
				}
			}
			hits := guarded(t, len(wantHits), 7, rng.Uint64)
			ScanPairs(hits, panel, columns, terms, sums, thresholds, own)
			require.Equal(t, want, sums)
			require.Equal(t, wantHits, hits)
		}
	})
}
