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
	a.SHLQ(operand.U8(3), dstStride)
	a.SHLQ(operand.U8(3), srcStride)
	// Two pointers reach the eight rows, each with 0, 1, 2 or 3 times the stride.
	lower, three := a.GP64(), a.GP64()
	a.LEAQ(operand.Mem{Base: upper, Index: srcStride, Scale: 4}, lower)
	a.LEAQ(operand.Mem{Base: srcStride, Index: srcStride, Scale: 2}, three)
	a.while(a.word("cols"), 2, func() {
		for half, src := range []reg.Register{upper, lower} {
			// even has two columns of rows 0 and 2, and odd those of rows 1 and 3.
			even, odd, out := a.vec(), a.vec(), a.vec()
			a.VMOVUPD(at(src, 0), even.AsX())
			a.VMOVUPD(operand.Mem{Base: src, Index: srcStride, Scale: 1}, odd.AsX())
			a.VINSERTF128(operand.U8(1), operand.Mem{Base: src, Index: srcStride, Scale: 2}, even, even)
			a.VINSERTF128(operand.U8(1), operand.Mem{Base: src, Index: three, Scale: 1}, odd, odd)
			a.VUNPCKLPD(odd, even, out)
			a.VMOVUPD(out, at(dst, 32*half))
			a.VUNPCKHPD(odd, even, out)
			a.VMOVUPD(out, operand.Mem{Base: dst, Index: dstStride, Scale: 1, Disp: 32 * half})
			a.ADDQ(imm(16), src)
		}
		a.LEAQ(operand.Mem{Base: dst, Index: dstStride, Scale: 2}, dst)
	})
}
