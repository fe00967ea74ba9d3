package main

import "github.com/mmcloughlin/avo/reg"

func init() {
	families["vector"] = []routine{
		laneSum("dot", (*asm).product),
		laneSum("distance", func(a *asm, x, y reg.VecVirtual) {
			a.VSUBPD(y, x, x)
			a.VMULPD(x, x, x)
		}),
		laneSum("sumMin", (*asm).least),
		{
			name:      "valueRange",
			signature: "func(x []float64) (lowest, highest float64)",
			targets:   floatTargets,
			body:      valueRange,
		},
		{
			name:      "axpy",
			signature: "func(a float64, x, y []float64)",
			targets:   floatTargets,
			neon:      true,
			body:      axpy,
		},
		{
			name:      "scale",
			signature: "func(dst []float64, a float64, x []float64)",
			targets:   floatTargets,
			body:      scale,
		},
		{name: "divide", signature: "func(x []float64, by float64)", targets: floatTargets, body: divide},
		{
			name:      "widen",
			signature: "func(dst []float64, x []float32)",
			targets:   floatTargets,
			body:      widen,
		},
	}
}

// laneSum adds up what term leaves in x, in the lanes that kernel.Lanes defines.
func laneSum(name string, term func(a *asm, x, y reg.VecVirtual)) routine {
	const signature = "func(x, y []float64) float64"
	return routine{name: name, signature: signature, targets: floatTargets, body: func(a *asm) {
		x, y := array{a.base("x"), 8}, array{a.base("y"), 8}
		sums := a.zeros(a.parts())
		a.stream(a.length("x"), []array{x, y}, func(p part) {
			v := p.load(x)
			term(a, v, p.load(y))
			a.VADDPD(v, sums[p.index], sums[p.index])
		})
		a.VMOVSD(a.foldPD(a.VADDPD, sums), a.resultAddr(0))
	}}
}

// valueRange starts from zero, which is also what lanes past the end load as.
func valueRange(a *asm) {
	x := array{a.base("x"), 8}
	lowest, highest := a.zeros(a.parts()), a.zeros(a.parts())
	a.stream(a.length("x"), []array{x}, func(p part) {
		v := p.load(x)
		a.VMINPD(v, lowest[p.index], lowest[p.index])
		a.VMAXPD(v, highest[p.index], highest[p.index])
	})
	a.VMOVSD(a.foldPD(a.VMINPD, lowest), a.resultAddr(0))
	a.VMOVSD(a.foldPD(a.VMAXPD, highest), a.resultAddr(1))
}

// axpy fuses the multiplication and the addition in every lane, the last ones too.
func axpy(a *asm) {
	x, y := array{a.base("x"), 8}, array{a.base("y"), 8}
	factor := a.broadcast("a")
	a.stream(a.length("x"), []array{x, y}, func(p part) {
		sum := p.load(y)
		a.VFMADD231PD(p.load(x), factor, sum)
		p.store(sum, y)
	})
}

func scale(a *asm) {
	x, dst := array{a.base("x"), 8}, array{a.base("dst"), 8}
	factor := a.broadcast("a")
	a.stream(a.length("x"), []array{x, dst}, func(p part) {
		v := p.load(x)
		a.VMULPD(v, factor, v)
		p.store(v, dst)
	})
}

func divide(a *asm) {
	x := array{a.base("x"), 8}
	by := a.broadcast("by")
	a.stream(a.length("x"), []array{x}, func(p part) {
		v := p.load(x)
		a.VDIVPD(by, v, v)
		p.store(v, x)
	})
}

// widen leaves the conversion to load.
func widen(a *asm) {
	x, dst := array{a.base("x"), 4}, array{a.base("dst"), 8}
	a.stream(a.length("x"), []array{x, dst}, func(p part) { p.store(p.load(x), dst) })
}
