package kernel

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

var cellWidths = []int{32, 96, 800}

func TestButterflies(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, width := range cellWidths {
			src, dst := guarded(t, width, 7, rng.NormFloat64), guarded(t, width, 7, rng.NormFloat64)
			signs := guarded(t, width/2, 7, func() float64 { return float64(2*rng.IntN(2) - 1) })
			Butterflies(dst, src, signs)
			for i, sign := range signs {
				require.Equal(t, src[i]+sign*src[width/2+i], dst[2*i])
				require.Equal(t, src[i]-sign*src[width/2+i], dst[2*i+1])
			}
		}
	})
}

// Small integer factors keep the float32 arithmetic of these tests exact.
func smallFactors(rng *rand.Rand) (scale, bias float32) {
	return float32(1 + rng.IntN(2)), float32(rng.IntN(100) - 50)
}

func TestNibbleKeys(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, width := range cellWidths {
			const n = 3 * NibbleRows
			anyByte := func() byte { return byte(rng.Uint32()) }
			tiles := guarded(t, 3*NibbleTileBytes(width), 255, anyByte)
			query := guarded(t, width, 255, anyByte)
			var want [n]float32
			var wantMaxima, maxima [NibbleRows]float32
			for i := range want {
				values, sum := make([]byte, width), 0
				for j := range values {
					values[j] = anyByte() & 15
					sum += int(values[j]) * int(int8(query[j]))
				}
				scale, bias := smallFactors(rng)
				tile := tiles[i/NibbleRows*NibbleTileBytes(width):]
				SetNibbleRow(tile, i%NibbleRows, values, scale, bias)
				want[i] = float32(2*sum-3)*scale + bias
				wantMaxima[i%NibbleRows] = max(wantMaxima[i%NibbleRows], want[i])

				read := make([]byte, width)
				readScale, readBias := NibbleRow(tile, i%NibbleRows, read)
				require.Equal(t, []any{values, scale, bias}, []any{read, readScale, readBias})
			}
			keys := guarded(t, n, 7, rng.Float32)
			NibbleKeys(keys, &maxima, tiles, query, Affine{2, -3})
			require.Equal(t, want[:], keys)
			require.Equal(t, wantMaxima, maxima)
		}
	})
}

func TestBitKeys(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, width := range append(cellWidths, 2048) {
			const n = 3 * BitRows
			anyByte := func() byte { return byte(rng.Uint32()) }
			blocks := guarded(t, 3*BitBlockBytes(width), 255, anyByte)
			tables := guarded(t, 4*width, 255, func() byte { return 64 + anyByte()%64 })
			var want [n]float32
			for i := range want {
				bits, sum := make([]byte, width/8), 0
				for j := range bits {
					bits[j] = anyByte()
					sum += int(tables[32*j+int(bits[j]&15)]) + int(tables[32*j+16+int(bits[j]>>4)])
				}
				scale, bias := smallFactors(rng)
				block := blocks[i/BitRows*BitBlockBytes(width):]
				SetBitRow(block, i%BitRows, bits, scale, bias)
				want[i] = float32(2*sum-3)*scale + bias

				read := make([]byte, width/8)
				readScale, readBias := BitRow(block, i%BitRows, read)
				require.Equal(t, []any{bits, scale, bias}, []any{read, readScale, readBias})
				require.Equal(t, scale, BitScale(block, i%BitRows, width))
			}
			keys, hits := guarded(t, n, 7, rng.Float32), guarded(t, 3, 7, rng.Uint32)
			BitKeys(keys, hits, blocks, nil, tables, Affine{2, -3}, want[0])
			require.Equal(t, want[:], keys)
			for i, key := range want {
				require.Equal(t, key >= want[0], hits[i/BitRows]>>(i%BitRows)&1 == 1)
			}
		}
	})
}
