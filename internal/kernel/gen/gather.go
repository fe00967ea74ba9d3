package main

import "github.com/mmcloughlin/avo/operand"

func init() {
	families["gather"] = []routine{{
		name:      "gatherRows",
		signature: "func(dst *[32]float64, table []float64, picks []int32, weights []float64, cols int)",
		targets:   floatTargets,
		neon:      true,
		body:      gatherRows,
	}}
}

// gatherRows branches to a version for each width, which holds its sums in
// registers.
func gatherRows(a *asm) {
	const maxCols, ahead = 32, 16 // kernel.MaxGatherCols and kernel.GatherAhead
	dst, table, picks, weights, n := a.word("dst"), a.base("table"), a.base("picks"), a.base("weights"), a.length("weights")
	done := a.label("done")
	for cols := 8; cols <= maxCols; cols += 8 {
		wider := a.label("wider")
		a.CMPQ(a.paramAddr("cols"), imm(cols))
		a.JNE(wider)
		row := func(pick int) operand.Mem {
			r := a.GP64()
			a.MOVLQSX(at(picks, 4*pick), r)
			a.IMUL3Q(imm(8*cols), r, r)
			a.ADDQ(table, r)
			return at(r, 0)
		}
		sums := a.zeros(8 * cols / a.width)
		a.while(n, 1, func() {
			later := row(ahead)
			for offset := 0; offset < 8*cols; offset += 64 {
				a.PREFETCHT0(later.Offset(offset))
			}
			now, weight := row(0), a.vec()
			a.VBROADCASTSD(at(weights, 0), weight)
			for i, sum := range sums {
				a.VFMADD231PD(now.Offset(i*a.width), weight, sum)
			}
			a.ADDQ(imm(4), picks)
			a.ADDQ(imm(8), weights)
		})
		for i, sum := range sums {
			a.VMOVUPD(sum, at(dst, i*a.width))
		}
		a.JMP(done)
		a.mark(wider)
	}
	a.mark(done)
}
