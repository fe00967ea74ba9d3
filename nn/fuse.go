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

	var fused []Neighbor
	type entry struct{ at, lastList int } // its place in fused; the last list that had it
	entries := map[int]entry{}
	for number, list := range lists {
		for position, n := range list {
			e, known := entries[n.ID]
			if !known {
				e.at = len(fused)
				fused = append(fused, Neighbor{ID: n.ID})
			} else if e.lastList == number {
				continue
			}
			entries[n.ID] = entry{e.at, number}
			fused[e.at].Similarity += 1 / float64(rankOffset+position+1)
		}
	}
	return Merge(k, fused)
}
