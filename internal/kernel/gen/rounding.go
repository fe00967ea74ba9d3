package main

// centreRows and quantizeRows take one record of four float64 values for each row, which is a
// kernel.Centred or a kernel.Quantized. The first value is the caller's factor, and the routine
// writes its sums after it.

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["rounding"] = []routine{centreRows(8), centreRows(4), {
		name: "quantizeRows",
		signature: "func(dst []byte, x []float64, rows [][4]float64, " +
			"cols, dstStride int, limit, offset float64)",
		targets: plainTargets,
		body:    quantizeRows,
	}, {
		name:      "firstReaching",
		signature: "func(x, y []float64, weight, threshold float64) int",
		targets:   plainTargets,
		body:      firstReaching,
	}, {
		name:      "packSigns",
		signature: "func(dst []uint64, values []float64)",
		targets:   []target{avx2},
		body:      packSigns,
	}}
}

// eachRecord runs body for each element of the parameter rows, with the row's factor in
// every lane, and stores the sums that body returns after that factor.
func (a *asm) eachRecord(body func(factor reg.VecVirtual) []reg.Register) {
	record := a.base("rows")
	a.while(a.length("rows"), 1, func() {
		factor := a.broadcastSD(at(record, 0))
		for i, sum := range body(factor) {
			a.VMOVSD(sum, at(record, 8+8*i))
		}
		a.ADDQ(imm(32), record) // four values
	})
}

// nextRow returns a copy of x's pointer, for a stream to use up, and moves x on by the named
// parameter, which counts elements.
func (a *asm) nextRow(x array, stride string) array {
	row := array{a.copyOf(x.ptr), x.size}
	a.LEAQ(at(x.ptr, 0).Idx(a.word(stride), uint8(x.size)), x.ptr)
	return row
}

// centreRows describes the routine for values of the given size in bytes. It sets a row of dst to
// factor·x − origin, and records that row's sum of squares and largest magnitude.
func centreRows(size int) routine {
	const signature = "func(dst []float64, x []float%d, origin []float64, " +
		"rows [][4]float64, cols, stride int)"
	return routine{
		name:      fmt.Sprintf("centreRows%d", 8*size),
		signature: fmt.Sprintf(signature, 8*size),
		targets:   plainTargets,
		body: func(a *asm) {
			allDst, allX := a.float64s("dst"), array{a.base("x"), size}
			zero := a.zero()
			a.eachRecord(func(factor reg.VecVirtual) []reg.Register {
				a.fetchLaterRows(allX)
				dst, x := a.nextRow(allDst, "cols"), a.nextRow(allX, "stride")
				origin := a.float64s("origin")
				squares, largest := a.zeros(2), a.zeros(2) // two chains, so that their steps overlap
				a.stream(a.word("cols"), []array{dst, x, origin}, func(p part) {
					v := p.load(x)
					negated := a.vec()
					i := p.index % 2
					a.VMULPD(factor, v, v)
					a.VSUBPD(p.load(origin), v, v)
					// Masked stores are slow on some processors, so this one may pass the row's end. The
					// next row overwrites the excess, and the caller leaves room after the last.
					a.VMOVUPD(v, p.addr(dst))
					a.VFMADD231PD(v, v, squares[i])
					a.VSUBPD(v, zero, negated)
					a.VMAXPD(negated, v, v) // |v|
					a.VMAXPD(v, largest[i], largest[i])
				})
				return []reg.Register{a.foldPD(a.VADDPD, squares), a.foldPD(a.VMAXPD, largest)}
			})
		},
	}
}

