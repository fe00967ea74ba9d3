package main

// These routines make one pass over vectors of any length. Each is a stream: see stream.go.

import "github.com/mmcloughlin/avo/reg"

func init() {
	families["vector"] = []routine{
		laneSum("dot", (*asm).product),
		laneSum("distance", (*asm).squaredDifference),
		laneSum("sumMin", (*asm).least),
		{
			name:      "valueRange",
			signature: "func(x []float64) (lowest, highest float64)",
			targets:   plainTargets,
			body:      valueRange,
		},
		{
			name:      "axpy",
			signature: "func(a float64, x, y []float64)",
			targets:   plainTargets,
			neon:      true,
			body:      axpy,
		},
		{
			name:      "scale",
			signature: "func(dst []float64, a float64, x []float64)",
			targets:   plainTargets,
			body:      scale,
		},
		{
			name:      "divide",
			signature: "func(x []float64, by float64)",
			targets:   plainTargets,
			body:      divide,
		},
		{
			name:      "widen",
			signature: "func(dst []float64, x []float32)",
			targets:   plainTargets,
			body:      widen,
		},
	}
}

// term emits the operation whose results a sum adds up, and leaves its result in x. It must give 0
// for two zeros, which is what the lanes past the end load as.
type term func(a *asm, x, y reg.VecVirtual)

func (a *asm) product(x, y reg.VecVirtual) { a.VMULPD(y, x, x) }
func (a *asm) least(x, y reg.VecVirtual)   { a.VMINPD(y, x, x) }

func (a *asm) squaredDifference(x, y reg.VecVirtual) {
	a.VSUBPD(y, x, x)
	a.VMULPD(x, x, x)
}

// laneSum describes the routine that returns Σ op(x[j], y[j]), in the lanes that kernel.Lanes
// defines.
func laneSum(name string, op term) routine {
	const signature = "func(x, y []float64) float64"
	return routine{name: name, signature: signature, targets: plainTargets, body: func(a *asm) {
		x, y := a.float64s("x"), a.float64s("y")
		sums := a.zeros(a.parts())
		a.addTerms(op, sums, a.length("x"), x, y)
		a.VMOVSD(a.foldPD(a.VADDPD, sums), a.resultAddr(0))
	}}
}

// addTerms adds op of n elements of x and y to sums, which has a vector for each part of a step.
// Each term is rounded before it is added, as kernel.Lanes requires.
func (a *asm) addTerms(op term, sums []reg.VecVirtual, n reg.Register, x, y array) {
	a.stream(n, []array{x, y}, func(p part) {
		v := p.load(x)
		op(a, v, p.load(y))
		a.VADDPD(v, sums[p.index], sums[p.index])
	})
}

// valueRange starts from zero, which is also what lanes past the end load as.
func valueRange(a *asm) {
	x := a.float64s("x")
	lowest, highest := a.zeros(a.parts()), a.zeros(a.parts())
	a.stream(a.length("x"), []array{x}, func(p part) {
		v := p.load(x)
		a.VMINPD(v, lowest[p.index], lowest[p.index])
		a.VMAXPD(v, highest[p.index], highest[p.index])
	})
	a.VMOVSD(a.foldPD(a.VMINPD, lowest), a.resultAddr(0))
	a.VMOVSD(a.foldPD(a.VMAXPD, highest), a.resultAddr(1))
}

// axpy adds a·x to y. It fuses the multiplication and the addition in every lane, the last ones
// too, so a value's rounding does not depend on its position.
func axpy(a *asm) {
	x, y := a.float64s("x"), a.float64s("y")
	factor := a.broadcastParam("a")
	a.stream(a.length("x"), []array{x, y}, func(p part) {
		sum := p.load(y)
		a.VFMADD231PD(p.load(x), factor, sum)
		p.store(sum, y)
	})
}

// scale sets dst to a·x. It loads a vector before it stores it, so the two may be the same.
func scale(a *asm) {
	x, dst := a.float64s("x"), a.float64s("dst")
	factor := a.broadcastParam("a")
	a.stream(a.length("x"), []array{x, dst}, func(p part) {
		v := p.load(x)
		a.VMULPD(v, factor, v)
		p.store(v, dst)
	})
}

// divide divides x in place. The lanes past the end may become NaN, but are not stored.
func divide(a *asm) {
	x := a.float64s("x")
	by := a.broadcastParam("by")
	a.stream(a.length("x"), []array{x}, func(p part) {
		v := p.load(x)
		a.VDIVPD(by, v, v)
		p.store(v, x)
	})
}

// widen leaves the conversion to load.
func widen(a *asm) {
	x, dst := array{a.base("x"), 4}, a.float64s("dst")
	a.stream(a.length("x"), []array{x, dst}, func(p part) { p.store(p.load(x), dst) })
}
