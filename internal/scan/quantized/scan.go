package quantized

// A scan takes a segment's rows a block at a time. Within a block, queries go in panels of
// kernel.CodeQueries, which kernel.ScanCodes multiplies by a tile of rows at once, and a few that
// are left over go alone (list.go). Only rows that pass a query's test come back to Go code, to be
// offered; that may raise the threshold, and so the test is then set anew.

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/topk"
)

const (
	// A part has about partBytes, and at most maxPartRows.
	partBytes, maxPartRows = 1 << 22, 1 << 15

	// A block of rows has about blockBytes, and at most maxBlockRows. It stays in the cache
	// while all the queries pass over it. The case nn/batch-fashion of internal/compare sets it.
	blockBytes, maxBlockRows = 192 << 10, 4096

	// minPanelQueries is the fewest queries for which a panel beats a pass each. BenchmarkQueries
	// times blocks on both sides of it.
	minPanelQueries = 5

	// A row costs a full panel's query about a listedCost-th of what it costs in a list.
	listedCost = 12
)

// partRows returns the rows of each part but the last. Parts start at whole tiles.
func (c *Codes) partRows() int {
	return kernel.RoundUp(min(partBytes/c.stride, maxPartRows), kernel.CodeRows)
}

// Parts implements scan.Structure.
func (c *Codes) Parts() int { return (c.rows-1)/c.partRows() + 1 }

// Cost implements scan.Structure. A row's test costs about as much as 32 of its bytes.
func (c *Codes) Cost() float64 { return float64(c.rows) * float64(c.stride+32) }

// scanner is one goroutine's memory for a scan.
type scanner struct {
	*Codes
	segment int     // the position of the codes' segment in the snapshot
	queries []query // the first paneled go in panels, and the others alone
	paneled int
	panels  []kernel.CodePanel
	tile    kernel.CodeTile // the sums and hits of the last tile that had any

	lister
	rounder rounder
	productScratch
}

var scanners memory.Pool[scanner]

// Scan implements scan.Structure.
func (c *Codes) Scan(ctx context.Context, queries []*topk.Collector, segment, from, to int) error {
	s := scanners.Get()
	s.Codes = c
	s.segment = segment
	err := s.scan(ctx, queries, from*c.partRows(), min(c.rows, to*c.partRows()))
	// The pool must not keep rows alive. enter may have used one query past the end of the list.
	all := s.queries[:cap(s.queries)]
	for i := range all[:min(len(all), len(queries))] {
		all[i].Collector = nil
		all[i].frame = nil
	}
	s.Codes = nil
	scanners.Put(s)
	return err
}

// scan searches the slots [lo, hi), where lo is a multiple of kernel.CodeRows.
func (s *scanner) scan(ctx context.Context, collectors []*topk.Collector, lo, hi int) error {
	if err := s.enter(ctx, collectors, lo, hi); err != nil {
		return err
	}
	s.fillPanels()
	blockRows := kernel.RoundUp(min(blockBytes/s.stride+1, maxBlockRows), kernel.CodeRows)
	if len(s.queries) == 1 { // which shares the cache with no other
		blockRows = kernel.RoundUp(maxBlockRows, kernel.CodeRows)
	}
	for lo < hi && len(s.queries) > 0 {
		// A segment's first blocks are short and double, to find out early if bytes fail a query.
		end := min(hi, lo+min(blockRows, max(lo, 16*kernel.CodeRows)))
		if err := s.scanBlock(ctx, lo, end); err != nil {
			return err
		}
		lo = end
	}
	return nil
}

// enter rounds the queries. It finishes those that need no pass over all the rows, and leaves
// the others in s.queries.
func (s *scanner) enter(ctx context.Context, collectors []*topk.Collector, lo, hi int) error {
	s.queries = slices.Grow(s.queries[:0], len(collectors))
	for _, collector := range collectors {
		if err := ctx.Err(); err != nil {
			return err
		}
		if scan.WantsNone(collector, s.segment, lo, hi) {
			continue
		}
		n := len(s.queries)
		q := &s.queries[:n+1][n] // it keeps the buffer of an earlier scan
		q.set(&s.rounder, collector, s.Codes)
		if !q.bounded {
			if err := scan.ScoreAll(ctx, collector, s.segment, lo, hi); err != nil {
				return err
			}
			continue
		}
		s.outliers.Scan(collector, s.segment, lo, hi)
		if q.Subset != nil {
			slots := scan.Within(q.Subset.Slots(s.segment), lo, hi)
			// A pass over all the rows is shared among the queries, up to a saving of listedCost. A subset
			// that is cheaper than this query's share of that is read row by row.
			if len(slots)*min(len(collectors), listedCost) < hi-lo {
				s.scanSlots(q, s.Codes, s.segment, slots)
				continue
			}
		}
		s.queries = s.queries[:n+1]
	}
	return nil
}