// quantizeRows rounds factor·x to the nearest integer, at most limit, and records three sums of
// the errors. It keeps each in two chains, so that their additions overlap.
func quantizeRows(a *asm) {
	allX, allDst := a.float64s("x"), array{a.base("dst"), 1}
	limit, offset := a.broadcastParam("limit"), a.broadcastParam("offset")
	zero := a.zero()
	a.eachRecord(func(factor reg.VecVirtual) []reg.Register {
		x, dst := a.nextRow(allX, "cols"), a.nextRow(allDst, "dstStride")
		squares, above, below := a.zeros(2), a.zeros(2), a.zeros(2)
		a.stream(a.word("cols"), []array{x, dst}, func(p part) {
			v := p.load(x)
			code := a.vec()
			i := p.index % 2
			a.VMULPD(factor, v, v)
			a.VMINPD(limit, v, code)
			roundToEven(a, code)
			a.VSUBPD(code, v, v) // the error e
			a.VADDPD(offset, code, code)
			storeLowBytes(a, code, p.addr(dst))
			// Σe², Σmax(e, 0) and Σmax(−e, 0). The register of code is free by now.
			a.VFMADD231PD(v, v, squares[i])
			a.VMAXPD(zero, v, code)
			a.VADDPD(code, above[i], above[i])
			a.VMINPD(zero, v, v)
			a.VSUBPD(v, below[i], below[i])
		})
		return []reg.Register{
			a.foldPD(a.VADDPD, squares),
			a.foldPD(a.VADDPD, above),
			a.foldPD(a.VADDPD, below),
		}
	})
}

// roundToEven rounds each lane to the nearest integer, which stays a float64.
func roundToEven(a *asm, v reg.VecVirtual) {
	const nearest = operand.U8(0) // the rounding mode
	if a.wide() {
		a.VRNDSCALEPD(nearest, v, v)
	} else {
		a.VROUNDPD(nearest, v, v)
	}
}

// storeLowBytes stores the low byte of the integer in each float64 lane. It overwrites v.
func storeLowBytes(a *asm, v reg.VecVirtual, to operand.Mem) {
	if a.wide() {
		a.VCVTPD2DQ(v, v.AsY())
		a.VPMOVDB(v.AsY(), to)
		return
	}
	a.VCVTPD2DQY(v, v.AsX())
	a.VPSHUFB(a.repeated("lowBytes", 0x0c080400), v.AsX(), v.AsX()) // bytes 0, 4, 8 and 12
	a.VMOVD(v.AsX(), to)
}

// firstReaching returns the start of the first step, of stepLanes values, in which some
// x + weight·y reaches the threshold, or the end of the whole steps. The portable version then
// finds the place, so the product is rounded here as it is there, and not fused.
func firstReaching(a *asm) {
	x, y := a.base("x"), a.base("y")
	weight, threshold := a.broadcastParam("weight"), a.broadcastParam("threshold")
	done := a.counter() // values
	found := a.label("found")
	a.while(a.length("x"), stepLanes, func() {
		hits := a.GP32()
		a.XORL(hits, hits)
		for i := range a.parts() {
			v := a.vec()
			mask := a.GP32()
			a.VMULPD(at(y, i*a.width).Idx(done, 8), weight, v)
			a.VADDPD(at(x, i*a.width).Idx(done, 8), v, v)
			a.maskAtLeast(v, threshold, mask)
			a.ORL(mask, hits)
		}
		a.JNZ(found) // on the flags of the last OR
		a.ADDQ(imm(stepLanes), done)
	})
	a.mark(found)
	a.Store(done, a.ReturnIndex(0))
}

// packSigns sets a bit for each positive value. It makes each word from 16 vectors of four
// comparisons.
func packSigns(a *asm) {
	dst, values := a.base("dst"), a.base("values")
	zero := a.zero()
	a.while(a.length("dst"), 1, func() {
		word := a.counter()
		for i := range 16 {
			v := a.vec()
			bits := a.GP64()
			a.VCMPPD(cmpLess, at(values, 32*i), zero, v) // 0 < value
			a.VMOVMSKPD(v, bits.As32())
			a.SHLQ(operand.U8(4*i), bits)
			a.ORQ(bits, word)
		}
		a.MOVQ(word, at(dst, 0))
		a.ADDQ(imm(8), dst)
		a.ADDQ(imm(8*64), values)
	})
}
