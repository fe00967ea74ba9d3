package lsh

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/highdim-go/highdim/internal/index"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/parallel"
)

const (
	pollRows = 512     // predict how many rows a scan would leave
	maxHits  = 1 << 16 // expected of one scan, which bounds its memory
)

// scan answers those of the hunts that it can from passes over the signatures. A
// pass over the sample first gives a better bar to those whose radius is wide.
func (s *searcher) scan(ctx context.Context, hunts []hunt) error {
	for i := range hunts {
		s.planSeeding(&hunts[i])
	}
	err := s.pass(ctx, hunts, true, func(t *hunt) { s.take(t, t.levelFor(t.firstRows())) })
	if err != nil {
		return err
	}
	for i := range hunts {
		s.planScan(&hunts[i])
	}
	return s.pass(ctx, hunts, false, func(t *hunt) { s.finish(t, index.SignatureScan) })
}

// poll counts the live rows of a small sample by their distance from the query.
func (s *searcher) poll(t *hunt) {
	t.polled = min(1.0/sampleShare, pollRows/float64(s.w.Len()))
	clear(t.within[:s.symbols()+1])
	for _, seg := range s.segments {
		n, _ := slices.BinarySearch(seg.tables.sampleHash, uint32(math.Ldexp(t.polled, 32)))
		distances := parallel.Sized(&s.distances, n)
		s.code.distances(distances, seg.Sigs, seg.tables.sample[:n], t.sig)
		for i, d := range distances {
			t.within[d] += int32(oneIf(!s.someDead || s.w.Alive(seg.Segment, int(seg.tables.sample[i]))))
		}
	}
	for d := range s.symbols() {
		t.within[d+1] += t.within[d]
	}
}

// hitsWithin estimates how many rows lie within a distance.
func (t *hunt) hitsWithin(distance int) float64 { return float64(t.within[distance]) / t.polled }

// planSeeding sets up a pass over the sample if the hits that it may save cost more.
func (s *searcher) planSeeding(t *hunt) {
	if t.Strategy != index.Exact {
		return
	}
	s.poll(t)
	rows := float64(t.firstRows())
	if t.K >= s.w.Len() || t.hitsWithin(t.radius)*t.hit < t.scan/sampleShare+rows*(t.check+t.score+8*sampleShare*t.hit) {
		return
	}
	radius := sort.Search(min(t.radius, s.symbols()/2), func(d int) bool { return t.within[d] >= 3 && t.hitsWithin(d) >= 2*sampleShare*rows })
	t.aim(radius, t.hitsWithin(radius)/sampleShare)
}

// planScan decides between a scan of all the signatures and the exact search.
func (s *searcher) planScan(t *hunt) {
	if t.Strategy != index.Exact || t.radius >= s.symbols()/2 {
		return
	}
	// While the bar can rise, about one hit in four is checked in the end.
	perHit := t.hit + t.check
	if t.K < s.w.Len() {
		perHit = t.hit + t.check/4
	}
	if limit := min((t.exact-t.scan)/perHit, maxHits); t.hitsWithin(t.radius) <= limit {
		t.aim(t.radius, limit)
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
	farthest := -1
	for _, c := range t.checked {
		farthest = max(farthest, int(c.distance))
		s.unmet(int(c.seg), []int32{c.slot})
	}
	t.pool = slices.DeleteFunc(t.pool, func(c candidate) bool {
		return int(c.distance) <= farthest && len(s.unmet(int(c.seg), []int32{c.slot})) == 0
	})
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
	}
	for tiles := range slices.Chunk(all, kernel.MaxScanTiles*kernel.TileWords(s.words)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, t := range s.aimed {
			if !t.scanning {
				continue
			}
			t.ball.Scan(&s.hits, tiles)
			for i, slot := range s.hits.Rows {
				if slot += first; sample {
					slot = own.sample[slot]
				}
				if t.allows(seg, slot) {
					t.pool = append(t.pool, candidate{slot, uint16(seg), s.hits.Distances[i]})
				}
			}
			t.scanning = len(t.pool) <= t.maxHits
		}
		first += kernel.MaxScanTiles * kernel.SliceRows
	}
	return nil
}
