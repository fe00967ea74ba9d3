package distinct

// Sparse rows are stored by column in two ways at once: the common columns densely, in a panel
// for vector code, and each of the others as a list of postings in one array.

import (
	"cmp"
	"slices"
)

// Common returns the numbers of the columns that occur at least so often, the commonest first.
func Common(counts []int32, least int) []int32 {
	var common []int32
	for number, count := range counts {
		if int(count) >= least {
			common = append(common, int32(number))
		}
	}
	slices.SortStableFunc(common, func(a, b int32) int { return cmp.Compare(counts[b], counts[a]) })
	return common
}

// LayOut gives each column its room. The postings of the column with number c are
// [starts[c]:starts[c+1]]; one that is listed in panel gets only the reserved number of them.
// next[c] is starts[c] or, for a column in the panel, the complement of its place there.
func LayOut(counts, panel []int32, reserved int32) (starts, next []int32) {
	starts = make([]int32, len(counts)+1)
	next = make([]int32, len(counts))
	for place, number := range panel {
		next[number] = ^int32(place)
	}
	for number, count := range counts {
		if next[number] < 0 { // in the panel
			count = reserved
		} else {
			next[number] = starts[number]
		}
		starts[number+1] = starts[number] + count
	}
	return starts, next
}
