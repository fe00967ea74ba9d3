package sigindex

import (
	"math/bits"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/collision"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/testkit"
)

func TestTablesFindWhatAScanOfKeysFinds(t *testing.T) {
	rng := testkit.Rand(1)
	code := collision.Code{Words: 2, Tables: 5}
	for _, n := range []int{1, 2, 7, 8, 64, 5000} {
		signatures := make([]uint64, n*code.Words)
		for i := range signatures { // crowded, and at the directory's end
			signatures[i] = ^(rng.Uint64() & rng.Uint64() & rng.Uint64())
		}
		built, err := NewTables(t.Context(), &code, signatures)
		require.NoError(t, err)
		for range 60 {
			step := collision.Step{Prefix: 2 + rng.IntN(collision.BitsPerKey-1), Flips: rng.IntN(3)}
			query := []uint64{signatures[rng.IntN(2*n)], signatures[rng.IntN(2*n)]}
			keys := make([]uint32, code.Tables)
			var want []int32
			for table := range keys {
				keys[table] = code.Key(query, table)
				for row := range n {
					differing := code.Key(signatures[row*code.Words:], table) ^ keys[table]
					if bits.OnesCount32(differing>>(collision.KeyBits-step.Prefix)) <= step.Flips {
						want = append(want, int32(row))
					}
				}
			}
			spans := built.Find(nil, keys, step.AppendMasks(nil), step.Prefix, new(Scratch))
			got := built.AppendRows(nil, spans...)
			slices.Sort(got)
			slices.Sort(want)
			require.True(t, slices.Equal(want, got))
		}
	}
}

func TestTilesFindWhatAScanOfSignaturesFinds(t *testing.T) {
	const words, radius = 2, 58
	rng := testkit.Rand(2)
	signatures := make([]uint64, 1000*words)
	for i := range signatures {
		signatures[i] = rng.Uint64()
	}
	built, err := NewTiles(t.Context(), signatures, words)
	require.NoError(t, err)
	query := signatures[:words]
	var want []int32
	for row := range len(signatures) / words {
		distance := bits.OnesCount64(signatures[row*words] ^ query[0])
		distance += bits.OnesCount64(signatures[row*words+1] ^ query[1])
		if distance <= radius {
			want = append(want, int32(row))
		}
	}

	var ball kernel.HammingBall
	var hits kernel.HammingHits
	ball.Set(query, built.Origin, radius)
	ball.Scan(&hits, built.All)
	require.ElementsMatch(t, want, hits.Rows)

	// The sample's tiles count its rows in their own order.
	ball.Scan(&hits, built.Sampled)
	var sampled []int32
	for _, at := range hits.Rows {
		sampled = append(sampled, built.Sample[at])
	}
	want = slices.DeleteFunc(want, func(row int32) bool { return !slices.Contains(built.Sample, row) })
	require.NotEmpty(t, want)
	require.ElementsMatch(t, want, sampled)
}
