package partition

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// rescore estimates the candidates again from their bytes. While they are many it takes the best
// first, as the threshold that those set rules most of the others out.
func (p *prober) rescore() {
	const spareRows = 6 // beyond K, in the first batch
	rest := p.candidates
	for batch := p.q.K + spareRows; len(rest) > 0; batch *= 2 {
		n := len(rest)
		if n > 2*batch {
			highs := memory.Sized(&p.highs, n)
			for i, c := range rest {
				highs[i] = float64(c.high)
			}
			n = moveToFront(rest, float32(topk.KeepLargest(highs, batch)))
		}
		if n == 0 { // only a damaged file gives keys that have no order
			break
		}
		p.rescoreAll(rest[:n])
		rest = rest[n:]
		rest = rest[:moveToFront(rest, float32(p.threshold()))]
	}
	p.candidates = p.candidates[:0]
}

// moveToFront gathers the candidates that reach a bar, and returns their number.
func moveToFront(candidates []candidate, bar float32) int {
	n := 0
	for i, c := range candidates {
		candidates[i] = candidates[n]
		candidates[n] = c
		n += kernel.OneIf(c.high >= bar) // a branch would be a coin toss
	}
	return n
}

// fetchedRows are on their way to the cache while one is estimated.
const fetchedRows = 12

func (p *prober) rescoreAll(candidates []candidate) {
	wanted := p.keepWanted(candidates)
	fetch := func(c candidate) { p.members[c.place.Segment()].codes.Prefetch(c.place.Slot()) }
	for _, c := range wanted[:min(fetchedRows, len(wanted))] {
		fetch(c)
	}
	for i, c := range wanted {
		if i+fetchedRows < len(wanted) {
			fetch(wanted[i+fetchedRows])
		}
		if p.trace != nil {
			p.trace.meet(p, c)
		}
		m, slot := &p.members[c.place.Segment()], c.place.Slot()
		key, radius := p.estimator.Estimate(m.codes, m.position, slot)
		p.shortlist.add(store.PlaceOf(m.position, slot), key-radius, key+radius, c.rank)
	}
}

// keepWanted drops the candidates that the query does not want, before their bytes are read.
func (p *prober) keepWanted(candidates []candidate) []candidate {
	wanted := candidates[:0]
	for _, c := range candidates {
		if c.place == store.Nowhere {
			continue
		}
		p.asked++
		if p.q.Wants(p.members[c.place.Segment()].position, c.place.Slot()) {
			wanted = append(wanted, c)
		}
	}
	p.wanted += len(wanted)
	return wanted
}

// shortlist is the rows that may be among the best k by their estimates from bytes. Its keys are
// those of package metric. They are likely bounds only, and so never reach a collector's threshold.
type shortlist struct {
	k         int
	threshold float64 // the k-th best low key, or the query's floor
	rows      []topk.Scored[store.Place]

	best    []lowKey // a heap of the k best low keys, with the least first
	rankSum int      // of their cells
}

type lowKey struct {
	key  float64
	rank int32
}

func (s *shortlist) start(k int, floor float64) {
	*s = shortlist{k: k, threshold: floor, rows: s.rows[:0], best: s.best[:0]}
}

// meanRank returns the mean rank of the cells of the best rows.
func (s *shortlist) meanRank() float64 { return float64(s.rankSum) / float64(max(1, len(s.best))) }

func (s *shortlist) add(place store.Place, low, high float64, rank int32) {
	if !(high >= s.threshold) {
		return
	}
	s.rows = append(s.rows, topk.Scored[store.Place]{Key: place, Score: high})
	if !(low > s.threshold) {
		return
	}
	s.rankSum += int(rank)
	if len(s.best) < s.k {
		s.push(lowKey{low, rank})
	} else {
		s.rankSum -= int(s.best[0].rank)
		s.replaceLeast(lowKey{low, rank})
	}
	if len(s.best) == s.k {
		s.threshold = s.best[0].key
	}
}

func (s *shortlist) push(v lowKey) {
	s.best = append(s.best, v)
	i := len(s.best) - 1
	for ; i > 0 && v.key < s.best[(i-1)/2].key; i = (i - 1) / 2 {
		s.best[i] = s.best[(i-1)/2]
	}
	s.best[i] = v
}

func (s *shortlist) replaceLeast(v lowKey) {
	heap, i := s.best, 0
	for child := 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) {
			child += kernel.OneIf(heap[child+1].key < heap[child].key)
		}
		if v.key <= heap[child].key {
			break
		}
		heap[i] = heap[child]
		i = child
	}
	heap[i] = v
}

// offer has the query score the rows that are left.
func (s *shortlist) offer(q *topk.Collector) {
	for _, row := range s.rows {
		if row.Score >= s.threshold {
			q.OfferWanted(row.Key.Segment(), row.Key.Slot(), math.Inf(-1), q.Kind.ScoreOf(row.Score))
		}
	}
	q.Settle()
}