// fillPanels lays out as many of the queries as pays: all of them, unless the last panel would have
// fewer than minPanelQueries.
func (s *scanner) fillPanels() {
	const lanes = kernel.CodeQueries
	s.paneled = len(s.queries)
	if rest := s.paneled % lanes; rest < minPanelQueries {
		s.paneled -= rest
	}
	count := (s.paneled + lanes - 1) / lanes
	s.panels = slices.Grow(s.panels[:0], count)[:count]
	for i := range s.panels {
		p := &s.panels[i]
		*p = kernel.CodePanel{Codes: memory.Sized(&p.Codes, s.stride*lanes)}
		for lane := range p.Threshold {
			p.Threshold[lane] = math.MaxFloat32 // an unused lane has no hits
		}
	}
	for i := range s.paneled {
		s.panels[i/lanes].Scale[i%lanes] = float32(s.queries[i].scale)
		s.setTest(i)
	}
	const piece = 512 // bytes of each query, so that all lanes meet a cache line while it is near
	for from := 0; from < s.stride; from += piece {
		for i := range s.paneled {
			q := &s.queries[i]
			s.panels[i/lanes].Set(i%lanes, from, q.bytes[from:min(s.stride, from+piece)], q.offset)
		}
	}
}

// setTest brings the lane of a paneled query up to date.
func (s *scanner) setTest(i int) {
	p, lane := &s.panels[i/kernel.CodeQueries], i%kernel.CodeQueries
	t := s.queries[i].test()
	p.PerError[lane] = t.perError
	p.PerSize[lane] = t.perSize
	p.Threshold[lane] = t.least
}

// scanBlock takes all the queries over rows that fit the cache.
func (s *scanner) scanBlock(ctx context.Context, lo, hi int) error {
	// Each step takes s.queries[first:end], which is one panel or one query that goes alone.
	for first := 0; first < len(s.queries); {
		if err := ctx.Err(); err != nil {
			return err
		}
		end := first + 1
		if first < s.paneled {
			end = min(s.paneled, first+kernel.CodeQueries)
		}
		switch {
		case !anyByBytes(s.queries[first:end]): // all are left to scanProducts
		case first < s.paneled:
			s.scanPanel(first, lo, hi)
		default:
			s.scanRange(&s.queries[first], s.Codes, s.segment, lo, hi)
		}
		first = end
	}
	if err := s.scanProducts(ctx, lo, hi); err != nil {
		return err
	}
	for i := range s.queries {
		if s.review(&s.queries[i], lo, hi) && i < s.paneled {
			s.setTest(i)
		}
	}
	return nil
}

// anyByBytes reports whether any of the queries has not moved on to products.
func anyByBytes(queries []query) bool {
	for i := range queries {
		if queries[i].stage != byProducts {
			return true
		}
	}
	return false
}

// scanPanel takes the panel that starts with the given query over the slots [lo, hi).
func (s *scanner) scanPanel(first, lo, hi int) {
	panel, queries := &s.panels[first/kernel.CodeQueries], s.queries[first:]
	op := queries[0].Kind.Op()
	tilesEnd := kernel.RoundUp(hi, kernel.CodeRows)
	for ; ; lo += kernel.CodeRows {
		// The kernel runs on to the next tile that has a hit, and leaves that in s.tile.
		rows := s.bytes[lo*s.stride:]
		lo += kernel.ScanCodes(op, rows, s.stride, s.bounds[lo:tilesEnd], panel, &s.tile)
		if lo >= hi {
			return
		}
		// Each row of the tile has a bit for each lane whose test it passes.
		var lanesHit uint32
		for r, hits := range s.tile.Hits[:min(kernel.CodeRows, hi-lo)] {
			lanesHit |= hits
			for ; hits != 0; hits &= hits - 1 {
				// Only the bounds of a damaged file can give an unused lane a hit.
				if lane := bits.TrailingZeros32(hits); first+lane < s.paneled {
					queries[lane].offer(s.segment, lo+r, &s.bounds[lo+r], s.tile.Sums[r][lane])
				}
			}
		}
		// Only the queries that were offered a row can have a new threshold.
		for ; lanesHit != 0; lanesHit &= lanesHit - 1 {
			if i := first + bits.TrailingZeros32(lanesHit); i < s.paneled {
				s.setTest(i)
			}
		}
	}
}
