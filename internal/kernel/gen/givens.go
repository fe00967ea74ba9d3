package main

func init() {
	families["givens"] = []routine{{
		name:      "givens",
		signature: "func(strip, cos, sin []float64, stride int)",
		targets:   plainTargets,
		neon:      true,
		body:      givens,
	}}
}

// givens applies a chain of plane rotations, each to a row x and the row y below it:
//
//	x, y = c·x + s·y, c·y − s·x
//
// The new x is finished, and is stored. The new y is the next rotation's x, and is carried in
// registers.
func givens(a *asm) {
	const cols = 32 // kernel.GivensCols
	upper, lower := a.base("strip"), a.GP64()
	cos, sin, stride := a.base("cos"), a.base("sin"), a.word("stride")
	carried := a.loadRun(at(upper, 0), cols/a.lanes64())
	a.while(a.length("cos"), 1, func() {
		a.LEAQ(at(upper, 0).Idx(stride, 8), lower)
		c, s := a.broadcastSD(at(cos, 0)), a.broadcastSD(at(sin, 0))
		for i, x := range carried {
			y := a.loadPD(at(lower, i*a.width))
			finished := a.vec()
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
	a.storeRun(carried, at(upper, 0)) // the last row
}
