package main

// These routines make random words and turn them into normal values. Users' results and saved files
// depend on them, so they give just the bits of kernel.Mix and kernel.ZigguratDraw.

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["random"] = []routine{
		{
			name:      "splitMix",
			signature: "func(dst []uint64, state uint64)",
			targets:   plainTargets,
			body:      splitMix,
		},
		{
			name:      "zigguratDraws",
			signature: "func(dst []float64, words []uint64, edges []float64) uint64",
			targets:   plainTargets,
			body:      zigguratDraws,
		},
	}
}

// multiplier returns a function that multiplies 64-bit lanes by c in place. AVX2 builds the product
// from 32-bit halves: modulo 2⁶⁴ it is vLow·cLow + (vHigh·cLow + vLow·cHigh)·2³².
func (a *asm) multiplier(c uint64) func(v reg.VecVirtual) {
	low := a.broadcastConstant(c)
	if a.wide() {
		return func(v reg.VecVirtual) { a.VPMULLQ(low, v, v) }
	}
	high := a.broadcastConstant(c >> 32)
	return func(v reg.VecVirtual) {
		cross, t := a.vec(), a.vec()
		a.VPSRLQ(operand.U8(32), v, cross)
		// VPMULUDQ multiplies the low halves of its lanes, and ignores the high ones.
		a.VPMULUDQ(low, cross, cross)
		a.VPMULUDQ(high, v, t)
		a.VPADDQ(t, cross, cross)
		a.VPSLLQ(operand.U8(32), cross, cross)
		a.VPMULUDQ(low, v, v)
		a.VPADDQ(cross, v, v)
	}
}

// splitMix sets dst[i] to kernel.Mix(state + i·gamma). Each lane has a state of its own, and they
// start a step of gamma apart.
func splitMix(a *asm) {
	gamma := uint64(0x9e3779b97f4a7c15) // kernel.Gamma
	var ramp []uint32                   // i·gamma for lane i
	for i := range uint64(8) {
		ramp = append(ramp, uint32(i*gamma), uint32(i*gamma>>32))
	}
	dst := a.float64s("dst")
	state := a.broadcastParam("state")
	step := a.broadcastConstant(uint64(a.lanes64()) * gamma)
	a.VPADDQ(a.table("splitMixRamp", ramp...), state, state)
	first, second := a.multiplier(0xbf58476d1ce4e5b9), a.multiplier(0x94d049bb133111eb)
	// xorShift returns v ^ v>>by in a new register.
	xorShift := func(v reg.VecVirtual, by uint8) reg.VecVirtual {
		out := a.vec()
		a.VPSRLQ(operand.U8(by), v, out)
		a.VXORPD(v, out, out)
		return out
	}
	a.stream(a.length("dst"), []array{dst}, func(p part) {
		z := xorShift(state, 30)
		first(z)
		z = xorShift(z, 27)
		second(z)
		p.store(xorShift(z, 31), dst)
		a.VPADDQ(step, state, state)
	})
}

// zigguratDraws sets each draw to a word's signed fraction times the edge of its layer, and returns
// a bit for each draw that is outside. It goes from the last vector to the first, so that each
// one's flags are shifted in below the others.
func zigguratDraws(a *asm) {
	dst, words, edges := a.base("dst"), a.base("words"), a.base("edges")
	n := a.length("dst")
	outside := a.GP64()
	lanes := a.lanes64()
	loadFraction := a.signedFraction()
	magnitude := a.broadcastConstant(math.MaxInt64) // every bit but the sign
	a.XORQ(outside, outside)
	a.while(n, lanes, func() {
		from := at(words, -a.width).Idx(n, 8)
		x := loadFraction(from)
		own, next := a.edgePairs(edges, from)
		a.VMULPD(own, x, x)
		a.VMOVUPD(x, at(dst, -a.width).Idx(n, 8))
		a.VANDPD(magnitude, x, x)
		// A draw is outside if its magnitude reaches the next layer's edge.
		flags := a.GP64()
		a.maskAtLeast(x, next, flags.As32())
		a.SHLQ(operand.U8(lanes), outside)
		a.ORQ(flags, outside)
	})
	a.MOVQ(outside, a.resultAddr(0))
}

// signedFraction returns a function that loads words and reads their top 53 bits
// as signed numbers in [-1, 1).
func (a *asm) signedFraction() func(from operand.Mem) reg.VecVirtual {
	if a.wide() {
		unit := a.broadcastConstant(math.Float64bits(0x1p-52))
		return func(from operand.Mem) reg.VecVirtual {
			x := a.vec()
			a.VPSRAQ(operand.U8(11), from, x)
			a.VCVTQQ2PD(x, x)
			a.VMULPD(unit, x, x)
			return x
		}
	}
	// AVX2 cannot convert 64-bit integers. The top 52 bits become the mantissa of a number around 3,
	// from which 3 is taken, and the 53rd adds 2⁻⁵² if it is set. Every step is exact.
	three := a.broadcastConstant(math.Float64bits(3))
	last := a.broadcastConstant(math.Float64bits(0x1p-52))
	zero := a.zero()
	return func(from operand.Mem) reg.VecVirtual {
		x, bit := a.vec(), a.vec()
		a.VMOVDQU(from, x)
		a.VPSLLQ(operand.U8(52), x, bit) // the 53rd bit becomes the sign, on which the blend picks
		a.VBLENDVPD(bit, last, zero, bit)
		a.VPSRLQ(operand.U8(12), x, x)
		a.VXORPD(three, x, x) // sets the exponent and flips the word's sign bit: a number in [2, 4)
		a.VSUBPD(three, x, x)
		a.VADDPD(bit, x, x)
		return x
	}
}

// edgePairs looks up the edge of each word's layer, which its low bits give, and the edge after it.
// The two are neighbours, and one 16-byte load a word is faster than two gathers.
func (a *asm) edgePairs(edges reg.Register, words operand.Mem) (own, next reg.VecVirtual) {
	halves := [2]reg.VecVirtual{a.vec(), a.vec()} // the pairs of the even lanes, and of the odd
	for lane := range a.lanes64() {
		layer := a.GP64()
		v := halves[lane%2]
		a.MOVL(words.Offset(8*lane), layer.As32())
		a.ANDL(operand.U32(1023), layer.As32()) // modulo kernel.ZigguratLayers
		pair := at(edges, 0).Idx(layer, 8)
		switch {
		case lane < 2:
			a.VMOVUPD(pair, v.AsX())
		case a.wide():
			a.VINSERTF64X2(operand.U8(lane/2), pair, v, v)
		default:
			a.VINSERTF128(operand.U8(1), pair, v, v)
		}
	}
	// Each pair has 128 bits to itself. Unpacking parts the pairs, and puts the lanes in order.
	own, next = a.vec(), a.vec()
	a.VUNPCKLPD(halves[1], halves[0], own)
	a.VUNPCKHPD(halves[1], halves[0], next)
	return own, next
}
