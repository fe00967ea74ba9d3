package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The shapes of kernel.NibbleRows and kernel.BitRows.
const nibbleRows, bitRows = 64, 32

func init() {
	families["cells"] = []routine{
		{
			name:      "butterflies",
			signature: "func(dst, src, signs []float64)",
			targets:   floatTargets,
			neon:      true,
			body:      butterflies,
		},
		{
			name: "nibbleKeys",
			signature: "func(keys []float32, maxima *[64]float32, tiles, query []byte, " +
				"step, base float32)",
			targets: []target{avx512VNNI, avx2},
			neon:    true,
			neonDot: true,
			body:    nibbleKeys,
		},
		{
			name: "bitKeys",
			signature: "func(keys []float32, hits []uint32, blocks, ahead, tables []byte, " +
				"step, base, bar float32)",
			targets: floatTargets,
			neon:    true,
			body:    bitKeys,
		},
	}
}

// butterflies interleaves the sums and the differences of a vector's two halves.
func butterflies(a *asm) {
	dst, src, signs, n := a.base("dst"), a.base("src"), a.base("signs"), a.length("signs")
	upper := a.GP64()
	a.LEAQ(at(src, 0).Idx(n, 8), upper)
	var order [2]reg.VecVirtual
	if a.wide() {
		table := a.table("interleaved",
			0, 0, 8, 0, 1, 0, 9, 0, 2, 0, 10, 0, 3, 0, 11, 0,
			4, 0, 12, 0, 5, 0, 13, 0, 6, 0, 14, 0, 7, 0, 15, 0)
		for i := range order {
			order[i] = a.loaded(table.Offset(64 * i))
		}
	}
	a.while(n, a.width/8, func() {
		first, signed := a.loaded(at(src, 0)), a.loaded(at(upper, 0))
		sum, difference := a.vec(), a.vec()
		a.VMULPD(at(signs, 0), signed, signed)
		a.VADDPD(signed, first, sum)
		a.VSUBPD(signed, first, difference)
		low, high := a.vec(), a.vec()
		if a.wide() {
			a.VMOVUPS(sum, low)
			a.VMOVUPS(sum, high)
			a.VPERMT2PD(difference, order[0], low)
			a.VPERMT2PD(difference, order[1], high)
		} else {
			a.VUNPCKLPD(difference, sum, first)
			a.VUNPCKHPD(difference, sum, signed)
			a.VPERM2F128(operand.U8(0x20), signed, first, low)
			a.VPERM2F128(operand.U8(0x31), signed, first, high)
		}
		a.VMOVUPS(low, at(dst, 0))
		a.VMOVUPS(high, at(dst, a.width))
		for _, p := range []reg.Register{src, upper, signs, dst, dst} {
			a.ADDQ(imm(a.width), p)
		}
	})
}

// loaded returns a new register that holds a vector from memory.
func (a *asm) loaded(from operand.Mem) reg.VecVirtual {
	v := a.vec()
	a.VMOVUPS(from, v)
	return v
}

// spread returns a new register with 32 bits from memory in every lane.
func (a *asm) spread(from operand.Mem) reg.VecVirtual {
	v := a.vec()
	a.VBROADCASTSS(from, v)
	return v
}

// nibbles loads a vector and returns the low and the high halves of its bytes.
func nibbles(a *asm, from operand.Mem, mask reg.VecVirtual) [2]reg.VecVirtual {
	low, high := a.loaded(from), a.vec()
	a.VPSRLW(operand.U8(4), low, high)
	a.VANDPS(mask, low, low)
	a.VANDPS(mask, high, high)
	return [2]reg.VecVirtual{low, high}
}

// affineKey turns integer sums into keys. The biases lie a row count of floats after the scales.
func affineKey(a *asm, sums reg.VecVirtual, scales operand.Mem, rows int) {
	a.VCVTDQ2PS(sums, sums)
	a.VFMADD213PS(a.spread(a.paramAddr("base")), a.spread(a.paramAddr("step")), sums)
	a.VFMADD213PS(scales.Offset(4*rows), a.loaded(scales), sums)
}

// nibbleKeys multiplies a tile at a time, with one row in each 32-bit lane.
func nibbleKeys(a *asm) {
	keys, left, tiles, maxima := a.base("keys"), a.length("keys"), a.base("tiles"), a.word("maxima")
	mask := a.loaded(a.repeated("lowNibbles", 0x0f0f0f0f))
	vectors := 4 * nibbleRows / a.width
	a.while(left, nibbleRows, func() {
		sums := a.zeros(vectors)
		var highSums []reg.VecVirtual // apart, as each product waits for the one before
		if a.wide() {
			highSums = a.zeros(vectors)
		}
		query, n := a.base("query"), a.length("query")
		a.while(n, 8, func() {
			q := [2]reg.VecVirtual{a.spread(at(query, 0)), a.spread(at(query, 4))}
			for v, sum := range sums {
				halves := nibbles(a, at(tiles, v*a.width), mask)
				if a.wide() {
					a.VPDPBUSD(q[0], halves[0], sum)
					a.VPDPBUSD(q[1], halves[1], highSums[v])
					continue
				}
				a.VPMADDUBSW(q[0], halves[0], halves[0])
				a.VPMADDUBSW(q[1], halves[1], halves[1])
				a.VPADDW(halves[1], halves[0], halves[0])
				addPairs(a, halves[0], sum)
			}
			a.ADDQ(imm(8), query)
			a.ADDQ(imm(4*nibbleRows), tiles)
		})
		for v, sum := range sums {
			if a.wide() {
				a.VPADDD(highSums[v], sum, sum)
			}
			affineKey(a, sum, at(tiles, v*a.width), nibbleRows)
			a.VMOVUPS(sum, at(keys, v*a.width))
			a.VMAXPS(at(maxima, v*a.width), sum, sum)
			a.VMOVUPS(sum, at(maxima, v*a.width))
		}
		a.ADDQ(imm(8*nibbleRows), tiles)
		a.ADDQ(imm(4*nibbleRows), keys)
	})
}

