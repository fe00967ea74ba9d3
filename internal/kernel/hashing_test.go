package kernel

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRoundShorts(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 50 {
			x := guarded(t, n, 1e99, func() float64 {
				// Quarters, so that half of the doubled values are ties.
				return float64(rng.IntN(4*math.MaxInt16+1)-2*math.MaxInt16) / 4
			})
			got := guarded(t, RoundUp(n, Lanes), 7, func() int16 { return 1 })
			want := make([]int16, RoundUp(n, Lanes))
			for j, v := range x {
				want[j] = int16(math.RoundToEven(2 * v))
			}
			RoundShorts(got, x, 2)
			require.Equal(t, want, got)
		}
	})
}

func TestSigns(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		short := func() int16 { return int16(rng.Uint32()) }
		for _, stride := range []int{2, 6, 34} {
			for n := range 15 {
				rows, planes := guarded(t, n*stride, 9, short), guarded(t, 64*stride, 9, short)
				got := guarded(t, 2*n, 5, func() uint64 { return 0 })
				want := make([]uint64, 2*n)
				for i := range n {
					for p := range 64 {
						var sum int32
						for j := range stride {
							sum += int32(rows[i*stride+j]) * int32(planes[j/2*128+2*p+j%2])
						}
						if sum < 0 {
							want[2*i] |= 1 << p
						}
					}
				}
				Signs(got, 2, rows, stride, planes)
				require.Equal(t, want, got)
			}
		}
	})
}

// differingBytes counts the bytes of query that are not those of sig.
func differingBytes(sig, query []uint64) (count int) {
	for b := range 8 * len(query) {
		if byte((sig[b/8]^query[b/8])>>(b%8*8)) != 0 {
			count++
		}
	}
	return count
}

func TestHammingScanAndDistances(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		const n = SliceRows + 77
		var ball HammingBall
		var hits HammingHits
		for _, words := range []int{1, 4, 15} {
			sigs := guarded(t, n*words, 3, rng.Uint64)
			// The first two rows are as far apart as can be.
			for w := range words {
				sigs[w] = 0
				sigs[words+w] = math.MaxUint64
			}
			origin := make([]uint64, words)
			if words == 4 {
				origin = sigs[3*words:][:words]
			}
			tiles := guarded(t, 2*TileWords(words), math.MaxUint64, func() uint64 { return 0 })
			FillTile(tiles, sigs[:SliceRows*words], origin)
			FillTile(tiles[TileWords(words):], sigs[SliceRows*words:], origin)
			slots := guarded(t, 41, math.MaxInt32, func() int32 { return rng.Int32N(n) })
			for q := range 5 {
				query := sigs[q*words:][:words]
				distances := make([]int, n)
				for i, word := range sigs {
					distances[i/words] += bits.OnesCount64(word ^ query[i%words])
				}
				listed := guarded(t, len(slots), 1, func() uint16 { return 0 })
				bytewise := guarded(t, len(slots), 1, func() uint16 { return 0 })
				ListDistances(listed, sigs, slots, query, false)
				ListDistances(bytewise, sigs, slots, query, true)
				for i, slot := range slots {
					require.EqualValues(t, distances[slot], listed[i])
					require.EqualValues(t, differingBytes(sigs[int(slot)*words:], query), bytewise[i])
				}
				for _, radius := range []int{0, 32*words - 9, 32 * words, 64*words - 1} {
					got, want := map[int32]int{}, map[int32]int{}
					for i, d := range distances {
						if d <= radius {
							want[int32(i)] = d
						}
					}
					ball.Set(query, origin, radius)
					ball.Scan(&hits, tiles)
					for i, row := range hits.Rows {
						got[row] = int(hits.Distances[i])
					}
					require.Len(t, hits.Rows, len(want))
					require.Equal(t, want, got, "%d words, query %d, radius %d", words, q, radius)
				}
			}
		}
	})
}

func BenchmarkHammingScan(b *testing.B) {
	const words, tiles = 4, 8
	rng := rand.New(rand.NewPCG(1, 2))
	hits := new(HammingHits)
	sliced := make([]uint64, tiles*TileWords(words))
	var ball HammingBall
	query := []uint64{rng.Uint64(), rng.Uint64(), rng.Uint64(), rng.Uint64()}
	ball.Set(query, make([]uint64, words), 90)
	for name := range Paths() {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(tiles * SliceRows * words * 8)
			for b.Loop() {
				ball.Scan(hits, sliced)
			}
		})
	}
}
