package distinct

import "slices"

// Count returns the distinct values of ind in ascending order, and how often each occurs.
// The values lie in [0, width). Neither result is nil.
func Count(ind []int, width int) (used, counts []int) {
	used, counts = []int{}, []int{}
	// A table indexed by column is quicker, but may not be much larger than the input.
	if width/4 <= len(ind) {
		table := make([]int, width)
		for _, j := range ind {
			table[j]++
		}
		for j, n := range table {
			if n > 0 {
				used = append(used, j)
				counts = append(counts, n)
			}
		}
		return used, counts
	}
	// Numbers need not rise with the column, so the counts are looked up after sorting.
	numbering, _, byNumber := Number(ind)
	used = append(used, numbering.List()...)
	slices.Sort(used)
	for _, j := range used {
		counts = append(counts, int(byNumber[numbering.Number(j)]))
	}
	return used, counts
}
