package partition

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/scan/partition/planner"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// trace watches a query that has no limit and the widest allowance, and notes what would have been
// enough to find each of its true neighbours. A search with less takes the same course and stops
// earlier, so one run measures every plan.
type trace struct {
	truth  []topk.Hit // the query's true neighbours, best first
	levels int        // at how many it is measured
	costed bool       // go through all the cells, and count the cost

	// A trace gives up past its budget, in the unit of the model, and misses the rest.
	model           planner.CostModel
	budget, scanned float64

	counts *planner.LevelCounts // of the present level
	sought []store.Place        // the true neighbours that are in cells, as there; ascending
	cells  []int32              // their cells, ascending and distinct
	left   int                  // how many of those are yet to be visited
	bins   []int                // by rank, the bin of the least limit that gets to a cell
}

// tracePlan is that of a query with a trace.
var tracePlan = planner.Plan{Allowance: len(planner.Allowances) - 1, Limit: math.Inf(1)}

// start turns to a level with this k.
func (t *trace) start(c *calibrator, k int, counts *planner.LevelCounts) {
	// Small indexes get some room, as there a single hard query may cost many exact ones.
	const exactQueries, spareCost = 3, 500e3
	t.model = c.cover.costModel(c.view.Rows.Live)
	t.budget = exactQueries*t.model.ExactCost(k) + spareCost
	t.scanned = 0
	t.counts = counts
	t.sought = t.sought[:0]
	t.cells = t.cells[:0]
	t.bins = t.bins[:0]
	for _, hit := range t.truth[:k] {
		place := c.view.Rows.Find(hit.Key)
		cell := c.cellOf.at(place)
		if cell < 0 { // it is searched exactly
			counts.Found[0][0]++
			continue
		}
		number := c.cover.numberOf(c.view.Rows.Segments[place.Segment()])
		t.sought = append(t.sought, store.PlaceOf(number, place.Slot()))
		t.cells = append(t.cells, cell)
	}
	slices.Sort(t.sought)
	slices.Sort(t.cells)
	t.cells = slices.Compact(t.cells)
	t.left = len(t.cells)
	counts.Queries++
	counts.Neighbours += uint32(k)
	if t.costed {
		counts.Costed++
	}
}

// enter notes the effort of the next cell, and reports whether it is to be visited.
func (t *trace) enter(c *cover, q *query, cell int, effort float64) bool {
	bin := planner.EffortBin(effort)
	if len(t.bins) > 0 {
		bin = max(bin, t.bins[len(t.bins)-1])
	}
	spent := t.model.Cost(t.scanned, float64(q.asked)) > t.budget
	if t.left == 0 && !t.costed || bin == planner.EffortBins || spent {
		return false
	}
	t.bins = append(t.bins, bin)
	t.scanned += float64(len(c.cells[cell].blocks))
	if _, holds := slices.BinarySearch(t.cells, int32(cell)); holds {
		t.left--
	}
	if t.costed {
		t.counts.Scanned[bin] += uint64(len(c.cells[cell].blocks))
	}
	return true
}

// meet notes a row that is about to be rescored.
func (t *trace) meet(c *cover, row *takenRow) {
	_, sought := slices.BinarySearch(t.sought, row.place)
	if !sought && !t.costed {
		return
	}
	q, width := row.query, c.space.Width
	block, at := c.cells[row.cell].blockOf(width, int(row.row))
	_, deviation := q.cellTerms(c.centres, int(row.cell))
	deviation *= kernel.BitScale(block, at, width)

	// The least allowance with which the row would have reached the present threshold.
	spare := float64(row.high) - q.threshold()
	a := 0
	for ; a < tracePlan.Allowance; a++ {
		withheld := (tracePlan.Deviations() - planner.Allowances[a]) * deviation
		if float64(withheld) <= spare {
			break
		}
	}
	if sought {
		t.counts.Found[a][t.bins[row.rank]]++
	}
	if t.costed {
		t.counts.Rescored[a][t.bins[row.rank]]++
	}
}
