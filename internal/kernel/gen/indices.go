package main

import "github.com/mmcloughlin/avo/operand"

func init() {
	families["indices"] = []routine{{name: "countRises", signature: "func(ind []int) int", targets: []target{avx2}, body: countRises}}
}

// countRises compares eight indices at a time with their successors; a true
// comparison is -1.
func countRises(a *asm) {
	ind, n, counts := a.base("ind"), a.length("ind"), a.zeros(2)
	a.DECQ(n)
	a.while(n, 8, func() {
		for i, count := range counts {
			v := a.vec()
			a.VMOVDQU(at(ind, 32*i+8), v)
			a.VPCMPGTQ(at(ind, 32*i), v, v)
			a.VPSUBQ(v, count, count)
		}
		a.ADDQ(operand.U8(64), ind)
	})
	a.VMOVQ(a.foldPD(a.VPADDQ, counts), a.resultAddr(0))
}
