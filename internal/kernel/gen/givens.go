package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["givens"] = []routine{{
		name:      "givens",
		signature: "func(strip, cos, sin []float64, stride int)",
		targets:   floatTargets,
		neon:      true,
		body:      givens,
	}}
}

// givens carries the upper row of each rotation in registers.
func givens(a *asm) {
	const cols = 32 // kernel.GivensCols
	upper, lower := a.base("strip"), a.GP64()
	cos, sin, stride := a.base("cos"), a.base("sin"), a.word("stride")
	carried := make([]reg.VecVirtual, 8*cols/a.width)
	for i := range carried {
		carried[i] = a.vec()
		a.VMOVUPD(at(upper, i*a.width), carried[i])
	}
	a.while(a.length("cos"), 1, func() {
		a.LEAQ(operand.Mem{Base: upper, Index: stride, Scale: 8}, lower)
		c, s := a.vec(), a.vec()
		a.VBROADCASTSD(at(cos, 0), c)
		a.VBROADCASTSD(at(sin, 0), s)
		for i, x := range carried {
			y, finished := a.vec(), a.vec()
			a.VMOVUPD(at(lower, i*a.width), y)
			a.VMULPD(y, s, finished)
			a.VFMADD231PD(x, c, finished)
			a.VMOVUPD(finished, at(upper, i*a.width))
			a.VMULPD(y, c, y)
			a.VFNMADD213PD(y, s, x) // x = c·y − s·x
		}
		a.MOVQ(lower, upper)
		a.ADDQ(imm(8), cos)
		a.ADDQ(imm(8), sin)
	})
	for i, x := range carried {
		a.VMOVUPD(x, at(upper, i*a.width))
	}
}
