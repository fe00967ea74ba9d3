package search

import "slices"

// forest is a union-find forest. Each element holds its parent or, at a root, minus the size of
// its group. Only union writes to it, so workers may read it between unions.
type forest []int

// newForest returns n groups of one element each.
func newForest(n int) forest { return slices.Repeat(forest{-1}, n) }

// root returns the element that stands for the group of i.
func (f forest) root(i int) int {
	for f[i] >= 0 {
		i = f[i]
	}
	return i
}

// size returns that of an element's group.
func (f forest) size(i int) int { return -f[f.root(i)] }

// union hangs the smaller group under the larger, which keeps paths logarithmic.
func (f forest) union(i, j int) {
	large, small := f.root(i), f.root(j)
	if large == small {
		return
	}
	if f[large] > f[small] { // the sizes are negated
		large, small = small, large
	}
	f[large] += f[small]
	f[small] = large
}

// groups returns the groups of two or more by the ascending IDs of their elements, in order of
// their first.
func (f forest) groups(ids []int) [][]int {
	var groups [][]int
	groupOf := map[int]int{} // by root: the position in groups
	for i, id := range ids {
		root := f.root(i)
		if f.size(root) == 1 {
			continue
		}
		if _, ok := groupOf[root]; !ok {
			groupOf[root] = len(groups)
			groups = append(groups, make([]int, 0, f.size(root)))
		}
		groups[groupOf[root]] = append(groups[groupOf[root]], id)
	}
	return groups
}