// bitKeys looks up a table in each 128-bit lane, for 16 rows at a time.
func bitKeys(a *asm) {
	keys, blocks, ahead := a.base("keys"), a.base("blocks"), a.base("ahead")
	a.SUBQ(blocks, ahead) // so that one register moves for both
	hits, left := a.base("hits"), a.length("hits")
	mask := a.loaded(a.repeated("lowNibbles", 0x0f0f0f0f))
	a.while(left, 1, func() {
		for v, sum := range widenedSums(a, bitSums(a, blocks, ahead, mask)) {
			const atLeast = operand.U8(0x1d)
			affineKey(a, sum, at(blocks, v*a.width), bitRows)
			a.VMOVUPS(sum, at(keys, v*a.width))
			bar, reached := a.spread(a.paramAddr("bar")), a.GP32()
			if a.wide() {
				k := a.K()
				a.VCMPPS(atLeast, bar, sum, k)
				a.KMOVW(k, reached)
				a.MOVW(reached.As16(), at(hits, 2*v))
			} else {
				a.VCMPPS(atLeast, bar, sum, sum)
				a.VMOVMSKPS(sum, reached)
				a.MOVB(reached.As8(), at(hits, v))
			}
		}
		fetchAhead(a, blocks, ahead, 8*bitRows)
		a.ADDQ(imm(8*bitRows), blocks)
		a.ADDQ(imm(4*bitRows), keys)
		a.ADDQ(imm(4), hits)
	})
}

// fetchAhead prefetches so many bytes, at a distance from a pointer.
func fetchAhead(a *asm, from, distance reg.Register, bytes int) {
	for line := 0; line < bytes; line += 64 {
		a.PREFETCHT0(at(from, line).Idx(distance, 1))
	}
}

// bitSums passes over a block's bits. It returns four vectors, in whose 128-bit lanes eight rows
// each have parts of their sums.
func bitSums(a *asm, blocks, ahead reg.Register, mask reg.VecVirtual) []reg.VecVirtual {
	// Bytes are added in pairs as 16-bit words, and the odd ones also alone. Taking those out at the
	// end leaves the sums of the even ones.
	sums := a.zeros(4)
	tables, n := a.base("tables"), a.length("tables")
	a.while(n, 2*a.width, func() {
		fetchAhead(a, blocks, ahead, 2*a.width)
		var entries [2][2]reg.VecVirtual
		for v := range entries {
			table := a.loaded(at(tables, v*a.width))
			entries[v] = nibbles(a, at(blocks, v*a.width), mask)
			for _, half := range entries[v] {
				a.VPSHUFB(half, table, half)
			}
		}
		for half, entry := range entries[0] {
			a.VPADDB(entries[1][half], entry, entry)
			a.VPADDW(entry, sums[2*half], sums[2*half])
			a.VPSRLW(operand.U8(8), entry, entry)
			a.VPADDW(entry, sums[2*half+1], sums[2*half+1])
		}
		a.ADDQ(imm(2*a.width), tables)
		a.ADDQ(imm(2*a.width), blocks)
	})
	for half := range 2 {
		odd := a.vec()
		a.VPSLLW(operand.U8(8), sums[2*half+1], odd)
		a.VPSUBW(odd, sums[2*half], sums[2*half])
	}
	return sums
}

// widenedSums adds up the lanes of what bitSums returned, and gives each row 32 bits.
func widenedSums(a *asm, parts []reg.VecVirtual) []reg.VecVirtual {
	if !a.wide() {
		for _, part := range parts {
			upper := a.XMM()
			a.VEXTRACTI128(operand.U8(1), part, upper)
			a.VPADDW(upper, part.AsX(), upper)
			a.VPMOVZXWD(upper, part)
		}
		return parts
	}
	fold := func(x, y reg.VecVirtual) reg.VecVirtual { // neighbouring lanes of x, then of y
		even, odd := a.vec(), a.vec()
		a.VSHUFI64X2(operand.U8(0x88), y, x, even)
		a.VSHUFI64X2(operand.U8(0xdd), y, x, odd)
		a.VPADDW(odd, even, even)
		return even
	}
	words := fold(fold(parts[0], parts[1]), fold(parts[2], parts[3]))
	low, high := a.vec(), a.vec()
	a.VEXTRACTI64X4(operand.U8(1), words, high.AsY())
	a.VPMOVZXWD(words.AsY(), low)
	a.VPMOVZXWD(high.AsY(), high)
	return []reg.VecVirtual{low, high}
}
