package main

import "github.com/mmcloughlin/avo/operand"

func init() {
	families["fourier"] = []routine{
		{
			name: "butterfly",
			signature: "func(sum, difference []float64, a float64, x []float64, " +
				"b float64, y []float64, ahead int)",
			targets: floatTargets,
			body:    butterfly,
		},
		{
			name:      "rotate",
			signature: "func(toCos, toSin, cos, sin, byCos, bySin []float64)",
			targets:   floatTargets,
			body:      rotate,
		},
	}
}

// arrays loads float64 slice parameters for a stream.
func (a *asm) arrays(names ...string) []array {
	all := make([]array, len(names))
	for i, name := range names {
		all[i] = array{a.base(name), 8}
	}
	return all
}

// butterfly sets sum and difference to a·x ± b·y. It prefetches into the second-level cache,
// once for each cache line.
func butterfly(a *asm) {
	v := a.arrays("sum", "difference", "x", "y")
	xFactor, yFactor := a.broadcast("a"), a.broadcast("b")
	sum, difference, x, y := v[0], v[1], v[2], v[3]
	ahead, behind := a.word("ahead"), a.word("ahead")
	a.NEGQ(behind)
	a.stream(a.length("x"), v, func(p part) {
		if offset := p.index * a.width; offset%64 == 0 {
			a.PREFETCHT1(operand.Mem{Base: x.ptr, Index: ahead, Scale: 8, Disp: offset})
			a.PREFETCHT1(operand.Mem{Base: y.ptr, Index: behind, Scale: 8, Disp: offset})
		}
		left, right := p.load(x), p.load(y)
		a.VMULPD(xFactor, left, left)
		plus := a.vec()
		a.VMOVAPD(left, plus)
		a.VFMADD231PD(yFactor, right, plus)
		a.VFNMADD231PD(yFactor, right, left) // a·x − b·y
		p.store(plus, sum)
		p.store(left, difference)
	})
}

// rotate adds angles that are given by their cosines and sines. It loads all four inputs before it
// stores, as the result may replace one of them.
func rotate(a *asm) {
	v := a.arrays("toCos", "toSin", "cos", "sin", "byCos", "bySin")
	a.stream(a.length("cos"), v, func(p part) {
		cos, sin, byCos, bySin := p.load(v[2]), p.load(v[3]), p.load(v[4]), p.load(v[5])
		toCos, toSin := a.vec(), a.vec()
		a.VMULPD(cos, byCos, toCos)
		a.VFNMADD231PD(sin, bySin, toCos)
		a.VMULPD(sin, byCos, toSin)
		a.VFMADD231PD(cos, bySin, toSin)
		p.store(toCos, v[0])
		p.store(toSin, v[1])
	})
}
