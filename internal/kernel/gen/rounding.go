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
		targets: floatTargets,
		body:    quantizeRows,
	}, {
		name:      "firstReaching",
		signature: "func(x, y []float64, weight, threshold float64) int",
		targets:   floatTargets,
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
		factor := a.vec()
		a.VBROADCASTSD(at(record, 0), factor)
		for i, sum := range body(factor) {
			a.VMOVSD(sum, at(record, 8+8*i))
		}
		a.ADDQ(imm(32), record) // four values
	})
}

// row returns a copy of x's pointer, and moves x on by the named parameter.
func (a *asm) row(x array, stride string) array {
	row := array{a.GP64(), x.size}
	a.MOVQ(x.ptr, row.ptr)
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
		targets:   floatTargets,
		body: func(a *asm) {
			allDst, allX := array{a.base("dst"), 8}, array{a.base("x"), size}
			zero := a.zeros(1)[0]
			a.eachRecord(func(factor reg.VecVirtual) []reg.Register {
				a.fetchLaterRows(allX)
				dst, x := a.row(allDst, "cols"), a.row(allX, "stride")
				origin := array{a.base("origin"), 8}
				squares, largest := a.zeros(2), a.zeros(2)
				a.stream(a.word("cols"), []array{dst, x, origin}, func(p part) {
					v := p.load(x)
					negated := a.vec()
					i := p.index % 2
					a.VMULPD(factor, v, v)
					a.VSUBPD(p.load(origin), v, v)
					a.VMOVUPD(v, p.addr(dst)) // masked stores are slow on some processors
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
	allX, allDst := array{a.base("x"), 8}, array{a.base("dst"), 1}
	limit, offset := a.broadcast("limit"), a.broadcast("offset")
	zero := a.zeros(1)[0]
	a.eachRecord(func(factor reg.VecVirtual) []reg.Register {
		x, dst := a.row(allX, "cols"), a.row(allDst, "dstStride")
		squares, above, below := a.zeros(2), a.zeros(2), a.zeros(2)
		a.stream(a.word("cols"), []array{x, dst}, func(p part) {
			v := p.load(x)
			code := a.vec()
			i := p.index % 2
			a.VMULPD(factor, v, v)
			a.VMINPD(limit, v, code)
			if a.wide() {
				a.VRNDSCALEPD(operand.U8(0), code, code)
			} else {
				a.VROUNDPD(operand.U8(0), code, code)
			}
			a.VSUBPD(code, v, v) // the error
			// Store the low byte of each offset + code.
			a.VADDPD(offset, code, code)
			if a.wide() {
				a.VCVTPD2DQ(code, code.AsY())
				a.VPMOVDB(code.AsY(), p.addr(dst))
			} else {
				a.VCVTPD2DQY(code, code.AsX())
				a.VPSHUFB(a.repeated("lowBytes", 0x0c080400), code.AsX(), code.AsX())
				a.VMOVD(code.AsX(), p.addr(dst))
			}
			// Σe², Σmax(e, 0) and Σmax(−e, 0).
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

// firstReaching returns the start of the first block in which some x + weight·y reaches the
// threshold, or the end of the whole blocks.
func firstReaching(a *asm) {
	x, y := a.base("x"), a.base("y")
	weight, threshold := a.broadcast("weight"), a.broadcast("threshold")
	done := a.GP64()
	found := a.label("found")
	a.XORQ(done, done)
	a.while(a.length("x"), block, func() {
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
		a.ADDQ(imm(block), done)
	})
	a.mark(found)
	a.Store(done, a.ReturnIndex(0))
}

// packSigns makes each word from 16 vectors of four comparisons.
func packSigns(a *asm) {
	dst, values := a.base("dst"), a.base("values")
	zero := a.zeros(1)[0]
	a.while(a.length("dst"), 1, func() {
		word := a.GP64()
		a.XORQ(word, word)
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
