package postings

import (
	"math"

	"github.com/highdim-go/highdim/internal/topk"
)

// Visiting a posting's row costs as much as scanning visitCost rows in tiles. The case
// nn/graph-short of internal/compare sets it.
const visitCost = 64

// listsSuffice reports whether to visit the rows in the lists and scan no tiles. That is right if
// the other rows are ruled out or share no column with the query. It is quicker if the postings
// are few, and needed if they may be too few to fill the answer: a scan would then offer every row.
func (q *query) listsSuffice() bool {
	if q.skipped.panel { // tiles are then only tested, which is quicker still
		return q.postings <= q.block.tiles()
	}
	return len(q.terms) == 0 && q.postings <= q.block.rows/visitCost+min(q.K, maxRows)
}

// listsMostlySuffice reports whether listsSuffice holds for an average row of the block itself. A
// list of n postings is read by n of the rows.
func (b *block) listsMostlySuffice() bool {
	read := 0.0
	for c := range len(b.starts) - 1 {
		n := float64(b.starts[c+1] - b.starts[c])
		read += n * (n - 1)
	}
	return b.panelWidth == 0 && read <= float64(b.rows)*float64(b.rows)/visitCost
}

// visitLists searches the block through the query's lists alone.
func (s *scanner) visitLists(q *query) {
	b := s.block
	// Clearing all the sums would cost more than the search.
	for _, l := range q.lists {
		for _, posting := range b.postingsOf(l) {
			q.sums[positionOf(posting)] = 0
		}
	}
	q.addLists()
	for _, l := range q.lists {
		for _, posting := range b.postingsOf(l) {
			position := positionOf(posting)
			// A row that shares several columns with the query is in as many lists.
			if s.visited.has(position) {
				continue
			}
			s.visited.add(position)
			lane := laneOf(position)
			if q.sums[position] >= q.laneThresholds.At(q.inverses[lane], b.lanes.least[lane]) {
				q.offer(position)
			}
		}
	}
	if !q.skipped.panel {
		// Skipping the panel has proved that a row in none of the lists is out. Otherwise it may count.
		s.takeUnvisited(q)
	}
	clear(s.visited[:len(b.slots)/64])
}

// takeUnvisited takes the rows that share no column with the query, in order of their score,
// until one is out.
func (s *scanner) takeUnvisited(q *query) {
	b := s.block
	seg := q.Rows.Segments[s.segment]
	for rank := range b.rows {
		position := b.position(rank)
		slot := int(b.slots[position])
		if s.visited.has(position) || q.ScoreDisjoint(s.segment, slot) {
			continue
		}
		// Later rows score no higher. They may tie with a lower ID, unless ranks follow IDs, or
		// even the block's first ID loses the tie.
		score := q.Kind.FromSizes(0, q.Size, seg.Sizes[slot])
		if q.Kind.IgnoresLength() || q.Beaten(seg.IDs[b.lo], score) {
			return
		}
	}
}

// warmStart looks at the rows of lists that hold more than warmPostings postings for each hit
// wanted, and at no more than warmRows. The case nn/graph-short of internal/compare sets both.
const warmPostings, warmRows = 3, 12

// warmStart gives a query that has no threshold yet a first one, from the rows in its shortest
// lists. A scan without it offers several times as many rows. The sums still lack the panel's
// columns, so they bound a score from below only if those add nothing negative.
func (s *scanner) warmStart(q *query) {
	unneeded := q.K > topk.HeapedK || q.Threshold > q.Floor || q.skipped.panel
	if unneeded || q.signed || s.block.signed || q.postings <= warmPostings*q.K {
		return
	}
	ranking := s.rareRows(q)
	if len(ranking) <= q.K {
		return
	}
	topk.KeepLargest(ranking, q.K+1) // one may be the query itself
	wanted := 0
	// The lowest and the second lowest of the wanted rows' low bounds.
	least, second := math.Inf(1), math.Inf(1)
	for _, key := range ranking[:q.K+1] {
		position := int(key) & (maxRows - 1)
		slot := int(s.block.slots[position])
		if !q.Wants(s.segment, slot) {
			continue
		}
		low, _ := q.bounds(slot, q.sums[position])
		second = min(second, max(least, low))
		least = min(least, low)
		wanted++
	}
	// The threshold is the K-th best low bound of rows that the query may find.
	switch wanted {
	case q.K:
		q.Threshold = max(q.Threshold, least)
	case q.K + 1:
		q.Threshold = max(q.Threshold, second)
	}
}

// rareRows returns some distinct rows of the query's shortest lists, each as
// sum·maxRows + position.
func (s *scanner) rareRows(q *query) []float64 {
	// Double the length until the lists within it have enough postings. warmStart has checked that all
	// of them together do.
	longest := 4
	for covered := 0; covered <= warmPostings*q.K; {
		longest *= 2
		covered = 0
		for _, l := range q.lists {
			if l.len() <= longest {
				covered += l.len()
			}
		}
	}
	s.ranking = s.ranking[:0]
	for _, l := range q.lists {
		if l.len() > longest {
			continue
		}
		for _, posting := range s.block.postingsOf(l) {
			position := positionOf(posting)
			if !s.visited.has(position) && len(s.ranking) < warmRows*q.K {
				s.visited.add(position)
				s.ranking = append(s.ranking, float64(int(q.sums[position])*maxRows+position))
			}
		}
	}
	clear(s.visited[:len(s.block.slots)/64])
	return s.ranking
}
