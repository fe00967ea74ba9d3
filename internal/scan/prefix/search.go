package prefix

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// searcher is one goroutine's memory for searching an Index.
type searcher struct {
	*Index

	// For one query:
	order   ordering // of its columns
	terms   []uint64 // for its columns in order; see kernel.PlaneTerm
	visits  []visit  // to the lists of its prefix
	entries []int32  // that have passed their test
	found   []int32  // the distinct rows of those entries
	isFound []uint64 // the same as a bitmap; all zero between queries

	shares planeShares // all zero between queries

	waiting []candidate // of several queries; at most maxWaiting
	fetched int         // keeps the compiler from dropping loads that only fetch
}

// visit is a test of the entries [from, to), which are of one list and one tile.
type visit struct {
	from, to int32
	rank     int32 // of the list's column in the query
	limit    uint8 // the allowance that the query has left there
}

// candidate is a row that waits to be scored for a query.
type candidate struct {
	query *topk.Collector
	place store.Place
}

var searchers memory.Pool[searcher]

// Candidates are scored once so many wait, so that their cache misses overlap.
const maxWaiting = 256

// Shortlist implements scan.Shortlister. It leaves a query to the structures if their scan would
// be the quicker. The queries' floor is at least the index's threshold.
func (ix *Index) Shortlist(
	ctx context.Context, queries []*topk.Collector,
) (left []*topk.Collector, err error) {
	s := ix.searcher()
	for _, q := range queries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !metric.Ordinary(q.Size) {
			left = append(left, q)
			continue
		}
		// Each stage knows the size of the next, so a query turns back before the one that would cost
		// more than a scan. Its collector has been offered nothing by then.
		first := ix.firstAfter(q.After)
		budget := ix.budget(q, first)
		s.plan(q)
		if filterTime(q, float64(len(s.visits))) > budget {
			left = append(left, q)
			continue
		}
		s.filter(first)
		if summaryTime*float64(len(s.found)) > budget {
			left = append(left, q)
			continue
		}
		s.dropBySummary(&q.Point)
		if s.scoreTime(q) > budget {
			left = append(left, q)
			continue
		}
		s.enqueue(q, s.found)
		s.enqueue(q, ix.unbounded)
	}
	s.scoreWaiting()
	s.release()
	return left, nil
}

// searcher takes one from the pool. The caller releases it.
func (ix *Index) searcher() *searcher {
	s := searchers.Get()
	s.Index = ix
	memory.Sized(&s.isFound, len(ix.places)/64+1)
	return s
}

func (s *searcher) release() {
	s.Index = nil
	searchers.Put(s)
}

// firstAfter returns the number of the first row with a higher ID.
func (ix *Index) firstAfter(id int) int {
	if id < 0 {
		return 0
	}
	return sort.Search(len(ix.places), func(row int) bool { return ix.rows.ID(ix.places[row]) > id })
}

// A test asks about at most maxTerms columns, the next in order. Each costs a cache line, and the
// rarer ones rule out the most. The case nn/join-companies of internal/compare sets it.
const maxTerms = 40

// plan sets the terms and the visits of a query of an ordinary size.
func (s *searcher) plan(q *topk.Collector) {
	s.order.set(&s.rule, &q.Point)
	// The last list of the prefix is tested by the maxTerms columns after it, and none needs more.
	s.terms = s.terms[:0]
	perSize := 1 / q.Size
	for rank := range min(len(q.Ind), len(s.order.lost)+maxTerms) {
		at := s.order.at(rank)
		weight := s.weight(s.kind.Mass(q.Val[at]) * perSize)
		s.terms = append(s.terms, kernel.PlaneTerm(s.plane(q.Ind[at]), weight))
	}

	for rank := range s.order.lost { // loads that depend on nothing overlap their cache misses
		s.fetched += int(s.starts[s.bucket(q.Ind[s.order.at(rank)])])
	}
	s.visits = s.visits[:0]
	for rank, lost := range s.order.lost {
		limit := allowance - min(s.weight(lost), allowance)
		bucket := s.bucket(q.Ind[s.order.at(rank)])
		// A list gets a visit for each tile that it reaches into.
		from, end := s.starts[bucket], s.starts[bucket+1]
		for from < end {
			const size = kernel.SignatureTile
			// Handicaps ascend within a list, so no later entry can pass either.
			if from%size == 0 && s.firstHandicaps[from/size] > limit {
				break
			}
			to := min(end, from/size*size+size)
			s.visits = append(s.visits, visit{from, to, int32(rank), limit})
			from = to
		}
	}
}

