package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["pairs"] = []routine{
		{
			name: "scanPairs",
			signature: "func(hits []uint64, panel []int16, stride int, terms []uint64, " +
				"sums, thresholds []int16, own int)",
			targets: floatTargets,
			body:    scanPairs,
		},
		{
			name:      "markPairs",
			signature: "func(hits *[8]uint64, sums, thresholds *[512]int16, own int)",
			neon:      true,
		},
	}
}

// scanPairs takes tile after tile with no branch on the sums, as about every other tile has a hit.
func scanPairs(a *asm) {
	const lineBytes, tileWords = 2 * panelLanes, panelDepth * panelLanes / 64
	hits, panel := a.base("hits"), a.base("panel")
	sums, thresholds := a.base("sums"), a.base("thresholds")
	own := a.vec()
	a.VMOVQ(a.word("own"), own.AsX())
	a.VPBROADCASTW(own.AsX(), own)
	least := func(offset int) reg.VecVirtual {
		v := a.vec()
		a.VPMINSW(at(thresholds, offset), own, v)
		return v
	}
	a.while(a.length("hits"), tileWords, func() {
		var lines []reg.VecVirtual
		for left := 0; left < lineBytes; left += a.width {
			for top := 0; top < panelDepth; top += a.width / 4 {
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
				const notLess = operand.U8(5)
				reached := a.K()
				a.VPCMPW(notLess, least(line), lines[i], reached)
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
