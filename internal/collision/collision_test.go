package collision

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/combin"
)

// tailBySum adds up the probabilities of more than h successes.
func tailBySum(h, n int, p float64) (sum float64) {
	for i := h + 1; i <= n; i++ {
		ways := combin.LogGeneralizedBinomial(float64(n), float64(i))
		sum += math.Exp(ways + float64(i)*math.Log(p) + float64(n-i)*math.Log1p(-p))
	}
	return sum
}

func TestEachStageKeepsToHalfTheRisk(t *testing.T) {
	for _, c := range []Code{
		{Words: 4, Tables: 10, Slack: 0.001},
		{Words: 8, Tables: 12, Bytewise: true, Slack: 1e-5},
	} {
		differ := func(score float64) float64 {
			if c.Bytewise {
				return 1 - score + c.Slack
			}
			return math.Acos(score)/math.Pi + c.Slack
		}
		for _, recall := range []float64{0.1, 0.95, 1 - 1e-9} {
			g := NewGuarantee(&c, recall)
			risk := (1 - recall) / 2 * (1 + 1e-6)
			for score := 1.0; score > 0.02; score -= 0.013 {
				radius := g.Radius(score)
				require.LessOrEqual(t, tailBySum(radius, c.Symbols(), differ(score)), risk)
				if radius > 0 {
					narrower := tailBySum(radius-1, c.Symbols(), differ(score))
					require.Greater(t, narrower, 0.99*risk, "the radius is the least")
				}
			}
			for _, step := range slices.Concat(g.steps[:]...) {
				symbols := step.Prefix
				if c.Bytewise {
					symbols = slices.Index(bytePrefix[:], step.Prefix)
				}
				oneTable := tailBySum(step.Flips, symbols, differ(step.MinScore))
				require.LessOrEqual(t, math.Pow(oneTable, float64(c.Tables)), risk)

				probes := 0
				for flips := range step.Flips + 1 {
					probes += combin.Binomial(symbols, flips)
				}
				require.Equal(t, probes, step.Probes)
			}
		}
	}
}

func TestEachStepContainsTheOneBefore(t *testing.T) {
	for _, c := range []Code{{}, {Bytewise: true}} {
		for size := range 33 {
			shapes := c.shapes(size)
			for i, later := range shapes[1:] {
				// The symbols that only the later step reads may all differ.
				unread := max(0, later.symbols-shapes[i].symbols)
				require.GreaterOrEqual(t, later.flips, shapes[i].flips+unread)
			}
		}
	}
}

func TestByteKeysDependOnTheirOwnPrefixOnly(t *testing.T) {
	c := Code{Words: 2, Tables: 3, Bytewise: true}
	for changed := range 16 {
		signature := make([]uint64, 2)
		signature[changed/8] = 255 << (changed % 8 * 8)
		for table := range c.Tables {
			for symbols, prefix := range bytePrefix {
				inside := changed >= table*BytesPerKey && changed < table*BytesPerKey+symbols
				require.Equal(t, inside, c.Key(signature, table)>>(KeyBits-prefix) != 0)
			}
		}
	}
}
