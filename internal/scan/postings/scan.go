package postings

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/topk"
)

// rowSet is a set of a block's positions, or of its slots counted from the first.
type rowSet [maxRows / 64]uint64

func (s *rowSet) has(i int) bool { return s[uint(i)/64]>>(uint(i)%64)&1 != 0 }
func (s *rowSet) add(i int)      { s[uint(i)/64] |= 1 << (uint(i) % 64) }

// scanner is one goroutine's memory for a scan.
type scanner struct {
	block   *block
	segment int

	asking  []*topk.Collector // those that need the block's sums
	queries []query           // those that wait to scan tiles together, and then one in hand
	hits    kernel.PanelHits  // of one query in one tile
	visited rowSet            // of positions; empty between uses
	listed  rowSet            // the slots in the subset of the query that is being scanned
	ranking []float64         // for warmStart
	allowed []int32           // for fewAllowed
}

var scanners memory.Pool[scanner]

// Scan implements scan.Structure.
func (ix *Index) Scan(ctx context.Context, queries []*topk.Collector, segment, from, to int) error {
	s := scanners.Get()
	s.segment = segment
	for i := from; i < to; i++ {
		s.block = &ix.blocks[i]
		if err := s.scanBlock(ctx, queries); err != nil {
			return err
		}
	}
	// The pool must not keep the index alive.
	s.block = nil
	for i := range s.queries[:min(len(s.queries), len(queries))] {
		s.queries[i].block = nil
		s.queries[i].inverses = nil
	}
	scanners.Put(s)
	return nil
}

// Scoring a listed row exactly costs as much as the sums of listedCost rows. nn's
// BenchmarkSparseSubset sets it.
const listedCost = 128

// scanBlock searches s.block, in the cheapest way for each query.
func (s *scanner) scanBlock(ctx context.Context, queries []*topk.Collector) error {
	lo, hi := s.block.lo, s.block.hi
	s.asking = s.asking[:0]
	for _, c := range queries {
		if scan.WantsNone(c, s.segment, lo, hi) {
			continue
		}
		if slots, ok := s.fewAllowed(c); ok {
			scan.ScoreListed(c, s.segment, slots)
			continue
		}
		s.asking = append(s.asking, c)
	}
	if len(s.asking) < trialQueries+minPairwiseQueries {
		return s.scanSums(ctx, s.asking)
	}
	// The first queries try the 16-bit sums, and one success decides for the rest; see pairwise.go.
	for i, c := range s.asking[:trialQueries] {
		before := c.Wasted()
		if err := s.scanSums(ctx, s.asking[i:i+1]); err != nil {
			return err
		}
		if sumsSuffice(c, c.Wasted()-before, s.block.rows) {
			return s.scanSums(ctx, s.asking[i+1:])
		}
	}
	return s.scanPairwise(ctx, s.asking[trialQueries:])
}

// fewAllowed returns the block's slots that a query's list or filter allows, if scoring them is
// quicker than the sums.
func (s *scanner) fewAllowed(c *topk.Collector) (slots []int32, ok bool) {
	lo, hi := s.block.lo, s.block.hi
	if c.Subset != nil {
		slots = scan.Within(c.Subset.Slots(s.segment), lo, hi)
		return slots, len(slots)*listedCost < hi-lo
	}
	// Until a query has met about 2K allowed rows, most rows reach its threshold. The filter would
	// then be asked about them anyway, and that is quicker in order.
	if c.Filter == nil || c.Offered/2 >= c.K || !math.IsInf(c.Floor, -1) {
		return nil, false
	}
	const headStart = 8 // allowed rows that may come early by chance
	s.allowed = s.allowed[:0]
	filter := c.Filter
	rows := c.Rows
	whole := rows.Removed(s.segment) == 0
	for i, id := range rows.Segments[s.segment].IDs[lo:hi] {
		if (whole || rows.Alive(s.segment, lo+i)) && filter(id) {
			// The filter has allowed too large a share of the rows so far.
			if len(s.allowed) > headStart+i/listedCost {
				return nil, false
			}
			s.allowed = append(s.allowed, int32(lo+i))
		}
	}
	return s.allowed, true
}

// A query with more than fewTerms columns in the panel waits, until up to maxTogether such
// queries can pass over each tile while it is in the cache. The case nn/graph-news of
// internal/compare sets both.
const fewTerms, maxTogether = 8, 128

// scanSums searches the block by its 16-bit sums.
func (s *scanner) scanSums(ctx context.Context, collectors []*topk.Collector) error {
	b := s.block
	waiting := 0
	for _, c := range collectors {
		if err := ctx.Err(); err != nil {
			return err
		}
		if waiting == len(s.queries) {
			s.queries = append(s.queries, query{})
		}
		q := &s.queries[waiting]
		// Without bounds, every row must be scored.
		if !q.set(c, s.segment, b) {
			if err := scan.ScoreAll(ctx, c, s.segment, b.lo, b.hi); err != nil {
				return err
			}
			continue
		}
		if s.scanAlone(q) {
			continue
		}
		waiting++
		if waiting == maxTogether {
			s.scanWaiting(s.queries[:waiting])
			waiting = 0
		}
	}
	s.scanWaiting(s.queries[:waiting])
	return nil
}

// scanAlone takes a query through the block, or reports that its tiles are left to scanWaiting.
func (s *scanner) scanAlone(q *query) (done bool) {
	b := s.block
	b.outliers.Scan(q.Collector, s.segment, b.lo, b.hi)
	if q.Subset != nil {
		s.listed = rowSet{}
		for _, slot := range scan.Within(q.Subset.Slots(s.segment), b.lo, b.hi) {
			s.listed.add(int(slot) - b.lo)
		}
	}
	q.skipColumns()
	if q.listsSuffice() {
		s.visitLists(q)
		return true
	}
	q.sumLists(b.tiles())
	s.warmStart(q)
	// A query with a subset cannot wait, as the next one would overwrite s.listed.
	if len(q.terms) > fewTerms && !q.skipped.panel && q.Subset == nil {
		return false
	}
	s.scanTiles(q, 0, b.tiles())
	return true
}

// scanWaiting takes queries whose lists have been summed over the tiles.
func (s *scanner) scanWaiting(queries []query) {
	s.block.passTogether(len(queries), s.block.tiles(),
		func(i int) *summer { return &queries[i].summer },
		func(i, from, to int) { s.scanTiles(&queries[i], from, to) })
}

// refuses is the quick part of topk.Collector.Wants: it reports whether the query's list or
// filter refuses a slot.
func (s *scanner) refuses(q *query, slot int) bool {
	if q.Subset != nil && !s.listed.has(slot-s.block.lo) {
		return true
	}
	if q.Filter == nil {
		return false
	}
	return !q.Rows.Alive(s.segment, slot) || !q.Filter(q.Rows.Segments[s.segment].IDs[slot])
}
