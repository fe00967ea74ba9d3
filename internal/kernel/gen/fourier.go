package main

// These routines are the element-wise steps of the cosine transform in package dct.

func init() {
	families["fourier"] = []routine{
		{
			name: "butterfly",
			signature: "func(sum, difference []float64, a float64, x []float64, " +
				"b float64, y []float64, ahead int)",
			targets: plainTargets,
			body:    butterfly,
		},
		{
			name:      "rotate",
			signature: "func(toCos, toSin, cos, sin, byCos, bySin []float64)",
			targets:   plainTargets,
			body:      rotate,
		},
	}
}

// butterfly sets sum and difference to a·x ± b·y. Meanwhile it prefetches, into the second-level
// cache, the memory that lies ahead values after x and as far before y.
func butterfly(a *asm) {
	sum, difference := a.float64s("sum"), a.float64s("difference")
	x, y := a.float64s("x"), a.float64s("y")
	xFactor, yFactor := a.broadcastParam("a"), a.broadcastParam("b")
	ahead, behind := a.word("ahead"), a.word("ahead")
	a.NEGQ(behind)
	a.stream(a.length("x"), []array{sum, difference, x, y}, func(p part) {
		if offset := p.index * a.width; offset%cacheLine == 0 {
			a.PREFETCHT1(at(x.ptr, offset).Idx(ahead, 8))
			a.PREFETCHT1(at(y.ptr, offset).Idx(behind, 8))
		}
		// Both results start as a·x.
		minus, other := p.load(x), p.load(y)
		a.VMULPD(xFactor, minus, minus)
		plus := a.vec()
		a.VMOVAPD(minus, plus)
		a.VFMADD231PD(yFactor, other, plus)
		a.VFNMADD231PD(yFactor, other, minus)
		p.store(plus, sum)
		p.store(minus, difference)
	})
}

// rotate adds angles α and β that are given by their cosines and sines. It loads all four inputs
// before it stores, as the result may replace one of them.
func rotate(a *asm) {
	toCos, toSin := a.float64s("toCos"), a.float64s("toSin")
	cos, sin := a.float64s("cos"), a.float64s("sin")
	byCos, bySin := a.float64s("byCos"), a.float64s("bySin")
	a.stream(a.length("cos"), []array{toCos, toSin, cos, sin, byCos, bySin}, func(p part) {
		cosA, sinA := p.load(cos), p.load(sin)
		cosB, sinB := p.load(byCos), p.load(bySin)
		cosSum, sinSum := a.vec(), a.vec()
		// cos α·cos β − sin α·sin β
		a.VMULPD(cosA, cosB, cosSum)
		a.VFNMADD231PD(sinA, sinB, cosSum)
		// sin α·cos β + cos α·sin β
		a.VMULPD(sinA, cosB, sinSum)
		a.VFMADD231PD(cosA, sinB, sinSum)
		p.store(cosSum, toCos)
		p.store(sinSum, toSin)
	})
}
