package main

import "github.com/mmcloughlin/avo/reg"

func init() {
	families["vector"] = []routine{
		{name: "dot", signature: "func(x, y []float64) float64", targets: floatTargets, body: func(a *asm) {
			laneSums(a, product)
		}},
		{name: "distance", signature: "func(x, y []float64) (squared, product float64)", targets: floatTargets, body: func(a *asm) {
			laneSums(a, squaredDifference, product)
		}},
		{name: "minMax", signature: "func(x, y []float64) (mins, maxes float64)", targets: floatTargets, body: func(a *asm) {
			laneSums(a,
				func(a *asm, x, y, out reg.VecVirtual) { a.VMINPD(x, y, out) },
				func(a *asm, x, y, out reg.VecVirtual) { a.VMAXPD(x, y, out) })
		}},
		{name: "valueRange", signature: "func(x []float64) (lowest, highest float64)", targets: floatTargets, body: valueRange},
		{name: "axpy", signature: "func(a float64, x, y []float64)", targets: floatTargets, body: axpy},
		{name: "scale", signature: "func(dst []float64, a float64, x []float64)", targets: floatTargets, body: scale},
		{name: "widen", signature: "func(dst []float64, x []float32)", targets: floatTargets, body: widen},
	}
}

func product(a *asm, x, y, out reg.VecVirtual) { a.VMULPD(x, y, out) }

func squaredDifference(a *asm, x, y, out reg.VecVirtual) {
	a.VSUBPD(x, y, out)
	a.VMULPD(out, out, out)
}

// laneSums returns one sum for each term, in the lanes that kernel.Lanes defines.
func laneSums(a *asm, terms ...func(a *asm, x, y, out reg.VecVirtual)) {
	x, y := array{a.base("x"), 8}, array{a.base("y"), 8}
	sums := make([][]reg.VecVirtual, len(terms))
	for i := range sums {
		sums[i] = a.zeros(a.parts())
	}
	a.stream(a.length("x"), []array{x, y}, func(p part) {
		vx, vy := p.load(x), p.load(y)
		for i, term := range terms {
			t := a.vec()
			term(a, vx, vy, t)
			a.VADDPD(t, sums[i][p.index], sums[i][p.index])
		}
	})
	for i := range terms {
		a.VMOVSD(a.foldPD(a.VADDPD, sums[i]), a.resultAddr(i))
	}
}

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

func axpy(a *asm) {
	x, y, factor := array{a.base("x"), 8}, array{a.base("y"), 8}, a.broadcast("a")
	a.stream(a.length("x"), []array{x, y}, func(p part) {
		sum := p.load(y)
		a.VFMADD231PD(p.load(x), factor, sum)
		p.store(sum, y)
	})
}

func scale(a *asm) {
	x, dst, factor := array{a.base("x"), 8}, array{a.base("dst"), 8}, a.broadcast("a")
	a.stream(a.length("x"), []array{x, dst}, func(p part) {
		v := p.load(x)
		a.VMULPD(v, factor, v)
		p.store(v, dst)
	})
}

func widen(a *asm) {
	x, dst := array{a.base("x"), 4}, array{a.base("dst"), 8}
	a.stream(a.length("x"), []array{x, dst}, func(p part) { p.store(p.load(x), dst) })
}
