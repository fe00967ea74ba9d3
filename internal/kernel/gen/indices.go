package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["indices"] = []routine{
		{name: "countRises", signature: "func(ind []int) int", targets: []target{avx2}, body: countRises},
		{
			name:      "partners",
			signature: "func(dst []float64, xInd, yInd []int, yVal []float64)",
			targets:   floatTargets,
			body:      partners,
		},
	}
}

// countRises counts the indices that are below their successors, in whole steps of eight. A true
// comparison is -1, so subtracting it counts.
func countRises(a *asm) {
	ind := a.base("ind")
	n := a.length("ind")
	counts := a.zeros(2)
	a.DECQ(n) // the last index has no successor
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

// partners sets dst[i] to y's value at the index xInd[i], where y has one. It merges the lists a
// vector at a time, comparing all pairs of the two in hand. The last vector of a list overlaps the
// one before, which only repeats matches.
func partners(a *asm) {
	lanes := a.width / 8
	dst, xInd, yInd, yVal := a.base("dst"), a.base("xInd"), a.base("yInd"), a.base("yVal")
	var next, last [2]reg.Register // the starts of vectors, in x and in y
	for side, name := range []string{"xInd", "yInd"} {
		next[side] = a.GP64()
		last[side] = a.length(name)
		a.XORQ(next[side], next[side])
		a.SUBQ(imm(lanes), last[side])
	}
	loop, done := a.label("loop"), a.label("done")
	a.mark(loop)
	// Compare x's vector with each of y's indices, and take y's value where they match.
	own, found := a.vec(), a.vec()
	a.VMOVUPD(at(xInd, 0).Idx(next[0], 8), own)
	a.VMOVUPD(at(dst, 0).Idx(next[0], 8), found)
	for l := range lanes {
		other := a.vec()
		value := at(yVal, 8*l).Idx(next[1], 8)
		a.VPBROADCASTQ(at(yInd, 8*l).Idx(next[1], 8), other)
		if a.wide() {
			equal := a.K()
			a.VPCMPEQQ(own, other, equal)
			a.VBROADCASTSD(value, equal, found)
			continue
		}
		v := a.vec()
		a.VPCMPEQQ(own, other, other)
		a.VBROADCASTSD(value, v)
		a.VANDPD(other, v, v)
		a.VORPD(v, found, found)
	}
	a.VMOVUPD(found, at(dst, 0).Idx(next[0], 8))
	// Each vector's greatest index.
	ends := [2]reg.Register{a.GP64(), a.GP64()}
	a.MOVQ(at(xInd, a.width-8).Idx(next[0], 8), ends[0])
	a.MOVQ(at(yInd, a.width-8).Idx(next[1], 8), ends[1])
	for side := range next { // the side that ends first moves on, unless it is used up
		// moved stops at the last vector. over does not, and so shows when a list has ended.
		moved, over := a.GP64(), a.GP64()
		a.LEAQ(at(next[side], lanes), moved)
		a.MOVQ(moved, over)
		a.CMPQ(moved, last[side])
		a.CMOVQGT(last[side], moved)
		a.CMPQ(ends[side], ends[1-side])
		a.CMOVQGT(next[side], over)
		a.CMOVQLE(moved, next[side])
		a.CMPQ(over, address(a.Param([]string{"xInd", "yInd"}[side]).Len()))
		a.JGE(done)
	}
	a.JMP(loop)
	a.mark(done)
}
