package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["scatter"] = []routine{{
		name:      "scatterSigned",
		signature: "func(sums, rows []float64, words []uint64, fetch []float64, cols, height, fetchStep int)",
		targets:   floatTargets,
		body:      scatterSigned,
	}}
}

// scatterSigned branches to a version with the loop over each width unrolled.
func scatterSigned(a *asm) {
	const maxCols = 64 // kernel.MaxScatterCols
	sums, rows, words, fetch := a.base("sums"), a.base("rows"), a.base("words"), a.base("fetch")
	n, height, fetchStep, signs := a.length("words"), a.word("height"), a.word("fetchStep"), a.GP64()
	a.LEAQ(a.table("plusMinusOne", 0, 0x3ff00000, 0, 0xbff00000), signs)
	done := a.label("done")
	for cols := 8; cols <= maxCols; cols += 8 {
		wider := a.label("wider")
		a.CMPQ(a.paramAddr("cols"), imm(cols))
		a.JNE(wider)
		a.while(n, 1, func() {
			target, sign := a.bucket(words, height, signs)
			a.IMUL3Q(imm(8*cols), target, target)
			a.ADDQ(sums, target)
			for offset := 0; offset < 8*cols; offset += a.width {
				v := a.vec()
				a.VMOVUPD(at(rows, offset), v)
				a.VFMADD213PD(at(target, offset), sign, v)
				a.VMOVUPD(v, at(target, offset))
			}
			a.PREFETCHT1(at(fetch, 0))
			a.LEAQ(operand.Mem{Base: fetch, Index: fetchStep, Scale: 8}, fetch)
			a.ADDQ(imm(8*cols), rows)
			a.ADDQ(imm(8), words)
		})
		a.JMP(done)
		a.mark(wider)
	}
	a.mark(done)
}

// bucket is kernel.Bucket for the word at an address.
func (a *asm) bucket(word, height, signs reg.Register) (row reg.GPVirtual, sign reg.VecVirtual) {
	row, bit, sign := a.GP64(), a.GP64(), a.vec()
	a.MOVL(at(word, 4), row.As32())
	a.IMULQ(height, row)
	a.SHRQ(operand.U8(32), row)
	a.MOVL(at(word, 0), bit.As32())
	a.ANDL(operand.U8(1), bit.As32())
	a.VBROADCASTSD(operand.Mem{Base: signs, Index: bit, Scale: 8}, sign)
	return row, sign
}
