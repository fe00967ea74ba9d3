package postings

import (
	"context"
	"math"
	"math/bits"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/topk"
)

// A query with more than fewTerms panel columns waits until up to sharedPlans
// such queries can pass over each tile while it is in the cache.
const fewTerms, sharedPlans = 8, 128

// scanner is one goroutine's memory for scanning parts.
type scanner struct {
	asking  []*topk.Collector
	scores  []float64
	plans   []plan
	hits    kernel.PanelHits
	touched [partRows / 64]uint64 // all zero between uses
}

// scanSums searches a part by its 16-bit sums.
func (w *scanner) scanSums(ctx context.Context, queries []*topk.Collector, seg int, p *part) error {
	waiting := 0
	for _, q := range queries {
		if err := ctx.Err(); err != nil {
			return err
		}
		if waiting == len(w.plans) {
			w.plans = append(w.plans, plan{w: w, sums: make([]int16, partRows)})
		}
		pl := &w.plans[waiting]
		if !pl.prepare(q, seg, p) {
			if err := scan.ScoreAll(ctx, q, seg, p.lo, p.hi); err != nil {
				return err
			}
			continue
		}
		p.outliers.Scan(q, seg, p.lo, p.hi)
		if pl.prune(); pl.postingsSuffice() {
			pl.visitPostings(&w.touched)
			continue
		}
		pl.addLists()
		pl.seed()
		if len(pl.terms) <= fewTerms || pl.pruned {
			pl.scanTiles(0, p.tiles)
		} else if waiting++; waiting == sharedPlans {
			scanShared(w.plans[:waiting], p)
			waiting = 0
		}
	}
	scanShared(w.plans[:waiting], p)
	return nil
}

// scanShared takes the plans over one tile at a time, while it fetches the next.
func scanShared(plans []plan, p *part) {
	if len(plans) < 16 { // too few to repay fetching every column
		for i := range plans {
			plans[i].scanTiles(0, p.tiles)
		}
		return
	}
	tileSize := p.dense * kernel.PanelTile
	share := kernel.RoundUp(tileSize/len(plans)+1, 32)
	for tile := range p.tiles {
		next := p.panel[(tile+1)*tileSize : min(tile+2, p.tiles)*tileSize]
		for i := range plans {
			kernel.Prefetch(next[min(len(next), i*share):min(len(next), (i+1)*share)])
			if i+2 < len(plans) {
				kernel.Prefetch(plans[i+2].sums[tile*kernel.PanelTile:][:kernel.PanelTile])
			}
			plans[i].scanTiles(tile, tile+1)
		}
	}
}

// addLists adds the postings into the sums.
func (pl *plan) addLists() {
	sums := (*[partRows]int16)(pl.sums)
	for _, l := range pl.lists {
		kernel.Prefetch(pl.p.postings[l.from:min(l.to, l.from+128)])
	}
	clear(sums[:len(pl.p.slots)]) // also brings them into the cache
	op := pl.q.Kind.Op()
	for _, l := range pl.lists {
		kernel.AddPostings(op, sums, pl.p.postings[l.from:l.to], l.weight)
	}
}

// scanTiles adds the panel's columns to the tiles [from, to) and offers the rows
// that reach their lane's bar.
func (pl *plan) scanTiles(from, to int) {
	hits, terms := &pl.w.hits, pl.terms
	if pl.pruned {
		terms = nil
	}
	for tile := from; tile < to; tile++ {
		if tile = pl.scan(tile, to, terms, hits); tile == to {
			return
		}
		first := tile * kernel.PanelTile
		if bits.OnesCount32(hits[0])+bits.OnesCount32(hits[1]) > 16 {
			// The bar is still low. Each lane's best row raises it, and the rest are tested again.
			taken := pl.offerBest(first, hits)
			if pl.scan(tile, tile+1, nil, hits) > tile {
				continue
			}
			for line := range hits {
				hits[line] &^= taken[line]
			}
		}
		for line := 0; line < len(hits); line += 2 {
			for mask := uint64(hits[line]) | uint64(hits[line+1])<<32; mask != 0; mask &= mask - 1 {
				pl.offer(first + line*kernel.PanelLanes + bits.TrailingZeros64(mask))
			}
		}
	}
}

