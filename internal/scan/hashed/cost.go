package hashed

// Costs are nanoseconds of a nominal core that works on a batch. They come from counts alone, so
// that no choice depends on the processor, on timing or on the batch. As the choices decide which
// rows a search may miss, a change to any constant here changes answers.
//
// The cases lsh/curve-* and lsh/scale-* of internal/compare set the costs of dense rows, lsh/join
// and lsh/weak-sparse those of sparse ones, and lsh/weak-dense the shares.

import (
	"math"

	"github.com/highdim-go/highdim/internal/collision"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/topk"
)

// Shares of the exact search's cost that a query may spend before it knows whether hashing will
// answer it.
const (
	signShare       = 0.07  // making its signature
	exploreShare    = 0.05  // looking into tables
	halfFoundShare  = 0.13  // the same, once half of the answer has turned up
	pollShare       = 0.025 // predicting what a scan would leave
	samplePassShare = 0.032 // scanning the sample although a poll gives little hope
	warmStartShare  = 0.15  // scoring the first rows, if they look promising
)

// shortSearch is the cost of an exact search below which the fixed costs of hashing count.
const shortSearch = 100e3

const (
	// Random reads slow down as the index outgrows the caches, to half their speed at uncachedRows.
	uncachedRows = 3e6

	// The last step may cost these multiples of the exact search and of a bare scan, which
	// would have its hits to check as well.
	finalExactShare, finalScanShare = 0.6, 1.5
)

// costs is what the parts of one query take.
type costs struct {
	exact float64 // the exact search
	sign  float64
	scan  float64 // the scan of all signatures; +Inf if the index has none

	probe float64 // finding one span of a table
	row   float64 // comparing the signature of a row from a table
	hit   float64 // the same for a row from a scan
	check float64 // ruling one row out by its values
	score float64 // scoring one row exactly
}

// denseRowCost is what the exact search spends on a dense row.
func denseRowCost(cols int) float64 { return 0.08 + 0.003*float64(cols) }

// scanRowCost is what a scan spends on a signature.
func scanRowCost(words int) float64 { return 0.035 * float64(words) }

// costsOf prices one query against its snapshot. Each cost is a fixed part, mostly the wait for
// memory, plus a part for each value or word that is read.
func (m *recallMethod) costsOf(q *topk.Collector) costs {
	rows := float64(q.Rows.Live)
	// From 1 to 2; it applies to the parts that read at random.
	slowdown := 1 + min(rows, uncachedRows)/uncachedRows
	c := costs{
		scan:  math.Inf(1),
		probe: 30 * slowdown,
		row:   (10 + float64(m.code.Words)) * slowdown,
		hit:   7,
	}
	if m.settings.Scanned {
		c.scan = rows * scanRowCost(m.code.Words)
	}

	entries := float64(len(q.Val))
	if q.Rows.Form == matrix.Sparse {
		entries = float64(countNonZero(q.Val)) // a stored zero must not change the choice
		// Common columns cost the most, and a high floor prunes many of them.
		common := 0.1 * min(m.settings.Overlap, 0.12)
		if q.Floor > 0.5 {
			common *= max(0, 1-q.Floor)
		}
		c.exact = rows * entries * (0.003 + common)
		c.check = 100*slowdown + 2*entries
		c.score = c.check
	} else {
		c.exact = rows * denseRowCost(len(q.Val))
		c.check = 22*slowdown + 0.035*entries
		c.score = 100*slowdown + 0.4*entries
	}

	if q.Subset != nil { // the exact search then checks only those rows, if that is cheaper
		c.exact = min(c.exact, float64(q.Subset.Len())*c.check)
	}
	// A stored row has its signature already.
	if q.Signature == nil {
		c.sign = m.signer.Cost(entries)
	}
	if q.After >= 0 { // a self-join wants half of the rows on average
		c.exact /= 2
		c.row *= 0.6
	}
	if m.Eagerness != 0 {
		c.exact *= m.Eagerness
	}
	return c
}

func countNonZero(values []float64) int {
	n := 0
	for _, v := range values {
		if v != 0 {
			n++
		}
	}
	return n
}

// ofStep returns the cost of a step's lookups, and that of the rows that it finds if keys are
// spread evenly over n rows.
func (c *costs) ofStep(step *collision.Step, tables, n int) (probes, rows float64) {
	count := float64(tables * step.Probes)
	// A prefix of p bits then matches n/2ᵖ rows.
	return count * c.probe, count * c.row * math.Ldexp(float64(n), -step.Prefix)
}

// allowance returns a share of the exact search's cost, and somewhat more of a long search.
func (c *costs) allowance(share float64) float64 {
	return share*c.exact + exploreShare*max(0, c.exact-shortSearch)
}

// exploringBudget returns what tables may cost before they are sure to give the answer.
func (c *costs) exploringBudget() float64 { return min(c.allowance(exploreShare), c.scan/3) }

// finalBudget returns what a step may cost that is sure to give the answer.
func (c *costs) finalBudget() float64 {
	return min(finalExactShare*c.exact, finalScanShare*c.scan)
}

// worthSigning reports whether a query has a chance to gain from hashing.
func (c *costs) worthSigning(q *topk.Collector, tables int) bool {
	// A zero query scores 0 with every row, so its signature says nothing.
	if q.Size == 0 || c.sign > signShare*c.exact {
		return false
	}
	// Such a query takes one step and has no use for a first threshold. The exact search must cost
	// several times that step's lookups.
	if !q.Limited() { // so only a floor can rule rows out
		return !math.IsInf(q.Floor, -1) && c.exact > 4*float64(tables)*c.probe
	}
	// It must afford a first lookup and the scores of K rows, or it would never get a threshold.
	k := float64(q.K)
	firstStep := float64(tables)*c.probe + 2*k*c.row
	return firstStep <= exploreShare*c.exact && k*c.score <= warmStartShare*c.exact
}
