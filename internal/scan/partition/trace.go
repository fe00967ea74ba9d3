package partition

import (
	"cmp"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/scan/partition/planner"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// trace watches a query that has no limit, and notes what would have been enough to find each of
// its true neighbours. A search with less takes the same course and stops earlier, so one run
// measures every plan.
//
// A costed query runs with the widest allowance, to count the rows that each one rescores. The
// others run with the narrowest, which rescores a fifth as many. After each round, their true
// neighbours that the signs have lost are tried with the wider allowances.
type trace struct {
	truth  []topk.Hit // the query's true neighbours, best first
	levels int        // at how many it is measured
	costed bool       // go through all the cells, and count the cost

	// A trace gives up past its budget, in the unit of the model, and misses the rest.
	model           planner.CostModel
	budget, scanned float64

	counts *planner.LevelCounts // of the present level
	sought []soughtRow          // the true neighbours that are in cells, ordered by cell
	left   int                  // how many of those are in cells that are yet to be visited
	bins   []int                // by rank, the bin of the least limit that gets to a cell

	unmet []candidate // the sought rows of this round's cells that have not been rescored
}

// soughtRow is a true neighbour in a cell.
type soughtRow struct {
	cell  int32
	place store.Place // as in the cell
}

// plan returns that of the traced query.
func (t *trace) plan(usual planner.Usual) planner.Plan {
	p := planner.Plan{Limit: math.Inf(1), Usual: usual}
	if t.costed {
		p.Allowance = len(planner.Allowances) - 1
	}
	return p
}

// start turns to a level with this k.
func (t *trace) start(c *calibrator, k int, counts *planner.LevelCounts) {
	// Small indexes get some room, as there a single hard query may cost many exact ones.
	const exactQueries, spareCost = 3, 500e3
	t.model = c.cover.costModel(c.view.Rows.Live)
	t.budget = exactQueries*t.model.ExactCost(k) + spareCost
	t.scanned = 0
	t.counts = counts
	t.sought = t.sought[:0]
	t.bins = t.bins[:0]
	for _, hit := range t.truth[:k] {
		place := c.view.Rows.Find(hit.Key)
		cell := c.cellOf.at(place)
		if cell < 0 { // it is searched exactly
			counts.Found[0][0]++
			continue
		}
		number := c.cover.numberOf(c.view.Rows.Segments[place.Segment()])
		t.sought = append(t.sought, soughtRow{cell, store.PlaceOf(number, place.Slot())})
	}
	slices.SortFunc(t.sought, func(a, b soughtRow) int { return cmp.Compare(a.cell, b.cell) })
	t.left = len(t.sought)
	counts.Queries++
	counts.Neighbours += uint32(k)
	if t.costed {
		counts.Costed++
	}
}

// soughtIn returns the sought rows of a cell.
func (t *trace) soughtIn(cell int32) []soughtRow {
	byCell := func(row soughtRow, cell int32) int { return cmp.Compare(row.cell, cell) }
	lo, _ := slices.BinarySearchFunc(t.sought, cell, byCell)
	hi := lo
	for hi < len(t.sought) && t.sought[hi].cell == cell {
		hi++
	}
	return t.sought[lo:hi]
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
	t.left -= len(t.soughtIn(int32(cell)))
	if t.costed {
		t.counts.Scanned[bin] += uint64(len(c.cells[cell].blocks))
	}
	return true
}

// watch notes the sought rows of a cell that has just been scanned, which gave these keys.
func (t *trace) watch(c *cell, v *visit, keys []float32) {
	for _, sought := range t.soughtIn(v.cell) {
		row := slices.Index(c.places, sought.place)
		t.unmet = append(t.unmet, candidate{keys[row] + v.key, v.cell, int32(row), v.rank})
	}
}

// meet notes a row that is about to be rescored.
func (t *trace) meet(c *cover, q *query, row candidate) {
	at := slices.Index(t.unmet, row)
	if at < 0 && !t.costed {
		return
	}
	// A row that is rescored has passed with the query's own allowance, if with no less.
	allowance, _ := leastAllowance(c, q, row)
	allowance = min(allowance, q.plan.Allowance)
	if at >= 0 {
		t.counts.Found[allowance][t.bins[row.rank]]++
		t.unmet = slices.Delete(t.unmet, at, at+1)
	}
	if t.costed {
		t.counts.Rescored[allowance][t.bins[row.rank]]++
	}
}

// endRound counts the unmet rows that a wider allowance would have found. It has them rescored too,
// so that the threshold takes the course that it would under the widest.
func (t *trace) endRound(p *prober, q *query) {
	for _, row := range t.unmet {
		if allowance, ok := leastAllowance(p.cover, q, row); ok {
			t.counts.Found[allowance][t.bins[row.rank]]++
			p.taken = append(p.taken, takenRow{query: q, candidate: row})
		}
	}
	t.unmet = t.unmet[:0]
}

// leastAllowance returns the first with which a candidate reaches its query's present threshold.
func leastAllowance(c *cover, q *query, row candidate) (allowance int, ok bool) {
	width := c.space.Width
	block, at := c.cells[row.cell].blockOf(width, int(row.row))
	_, deviation := q.cellTerms(c.centres, int(row.cell))
	deviation *= kernel.BitScale(block, at, width)
	estimate := row.high - q.plan.Deviations()*deviation
	for a, deviations := range planner.Allowances {
		if float64(estimate+deviations*deviation) >= q.threshold() {
			return a, true
		}
	}
	return len(planner.Allowances), false
}
