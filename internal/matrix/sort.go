package matrix

import (
	"math/bits"

	"github.com/highdim-go/highdim/internal/memory"
)

// SortKeys orders a row's keys by their high 32 bits, a column, keeping equal
// ones in their order. *spare grows as needed. Comparison sorts mispredict most
// of their branches on such rows, and take several times as long.
func SortKeys(row []uint64, spare *[]uint64) {
	const mostRanked = 40
	if len(row) < 2 {
		return
	}
	other := memory.Sized(spare, len(row))
	if len(row) <= mostRanked {
		for k, c := range row {
			other[k] = c&^(1<<32-1) | uint64(k) // distinct, so that ranks are too
		}
		var sorted [mostRanked]uint64
		for k, c := range other {
			var rank uint64
			for _, d := range other {
				rank += (d - c) >> 63
			}
			sorted[rank] = row[k]
		}
		copy(row, sorted[:])
		return
	}
	var all uint64
	for _, c := range row {
		all |= c
	}
	width := bits.Len64(all >> 32)
	passes := (width + 7) / 8
	from, to := row, other
	for shift, step := 32, (width+passes-1)/max(1, passes); shift < 32+width; shift += step {
		var starts [256]int
		mask := uint8(1<<step - 1)
		for _, c := range from {
			starts[uint8(c>>(shift&63))&mask]++
		}
		sum := 0
		for d, n := range starts[:int(mask)+1] {
			starts[d], sum = sum, sum+n
		}
		for _, c := range from {
			d := uint8(c>>(shift&63)) & mask
			to[starts[d]] = c
			starts[d]++
		}
		from, to = to, from
	}
	copy(row, from)
}
