package main

// These routines work on the column indices of sparse rows, which are 64-bit integers.

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["indices"] = []routine{
		{
			name:      "countRises",
			signature: "func(ind []int) int",
			targets:   []target{avx2},
			body:      countRises,
		},
		{
			name:      "partners",
			signature: "func(dst []float64, xInd, yInd []int, yVal []float64)",
			targets:   plainTargets,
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
			rises := a.vec()
			a.VMOVDQU(at(ind, i*a.width+8), rises) // the successors
			a.VPCMPGTQ(at(ind, i*a.width), rises, rises)
			a.VPSUBQ(rises, count, count)
		}
		a.ADDQ(operand.U8(64), ind)
	})
	a.VMOVQ(a.foldPD(a.VPADDQ, counts), a.resultAddr(0))
}

// partners sets dst[i] to y's value at the index xInd[i], where y has one. It merges the lists a
// vector at a time, comparing all pairs of the two in hand. The last vector of a list overlaps the
// one before, which only repeats matches.
func partners(a *asm) {
	lanes := a.lanes64()
	dst, xInd, yInd, yVal := a.base("dst"), a.base("xInd"), a.base("yInd"), a.base("yVal")
	// Side 0 is x, and side 1 is y. next is the position of the vector in hand, and last that of the
	// vector which ends with the list.
	lists := [2]string{"xInd", "yInd"}
	var next, last [2]reg.Register
	for side, name := range lists {
		next[side] = a.GP64()
		last[side] = a.length(name)
		a.XORQ(next[side], next[side])
		a.SUBQ(imm(lanes), last[side])
	}
	loop, done := a.label("loop"), a.label("done")
	a.mark(loop)
	// Compare x's vector with each of y's indices, and take y's value where they match.
	own := a.loadPD(at(xInd, 0).Idx(next[0], 8))
	found := a.loadPD(at(dst, 0).Idx(next[0], 8))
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
		a.VORPD(v, found, found) // the lane is still zero, or has this same value
	}
	a.VMOVUPD(found, at(dst, 0).Idx(next[0], 8))
	// Each vector's greatest index.
	ends := [2]reg.Register{a.GP64(), a.GP64()}
	a.MOVQ(at(xInd, a.width-8).Idx(next[0], 8), ends[0])
	a.MOVQ(at(yInd, a.width-8).Idx(next[1], 8), ends[1])
	// The side that ends first moves on, and both do on a tie. Which it is cannot be predicted, so
	// conditional moves take the place of branches.
	for side, name := range lists {
		// moved stops at the last vector. over does not, and so shows when a list has ended.
		moved, over := a.GP64(), a.GP64()
		a.LEAQ(at(next[side], lanes), moved)
		a.MOVQ(moved, over)
		a.CMPQ(moved, last[side])
		a.CMOVQGT(last[side], moved)
		a.CMPQ(ends[side], ends[1-side])
		a.CMOVQGT(next[side], over) // a side that stays has not ended
		a.CMOVQLE(moved, next[side])
		a.CMPQ(over, address(a.Param(name).Len()))
		a.JGE(done)
	}
	a.JMP(loop)
	a.mark(done)
}
