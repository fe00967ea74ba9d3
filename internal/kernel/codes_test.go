package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// randomQuery returns n bytes that op accepts, padded with zeros as ListCodes needs.
func randomQuery(rng *rand.Rand, op Op, n int) []byte {
	query := make([]byte, RoundUp(n, 64))
	limit := int(QueryLimit())
	for j := range n {
		query[j] = byte(rng.Uint32())
		if op == Times {
			query[j] = byte(max(-limit, min(limit, int(int8(query[j])))))
		}
	}
	return query
}

func plainCodeSum(op Op, row, query []byte) (sum int32) {
	for j, x := range row {
		if op == Least {
			sum += int32(min(x, query[j]))
		} else {
			sum += int32(x) * int32(int8(query[j]))
		}
	}
	return sum
}

func TestListCodes(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, op := range []Op{Times, Least} {
			for _, stride := range []int{4, 60, 64, 68, 260} {
				rows := guarded(t, 50*stride+64, 255, func() byte { return byte(rng.Uint32()) })
				list := guarded(t, 20+ListAhead, -1, func() int32 { return rng.Int32N(50) })
				query := randomQuery(rng, op, stride)
				sums := guarded(t, 20, -1, rng.Int32)
				ListCodes(op, rows, stride, list, query, sums)
				for i, s := range sums {
					require.Equal(t, plainCodeSum(op, rows[int(list[i])*stride:][:stride], query), s)
				}
			}
		}
	})
}

func TestScanCodesReportsEveryHit(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, op := range []Op{Times, Least} {
			for _, stride := range []int{4, 12, 100} {
				const n = 40 * CodeRows
				small := func() float32 { return float32(1 + rng.IntN(2)) } // keeps float32 exact
				rows := guarded(t, n*stride, 255, func() byte { return byte(rng.Uint32()) })
				bounds := guarded(t, n, CodeBound{}, func() CodeBound {
					return CodeBound{small(), small(), small(), small()}
				})
				p := CodePanel{Codes: make([]byte, stride*CodeQueries)}
				var wantSums [n][CodeQueries]int32
				var wantHits [n]uint32
				for l := range CodeQueries {
					query := randomQuery(rng, op, stride)
					p.Set(l, 0, query[:stride], CodeOffset(op, query))
					p.Scale[l] = small()
					p.PerError[l] = small()
					p.PerSize[l] = -small()
					var values [n]float32
					for r, b := range bounds {
						wantSums[r][l] = CodeOffset(op, query) + plainCodeSum(op, rows[r*stride:][:stride], query)
						estimate := float32(wantSums[r][l])*b.Scale*p.Scale[l] + b.Bias
						values[r] = estimate + b.Error*p.PerError[l] + b.Size*p.PerSize[l]
					}
					// Only each query's best rows are hits, so that many tiles have none.
					p.Threshold[l] = slices.Max(values[:])
					for r, v := range values {
						if v == p.Threshold[l] {
							wantHits[r] |= 1 << l
						}
					}
				}
				var gotHits [n]uint32
				out := &guarded(t, 1, CodeTile{}, func() CodeTile { return CodeTile{} })[0]
				for r := 0; r < n; r += CodeRows {
					r += ScanCodes(op, rows[r*stride:], stride, bounds[r:], &p, out)
					if r < n {
						require.Equal(t, wantSums[r:r+CodeRows], out.Sums[:])
						copy(gotHits[r:], out.Hits[:])
					}
				}
				require.Equal(t, wantHits, gotHits)
			}
		}
	})
}
