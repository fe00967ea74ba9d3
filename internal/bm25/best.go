package bm25

import (
	"slices"

	"github.com/highdim-go/highdim/internal/topk"
)

// Hit is a document's ID and its score.
type Hit = topk.Hit

// bestHits keeps the k best of the hits that it is given.
type bestHits struct {
	k    int
	hits []Hit // once there are k, a heap with the worst first
}

func (b *bestHits) reset(k int) {
	b.k = k
	b.hits = b.hits[:0]
}

// copyFrom makes b a copy of other, in its own memory.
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

// wouldKeep reports whether h is among the k best so far. It is apart from keep so that a filter is
// asked only about hits that matter.
func (b *bestHits) wouldKeep(h Hit) bool {
	return len(b.hits) < b.k || topk.Rank(h, b.hits[0]) < 0
}

// keep takes a hit that wouldKeep accepts.
func (b *bestHits) keep(h Hit) {
	if len(b.hits) == b.k {
		topk.ReplaceWorst(b.hits, h)
		return
	}
	b.hits = append(b.hits, h)
	if len(b.hits) == b.k {
		topk.MakeHeap(b.hits)
	}
}

// sorted returns the hits, best first. Only reset may follow.
func (b *bestHits) sorted() []Hit {
	slices.SortFunc(b.hits, topk.Rank)
	return b.hits
}
