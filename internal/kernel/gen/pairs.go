package main

import "github.com/mmcloughlin/avo/reg"

func init() {
	families["pairs"] = []routine{
		{
			name: "scanPairs",
			signature: "func(hits []uint64, panel []int16, stride int, terms []uint64, " +
				"sums, thresholds []int16, own int)",
			targets: plainTargets,
			body:    scanPairs,
		},
		{
			// The comparisons of scanPairsGo, for arm64.
			name:      "markPairs",
			signature: "func(hits *[8]uint64, sums, thresholds *[512]int16, own int)",
			neon:      true,
		},
	}
}

// scanPairs is scanPanel for products that count for both of their rows. Each sum has a threshold
// of its own, and is a hit if it reaches that or the query's, which is the parameter own.
//
// It takes tile after tile with no branch on the sums, as about every other tile has a hit.
func scanPairs(a *asm) {
	const tileWords = panelDepth * panelLanes / 64 // of hits
	hits, panel := a.base("hits"), a.base("panel")
	sums, thresholds := a.base("sums"), a.base("thresholds")
	own := a.vec()
	a.VMOVQ(a.word("own"), own.AsX())
	a.VPBROADCASTW(own.AsX(), own)
	// least returns the lower of the two thresholds, for the vector of sums at an offset.
	least := func(offset int) reg.VecVirtual {
		v := a.vec()
		a.VPMINSW(at(thresholds, offset), own, v)
		return v
	}
	a.while(a.length("hits"), tileWords, func() {
		// Under AVX-512 one pass does the tile, and lines is all of it. AVX2 compares from memory.
		var lines []reg.VecVirtual
		for left := 0; left < lineBytes; left += a.width {
			for top := 0; top < panelDepth; top += a.halfTheRegisters() {
				first := top*lineBytes + left
				lines = panelLines(a, at(sums, first), panel, a.VPMULHRSW, a.VPADDW)
				for i, line := range lines {
					a.VMOVUPS(line, at(sums, first+i*lineBytes))
				}
			}
		}
		for i := range panelDepth {
			line := i * lineBytes
			if a.wide() {
				reached := a.K()
				a.VPCMPW(cmpIntAtLeast, least(line), lines[i], reached)
				a.KMOVD(reached, at(hits, 4*i))
			} else {
				a.MOVL(lineAtLeast(a, at(sums, line), least(line), least(line+32)), at(hits, 4*i))
			}
		}
		a.ADDQ(a.paramAddr("stride"), panel)
		a.ADDQ(imm(panelDepth*lineBytes), sums)
		a.ADDQ(imm(panelDepth*lineBytes), thresholds)
		a.ADDQ(imm(8*tileWords), hits)
	})
}