// filter makes the visits, and sets s.found to the rows from first on that pass one.
func (s *searcher) filter(first int) {
	const size = kernel.SignatureTile
	s.entries = s.entries[:0]
	s.visits = slices.DeleteFunc(s.visits, func(v visit) bool { return s.isIdle(v, first) })
	var hits kernel.SignatureHits
	for i, v := range s.visits {
		tile := int(v.from) / size
		// The tile of the next visit, which is fetched during this one.
		ahead := int(s.visits[min(i+1, len(s.visits)-1)].from) / size
		kernel.Prefetch(s.handicaps[ahead*size:][:size])
		// The visit tests the rows whose first shared column is this one. The earlier columns are in its
		// limit already, and a row that shares one of them is met in that list.
		terms := s.terms[v.rank+1:]
		kernel.WeighAbsent(
			&hits, s.signatures[tile*s.tileBytes():][:s.tileBytes()], s.signatures[ahead*s.tileBytes():],
			terms[:min(len(terms), maxTerms)], (*[size]uint8)(s.handicaps[tile*size:]), v.limit)
		s.takeHits(&hits, v)
	}

	// A row may have passed in several lists.
	s.found = s.found[:0]
	for i, entry := range s.entries {
		s.entries[i] = s.numbers[entry] // with no branch, these cache misses overlap
	}
	for _, row := range s.entries {
		word, bit := &s.isFound[uint32(row)/64], uint64(1)<<(uint32(row)%64)
		if int(row) >= first && *word&bit == 0 {
			*word |= bit
			s.found = append(s.found, row)
		}
	}
	for _, row := range s.found {
		s.isFound[row/64] = 0
	}
}

// isIdle reports whether a short visit plainly has no row from first on within its limit. Where
// most columns are unique, as with shingles, that spares nearly every test.
func (s *searcher) isIdle(v visit, first int) bool {
	const shortVisit = 4
	if v.to-v.from > shortVisit {
		return false
	}
	for entry := v.from; entry < v.to; entry++ {
		if int(s.numbers[entry]) >= first && s.handicaps[entry] <= v.limit {
			return false
		}
	}
	return true
}

// takeHits appends those of a tile's hits that belong to a visit to s.entries.
func (s *searcher) takeHits(hits *kernel.SignatureHits, v visit) {
	// The kernel tests a whole tile, of 8 words, and that may hold other lists too.
	from, last := uint32(v.from), uint32(v.to-1)
	hits[from/64%8] &= math.MaxUint64 << (from % 64)
	hits[last/64%8] &= math.MaxUint64 >> (63 - last%64)
	for word := from / 64; word <= last/64; word++ {
		for mask := hits[word%8]; mask != 0; mask &= mask - 1 {
			s.entries = append(s.entries, int32(64*word)+int32(bits.TrailingZeros64(mask)))
		}
	}
}

// enqueue has some rows scored for a query.
func (s *searcher) enqueue(q *topk.Collector, rows []int32) {
	for _, row := range rows {
		s.waiting = append(s.waiting, candidate{q, s.places[row]})
		if len(s.waiting) == maxWaiting {
			s.scoreWaiting()
		}
	}
}

// scoreWaiting scores the candidates that their queries want.
func (s *searcher) scoreWaiting() {
	const fetchedAhead = 4 // rows
	// These loads depend on nothing, so their cache misses overlap.
	for _, c := range s.waiting {
		seg := s.rows.Segments[c.place.Segment()]
		s.fetched += seg.IDs[c.place.Slot()] + seg.Rows.Ptr[c.place.Slot()]
	}
	wanted := s.waiting[:0]
	for _, c := range s.waiting {
		if c.query.Wants(c.place.Segment(), c.place.Slot()) {
			wanted = append(wanted, c)
		}
	}
	for i, c := range wanted {
		if i+fetchedAhead < len(wanted) {
			ahead := wanted[i+fetchedAhead].place
			s.rows.Segments[ahead.Segment()].Prefetch(ahead.Slot())
		}
		c.query.Score(c.place.Segment(), c.place.Slot())
	}
	s.waiting = s.waiting[:0]
}
