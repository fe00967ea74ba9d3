package lsh

import "github.com/highdim-go/highdim/internal/index"

// Eager makes an index take the exact search to be dearer by a factor, so that it
// hashes at sizes that tests can afford.
func (h *HyperplaneIndex) Eager(factor float64) *HyperplaneIndex {
	eager(h.exactIndex, factor)
	return h
}

// Eager is [HyperplaneIndex.Eager].
func (h *MinHashIndex) Eager(factor float64) *MinHashIndex {
	eager(h.exactIndex, factor)
	return h
}

func eager(ix *exactIndex, factor float64) {
	(*index.Store)(ix).Layout().Hasher.(*recallHasher).bias = factor
}
