package main

// These routines multiply a sparse row by a float32 table, and make such a table.

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["gather"] = []routine{{
		name: "gatherRows",
		signature: "func(dst *[32]float64, table []float32, " +
			"picks, fetch []int32, weights []float64, cols int)",
		targets: plainTargets,
		neon:    true,
		body:    gatherRows,
	}, {
		name:      "narrow",
		signature: "func(dst []float32, a float64, x []float64)",
		targets:   plainTargets,
		body:      narrow,
	}}
}

// gatherRows sets dst to Σ weights[k]·(row picks[k] of table), and prefetches row fetch[k] at
// each step. The sums are float64, and stay in registers.
func gatherRows(a *asm) {
	const maxCols = 32 // kernel.MaxGatherCols
	dst := a.word("dst")
	table, picks, weights := a.base("table"), a.base("picks"), a.base("weights")
	n := a.length("weights")
	fetch := a.base("fetch")
	a.switchOnCols(maxCols, func(cols int) {
		rowBytes := 4 * cols
		// nextRow returns the table's row for the first entry of a list, and moves the list on.
		nextRow := func(list reg.Register) operand.Mem {
			row := a.GP64()
			a.MOVLQSX(at(list, 0), row)
			a.ADDQ(imm(4), list)
			a.IMUL3Q(imm(rowBytes), row, row)
			a.ADDQ(table, row)
			return at(row, 0)
		}
		sums := a.zeros(cols / a.lanes64())
		a.while(n, 1, func() {
			prefetchLines(a.PREFETCHT0, nextRow(fetch), rowBytes)
			row := nextRow(picks)
			weight := a.broadcastSD(at(weights, 0))
			for i, sum := range sums {
				// Half a vector of float32 widens to a whole one.
				values := a.filled(a.VCVTPS2PD, row.Offset(i*a.width/2))
				a.VFMADD231PD(values, weight, sum)
			}
			a.ADDQ(imm(8), weights)
		})
		a.storeRun(sums, at(dst, 0))
	})
}

// narrow sets dst to a·x. It converts whole vectors, each into half a vector of float32.
func narrow(a *asm) {
	dst, x := a.base("dst"), a.base("x")
	factor := a.broadcastParam("a")
	a.while(a.length("x"), a.lanes64(), func() {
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
