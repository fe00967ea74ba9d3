package index

import (
	"context"
	"math"
	"math/bits"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/metric"
)

const (
	// A query with more panel columns than this waits until up to sharedPlans
	// such queries can pass over each tile while it is in the cache.
	fewTerms, sharedPlans = 8, 48
)

// partScratch is a worker's memory for scanning parts.
type partScratch struct {
	plans   []plan
	touched [partRows / 64]uint64 // all zero between uses
}

// scanPart searches one part of a sparse segment.
func (w *Worker) scanPart(ctx context.Context, queries []Query, seg int, p *part) error {
	waiting, lastID := 0, w.Segments[seg].IDs[p.hi-1]
	for i := range queries {
		q := &queries[i]
		if err := ctx.Err(); err != nil {
			return err
		}
		if q.after >= lastID {
			continue
		}
		if waiting == len(w.plans) {
			w.plans = append(w.plans, plan{sums: make([]int16, partRows)})
		}
		pl := &w.plans[waiting]
		if !pl.prepare(q, seg, p) {
			if err := q.scanUnbounded(ctx, seg, p.lo, p.hi); err != nil {
				return err
			}
			continue
		}
		q.scanOutliers(seg, &p.outliers)
		if skipped, ok := pl.prune(); ok {
			pl.visitPostings(skipped, &w.touched)
			continue
		}
		pl.addLists()
		if len(pl.terms) <= fewTerms || len(queries) == 1 {
			pl.scanTiles(0, p.tiles)
		} else if waiting++; waiting == sharedPlans {
			scanShared(w.plans[:waiting], p)
			waiting = 0
		}
	}
	scanShared(w.plans[:waiting], p)
	return nil
}

func scanShared(plans []plan, p *part) {
	step := 1 + 256/(p.dense+1)
	for tile := 0; tile < p.tiles && len(plans) > 0; tile += step {
		for i := range plans {
			plans[i].scanTiles(tile, min(tile+step, p.tiles))
		}
	}
}

// addLists adds the postings into the sums.
func (pl *plan) addLists() {
	sums := (*[partRows]int16)(pl.sums)
	for _, l := range pl.lists {
		postings, weight := pl.p.postings[l.from:l.to], l.weight
		if pl.q.w.Kind == metric.Jaccard {
			for _, e := range postings {
				sums[e%partRows] = kernel.Least.Add16(sums[e%partRows], int16(e>>16), weight)
			}
		} else {
			for _, e := range postings {
				sums[e%partRows] = kernel.Times.Add16(sums[e%partRows], int16(e>>16), weight)
			}
		}
	}
}

// scanTiles adds the panel's columns to the tiles [from, to), offers the rows
// that reach their lane's bar, and clears the sums.
func (pl *plan) scanTiles(from, to int) {
	const lanes = kernel.PanelLanes
	p, op := pl.p, overlapOp(pl.q.w.Kind)
	for tile := from; tile < to; tile++ {
		if pl.barFor != pl.q.Bar {
			pl.setBar()
		}
		skipped, hits := kernel.ScanPanel(op, p.panel[tile*p.dense*kernel.PanelTile:], p.dense, pl.terms,
			pl.sums[tile*kernel.PanelTile:], pl.inv[tile*lanes:to*lanes], p.short[tile*lanes:], &pl.bar)
		if tile += skipped; hits != 0 {
			pl.offerLanes(tile, hits)
		}
	}
	clear(pl.sums[from*kernel.PanelTile : to*kernel.PanelTile])
}

// offerLanes offers the rows of a tile that reach their bar. When most lanes
// have such a row the bar is still low, so each lane's best row goes first.
func (pl *plan) offerLanes(tile int, hits uint32) {
	first := tile * kernel.PanelTile
	sums := (*[kernel.PanelTile]int16)(pl.sums[first:])
	var taken [kernel.PanelLanes]uint16
	if bits.OnesCount32(hits) > kernel.PanelLanes*3/4 {
		for lane := range kernel.PanelLanes {
			best := int32(math.MinInt32)
			for line := range kernel.PanelDepth {
				best = max(best, int32(sums[line*kernel.PanelLanes+lane])<<8|int32(line))
			}
			if line, sum := int(best&15), int16(best>>8); sum >= pl.laneBar(tile*kernel.PanelLanes+lane) {
				pl.offer(first+line*kernel.PanelLanes+lane, sum, 0)
				taken[lane] = 1 << line
			}
		}
	}
	for ; hits != 0; hits &= hits - 1 {
		lane := bits.TrailingZeros32(hits) % kernel.PanelLanes
		bar := pl.laneBar(tile*kernel.PanelLanes + lane)
		var lines uint16
		for line := kernel.PanelDepth - 1; line >= 0; line-- {
			lines += lines + uint16(oneIf(sums[line*kernel.PanelLanes+lane] >= bar))
		}
		for lines &^= taken[lane]; lines != 0; lines &= lines - 1 {
			at := bits.TrailingZeros16(lines)*kernel.PanelLanes + lane
			pl.offer(first+at, sums[at], 0)
		}
	}
}

// visitPostings searches a part through the postings alone, as prune allows.
func (pl *plan) visitPostings(skipped float64, touched *[partRows / 64]uint64) {
	p, op := pl.p, overlapOp(pl.q.w.Kind)
	pl.addLists()
	// Rounding a panel column up can add a unit to what it reaches.
	missing, rest := pl.reach(skipped), int32(min(pl.reach(skipped+pl.termMass), 1<<16))+int32(len(pl.terms))+1
	lacks := int32(min(missing, 1<<16)) + int32(oneIf(skipped > 0))
	for _, l := range pl.lists {
		for _, e := range p.postings[l.from:l.to] {
			at := int(e % partRows)
			if touched[at/64]&(1<<(at%64)) != 0 {
				continue
			}
			touched[at/64] |= 1 << (at % 64)
			sum, bar := pl.sums[at], int32(pl.laneBar(laneOf(at)))
			if pl.sums[at] = 0; int32(sum)+rest < bar {
				continue
			}
			sum = kernel.PanelSum(op, p.panel[at/kernel.PanelTile*p.dense*kernel.PanelTile:], at%kernel.PanelTile, pl.terms, sum)
			if int32(sum)+lacks >= bar {
				pl.offer(at, sum, missing)
			}
		}
	}
	if len(pl.terms) == 0 && skipped == 0 {
		pl.takeUntouched(touched)
	}
	if len(pl.lists) > 0 {
		clear(touched[:len(p.slots)/64])
	}
}

// takeUntouched takes the rows that share no column with the query, in order of
// their score, until one is out.
func (pl *plan) takeUntouched(touched *[partRows / 64]uint64) {
	q, p, s, kind := pl.q, pl.p, pl.q.w.Segments[pl.seg], pl.q.w.Kind
	for rank := range p.rows {
		at := p.position(rank)
		slot := int(p.slots[at])
		if touched[at/64]&(1<<(at%64)) != 0 || q.takeDisjoint(pl.seg, slot) {
			continue
		}
		// Later rows score no higher. They may tie with a lower ID, unless ranks
		// follow IDs, as for Cosine, or even the part's first ID loses the tie.
		if kind == metric.Cosine || q.beaten(s.IDs[p.lo], kind.FromSizes(0, q.Size, s.Sizes[slot])) {
			return
		}
	}
}
