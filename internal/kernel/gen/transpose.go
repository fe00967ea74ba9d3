package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["transpose"] = []routine{{
		name:      "transposeBand",
		signature: "func(dst, src []float64, cols, dstStride, srcStride int)",
		targets:   []target{avx2},
		body:      transposeBand,
	}}
}

// transposeBand takes two columns at a time from eight rows, so that it writes
// whole cache lines. Loading halves leaves one shuffle for each store.
func transposeBand(a *asm) {
	dst, upper := a.base("dst"), a.base("src")
	dstStride, srcStride := a.word("dstStride"), a.word("srcStride")
	a.toBytes(dstStride, srcStride)
	// Two pointers reach the eight rows, each with 0, 1, 2 or 3 times the stride.
	lower, three := a.GP64(), a.GP64()
	a.LEAQ(at(upper, 0).Idx(srcStride, 4), lower)
	a.LEAQ(at(srcStride, 0).Idx(srcStride, 2), three)
	a.while(a.word("cols"), 2, func() {
		for half, src := range []reg.Register{upper, lower} {
			// even has two columns of rows 0 and 2, and odd those of rows 1 and 3.
			even, odd, out := a.vec(), a.vec(), a.vec()
			a.VMOVUPD(at(src, 0), even.AsX())
			a.VMOVUPD(at(src, 0).Idx(srcStride, 1), odd.AsX())
			a.VINSERTF128(operand.U8(1), at(src, 0).Idx(srcStride, 2), even, even)
			a.VINSERTF128(operand.U8(1), at(src, 0).Idx(three, 1), odd, odd)
			// The low lanes of the two make the first column's four values, and the high the second's.
			a.VUNPCKLPD(odd, even, out)
			a.VMOVUPD(out, at(dst, 32*half))
			a.VUNPCKHPD(odd, even, out)
			a.VMOVUPD(out, at(dst, 32*half).Idx(dstStride, 1))
			a.ADDQ(imm(16), src)
		}
		a.LEAQ(at(dst, 0).Idx(dstStride, 2), dst)
	})
}
