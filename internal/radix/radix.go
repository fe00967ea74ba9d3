// Package radix sorts by integers of up to 31 bits, such as the columns of a sparse row's entries
// or the hashes of a table. Comparison sorts mispredict most of their branches on those, and take
// several times as long.
package radix

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/memory"
)

const (
	lowHalf = 1<<32 - 1

	// mostRanked is the longest row for which n² comparisons without branches beat the
	// passes of a radix sort. Tune it on BenchmarkSortKeys.
	mostRanked = 40
)

// Order appends the positions of cols, each below width, to the empty slice order so that
// columns rise and equal ones keep their order. *spare grows as needed.
func Order(cols []int, width int, order []uint64, spare *[]uint64) []uint64 {
	if uint64(max(width, len(cols))) > 1<<31 { // too large to share a key
		for k := range cols {
			order = append(order, uint64(k))
		}
		slices.SortStableFunc(order, func(a, b uint64) int { return cmp.Compare(cols[a], cols[b]) })
		return order
	}
	for k, j := range cols {
		// The position rides in the low half of the key, and is what remains after the sort.
		order = append(order, uint64(j)<<32|uint64(k))
	}
	SortKeys(order, spare)
	for k := range order {
		order[k] &= lowHalf
	}
	return order
}

// SortKeys orders keys by their high halves, which must be below 2³¹, keeping equal ones in their
// order. The low halves are the caller's to use. *spare grows as needed.
func SortKeys(keys []uint64, spare *[]uint64) {
	switch {
	case len(keys) > mostRanked:
		sortByDigits(keys, memory.Sized(spare, len(keys)))
	case len(keys) > 1:
		sortByRank(keys, memory.Sized(spare, len(keys)))
	}
}

// sortByRank puts each key at its rank, the number of keys below it. Keys are below 2⁶³, so the
// top bit of a difference is its sign. unique is workspace of the same length.
func sortByRank(keys, unique []uint64) {
	for k, key := range keys {
		unique[k] = key&^lowHalf | uint64(k) // the position breaks ties
	}
	var sorted [mostRanked]uint64
	for k, key := range unique {
		var rank uint64
		for _, other := range unique {
			rank += (other - key) >> 63 // 1 if other < key
		}
		sorted[rank] = keys[k]
	}
	copy(keys, sorted[:])
}

// sortByDigits is a least-significant-digit radix sort over the bits that are in use. spare is
// workspace of the same length.
func sortByDigits(keys, spare []uint64) {
	var union uint64
	for _, key := range keys {
		union |= key
	}
	width := bits.Len64(union >> 32)
	if width == 0 { // every high half is 0
		return
	}
	// Digits of equal length, at most 8 bits, keep the tables of counts short.
	passes := (width + 7) / 8
	digitBits := (width + passes - 1) / passes
	mask := uint8(1<<digitBits - 1)
	from, to := keys, spare
	for shift := 32; shift < 32+width; shift += digitBits {
		// One stable counting sort. The mask on the shift tells the compiler that it is in range.
		var starts [256]int
		for _, key := range from {
			starts[uint8(key>>(shift&63))&mask]++
		}
		sum := 0
		for digit, n := range starts[:int(mask)+1] {
			starts[digit] = sum
			sum += n
		}
		for _, key := range from {
			digit := uint8(key>>(shift&63)) & mask
			to[starts[digit]] = key
			starts[digit]++
		}
		from, to = to, from
	}
	copy(keys, from) // after an odd number of passes they lie in spare
}
