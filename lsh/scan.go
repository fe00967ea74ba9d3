package lsh

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/topk"
)

const (
	pollRows              = 512     // at most, predict how many rows a scan would leave
	pollRowCost, passCost = 4, 600  // the second is what any pass costs
	maxHits               = 1 << 16 // expected of one scan, which bounds its memory
)

// scan answers those of the hunts that it can from passes over the signatures. A
// pass over the sample first gives a better bar to those whose radius is wide.
func (s *searcher) scan(ctx context.Context, hunts []hunt) error {
	for i := range hunts {
		if hunts[i].Strategy == topk.Exact {
			s.planSeeding(&hunts[i])
		}
	}
	err := s.pass(ctx, hunts, true, func(t *hunt) { s.seed(t, 3*t.firstRows(), t.widest) })
	if err != nil {
		return err
	}
	for i := range hunts {
		if t := &hunts[i]; t.Strategy == topk.Exact && t.radius <= t.widest {
			t.aim(t.radius, max(t.hitsWithin(t.widest), 1/t.polled))
		}
	}
	return s.pass(ctx, hunts, false, func(t *hunt) { s.finish(t, topk.SignatureScan) })
}

// poll counts the live rows of a small sample by their distance from the query.
func (s *searcher) poll(t *hunt) {
	t.polled = min(1.0/sampleShare, min(pollRows, pollShare*t.exact/pollRowCost)/float64(s.w.Rows.Live))
	clear(t.within[:s.symbols()+1])
	for _, seg := range s.segments {
		n, _ := slices.BinarySearch(seg.tables.sampleHash, uint32(math.Ldexp(t.polled, 32)))
		distances := memory.Sized(&s.distances, n)
		kernel.ListDistances(distances, seg.Sigs, seg.tables.sample[:n], t.sig, false)
		for i, d := range distances {
			t.within[d] += int32(kernel.OneIf(!s.someDead || s.w.Rows.Alive(seg.position, int(seg.tables.sample[i]))))
		}
	}
	for d := range s.symbols() {
		t.within[d+1] += t.within[d]
	}
}

// hitsWithin estimates how many rows lie within a distance.
func (t *hunt) hitsWithin(distance int) float64 { return float64(t.within[distance]) / t.polled }

// widestScan returns the widest radius at which a scan beats the exact search, or -1.
func (s *searcher) widestScan(t *hunt) int {
	return sort.Search(s.symbols()/2, func(radius int) bool {
		hits := t.hitsWithin(radius)
		checks := hits
		if t.K < s.w.Rows.Live { // the bar will rise
			checks = max(hits/7, t.hitsWithin(radius-int(1.25*s.deviation(radius))))
		}
		cost := t.scan + hits*t.hit + checks*t.check
		if t.After >= 0 { // a self-join wants half of the rows on average
			cost /= 2
		}
		return cost > t.exact || hits > maxHits
	}) - 1
}

// planSeeding gets a bar from the rows that the tables gave, and aims for a pass over the
// sample if the hits that a better one may save cost more.
func (s *searcher) planSeeding(t *hunt) {
	s.poll(t)
	if t.widest = s.widestScan(t); t.K >= s.w.Rows.Live {
		return
	}
	if len(t.checked) < t.needed() {
		s.seed(t, t.firstRows(), t.widest)
	}
	rows := float64(t.firstRows())
	cost := t.scan/sampleShare + rows*(t.check+t.score+8*sampleShare*t.hit) // with the hits that even its bar leaves
	if t.radius <= t.widest && t.hitsWithin(t.radius)*t.hit < cost {
		return
	}
	radius := sort.Search(min(t.radius, s.symbols()/2), func(d int) bool { return t.hitsWithin(d)/sampleShare >= 3*rows })
	if passCost+t.scan/sampleShare <= passShare*t.exact || s.likelyRadius(radius)+int(s.deviation(radius)) <= t.widest {
		t.aim(radius, t.hitsWithin(radius)/sampleShare)
	}
}

// aim enters the hunt for the next pass, with a number of hits to expect.
func (t *hunt) aim(radius int, hits float64) {
	t.scanning, t.aimedAt, t.pool = true, radius, t.pool[:0]
	t.maxHits = 3*int(min(hits, maxHits)) + 256 // a poll can miss a crowd of identical rows
}

// pass fills the pools of the hunts that are aimed, from the sample or from all
// rows, and calls done for each unless it met too many.
func (s *searcher) pass(ctx context.Context, hunts []hunt, sample bool, done func(*hunt)) error {
	s.aimed = s.aimed[:0]
	for i := range hunts {
		if hunts[i].scanning {
			s.aimed = append(s.aimed, &hunts[i])
		}
	}
	for seg := 0; seg < len(s.segments) && len(s.aimed) > 0; seg++ {
		if err := s.passSegment(ctx, seg, sample); err != nil {
			return err
		}
	}
	for _, t := range s.aimed {
		if err := ctx.Err(); err != nil {
			return err
		}
		if t.scanning {
			t.scanning = false
			s.dropChecked(t)
			done(t)
		}
	}
	return nil
}

// dropChecked takes the rows out of the pool that were checked before the pass.
func (s *searcher) dropChecked(t *hunt) {
	place := func(c candidate) uint32 { return uint32(s.segments[c.seg].first) + uint32(c.slot) }
	for _, c := range t.checked {
		s.seen[place(c)/64] |= 1 << (place(c) % 64)
		s.met = append(s.met, place(c))
	}
	n := 0
	for _, c := range t.pool {
		t.pool[n] = c
		n += int(^s.seen[place(c)/64] >> (place(c) % 64) & 1)
	}
	t.pool = t.pool[:n]
	s.forget()
}

func (s *searcher) passSegment(ctx context.Context, seg int, sample bool) error {
	own, first := s.segments[seg].tables, int32(0)
	all := own.tiles
	if sample {
		all = own.sampleTiles
	}
	for _, t := range s.aimed {
		t.ball.Set(t.sig, own.origin, t.aimedAt)
		t.first = s.firstWanted(t, seg)
	}
	for tiles := range slices.Chunk(all, kernel.MaxScanTiles*kernel.TileWords(s.words)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, t := range s.aimed {
			if !t.scanning || t.first-first >= kernel.MaxScanTiles*kernel.SliceRows {
				continue
			}
			t.ball.Scan(&s.hits, tiles)
			choosy := s.choosy(t, seg)
			for i, slot := range s.hits.Rows {
				if slot += first; sample {
					slot = own.sample[slot]
				}
				if slot >= t.first && (!choosy || s.allows(t, seg, slot)) {
					t.pool = append(t.pool, candidate{slot, uint16(seg), s.hits.Distances[i]})
				}
			}
			t.scanning = len(t.pool) <= t.maxHits
		}
		first += kernel.MaxScanTiles * kernel.SliceRows
	}
	return nil
}
