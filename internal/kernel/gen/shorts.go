package main

// These routines multiply columns of small whole numbers exactly, as 16-bit integers. The columns
// are stored in strips. A strip has a line of 32-bit words for each two rows, a word for each
// column, so one multiplication of pairs adds two rows' products to a sum.

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// stripCols is the number of columns in a strip: kernel.Lanes. A step of a stream fills one line.
const stripCols = stepLanes

func init() {
	families["shorts"] = []routine{
		{
			name:      "packShorts32",
			signature: "func(dst []uint32, upper, lower []float32, origin []float64, stride int) uint64",
			targets:   plainTargets,
			body:      func(a *asm) { packShorts(a, 4) },
		},
		{
			name:      "packShorts64",
			signature: "func(dst []uint32, upper, lower, origin []float64, stride int) uint64",
			targets:   plainTargets,
			body:      func(a *asm) { packShorts(a, 8) },
		},
		{
			name:      "addShortProducts",
			signature: "func(c []float64, a, b []uint32, cStride, bStride, lines int)",
			targets:   vnniTargets,
			body:      addShortProducts,
		},
		{
			// The inner loop of addShortProductsGo, for arm64.
			name:      "shortSums",
			signature: "func(sums *[4][16]int32, a, b []uint32, lines int)",
			neon:      true,
		},
	}
}

// packShorts writes two rows, less origin, as one line of each strip. Their values have the given
// size in bytes.
//
// To see whether they fit, it cuts each to 12 bits, converts it back and subtracts the original.
// It returns the OR of all those differences' bits, which is 0 just if nothing changed.
func packShorts(a *asm, size int) {
	const spareBits = 20 // of a word, beside kernel.ShortLimit and a sign
	upper, lower := array{a.base("upper"), size}, array{a.base("lower"), size}
	origin := a.float64s("origin")
	dst, stride := a.base("dst"), a.word("stride")
	changes := a.zeros(1)
	truncate := a.VCVTTPD2DQY
	if a.wide() {
		truncate = a.VCVTTPD2DQ
	}
	a.stream(a.length("origin"), []array{upper, lower, origin}, func(p part) {
		o := p.load(origin)
		var words [2]reg.Register
		for i, row := range []array{upper, lower} {
			if p.index == 0 {
				a.PREFETCHT0(at(row.ptr, 8192)) // the case svd/pca-fashion sets the distance
			}
			v, back := p.load(row), a.vec()
			words[i] = a.lowHalf(a.vec())
			a.VSUBPD(o, v, v)
			truncate(v, words[i])
			// Shifting up and back down keeps the low 12 bits, as a signed number.
			a.VPSLLD(operand.U8(spareBits), words[i], words[i])
			a.VPSRAD(operand.U8(spareBits), words[i], words[i])
			a.VCVTDQ2PD(words[i], back)
			a.VSUBPD(v, back, back)
			a.VORPD(back, changes[0], changes[0])
			a.VPSLLD(operand.U8(16), words[i], words[i])
		}
		// Both are in the high halves, with zeros below. The upper row moves to the low ones.
		a.VPSRLD(operand.U8(16), words[0], words[0])
		a.VORPS(words[1], words[0], words[0])
		a.VMOVUPS(words[0], p.addr(array{dst, 4}))
		if p.index == a.parts()-1 { // on to the same line of the next strip
			a.LEAQ(at(dst, 0).Idx(stride, 4), dst)
		}
	})
	a.VMOVSD(a.foldPD(a.VORPD, changes), a.resultAddr(0))
}

// addShortProducts adds to c a tile of 8 columns of a by three strips of b. It holds the whole tile
// in registers under AVX-512, and under AVX2 four of its rows for one strip.
func addShortProducts(a *asm) {
	if a.wide() {
		shortTile(a, 0, 8, 0, 3)
		return
	}
	for strip := range 3 {
		shortTile(a, 0, 4, strip, 1)
		shortTile(a, 4, 4, strip, 1)
	}
}

// shortTile adds up some rows of the tile, for some strips, over all the lines. The sums are 32-bit
// integers until they are added to c.
func shortTile(a *asm, firstRow, rows, firstStrip, strips int) {
	const stripLineBytes = 4 * stripCols
	perLine := stripLineBytes / a.width // vectors
	left, right, bStride := a.base("a"), a.base("b"), a.word("bStride")
	a.SHLQ(operand.U8(2), bStride) // from words to bytes
	for range firstStrip {
		a.ADDQ(bStride, right)
	}
	c, cStride := a.base("c"), a.byteCount("cStride")
	for range firstRow {
		a.ADDQ(cStride, c)
	}
	// Prefetch this part of c, so that it has arrived by the time that it is added to.
	ahead := a.copyOf(c)
	sums := make([][]reg.VecVirtual, rows)
	for i := range sums {
		sums[i] = a.zeros(strips * perLine)
		prefetchLines(a.PREFETCHT1, at(ahead, 8*stripCols*firstStrip), 8*stripCols*strips)
		a.ADDQ(cStride, ahead)
	}

	a.while(a.word("lines"), 1, func() {
		columns := make([]reg.VecVirtual, strips*perLine)
		for j := range columns {
			from := at(right, j%perLine*a.width)
			if j >= perLine { // an address can add the stride once or twice
				from = from.Idx(bStride, uint8(j/perLine))
			}
			columns[j] = a.loadPS(from)
		}
		for i, row := range sums {
			pair := a.broadcastD(at(left, 4*(firstRow+i)))
			for j, sum := range row {
				a.addPairProducts(columns[j], pair, sum)
			}
		}
		a.ADDQ(imm(stripLineBytes), left)
		a.ADDQ(imm(stripLineBytes), right)
	})

	for _, row := range sums {
		for j, sum := range row {
			addWords(a, sum, at(c, 8*stripCols*firstStrip+2*j*a.width))
		}
		a.ADDQ(cStride, c)
	}
}

// addWords adds a vector of 32-bit integers, which it uses up, to two vectors of float64.
func addWords(a *asm, words reg.VecVirtual, to operand.Mem) {
	for half := range 2 {
		switch {
		case half == 1 && a.wide():
			a.VEXTRACTF64X4(operand.U8(1), words, words.AsY())
		case half == 1:
			a.VEXTRACTF128(operand.U8(1), words, words.AsX())
		}
		v := a.vec()
		a.VCVTDQ2PD(a.lowHalf(words), v)
		a.VADDPD(to.Offset(half*a.width), v, v)
		a.VMOVUPD(v, to.Offset(half*a.width))
	}
}
