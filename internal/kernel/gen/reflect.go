package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["reflect"] = []routine{{
		name: "reflectStrip",
		signature: "func(strip []float64, rows, stride, col, next int, " +
			"keep, gain, dots *[8]float64)",
		targets: floatTargets,
		neon:    true,
		body:    reflectStrip,
	}}
}

// reflectStrip updates each row r of a strip of eight columns, and sums products for the next
// reflection in the same pass:
//
//	r[j] = keep[j]·r[j] + gain[j]·r[col]
//	dots[j] = Σ r[j]·r[next], over the new rows
//
// It gets the new r[next] by repeating its update on broadcasts, which is cheaper than a shuffle.
// That takes keep[next] to be 1.
func reflectStrip(a *asm) {
	const chains = 4      // of sums, so that the multiply-adds of successive rows overlap
	parts := 64 / a.width // vectors in a row
	row := a.base("strip")
	stride, col, next := a.word("stride"), a.word("col"), a.word("next")
	a.SHLQ(operand.U8(3), stride)
	// lane returns base[index] in every lane, and load all the eight values at base.
	lane := func(base, index reg.Register) reg.VecVirtual {
		v := a.vec()
		a.VBROADCASTSD(operand.Mem{Base: base, Index: index, Scale: 8}, v)
		return v
	}
	load := func(base reg.Register) []reg.VecVirtual {
		regs := make([]reg.VecVirtual, parts)
		for i := range regs {
			regs[i] = a.vec()
			a.VMOVUPD(at(base, i*a.width), regs[i])
		}
		return regs
	}
	keep, gain := load(a.word("keep")), load(a.word("gain"))
	nextGain := lane(a.word("gain"), next)
	sums := a.zeros(chains * parts)
	step := func(chain int) {
		x, following := lane(row, col), lane(row, next)
		a.VFMADD231PD(x, nextGain, following)
		for i := range parts {
			v := a.vec()
			a.VMULPD(at(row, i*a.width), keep[i], v)
			a.VFMADD231PD(x, gain[i], v)
			a.VMOVUPD(v, at(row, i*a.width))
			a.VFMADD231PD(following, v, sums[chain*parts+i])
		}
		a.ADDQ(stride, row)
	}
	rows := a.word("rows")
	a.while(rows, chains, func() {
		for chain := range chains {
			step(chain)
		}
	})
	a.while(rows, 1, func() { step(0) })
	// Add up the chains.
	for half := len(sums) / 2; half >= parts; half /= 2 {
		for i := range half {
			a.VADDPD(sums[i+half], sums[i], sums[i])
		}
	}
	dots := a.word("dots")
	for i := range parts {
		a.VMOVUPD(sums[i], at(dots, i*a.width))
	}
}
