package partition

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// shortlist is the rows that may be among the best k by their estimates from bytes. Its keys are
// those of package metric. They are likely bounds only, and so never reach a collector's threshold.
type shortlist struct {
	k         int
	threshold float64                    // the k-th best low key, or the query's floor
	rows      []topk.Scored[store.Place] // with their high keys

	best    []lowKey // a heap of the k best low keys, with the least first
	highest float64  // the greatest of them, or the floor
	rankSum int      // of their cells
}

// lowKey is the low end of a row's estimate, with the rank of its cell.
type lowKey struct {
	key  float64
	rank int32
}

// below breaks ties by the rank, so that the order in which rows come decides nothing.
func (a lowKey) below(b lowKey) bool { return a.key < b.key || a.key == b.key && a.rank > b.rank }

// start empties the list, for the best k rows whose keys reach a floor.
func (s *shortlist) start(k int, floor float64) {
	*s = shortlist{k: k, threshold: floor, highest: floor, rows: s.rows[:0], best: s.best[:0]}
}

// meanRank returns the mean rank of the cells of the best rows.
func (s *shortlist) meanRank() float64 { return float64(s.rankSum) / float64(max(1, len(s.best))) }

// add takes a row whose key is likely to lie from low to high. Its high key decides whether it is
// kept, and its low key whether it raises the threshold.
func (s *shortlist) add(place store.Place, low, high float64, rank int32) {
	if !(high >= s.threshold) {
		return
	}
	s.rows = append(s.rows, topk.Scored[store.Place]{Key: place, Score: high})
	v := lowKey{low, rank}
	if low > s.highest {
		s.highest = low
	}
	switch {
	case !(low >= s.threshold):
		return
	case len(s.best) < s.k:
		s.rankSum += int(rank)
		s.push(v)
	case s.best[0].below(v):
		s.rankSum += int(rank - s.best[0].rank)
		s.replaceLeast(v)
	}
	if len(s.best) == s.k {
		s.threshold = s.best[0].key
	}
}

// push adds a key to a heap that has fewer than k.
func (s *shortlist) push(v lowKey) {
	s.best = append(s.best, v)
	i := len(s.best) - 1
	for ; i > 0 && v.below(s.best[(i-1)/2]); i = (i - 1) / 2 {
		s.best[i] = s.best[(i-1)/2]
	}
	s.best[i] = v
}

// replaceLeast puts a key in the place of the heap's first.
func (s *shortlist) replaceLeast(v lowKey) {
	heap, i := s.best, 0
	for child := 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) {
			child += kernel.OneIf(heap[child+1].below(heap[child]))
		}
		if !heap[child].below(v) {
			break
		}
		heap[i] = heap[child]
		i = child
	}
	heap[i] = v
}

// offer has a collector score the rows that are left.
func (s *shortlist) offer(c *topk.Collector) {
	for _, row := range s.rows {
		if row.Score >= s.threshold {
			c.OfferWanted(row.Key.Segment(), row.Key.Slot(), math.Inf(-1), c.Kind.ScoreOf(row.Score))
		}
	}
	c.Settle()
}
