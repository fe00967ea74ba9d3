package hashed

// A scan compares all signatures with the query's, and checks the rows within the radius. What it
// costs depends on how many those are, so a poll of a few signatures predicts that first. If the
// radius is wide, a pass over the sample may give a better threshold and so a narrower one.

import (
	"context"
	"slices"
	"sort"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/sigindex"
	"github.com/highdim-go/highdim/internal/topk"
)

const (
	sampleShare = sigindex.SampleShare

	// maxPollRows bounds the poll of a long search; tune it on the cases lsh/scale-*.
	maxPollRows = 512

	// The costs of one row of a poll and of starting any pass; see cost.go.
	pollRowCost, passCost = 4, 600

	// maxExpectedHits, of one scan, bounds its memory.
	maxExpectedHits = 1 << 16
)

// scanPlan is what a query knows and has decided about scanning.
type scanPlan struct {
	polled float64               // the share of the rows that the poll took
	within [maxSymbols + 1]int32 // how many of those lie within each distance
	widest int                   // the widest radius at which a scan beats the exact search, or -1

	inPass     bool // the query takes part in the next pass, or still in this one
	passRadius int  // the distance within which that pass makes rows pending
	maxHits    int  // with more, it drops out of the pass

	// For the group in hand:
	ball     kernel.HammingBall // the signature and passRadius, as the kernel takes them
	firstRow int32              // see placedGroup.firstFrom
}

// hitsWithin estimates how many rows lie within a distance.
func (p *scanPlan) hitsWithin(distance int) float64 {
	return float64(p.within[distance]) / p.polled
}

// scan answers those of the unanswered queries for which that pays.
func (s *searcher) scan(ctx context.Context, queries []query) error {
	// First the sample, for better thresholds; then all rows, for the queries whose radius allows it.
	// A query's Strategy stays Exact until it is answered.
	for i := range queries {
		if queries[i].Strategy == topk.Exact {
			s.plan(&queries[i])
		}
	}
	err := s.pass(ctx, queries, sampledRows, func(q *query) {
		s.warmStart(q, 3*q.firstRows(), q.widest)
	})
	if err != nil {
		return err
	}
	for i := range queries {
		if q := &queries[i]; q.Strategy == topk.Exact && q.radius <= q.widest {
			// Even if the poll saw no hit, expect as many as one polled row stands for.
			q.joinPass(q.radius, max(q.hitsWithin(q.widest), 1/q.polled))
		}
	}
	return s.pass(ctx, queries, allRows, func(q *query) { s.finish(q, topk.SignatureScan) })
}

// plan polls, gets a threshold from the rows that the tables gave, and enters the query for the
// pass over the sample if the hits that a better threshold may save cost more than that.
func (s *searcher) plan(q *query) {
	s.poll(q)
	q.widest = s.widestRadius(q)
	// Without a K the threshold stays at the floor, and no sample can improve on it.
	if !q.Limited() {
		return
	}
	if q.lacking() > 0 {
		s.warmStart(q, q.firstRows(), q.widest)
	}

	// Even the sample's threshold leaves about 8·sampleShare hits for each row that sets it.
	rows := float64(q.firstRows())
	sampleScan := q.cost.scan / sampleShare
	cost := sampleScan + rows*(q.cost.check+q.cost.score+8*sampleShare*q.cost.hit)
	if q.radius <= q.widest && q.hitsWithin(q.radius)*q.cost.hit < cost {
		return
	}
	// The pass needs only the radius that holds a few times as many sampled rows as it will check.
	radius := sort.Search(min(q.radius, s.code.Symbols()/2), func(distance int) bool {
		return q.hitsWithin(distance)/sampleShare >= 3*rows
	})
	cheap := passCost+sampleScan <= samplePassShare*q.cost.exact
	promising := s.guarantee.LikelyRadius(radius)+int(s.guarantee.Deviation(radius)) <= q.widest
	if cheap || promising {
		q.joinPass(radius, q.hitsWithin(radius)/sampleShare)
	}
}

// poll counts the live rows of a small sample by their distance from the query.
func (s *searcher) poll(q *query) {
	// In rows. A poll takes a part of the sample, and so at most one row in sampleShare.
	affordable := min(maxPollRows, pollShare*q.cost.exact/pollRowCost)
	q.polled = min(1.0/sampleShare, affordable/float64(q.Rows.Live))
	within := q.within[:s.code.Symbols()+1]
	clear(within)
	for i := range s.groups {
		g := &s.groups[i]
		rows := g.tiles.SampleOf(q.polled)
		for k, distance := range s.distancesOf(q, g, rows) {
			if !g.someDead || g.alive(q.Rows, rows[k]) {
				within[distance]++
			}
		}
	}
	// The counts at each distance become counts within it.
	for distance := 1; distance < len(within); distance++ {
		within[distance] += within[distance-1]
	}
}

