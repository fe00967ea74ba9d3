package main

// These routines apply a sparse matrix of signs. A place is where one row is added among the sums:
// an even offset in values, with its lowest bit set if the row is to be subtracted.

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["scatter"] = []routine{{
		name: "scatterSigned",
		signature: "func(sums, rows []float64, places []uint64, fetch []float64, " +
			"n, sections, cols, stride, fetchStride int)",
		targets: floatTargets,
		body:    scatterSigned,
	}, {
		name:      "scatterPlaces",
		signature: "func(words []uint64, start, height, cols int)",
		targets:   floatTargets,
		body:      scatterPlaces,
	}}
}

// scatterSigned adds each of n rows to the sums, once in each section, at its place and with its
// sign. It branches to a version for each width, which holds as much of a row in registers as fits.
func scatterSigned(a *asm) {
	const (
		maxCols = 64 // kernel.MaxScatterCols
		maxHeld = 12 // the registers that AVX2 can spare
	)
	sums, rows, places := a.base("sums"), a.base("rows"), a.base("places")
	fetch := a.base("fetch")
	n, left := a.word("n"), a.word("n")
	done := a.label("done")
	signs := a.GP64()
	// The float64 values 1 and −1, as 32-bit words, for a place's lowest bit to index.
	a.LEAQ(a.table("plusMinusOne", 0, 0x3ff00000, 0, 0xbff00000), signs)
	advance := func(r reg.Register, by string) {
		a.LEAQ(operand.Mem{Base: r, Index: a.word(by), Scale: 8}, r)
	}
	for cols := 8; cols <= maxCols; cols += 8 {
		wider := a.label("wider")
		a.CMPQ(a.paramAddr("cols"), imm(cols))
		a.JNE(wider)
		a.while(left, 1, func() {
			row := make([]operand.Op, 8*cols/a.width)
			for i := range row {
				row[i] = at(rows, i*a.width)
				if i < maxHeld {
					v := a.vec()
					a.VMOVUPD(row[i], v)
					row[i] = v
				}
			}
			for offset := 0; offset < 8*cols; offset += 64 {
				a.PREFETCHT1(at(fetch, offset))
			}
			// Add the row once in each section. Its places are n apart.
			place := a.GP64()
			a.MOVQ(places, place)
			a.while(a.word("sections"), 1, func() {
				target, sign := a.locate(place, sums, signs, cols)
				for i, x := range row {
					sum := a.vec()
					a.VMOVUPD(at(target, i*a.width), sum)
					a.VFMADD231PD(x, sign, sum)
					a.VMOVUPD(sum, at(target, i*a.width))
				}
				a.LEAQ(operand.Mem{Base: place, Index: n, Scale: 8}, place)
			})
			advance(fetch, "fetchStride")
			advance(rows, "stride")
			a.ADDQ(imm(8), places)
		})
		a.JMP(done)
		a.mark(wider)
	}
	a.mark(done)
}

// locate returns the address and the sign of a place. It brings the sums of the
// place after it, which the next row will use, into the first-level cache.
func (a *asm) locate(
	place, sums, signs reg.Register, cols int,
) (address reg.GPVirtual, sign reg.VecVirtual) {
	address = a.GP64()
	t := a.GP64()
	sign = a.vec()
	a.MOVQ(at(place, 0), address)
	a.MOVQ(address, t)
	a.ANDQ(imm(1), t)
	a.VBROADCASTSD(operand.Mem{Base: signs, Index: t, Scale: 8}, sign)
	a.ANDQ(imm(-2), address)
	a.LEAQ(operand.Mem{Base: sums, Index: address, Scale: 8}, address)
	a.MOVQ(at(place, 8), t)
	for offset := 0; offset < 8*cols; offset += 64 {
		a.PREFETCHT0(operand.Mem{Base: sums, Index: t, Scale: 8, Disp: offset})
	}
	return address, sign
}

// scatterPlaces computes (start + ⌊top half·height / 2³²⌋)·cols + lowest bit for each word.
func scatterPlaces(a *asm) {
	words := array{a.base("words"), 8}
	start, height := a.broadcast("start"), a.broadcast("height")
	cols := a.broadcast("cols")
	one := a.quads(1)
	a.stream(a.length("words"), []array{words}, func(p part) {
		word := p.load(words)
		place := a.vec()
		a.VPSRLQ(operand.U8(32), word, place)
		a.VPMULUDQ(height, place, place)
		a.VPSRLQ(operand.U8(32), place, place)
		a.VPADDQ(start, place, place)
		a.VPMULUDQ(cols, place, place)
		a.VANDPD(one, word, word)
		a.VPADDQ(word, place, place)
		p.store(place, words)
	})
}
