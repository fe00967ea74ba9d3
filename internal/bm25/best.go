package bm25

import (
	"container/heap"
	"slices"

	"github.com/highdim-go/highdim/internal/topk"
)

// Hit is a document's ID and its score.
type Hit = topk.Hit

// bestHits keeps the k best of the hits that it is given.
type bestHits struct {
	k    int
	hits hitHeap // a heap only once there are k
}

func (b *bestHits) reset(k int) {
	b.k = k
	b.hits = b.hits[:0]
}

func (b *bestHits) copyFrom(other *bestHits) {
	b.k = other.k
	b.hits = append(b.hits[:0], other.hits...)
}

// threshold returns the k-th best score, or 0 while there are fewer hits.
func (b *bestHits) threshold() float64 {
	if len(b.hits) < b.k {
		return 0
	}
	return b.hits[0].Score
}

func (b *bestHits) wouldKeep(h Hit) bool {
	return len(b.hits) < b.k || topk.Rank(h, b.hits[0]) < 0
}

// keep takes a hit that wouldKeep accepts.
func (b *bestHits) keep(h Hit) {
	if len(b.hits) == b.k {
		b.hits[0] = h
		heap.Fix(&b.hits, 0)
		return
	}
	b.hits = append(b.hits, h)
	if len(b.hits) == b.k {
		heap.Init(&b.hits)
	}
}

// sorted returns the hits, best first. Only reset may follow.
func (b *bestHits) sorted() []Hit {
	slices.SortFunc(b.hits, topk.Rank)
	return b.hits
}

// hitHeap implements heap.Interface with the worst hit on top.
type hitHeap []Hit

func (h *hitHeap) Len() int           { return len(*h) }
func (h *hitHeap) Less(i, j int) bool { return topk.Rank((*h)[i], (*h)[j]) > 0 }
func (h *hitHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }

// Push and Pop complete the interface. A heap that is always full needs only Init and Fix.
func (h *hitHeap) Push(x any) { *h = append(*h, x.(Hit)) }

// Pop undoes Push.
func (h *hitHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
