package kernel

// MinHashBlock is the number of hash functions that MinProducts applies at once.
const MinHashBlock = 32

// MinProducts lowers each least[j] to the smallest of factors[j]·item mod 2³² over the items.
// An odd factor permutes the integers, so for well-mixed items these are MinHash values.
func MinProducts(least, factors *[MinHashBlock]uint32, items []uint32) {
	minProducts(least, factors, items)
}

func minProductsGo(least, factors *[MinHashBlock]uint32, items []uint32) {
	for j, factor := range factors {
		smallest := least[j]
		for _, item := range items {
			smallest = min(smallest, factor*item)
		}
		least[j] = smallest
	}
}
