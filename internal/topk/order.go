package topk

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/store"
)

// Scored is something that ranks by a score, with ties to the lower key.
type Scored[K ~int | ~int64] struct {
	Key   K
	Score float64
}

// Hit is a row's ID with its exact score.
type Hit = Scored[int]

// candidate is a row's place with an upper bound on its score.
type candidate = Scored[store.Place]

// before reports whether a ranks ahead of b.
func (a Scored[K]) before(b Scored[K]) bool {
	return a.Score > b.Score || a.Score == b.Score && a.Key < b.Key
}

// Rank orders the best first.
func Rank[K ~int | ~int64](a, b Scored[K]) int {
	switch {
	case a.before(b):
		return -1
	case b.before(a):
		return 1
	}
	return 0
}

// sorter is memory for sorting by Rank.
type sorter[K ~int | ~int64] struct {
	copied []Scored[K] // the list, while it is dealt back into its own memory
	ends   []int32     // for each bucket, where its next item goes, and at last where it ends
}

// Lists of these lengths are dealt into buckets by score before they are compared, which
// avoids most mispredicted branches and is several times faster for a large k.
const minBucketed, maxBucketed = 8, 1 << 16

// sort orders a list by Rank. It is a bucket sort: a counting sort on the score, cut into twice as
// many equal intervals as there are items, and then a comparison sort within each bucket.
func (s *sorter[K]) sort(list []Scored[K]) {
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, item := range list {
		if item.Score < lowest {
			lowest = item.Score
		}
		if item.Score > highest {
			highest = item.Score
		}
	}
	buckets := 2 * len(list)
	perScore := float64(buckets-1) / (highest - lowest)
	// Scores that are all equal, or of which one is infinite, have no intervals.
	spread := perScore > 0 && perScore <= math.MaxFloat64
	if len(list) < minBucketed || len(list) > maxBucketed || !spread {
		slices.SortFunc(list, Rank)
		return
	}

	// Count each bucket's items one place on, so that running sums give the buckets' starts.
	ends := memory.Sized(&s.ends, buckets+1)
	clear(ends)
	for _, item := range list {
		ends[int((highest-item.Score)*perScore)+1]++
	}
	for b := range buckets {
		ends[b+1] += ends[b]
	}
	// Deal the items out. Each advances its bucket from its start towards its end.
	s.copied = append(s.copied[:0], list...)
	for _, item := range s.copied {
		end := &ends[int((highest-item.Score)*perScore)]
		list[*end] = item
		*end++
	}
	// The buckets are in order among themselves, and most hold one item or none.
	from := int32(0)
	for _, to := range ends {
		if to-from > 1 {
			slices.SortFunc(list[from:to], Rank)
		}
		from = to
	}
}

// replaceLeast puts v in place of the root of a heap that has its least value first.
func replaceLeast(heap []float64, v float64) {
	i := 0
	for child := 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) {
			child += kernel.OneIf(heap[child+1] < heap[child]) // a branch would be a coin toss
		}
		if v <= heap[child] {
			break
		}
		heap[i] = heap[child]
		i = child
	}
	heap[i] = v
}

// MakeHeap reorders hits into a heap that has its worst hit first.
func MakeHeap(hits []Hit) {
	for i := len(hits)/2 - 1; i >= 0; i-- {
		siftDown(hits, i, hits[i])
	}
}

// ReplaceWorst puts h in place of the root of such a heap.
func ReplaceWorst(heap []Hit, h Hit) { siftDown(heap, 0, h) }

// siftDown puts h at position i, or as far below it as keeps each hit no better than its children.
func siftDown(heap []Hit, i int, h Hit) {
	for child := 2*i + 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) && heap[child].before(heap[child+1]) {
			child++
		}
		if !h.before(heap[child]) {
			break
		}
		heap[i] = heap[child]
		i = child
	}
	heap[i] = h
}

// KeepLargest moves the k largest values to the front, in no order, and returns the least of them.
// It needs 1 ≤ k ≤ len(v) and no NaN. It is quickselect with a partition that does not branch
// on the values.
func KeepLargest(v []float64, k int) float64 {
	const sortedLength = 8 // a range this short is sorted
	const maxRounds = 64   // as is one whose pivots keep failing
	// Nothing in v[:lo] is below v[lo:hi], nothing in v[hi:] is above it, and lo < k ≤ hi.
	lo, hi := 0, len(v)
	for round := 0; hi-lo > sortedLength && round < maxRounds; round++ {
		a, b, c := v[lo], v[(lo+hi)/2], v[hi-1]
		pivot := max(min(a, b), min(max(a, b), c)) // the median of the three
		above := lo                                // v[lo:above] is greater than the pivot
		for i := lo; i < hi; i++ {
			x := v[i]
			v[i], v[above] = v[above], x
			above += kernel.OneIf(x > pivot)
		}
		switch {
		case above >= k:
			hi = above
		case above > lo:
			lo = above
		default: // the pivot is the largest value, and many may equal it
			for i := lo; i < hi; i++ {
				x := v[i]
				v[i], v[lo] = v[lo], x
				lo += kernel.OneIf(x == pivot)
			}
			if lo >= k {
				return pivot
			}
		}
	}
	slices.Sort(v[lo:hi])
	slices.Reverse(v[lo:hi])
	return v[k-1]
}
