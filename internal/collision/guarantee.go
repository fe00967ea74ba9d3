package collision

import (
	"math"
	"math/bits"
	"sort"

	"gonum.org/v1/gonum/mathext"
)

// Guarantee holds the limits that keep a recall r. A search can lose a row in two ways: its
// signature is further than the radius, or no table that is looked into has it. Each gets the
// risk (1 − r)/2.
type Guarantee struct {
	// minScores[d] is the score from which a row is within distance d, but for the risk.
	minScores []float64

	// steps[b] serves the indexes whose number of rows has b bits.
	steps [33][]Step

	// margin is about how many standard deviations a radius lies above the mean distance.
	margin float64
}

// NewGuarantee works out the limits for a recall in (0, 1).
func NewGuarantee(c *Code, recall float64) *Guarantee {
	risk := (1 - recall) / 2
	g := &Guarantee{
		minScores: make([]float64, c.Symbols()),
		margin:    math.Sqrt2 * math.Erfcinv(2*risk), // the normal quantile of 1 − risk
	}
	for distance := range g.minScores {
		g.minScores[distance] = c.minScore(risk, func(differ float64) float64 {
			return binomialTail(distance, c.Symbols(), differ)
		})
	}
	// The steps depend on the size of the index, which changes, so all sizes are worked out now.
	for size := range g.steps {
		lowest := math.Inf(1)
		for _, shape := range c.shapes(size) {
			step := c.step(shape, risk)
			if step.MinScore < lowest { // otherwise it would cost more and promise no more
				g.steps[size] = append(g.steps[size], step)
				lowest = step.MinScore
			}
		}
	}
	return g
}

// binomialTail returns the probability of more than h successes in n trials, which is the
// regularized incomplete beta function Iₚ(h + 1, n − h).
func binomialTail(h, n int, p float64) float64 {
	if h >= n {
		return 0
	}
	return mathext.RegIncBeta(float64(h+1), float64(n-h), p)
}

// Radius returns the distance within which rows must be checked, if those that score at least
// threshold are wanted.
func (g *Guarantee) Radius(threshold float64) int {
	return sort.Search(len(g.minScores), func(d int) bool { return g.minScores[d] <= threshold })
}

// LikelyRadius predicts, without scoring them, the Radius for the score of rows at a distance.
func (g *Guarantee) LikelyRadius(distance int) int {
	return min(len(g.minScores), distance+int(g.margin*g.Deviation(distance)))
}

// Deviation returns the standard deviation of a distance with the given mean. For b symbols that
// each differ with probability p = mean/b, it is √(b·p·(1 − p)).
func (g *Guarantee) Deviation(mean int) float64 {
	symbols := len(g.minScores)
	return math.Sqrt(float64(mean*(symbols-mean)) / float64(symbols))
}

// Steps returns the lookups for an index of fewer than 2³² rows, cheapest first. Each finds all
// that the one before it finds, and has a lower MinScore.
func (g *Guarantee) Steps(rows int) []Step { return g.steps[bits.Len(uint(rows))] }

// Step is one lookup in every table, for the rows whose key differs from the query's in at most
// Flips of its first Prefix bits.
type Step struct {
	Prefix   int
	Flips    int     // 0, 1 or 2
	Probes   int     // the prefixes that this makes, in each table
	MinScore float64 // a row with at least this score is found, but for the risk
}

// AppendMasks appends the Probes masks that turn a query's key into those that are looked up.
func (s *Step) AppendMasks(masks []uint32) []uint32 {
	masks = append(masks, 0)
	if s.Flips == 0 {
		return masks
	}
	// The prefix is the highest bits. With two flips that makes 1 + m + m(m − 1)/2 masks for m bits.
	for i := KeyBits - s.Prefix; i < KeyBits; i++ {
		masks = append(masks, 1<<i)
		for j := i + 1; j < KeyBits && s.Flips == 2; j++ {
			masks = append(masks, 1<<i|1<<j)
		}
	}
	return masks
}

// shape is how many symbols of a key a step reads, and how many of them may differ.
type shape struct{ symbols, flips int }

// shapes lists the steps for about 2^size rows. They are nested: a step that reads more symbols
// than the one before it allows as many more flips.
func (c *Code) shapes(size int) []shape {
	if c.Bytewise {
		return []shape{{5, 0}, {4, 0}, {3, 0}, {2, 0}, {1, 0}}
	}
	// With size − 2 bits, evenly spread keys would put 2 to 4 rows in a bucket. Long keys are
	// spread less evenly, and get up to two more bits.
	extra := min(max(size-18, 0), 2)
	m := min(max(size-2, 8)+extra, BitsPerKey)
	return []shape{
		{BitsPerKey, 0}, {min(m+2, BitsPerKey), 0}, {m - 1, 0},
		{m, 1}, {m - 1, 1}, {m - 2, 1},
		{m - 1, 2}, {m - 2, 2}, {m - 4, 2},
	}
}

// step works out what a shape costs and promises. It misses a row only if every table does,
// which has the probability P(Binomial(symbols, differ) > flips)^Tables.
func (c *Code) step(s shape, risk float64) Step {
	step := Step{Prefix: s.symbols, Flips: s.flips}
	if c.Bytewise {
		step.Prefix = bytePrefix[s.symbols]
	}
	step.Probes = len(step.AppendMasks(nil))
	step.MinScore = c.minScore(risk, func(differ float64) float64 {
		return math.Pow(binomialTail(s.flips, s.symbols, differ), float64(c.Tables))
	})
	return step
}
