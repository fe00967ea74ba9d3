package postings

// The scan of tiles. The kernel adds the panel's columns to a tile's sums, compares each with its
// lane's threshold, and stops at the first tile with a hit. Its hits are a bit for each position:
// a word for each line of the tile, with a bit for each lane.

import (
	"math"
	"math/bits"

	"github.com/highdim-go/highdim/internal/kernel"
)

// Fewer than minTogether vectors do not repay fetching every column of the panel.
const minTogether = 16

// passTogether calls scanTiles(i, from, to) so that each of n vectors passes over the first so
// many tiles. They all take one tile before the next, which is fetched meanwhile.
func (b *block) passTogether(
	n, tiles int, summerOf func(i int) *summer, scanTiles func(i, from, to int),
) {
	if n < minTogether {
		for i := range n {
			scanTiles(i, 0, tiles)
		}
		return
	}
	const sumsAhead = 2 // vectors
	tileSize := b.panelWidth * kernel.PanelTile
	share := kernel.RoundUp(tileSize/n+1, kernel.PanelLanes) // which each vector fetches
	for tile := range tiles {
		// What is left to fetch of the next tile; after the last there is none.
		next := b.panel[(tile+1)*tileSize : min(tile+2, tiles)*tileSize]
		for i := range n {
			fetched := min(share, len(next))
			kernel.Prefetch(next[:fetched])
			next = next[fetched:]
			if i+sumsAhead < n {
				kernel.Prefetch(summerOf(i + sumsAhead).sums[tile*kernel.PanelTile:][:kernel.PanelTile])
			}
			scanTiles(i, tile, tile+1)
		}
	}
}

// scanTiles adds the panel's columns to the tiles [from, to), and offers the rows that reach
// their lane's threshold.
func (s *scanner) scanTiles(q *query, from, to int) {
	terms := q.terms
	if q.skipped.panel {
		terms = nil
	}
	for tile := from; tile < to; tile++ {
		tile = q.nextHits(tile, to, terms, &s.hits)
		if tile < to {
			s.offerHits(q, tile)
		}
	}
}

// nextHits adds the terms to the tiles from one on. It returns the first that has hits, or to.
func (q *query) nextHits(from, to int, terms []uint64, hits *kernel.PanelHits) int {
	if q.thresholdsFor != q.Threshold {
		q.setLaneThresholds()
	}
	b := q.block
	lo, hi := from*kernel.PanelLanes, to*kernel.PanelLanes
	return from + kernel.ScanPanel(
		q.op, b.panelFrom(from), b.panelWidth, terms, q.sums[from*kernel.PanelTile:],
		q.inverses[lo:hi], b.lanes.least[lo:hi], &q.laneThresholds, hits)
}

// twoLines returns the hits of an even line and the next, as a bit for each position.
func twoLines(hits []uint32) uint64 { return uint64(hits[0]) | uint64(hits[1])<<kernel.PanelLanes }

// offerHits offers the rows of a tile that s.hits marks.
func (s *scanner) offerHits(q *query, tile int) {
	const manyHits = 16 // in the first two lines
	hits := &s.hits
	first := tile * kernel.PanelTile
	if q.Subset != nil || q.Filter != nil {
		s.dropRefused(q, first)
	}
	if bits.OnesCount64(twoLines(hits[:])) > manyHits {
		// The threshold is still low. Each lane's best row raises it, and the rest are tested again.
		q.offerBest(first, hits)
		var still kernel.PanelHits
		if q.nextHits(tile, tile+1, nil, &still) > tile {
			return
		}
		for line := range hits {
			hits[line] &= still[line]
		}
	}
	for line := 0; line < len(hits); line += 2 {
		for mask := twoLines(hits[line:]); mask != 0; mask &= mask - 1 {
			q.offer(first + line*kernel.PanelLanes + bits.TrailingZeros64(mask))
		}
	}
}

// dropRefused takes the rows that the query's list or filter refuses out of s.hits. A selective
// one keeps the threshold low and so the hits many, and this loop spends the least on each.
func (s *scanner) dropRefused(q *query, first int) {
	slots := (*[kernel.PanelTile]int32)(s.block.slots[first:])
	ids := q.Rows.Segments[s.segment].IDs
	filter := q.Filter
	onlyFilter := q.Subset == nil && q.Rows.Removed(s.segment) == 0
	for line := 0; line < len(s.hits); line += 2 {
		var kept uint64
		for mask := twoLines(s.hits[line:]); mask != 0; mask &= mask - 1 {
			slot := int(slots[line*kernel.PanelLanes+bits.TrailingZeros64(mask)])
			switch {
			case slot < 0: // padding
			case onlyFilter && filter(ids[slot]), !onlyFilter && !s.refuses(q, slot):
				kept |= mask & -mask // the lowest bit, which is this row's
			}
		}
		s.hits[line] = uint32(kept)
		s.hits[line+1] = uint32(kept >> kernel.PanelLanes)
	}
}

// offerBest offers the row with the highest sum in each lane of a tile, if it is among the hits,
// and takes it out of them.
func (q *query) offerBest(first int, hits *kernel.PanelHits) {
	sums := (*[kernel.PanelTile]int16)(q.sums[first:])
	for lane := range kernel.PanelLanes {
		best := int32(math.MinInt32) // a sum above its line, so that max needs no branch
		for line := range kernel.PanelDepth {
			best = max(best, int32(sums[line*kernel.PanelLanes+lane])*kernel.PanelDepth+int32(line))
		}
		if line := int(best & (kernel.PanelDepth - 1)); hits[line]&(1<<lane) != 0 {
			q.offer(first + line*kernel.PanelLanes + lane)
			hits[line] &^= 1 << lane
		}
	}
}
