package main

// These routines keep a sum as high + low, where low collects the rounding errors of high. That
// gives about twice the precision of a float64.

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["compensated"] = []routine{
		{
			name:      "dotTwice",
			signature: "func(x, y []float64) (high, low float64)",
			targets:   plainTargets,
			body:      dotTwice,
		},
		{
			name:      "axpyTwice",
			signature: "func(a, rest float64, x, high, low []float64)",
			targets:   plainTargets,
			body:      axpyTwice,
		},
	}
}

// twoSum adds v to high and the rounding error of that to low. It overwrites v.
// The steps are those of kernel.TwoSum.
func (a *asm) twoSum(high, low, v reg.VecVirtual) {
	sum, part := a.vec(), a.vec()
	a.VADDPD(v, high, sum)
	a.VSUBPD(high, sum, part)  // what sum holds of v
	a.VSUBPD(part, v, v)       // and what it lost of v
	a.VSUBPD(part, sum, part)  // what it holds of high
	a.VSUBPD(part, high, part) // and what it lost of high
	a.VADDPD(part, v, v)
	a.VADDPD(v, low, low)
	a.VMOVAPD(sum, high)
}

// addProduct is twoSum for x·y, whose own rounding error it keeps too. It overwrites x.
func (a *asm) addProduct(high, low, x, y reg.VecVirtual) {
	product := a.vec()
	a.VMULPD(x, y, product)
	a.VFMSUB213PD(product, y, x) // x·y − product, exactly
	a.VADDPD(x, low, low)
	a.twoSum(high, low, product)
}

// dotTwice returns Σ x[j]·y[j] as high + low. It keeps two pairs of sums, so that their chains of
// additions overlap.
func dotTwice(a *asm) {
	x, y := a.float64s("x"), a.float64s("y")
	highs, lows := a.zeros(2), a.zeros(2)
	a.stream(a.length("x"), []array{x, y}, func(p part) {
		a.addProduct(highs[p.index%2], lows[p.index%2], p.load(x), p.load(y))
	})
	// Fold the lanes, still keeping every rounding error.
	high, low := highs[0], lows[0]
	add := func(otherHigh, otherLow reg.VecVirtual) {
		a.VADDPD(otherLow, low, low)
		a.twoSum(high, low, otherHigh)
	}
	add(highs[1], lows[1])
	// Each swap exchanges neighbouring groups of four, two or one lanes. Adding the swapped copy
	// halves the number of distinct sums, until every lane has the total.
	swaps := []func(from, to reg.VecVirtual){
		func(from, to reg.VecVirtual) { a.VSHUFF64X2(operand.U8(0b01_00_11_10), from, from, to) },
		func(from, to reg.VecVirtual) { a.VPERMPD(operand.U8(0b01_00_11_10), from, to) },
		func(from, to reg.VecVirtual) { a.VPERMILPD(operand.U8(0b0101_0101), from, to) },
	}
	if !a.wide() {
		swaps = swaps[1:] // four lanes need only the last two
	}
	for _, swap := range swaps {
		otherHigh, otherLow := a.vec(), a.vec()
		swap(high, otherHigh)
		swap(low, otherLow)
		add(otherHigh, otherLow)
	}
	a.VMOVSD(high.AsX(), a.resultAddr(0))
	a.VMOVSD(low.AsX(), a.resultAddr(1))
}

// axpyTwice adds (a + rest)·x to high + low. rest·x goes straight to the low parts, where its
// rounding is negligible.
func axpyTwice(a *asm) {
	x, highs, lows := a.float64s("x"), a.float64s("high"), a.float64s("low")
	factor, rest := a.broadcastParam("a"), a.broadcastParam("rest")
	a.stream(a.length("x"), []array{x, highs, lows}, func(p part) {
		v, high, low := p.load(x), p.load(highs), p.load(lows)
		a.VFMADD231PD(v, rest, low)
		a.addProduct(high, low, v, factor)
		p.store(high, highs)
		p.store(low, lows)
	})
}