// widestRadius returns the widest radius at which a scan beats the exact search, or -1.
func (s *searcher) widestRadius(q *query) int {
	tooWide := func(radius int) bool {
		hits := q.hitsWithin(radius)
		checks := hits
		if q.Limited() { // the threshold will rise, and spare the furthest hits their check
			narrowed := radius - int(1.25*s.guarantee.Deviation(radius))
			checks = max(hits/7, q.hitsWithin(narrowed))
		}
		cost := q.cost.scan + hits*q.cost.hit + checks*q.cost.check
		if q.After >= 0 { // a self-join wants half of the rows on average
			cost /= 2
		}
		return cost > q.cost.exact || hits > maxExpectedHits
	}
	// Orthogonal rows differ in half the symbols, so a wider radius would rule out little.
	return sort.Search(s.code.Symbols()/2, tooWide) - 1
}

// joinPass enters the query for the next pass, which will find its pending rows again.
func (q *query) joinPass(radius int, expectedHits float64) {
	q.inPass = true
	q.passRadius = radius
	q.pending = q.pending[:0]
	// A poll can miss a crowd of identical rows.
	q.maxHits = 3*int(min(expectedHits, maxExpectedHits)) + 256
}

// passRows says which rows a pass reads.
type passRows bool

const allRows, sampledRows passRows = false, true

// pass finds the pending rows of the queries that have joined it, and calls done for each that did
// not meet too many.
func (s *searcher) pass(
	ctx context.Context, queries []query, over passRows, done func(*query),
) error {
	s.scanning = s.scanning[:0]
	for i := range queries {
		if queries[i].inPass {
			s.scanning = append(s.scanning, &queries[i])
		}
	}
	if len(s.scanning) == 0 {
		return nil
	}
	for group := range s.groups {
		if len(s.groups[group].tiles.Origin) == 0 {
			s.passList(group, over)
		} else if err := s.passTiles(ctx, group, over); err != nil {
			return err
		}
	}
	for _, q := range s.scanning {
		if err := ctx.Err(); err != nil {
			return err
		}
		if q.inPass {
			q.inPass = false
			s.dropChecked(q)
			done(q)
		}
	}
	return nil
}

// passList takes the pass over a group that has no tiles.
func (s *searcher) passList(group int, over passRows) {
	g := &s.groups[group]
	rows := g.tiles.Sample
	if over == allRows {
		rows = memory.Sized(&s.listed, g.rows())
		for i := range rows {
			rows[i] = int32(i)
		}
	}
	for _, q := range s.scanning {
		if q.inPass {
			q.firstRow = g.firstFrom(q.Rows, q.After)
			s.takeHits(q, group, rows, s.distancesOf(q, g, rows))
		}
	}
}

// passTiles takes the pass over a group, a few tiles at a time, which all the queries then find in
// the cache.
func (s *searcher) passTiles(ctx context.Context, group int, over passRows) error {
	g := &s.groups[group]
	for _, q := range s.scanning {
		q.ball.Set(q.signature, g.tiles.Origin, q.passRadius)
		q.firstRow = g.firstFrom(q.Rows, q.After)
	}
	all := g.tiles.All
	if over == sampledRows {
		all = g.tiles.Sampled
	}
	const chunkRows = kernel.MaxScanTiles * kernel.SliceRows
	// The place of the chunk's first signature among all those of the pass.
	first := 0
	for tiles := range slices.Chunk(all, kernel.MaxScanTiles*kernel.TileWords(s.code.Words)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, q := range s.scanning {
			// The sample is not in the order of the rows, so no chunk of it can be passed over.
			if !q.inPass || over == allRows && int(q.firstRow) >= first+chunkRows {
				continue
			}
			q.ball.Scan(&s.hits, tiles)
			g.numberHits(s.hits.Rows, first, over)
			s.takeHits(q, group, s.hits.Rows, s.hits.Distances)
		}
		first += chunkRows
	}
	return nil
}

// numberHits turns hits that are counted from a chunk's first row into rows of the group. The tiles
// of a damaged file may give hits in their padding, which become -1.
func (g *group) numberHits(hits []int32, first int, over passRows) {
	sample, rows := g.tiles.Sample, g.rows()
	for i, hit := range hits {
		at := first + int(hit)
		switch {
		case over == allRows && at < rows:
			hits[i] = int32(at)
		case over == sampledRows && at < len(sample):
			hits[i] = sample[at]
		default:
			hits[i] = -1
		}
	}
}

// takeHits makes those rows pending that are allowed and within the pass's radius.
func (s *searcher) takeHits(q *query, group int, rows []int32, distances []uint16) {
	g := &s.groups[group]
	refusesSome := q.refusesSome(g)
	for i, row := range rows {
		if int(distances[i]) > q.passRadius || row < q.firstRow {
			continue
		}
		if !refusesSome || q.allows(g, row) {
			q.pending = append(q.pending, candidate{row, uint16(group), distances[i]})
		}
	}
	// Hits only add up, so whether a query drops out does not depend on the order of the groups.
	q.inPass = len(q.pending) <= q.maxHits
}

// dropChecked drops the pending rows that were checked before the pass.
func (s *searcher) dropChecked(q *query) {
	number := func(c candidate) uint32 { return uint32(s.groups[c.group].first) + uint32(c.row) }
	for _, c := range q.checked {
		s.met.add(number(c))
	}
	n := 0
	for _, c := range q.pending {
		q.pending[n] = c
		n += s.met.lacks(number(c))
	}
	q.pending = q.pending[:n]
	s.met.empty()
}
