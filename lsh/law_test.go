package lsh

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
)

// tailBySum adds up the chances of more than h successes.
func tailBySum(h, n int, p float64) (sum float64) {
	for i := h + 1; i <= n; i++ {
		sum += math.Exp(combin.LogGeneralizedBinomial(float64(n), float64(i)) + float64(i)*math.Log(p) + float64(n-i)*math.Log1p(-p))
	}
	return sum
}

func TestEachStageKeepsToHalfTheRisk(t *testing.T) {
	for _, c := range []code{{words: 4, tables: 10, slack: 0.001}, {words: 8, tables: 12, bytewise: true, slack: 1e-5}} {
		differ := func(score float64) float64 {
			if c.bytewise {
				return 1 - score + c.slack
			}
			return math.Acos(score)/math.Pi + c.slack
		}
		for _, recall := range []float64{0.1, 0.95, 1 - 1e-9} {
			l, risk := newLaw(&c, recall), (1-recall)/2*(1+1e-6)
			for score := 1.0; score > 0.02; score -= 0.013 {
				h := l.cutoff(score)
				require.LessOrEqual(t, tailBySum(h, c.symbols(), differ(score)), risk)
				require.True(t, h == 0 || tailBySum(h-1, c.symbols(), differ(score)) > 0.99*risk, "the radius is the least")
			}
			for _, s := range slices.Concat(l.ladders...) {
				symbols := s.prefix
				if c.bytewise {
					symbols = slices.Index(bytePrefix[:], s.prefix)
				}
				require.LessOrEqual(t, math.Pow(tailBySum(s.radius, symbols, differ(s.reach)), float64(c.tables)), risk)
				require.Len(t, s.flips(nil), s.probes)
			}
		}
	}
}

func TestEachStepContainsTheOneBefore(t *testing.T) {
	for _, c := range []code{{}, {bytewise: true}} {
		for size := range 33 {
			ladder := c.ladder(size)
			for i, after := range ladder[1:] {
				// The symbols that only the later step reads may all differ.
				require.GreaterOrEqual(t, after[1], ladder[i][1]+max(0, after[0]-ladder[i][0]))
			}
		}
	}
}

func TestTablesFindWhatAScanOfKeysFinds(t *testing.T) {
	rng, c := testkit.Rand(1), code{words: 2, tables: 5}
	for _, n := range []int{1, 2, 7, 8, 64, 3000} {
		sigs := make([]uint64, n*c.words)
		for i := range sigs {
			sigs[i] = ^(rng.Uint64() & rng.Uint64() & rng.Uint64()) // crowded, and at the directory's end
		}
		tab, err := newTables(t.Context(), &c, sigs, true)
		require.NoError(t, err)
		for range 60 {
			st := step{prefix: 2 + rng.IntN(bitsPerKey-1), radius: rng.IntN(maxRadius + 1)}
			query, keys := []uint64{sigs[rng.IntN(len(sigs))], sigs[rng.IntN(len(sigs))]}, make([]uint32, c.tables)
			var want []int32
			for table := range keys {
				keys[table] = c.key(query, table)
				for slot := range n {
					if bits.OnesCount32((c.key(sigs[slot*c.words:], table)^keys[table])>>(keyBits-st.prefix)) <= st.radius {
						want = append(want, int32(slot))
					}
				}
			}
			got := tab.slots(nil, tab.find(nil, keys, st.flips(nil), st.prefix, new([]bisection))...)
			slices.Sort(got)
			slices.Sort(want)
			require.Equal(t, want, got)
		}
	}
}

func TestByteKeysDependOnTheirOwnPrefixOnly(t *testing.T) {
	c := code{words: 2, tables: 3, bytewise: true}
	for changed := range 16 {
		sig := make([]uint64, 2)
		sig[changed/8] = 255 << (changed % 8 * 8)
		for table := range c.tables {
			for symbols, prefix := range bytePrefix {
				inside := changed >= table*bytesPerKey && changed < table*bytesPerKey+symbols
				require.Equal(t, inside, c.key(sig, table)>>(keyBits-prefix) != 0)
			}
		}
	}
}

func TestShortPlanesFollowTheCollisionLaw(t *testing.T) {
	const words, seeds = 8, 60
	for _, cols := range []int{2, 37, 600} {
		for _, scale := range []float64{1, 1e-310, 1e306} {
			// The last row, of zeros, behaves like one at a right angle.
			angles := []float64{0, 0.01, 0.3, 2, math.Pi / 2}
			data := make([]float64, len(angles)*cols)
			for i, a := range angles[:4] {
				data[i*cols], data[(i+1)*cols-1] = scale*math.Cos(a), scale*math.Sin(a)
			}
			x, sigs, differ := matrix.General(len(angles), cols, data), make([]uint64, len(angles)*words), make([]float64, len(angles))
			for seed := range uint64(seeds) {
				require.NoError(t, newShortPlanes(words, cols, seed).Sign(t.Context(), &x, sigs))
				for i, word := range sigs {
					differ[i/words] += float64(bits.OnesCount64(word^sigs[i%words])) / (64 * words * seeds)
				}
			}
			for i, a := range angles {
				p := a / math.Pi
				require.InDelta(t, p, differ[i], 4*math.Sqrt(p*(1-p)/(64*words*seeds)), "%d columns at %v rad", cols, a)
			}
		}
	}
}
