package lsh

// Eager makes an index take the exact search to be dearer by a factor, so that it
// hashes at sizes that tests can afford.
func (h *HyperplaneIndex) Eager(factor float64) *HyperplaneIndex {
	eager(h.hasher, factor)
	return h
}

// Eager is [HyperplaneIndex.Eager].
func (h *MinHashIndex) Eager(factor float64) *MinHashIndex {
	eager(h.hasher, factor)
	return h
}

func eager(h hasher, factor float64) {
	h.(*recallHasher).bias = factor
}
