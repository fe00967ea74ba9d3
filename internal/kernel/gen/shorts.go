package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["shorts"] = []routine{
		{
			name:      "packShorts32",
			signature: "func(dst []uint32, upper, lower []float32, origin []float64, stride int) uint64",
			targets:   floatTargets,
			body:      func(a *asm) { packShorts(a, 4) },
		},
		{
			name:      "packShorts64",
			signature: "func(dst []uint32, upper, lower, origin []float64, stride int) uint64",
			targets:   floatTargets,
			body:      func(a *asm) { packShorts(a, 8) },
		},
		{
			name:      "addShortProducts",
			signature: "func(c []float64, a, b []uint32, cStride, bStride, lines int)",
			targets:   []target{avx512VNNI, avx2},
			body:      addShortProducts,
		},
		{
			name:      "shortSums",
			signature: "func(sums *[4][16]int32, a, b []uint32, lines int)",
			neon:      true,
		},
	}
}

// lowHalf returns the part of a register that holds a 32-bit word for each float64 lane.
func (a *asm) lowHalf(v reg.VecVirtual) reg.Register {
	if a.wide() {
		return v.AsY()
	}
	return v.AsX()
}

// packShorts cuts each value to 12 bits and converts it back. It returns the union of the bits
// of what that changes.
func packShorts(a *asm, size int) {
	const spareBits = 20 // of a word, beside kernel.ShortLimit and a sign
	upper, lower := array{a.base("upper"), size}, array{a.base("lower"), size}
	origin := array{a.base("origin"), 8}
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
			a.VPSLLD(operand.U8(spareBits), words[i], words[i])
			a.VPSRAD(operand.U8(spareBits), words[i], words[i])
			a.VCVTDQ2PD(words[i], back)
			a.VSUBPD(v, back, back)
			a.VORPD(back, changes[0], changes[0])
			a.VPSLLD(operand.U8(16), words[i], words[i])
		}
		a.VPSRLD(operand.U8(16), words[0], words[0])
		a.VORPS(words[1], words[0], words[0])
		a.VMOVUPS(words[0], p.addr(array{dst, 4}))
		if p.index == a.parts()-1 {
			a.LEAQ(operand.Mem{Base: dst, Index: stride, Scale: 4}, dst)
		}
	})
	a.VMOVSD(a.foldPD(a.VORPD, changes), a.resultAddr(0))
}

// addShortProducts holds the whole tile in registers under AVX-512, and under AVX2 four rows of
// one strip.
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

// shortTile does some rows of the tile, in some strips.
func shortTile(a *asm, firstRow, rows, firstStrip, strips int) {
	const lineBytes = 4 * block
	perLine := lineBytes / a.width
	left, right, bStride := a.base("a"), a.base("b"), a.word("bStride")
	a.SHLQ(operand.U8(2), bStride)
	for range firstStrip {
		a.ADDQ(bStride, right)
	}
	c, cStride := a.base("c"), a.word("cStride")
	a.SHLQ(operand.U8(3), cStride)
	for range firstRow {
		a.ADDQ(cStride, c)
	}
	// The sums in c have arrived by the time that they are added to.
	ahead := a.GP64()
	a.MOVQ(c, ahead)
	sums := make([][]reg.VecVirtual, rows)
	for i := range sums {
		sums[i] = a.zeros(strips * perLine)
		for offset := 0; offset < 8*block*strips; offset += 64 {
			a.PREFETCHT1(at(ahead, 8*block*firstStrip+offset))
		}
		a.ADDQ(cStride, ahead)
	}

	a.while(a.word("lines"), 1, func() {
		columns := make([]reg.VecVirtual, strips*perLine)
		for j := range columns {
			from := at(right, j%perLine*a.width)
			if j >= perLine {
				from = from.Idx(bStride, uint8(j/perLine))
			}
			columns[j] = a.vec()
			a.VMOVUPS(from, columns[j])
		}
		for i, row := range sums {
			pair := a.vec()
			a.VPBROADCASTD(at(left, 4*(firstRow+i)), pair)
			for j, sum := range row {
				if a.wide() {
					a.VPDPWSSD(columns[j], pair, sum)
					continue
				}
				product := a.vec()
				a.VPMADDWD(columns[j], pair, product)
				a.VPADDD(product, sum, sum)
			}
		}
		a.ADDQ(imm(lineBytes), left)
		a.ADDQ(imm(lineBytes), right)
	})

	for _, row := range sums {
		for j, sum := range row {
			addWords(a, sum, at(c, 8*block*firstStrip+2*j*a.width))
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
