package partition

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// trace watches a query that has no limit and the widest allowance, and notes what would have been
// enough to find each of its true neighbours. A search with less takes the same course and stops
// earlier, so one run measures every plan.
type trace struct {
	cellOf [][]int32
	counts *levelCounts
	costed bool // go through all the cells, and count the cost

	sought  []store.Place // the true neighbours that are in cells, as there; ascending
	waiting []int32       // how many of them each cell that is yet to be scanned has
	left    int           // and all such cells
	bins    []int         // by rank, the bin of the least limit that gets to a cell
}

// The cost of a search in nanoseconds, as BenchmarkCosts measures it. Only the ratios matter.
const (
	scannedByteCost   = 1.0 / 60
	candidateCost     = 15
	candidateByteCost = 1.0 / 25
	exactByteCost     = 1.0 / 400 // in a batch
	exactOfferCost    = 20
)

// run takes a prober, which is aimed, through the cells and adds to the counts.
func (t *trace) run(
	ctx context.Context, p *prober, truth []topk.Hit, counts *levelCounts, costed bool,
) error {
	t.counts = counts
	t.costed = costed
	t.sought = t.sought[:0]
	t.bins = t.bins[:0]
	clear(t.waiting)
	for _, hit := range truth {
		place := p.view.Rows.Find(hit.Key)
		number := p.numberOf(p.view.Rows.Segments[place.Segment()])
		if number < 0 || t.cellOf[number][place.Slot()] < 0 { // it is searched exactly
			counts.Found[0][0]++
			continue
		}
		t.sought = append(t.sought, store.PlaceOf(number, place.Slot()))
		t.waiting[t.cellOf[number][place.Slot()]]++
	}
	slices.Sort(t.sought)
	t.left = len(t.sought)
	counts.Queries++
	counts.Neighbours += uint32(len(truth))
	if costed {
		counts.Costed++
	}
	p.restart(allowances[len(allowances)-1])
	return p.probe(ctx, math.Inf(1))
}

// enter notes the effort of the next cell, and reports whether it is to be scanned.
func (t *trace) enter(p *prober, cell int, effort float64) bool {
	bin := effortBin(effort)
	if len(t.bins) > 0 {
		bin = max(bin, t.bins[len(t.bins)-1])
	}
	if t.left == 0 && !t.costed || bin == effortBins {
		return false
	}
	t.bins = append(t.bins, bin)
	t.left -= int(t.waiting[cell])
	if t.costed {
		t.counts.Cost[bin] += uint64(scannedByteCost * float64(len(p.cells[cell].blocks)))
	}
	return true
}

// meet notes a candidate that is about to be rescored.
func (t *trace) meet(p *prober, c candidate) {
	_, sought := slices.BinarySearch(t.sought, c.place)
	if !sought && !t.costed {
		return
	}
	number, _ := p.ranking.at(int(c.rank))
	cell, bin := &p.cells[number], t.bins[c.rank]
	var signs [maxCols / 8]byte
	block, at := cell.blockOf(p.space.width, slices.Index(cell.places, c.place))
	scale, _ := kernel.BitRow(block, at, signs[:p.space.width/8])
	_, deviation := p.cellTerms(number)

	// The least allowance with which the candidate would have reached the present threshold.
	spare := float64(c.high) - p.threshold()
	a := 0
	for a < len(allowances)-1 && float64((p.deviations-allowances[a])*deviation*scale) > spare {
		a++
	}
	if sought {
		t.counts.Found[a][bin]++
	}
	const usualAllowance = 1
	if t.costed && a <= usualAllowance {
		t.counts.Cost[bin] += uint64(candidateCost + candidateByteCost*float64(p.space.width))
	}
}
