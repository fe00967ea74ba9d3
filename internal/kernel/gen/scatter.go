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
		targets: plainTargets,
		body:    scatterSigned,
	}, {
		name:      "scatterPlaces",
		signature: "func(words []uint64, start, height, cols int)",
		targets:   plainTargets,
		body:      scatterPlaces,
	}}
}

// scatterSigned adds each of n rows to the sums, once in each section, at its place and with its
// sign. The place of row i in section k is places[k·n + i]. It holds as much of a row in registers
// as fits, while the sections pass.
func scatterSigned(a *asm) {
	const (
		maxCols = 64 // kernel.MaxScatterCols
		maxHeld = 12 // the registers that AVX2 can spare
	)
	sums, rows, places := a.base("sums"), a.base("rows"), a.base("places")
	fetch := a.base("fetch")
	n, remaining := a.word("n"), a.word("n")
	signs := a.GP64()
	// The float64 values 1 and −1, as 32-bit words, for a place's lowest bit to index.
	a.LEAQ(a.table("plusMinusOne", 0, 0x3ff00000, 0, 0xbff00000), signs)
	// advance moves a pointer on by a parameter that counts values.
	advance := func(ptr reg.Register, by string) { a.LEAQ(at(ptr, 0).Idx(a.word(by), 8), ptr) }
	a.switchOnCols(maxCols, func(cols int) {
		a.while(remaining, 1, func() {
			row := make([]operand.Op, cols/a.lanes64()) // registers, and then memory
			for i := range row {
				from := at(rows, i*a.width)
				row[i] = from
				if i < maxHeld {
					row[i] = a.loadPD(from)
				}
			}
			prefetchLines(a.PREFETCHT1, at(fetch, 0), 8*cols)
			place := a.copyOf(places)
			a.while(a.word("sections"), 1, func() {
				target, sign := a.locate(place, sums, signs, cols)
				for i, x := range row {
					sum := a.loadPD(at(target, i*a.width))
					a.VFMADD231PD(x, sign, sum) // the product is exact, and spares a branch on the sign
					a.VMOVUPD(sum, at(target, i*a.width))
				}
				a.LEAQ(at(place, 0).Idx(n, 8), place)
			})
			advance(fetch, "fetchStride")
			advance(rows, "stride")
			a.ADDQ(imm(8), places)
		})
	})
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
	a.VBROADCASTSD(at(signs, 0).Idx(t, 8), sign)
	a.ANDQ(imm(-2), address) // without the sign bit
	a.LEAQ(at(sums, 0).Idx(address, 8), address)
	a.MOVQ(at(place, 8), t)
	// The sign bit, left in, moves this address by only one value.
	prefetchLines(a.PREFETCHT0, at(sums, 0).Idx(t, 8), 8*cols)
	return address, sign
}

// scatterPlaces turns each random word into a place, as kernel.Bucket chooses it:
//
//	(start + ⌊top half·height / 2³²⌋)·cols + lowest bit
//
// The lanes hold integers; a stream's loads and stores only move their bits. VPMULUDQ multiplies
// the low 32 bits of each.
func scatterPlaces(a *asm) {
	words := a.float64s("words")
	start, height := a.broadcastParam("start"), a.broadcastParam("height")
	cols := a.broadcastParam("cols")
	one := a.broadcastConstant(1)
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
