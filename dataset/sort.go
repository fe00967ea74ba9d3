package dataset

import (
	"math/bits"

	"github.com/highdim-go/highdim/internal/parallel"
)

// tally is a column (or a term's id) in its high 32 bits and a count in the low.
type tally = uint64

// sortTallies orders a row's tallies by column. Comparison sorts mispredict most of
// their branches on rows like these, and took half of a vectoriser's time.
func sortTallies(row []tally, spare *[]tally) {
	const mostRanked = 40
	if len(row) < 2 {
		return
	}
	other := parallel.Sized(spare, len(row))
	if len(row) <= mostRanked {
		for k, c := range row {
			other[k] = c&^(1<<32-1) | uint64(k) // distinct, so that ranks are too
		}
		var sorted [mostRanked]tally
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
	var all tally
	for _, c := range row {
		all |= c
	}
	width := bits.Len64(all >> 32)
	passes := (width + 7) / 8
	from, to := row, other
	for shift, step := 32, (width+passes-1)/max(1, passes); shift < 32+width; shift += step {
		var starts [256]int32
		mask := uint8(1<<step - 1)
		for _, c := range from {
			starts[uint8(c>>(shift&63))&mask]++
		}
		sum := int32(0)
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
