package kernel

// PairWords is the words of hits that ScanPairs gives for a tile.
const PairWords = PanelTile / 64

// ScanPairs is ScanPanel for products that count for both of their rows. It adds the terms to all
// the sums, which are whole tiles. It sets a bit of hits for each sum that reaches own, which is
// the threshold of the row that the terms come from, or else its entry of thresholds.
func ScanPairs(
	hits []uint64, panel []int16, columns int, terms []uint64, sums, thresholds []int16, own int16,
) {
	tiles := len(sums) / PanelTile
	hits, thresholds = hits[:tiles*PairWords], thresholds[:len(sums)]
	panel = panel[:tiles*columns*PanelTile]
	stride := 2 * columns * PanelTile // bytes from one tile to the next
	scanPairs(hits, panel, stride, terms, sums, thresholds, int(own))
}

func scanPairsGo(
	hits []uint64, panel []int16, stride int, terms []uint64, sums, thresholds []int16, own int,
) {
	for tile := range len(hits) / PairWords {
		sum := (*[PanelTile]int16)(sums[tile*PanelTile:])
		var best [PanelLanes]int16 // not needed, as each sum has its own threshold
		addTermProducts(sum, panel[tile*stride/2:], terms, &best)
		markPairs((*[PairWords]uint64)(hits[tile*PairWords:]), sum,
			(*[PanelTile]int16)(thresholds[tile*PanelTile:]), own)
	}
}

func markPairsGo(hits *[PairWords]uint64, sums, thresholds *[PanelTile]int16, own int) {
	*hits = [PairWords]uint64{}
	for i, sum := range sums {
		if sum >= min(thresholds[i], int16(own)) {
			hits[i/64] |= 1 << (i % 64)
		}
	}
}
