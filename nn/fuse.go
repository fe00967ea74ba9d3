package nn

// Fuse returns the k best of the IDs in several rankings of the same documents, such as a
// keyword search and a search of embeddings, whose scores cannot be compared.
//
// It is reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009): an ID scores
// 1/(60 + rank) for each list that has it, the first having rank 1, and ties go to the lower
// ID. Each list must be best first, as searches return them. An ID that repeats within a list
// counts once. Ask each search for several times k, so that a document which both rank
// fairly well can come out on top.
func Fuse(k int, lists ...[]Neighbor) []Neighbor {
	// The offset keeps first place in one list from outweighing good places in all.
	const rankOffset = 60

	longest := 0
	for _, list := range lists {
		longest = max(longest, len(list))
	}
	var fused []Neighbor
	places := map[int]int{} // of each ID in fused
	type listing struct{ id, list int }
	counted := map[listing]bool{}

	// Every score is summed by rising rank. Summed list by list, the same ranks in another
	// order would round differently, and rounding would decide their tie.
	for rank := 1; rank <= longest; rank++ {
		for number, list := range lists {
			if rank > len(list) {
				continue
			}
			id := list[rank-1].ID
			if counted[listing{id, number}] {
				continue
			}
			counted[listing{id, number}] = true
			if _, known := places[id]; !known {
				places[id] = len(fused)
				fused = append(fused, Neighbor{ID: id})
			}
			fused[places[id]].Similarity += 1 / float64(rankOffset+rank)
		}
	}
	return Merge(k, fused)
}
