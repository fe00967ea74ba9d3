package lsh

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// Shares of the exact search's cost that a query may stake before it knows whether
// hashing will answer it.
const (
	signShare    = 0.07  // making its signature
	blindShare   = 0.05  // looking into tables
	hopefulShare = 0.13  // the same, once half of the answer has turned up
	passShare    = 0.032 // scanning the sample although a poll gives little hope
	pollShare    = 0.025 // predicting what a scan would leave
	seedShare    = 0.15  // scoring the first rows, if they look promising
)

// shortSearch is the cost of an exact search below which fixed costs count.
const shortSearch = 100e3

// costs is what the parts of one query take, in nanoseconds of a nominal core that
// works on a batch. They come from counts alone, so that no choice depends on the
// processor, on timing or on the batch.
type costs struct {
	exact float64 // the exact search
	sign  float64
	scan  float64 // the scan of all signatures; +Inf if the index has none

	probe float64 // finding one range of a table
	row   float64 // comparing the signature of a row from a table
	hit   float64 // the same for a row from a scan
	check float64 // ruling one row out by its values
	score float64 // scoring one row exactly
}

// denseRowCost is what the exact search spends on a dense row.
func denseRowCost(cols int) float64 { return 0.08 + 0.003*float64(cols) }

func scanRowCost(words int) float64 { return 0.035 * float64(words) }

func (h *recallHasher) costsOf(w *worker, q *topk.Collector) costs {
	n, entries := float64(w.Rows.Live), float64(len(q.Val))
	// Random reads slow down as the index outgrows the caches.
	far := 1 + min(n, 3e6)/3e6
	c := costs{scan: math.Inf(1), probe: 30 * far, row: (10 + float64(h.words)) * far, hit: 7}
	if h.Scanned {
		c.scan = n * scanRowCost(h.words)
	}
	if w.Rows.Form == matrix.Sparse {
		for _, v := range q.Val { // a stored zero must not change the choice
			entries -= float64(kernel.OneIf(v == 0))
		}
		// Common columns cost the most, and a high floor prunes many of them.
		common := 0.1 * min(h.Overlap, 0.12)
		if q.Floor > 0.5 {
			common *= max(0, 1-q.Floor)
		}
		c.exact, c.check = n*entries*(0.003+common), 100*far+2*entries
		c.score = c.check
	} else {
		c.exact = n * denseRowCost(len(q.Val))
		c.check, c.score = 22*far+0.035*entries, 100*far+0.4*entries
	}
	if q.Self == store.Nowhere {
		c.sign = h.cost(entries)
	}
	if q.After >= 0 { // a self-join wants half of the rows on average
		c.exact, c.row = c.exact/2, c.row*0.6
	}
	c.exact *= h.bias
	return c
}

// ofStep returns the cost of a step's lookups, and of its rows if keys are spread
// evenly over n rows.
func (c *costs) ofStep(s *step, tables, n int) (probes, rows float64) {
	count := float64(tables * s.probes)
	return count * c.probe, count * c.row * math.Ldexp(float64(n), -s.prefix)
}

// stake returns a share of the exact search's cost, and somewhat more of a long
// one, beside which the fixed costs of hashing no longer count.
func (c *costs) stake(share float64) float64 {
	return share*c.exact + blindShare*max(0, c.exact-shortSearch)
}

// ofExploring returns what tables may cost before they are sure to give the answer.
func (c *costs) ofExploring() float64 { return min(c.stake(blindShare), c.scan/3) }

// ofLeap returns what tables may cost once they are sure to give the answer.
func (c *costs) ofLeap() float64 { return min(0.6*c.exact, 1.5*c.scan) }

// worthSigning reports whether a query has a chance to gain from hashing.
func (c *costs) worthSigning(q *topk.Collector, tables, n int) bool {
	if q.Size == 0 || c.sign > signShare*c.exact {
		return false
	}
	if q.K >= n {
		return !math.IsInf(q.Floor, -1) && c.exact > 4*float64(tables)*c.probe
	}
	k := float64(q.K)
	return float64(tables)*c.probe+2*k*c.row <= blindShare*c.exact && k*c.score <= seedShare*c.exact
}