// scan returns the first of the tiles [from, to) that has hits, or to.
func (pl *plan) scan(from, to int, terms []uint64, hits *kernel.PanelHits) int {
	const lanes = kernel.PanelLanes
	if pl.barFor != pl.q.Threshold {
		pl.setBar()
	}
	p := pl.p
	return from + kernel.ScanPanel(pl.q.Kind.Op(), p.tile(from), p.dense, terms,
		pl.sums[from*kernel.PanelTile:], pl.inv[from*lanes:to*lanes], p.short[from*lanes:], &pl.bar, hits)
}

// offerBest offers the row with the highest sum in each lane of a tile, if it is a hit.
func (pl *plan) offerBest(first int, hits *kernel.PanelHits) (taken kernel.PanelHits) {
	sums := (*[kernel.PanelTile]int16)(pl.sums[first:])
	for lane := range kernel.PanelLanes {
		best := int32(math.MinInt32)
		for line := range kernel.PanelDepth {
			best = max(best, int32(sums[line*kernel.PanelLanes+lane])<<8|int32(line))
		}
		if line := int(best & (kernel.PanelDepth - 1)); hits[line]&(1<<lane) != 0 {
			pl.offer(first + line*kernel.PanelLanes + lane)
			taken[line] |= 1 << lane
		}
	}
	return taken
}

// postingsSuffice reports whether to visit the rows in the postings and scan no
// tiles. That is right if the other rows are ruled out or share no column with
// the query. It is quicker if the postings are few, and it is needed if they may
// be too few to fill the answer, as a scan would then offer every row.
func (pl *plan) postingsSuffice() bool {
	if pl.pruned {
		return pl.postings <= pl.p.tiles
	}
	return len(pl.terms) == 0 && pl.postings <= pl.p.rows/64+min(pl.q.K, partRows)
}

// visitPostings searches a part through the postings alone.
func (pl *plan) visitPostings(touched *[partRows / 64]uint64) {
	p, op, sums := pl.p, pl.q.Kind.Op(), (*[partRows]int16)(pl.sums)
	for _, l := range pl.lists {
		for _, e := range p.postings[l.from:l.to] {
			sums[e%partRows] = 0
		}
	}
	for _, l := range pl.lists {
		kernel.AddPostings(op, sums, p.postings[l.from:l.to], l.weight)
	}
	for _, l := range pl.lists {
		for _, e := range p.postings[l.from:l.to] {
			at := int(e % partRows)
			if touched[at/64]&(1<<(at%64)) == 0 && sums[at] >= pl.bar.At(pl.inv[laneOf(at)], p.short[laneOf(at)]) {
				pl.offer(at)
			}
			touched[at/64] |= 1 << (at % 64)
		}
	}
	if !pl.pruned {
		pl.takeUntouched(touched)
	}
	for _, l := range pl.lists {
		for _, e := range p.postings[l.from:l.to] {
			touched[e%partRows/64] = 0
		}
	}
}

// takeUntouched takes the rows that share no column with the query, in order of
// their score, until one is out.
func (pl *plan) takeUntouched(touched *[partRows / 64]uint64) {
	q, p, s, kind := pl.q, pl.p, pl.q.Rows.Segments[pl.seg], pl.q.Kind
	for rank := range p.rows {
		at := p.position(rank)
		slot := int(p.slots[at])
		if touched[at/64]&(1<<(at%64)) != 0 || q.ScoreDisjoint(pl.seg, slot) {
			continue
		}
		// Later rows score no higher. They may tie with a lower ID, unless ranks
		// follow IDs, as for Cosine, or even the part's first ID loses the tie.
		if kind == metric.Cosine || q.Beaten(s.IDs[p.lo], kind.FromSizes(0, q.Size, s.Sizes[slot])) {
			return
		}
	}
}
