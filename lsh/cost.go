package lsh

import (
	"math"

	"github.com/highdim-go/highdim/internal/index"
	"github.com/highdim-go/highdim/internal/matrix"
)

// Shares of the exact search's cost that a query may stake before it knows whether
// hashing will answer it.
const (
	signShare    = 0.08 // making its signature
	blindShare   = 0.06 // looking into tables
	hopefulShare = 0.15 // the same, once half of the answer has turned up
	seedShare    = 0.15 // scoring the first rows, which also gives the exact search a start
)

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
func denseRowCost(cols int) float64 { return 0.06 + 0.0025*float64(cols) }

func scanRowCost(words int) float64 { return 0.035 * float64(words) }

func (h *recallHasher) costsOf(w *index.Worker, q *index.Query) costs {
	n, entries := float64(w.Len()), float64(len(q.Val))
	// Random reads slow down as the index outgrows the caches.
	far := 1 + min(n, 3e6)/1.5e6
	c := costs{scan: math.Inf(1), probe: 25 * far, row: (6 + 0.5*float64(h.words)) * far, hit: 5}
	if h.Scanned {
		c.scan = n * scanRowCost(h.words)
	}
	if w.Form == matrix.Sparse {
		c.exact = n * entries * (0.001 + 0.1*min(h.Overlap, 0.12))
		c.check = 60*far + 1.5*entries
		c.score = c.check
	} else {
		c.exact = n * denseRowCost(len(q.Val))
		c.check, c.score = 10*far+0.04*entries, 60*far+0.3*entries
	}
	if q.Sig == nil {
		c.sign = h.signer.cost(entries)
	}
	if q.InSelfJoin() {
		c.exact /= 2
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

// worthSigning reports whether a query has a chance to gain from hashing.
func (c *costs) worthSigning(q *index.Query, tables, n int) bool {
	if q.Size == 0 || c.sign > signShare*c.exact {
		return false
	}
	if q.K >= n {
		return !math.IsInf(q.Floor, -1) && c.exact > 4*float64(tables)*c.probe
	}
	k := float64(q.K)
	return float64(tables)*c.probe+4*k*c.row <= blindShare*c.exact && k*c.score <= seedShare*c.exact
}
