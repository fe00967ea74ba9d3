package index

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
)

// Hit is a row with its exact score.
type Hit struct {
	ID         int
	Similarity float64
}

// before reports whether a ranks ahead of b.
func (a Hit) before(b Hit) bool {
	return a.Similarity > b.Similarity || a.Similarity == b.Similarity && a.ID < b.ID
}

// Rank orders hits best first, ties to the lower ID.
func Rank(a, b Hit) int { return kernel.OneIf(b.before(a)) - kernel.OneIf(a.before(b)) }

// sorter is memory for sorting hits.
type sorter struct {
	copied []Hit
	ends   []int32
}

// sort orders hits by Rank. It deals them into buckets by score first, which for
// a large k is several times faster than comparing alone.
func (s *sorter) sort(hits []Hit) {
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, h := range hits {
		if h.Similarity < lowest {
			lowest = h.Similarity
		}
		if h.Similarity > highest {
			highest = h.Similarity
		}
	}
	perScore := float64(2*len(hits)-1) / (highest - lowest)
	if len(hits) <= 24 || len(hits) > 1<<16 || !(perScore > 0 && perScore <= math.MaxFloat64) {
		sortByComparing(hits)
		return
	}
	ends := memory.Sized(&s.ends, 2*len(hits)+1)
	clear(ends)
	s.copied = append(s.copied[:0], hits...)
	for _, h := range hits {
		ends[int((highest-h.Similarity)*perScore)+1]++
	}
	for b := range ends[1:] {
		ends[b+1] += ends[b]
	}
	for _, h := range s.copied {
		end := &ends[int((highest-h.Similarity)*perScore)]
		hits[*end] = h
		*end++
	}
	from := int32(0)
	for _, to := range ends {
		if to-from > 1 {
			sortByComparing(hits[from:to])
		}
		from = to
	}
}

func sortByComparing(hits []Hit) {
	if len(hits) > 24 {
		slices.SortFunc(hits, Rank)
		return
	}
	for i, h := range hits {
		for ; i > 0 && h.before(hits[i-1]); i-- {
			hits[i] = hits[i-1]
		}
		hits[i] = h
	}
}

// keepLargest moves the k largest values to the front, and returns the least of them.
func keepLargest(v []float64, k int) float64 {
	lo, hi := 0, len(v)
	for rounds := 0; hi-lo > 8 && rounds < 64; rounds++ {
		a, b, c := v[lo], v[(lo+hi)/2], v[hi-1]
		pivot, n := max(min(a, b), min(max(a, b), c)), lo
		for i := lo; i < hi; i++ {
			x := v[i]
			v[i], v[n] = v[n], x
			n += kernel.OneIf(x > pivot)
		}
		if n >= k {
			hi = n
		} else if n > lo {
			lo = n
		} else { // the pivot is the largest, and many may equal it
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
