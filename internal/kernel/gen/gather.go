package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["gather"] = []routine{{
		name: "gatherRows",
		signature: "func(dst *[32]float64, table []float32, " +
			"picks, fetch []int32, weights []float64, cols int)",
		targets: floatTargets,
		neon:    true,
		body:    gatherRows,
	}, {
		name:      "narrow",
		signature: "func(dst []float32, a float64, x []float64)",
		targets:   floatTargets,
		body:      narrow,
	}}
}

// gatherRows sets dst to Σ weights[k]·(row picks[k] of table), and prefetches row fetch[k] at
// each step. It branches to a version for each width, which holds its sums in registers.
func gatherRows(a *asm) {
	const maxCols = 32 // kernel.MaxGatherCols
	dst := a.word("dst")
	table, picks, weights := a.base("table"), a.base("picks"), a.base("weights")
	n := a.length("weights")
	fetch := a.base("fetch")
	done := a.label("done")
	for cols := 8; cols <= maxCols; cols += 8 {
		wider := a.label("wider")
		a.CMPQ(a.paramAddr("cols"), imm(cols))
		a.JNE(wider)
		// row returns the table's row for a pick, and moves on to the next pick.
		row := func(pick reg.Register) operand.Mem {
			r := a.GP64()
			a.MOVLQSX(at(pick, 0), r)
			a.ADDQ(imm(4), pick)
			a.IMUL3Q(imm(4*cols), r, r)
			a.ADDQ(table, r)
			return at(r, 0)
		}
		sums := a.zeros(8 * cols / a.width)
		a.while(n, 1, func() {
			later := row(fetch)
			for offset := 0; offset < 4*cols; offset += 64 {
				a.PREFETCHT0(later.Offset(offset))
			}
			now := row(picks)
			weight := a.vec()
			a.VBROADCASTSD(at(weights, 0), weight)
			for i, sum := range sums {
				v := a.vec()
				a.VCVTPS2PD(now.Offset(i*a.width/2), v)
				a.VFMADD231PD(v, weight, sum)
			}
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

// narrow sets dst to a·x. It converts whole vectors, each into half a vector of float32.
func narrow(a *asm) {
	dst, x := a.base("dst"), a.base("x")
	factor := a.broadcast("a")
	a.while(a.length("x"), a.width/8, func() {
		v := a.vec()
		a.VMULPD(at(x, 0), factor, v)
		if a.wide() {
			a.VCVTPD2PS(v, v.AsY())
			a.VMOVUPS(v.AsY(), at(dst, 0))
		} else {
			a.VCVTPD2PSY(v, v.AsX())
			a.VMOVUPS(v.AsX(), at(dst, 0))
		}
		a.ADDQ(imm(a.width), x)
		a.ADDQ(imm(a.width/2), dst)
	})
}
