package main

// These routines serve a partitioned search: butterflies is a step of its random rotation,
// nibbleKeys ranks the centres and bitKeys the rows of a cell. Both of those add up integers for
// each row, and turn the sum into the key (sum·step + base)·scale + bias. The rows' float32
// scales, and then their biases, follow their codes in memory. cells.go in package kernel has the
// layouts.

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
			targets:   plainTargets,
			neon:      true,
			body:      butterflies,
		},
		{
			name: "nibbleKeys",
			signature: "func(keys []float32, maxima *[64]float32, tiles, query []byte, " +
				"step, base float32)",
			targets: vnniTargets,
			neon:    true,
			neonDot: true,
			body:    nibbleKeys,
		},
		{
			name: "bitKeys",
			signature: "func(keys []float32, hits []uint32, blocks, ahead, tables []byte, " +
				"step, base, bar float32)",
			targets: plainTargets,
			neon:    true,
			body:    bitKeys,
		},
	}
}

// butterflies sets dst[2i] and dst[2i+1] to src[i] ± signs[i]·src[i+n], where n is the number of
// signs. It makes a vector of sums and one of differences, and interleaves them.
func butterflies(a *asm) {
	dst, src, signs, n := a.base("dst"), a.base("src"), a.base("signs"), a.length("signs")
	upper := a.GP64() // the second half of src
	a.LEAQ(at(src, 0).Idx(n, 8), upper)
	var order [2]reg.VecVirtual
	if a.wide() {
		// 64-bit indices into two vectors: 0 to 7 pick a sum, and 8 to 15 a difference.
		table := a.table("interleaved",
			0, 0, 8, 0, 1, 0, 9, 0, 2, 0, 10, 0, 3, 0, 11, 0,
			4, 0, 12, 0, 5, 0, 13, 0, 6, 0, 14, 0, 7, 0, 15, 0)
		for i := range order {
			order[i] = a.loadPS(table.Offset(64 * i))
		}
	}
	a.while(n, a.lanes64(), func() {
		first, signed := a.loadPS(at(src, 0)), a.loadPS(at(upper, 0))
		sum, difference := a.vec(), a.vec()
		a.VMULPD(at(signs, 0), signed, signed)
		a.VADDPD(signed, first, sum)
		a.VSUBPD(signed, first, difference)
		low, high := a.vec(), a.vec()
		if a.wide() {
			a.VMOVUPS(sum, low) // the permutation overwrites one of its sources
			a.VMOVUPS(sum, high)
			a.VPERMT2PD(difference, order[0], low)
			a.VPERMT2PD(difference, order[1], high)
		} else {
			// Unpacking gives pairs 0 and 2, and pairs 1 and 3. Then the halves are put in order.
			a.VUNPCKLPD(difference, sum, first)
			a.VUNPCKHPD(difference, sum, signed)
			a.VPERM2F128(operand.U8(0x20), signed, first, low)
			a.VPERM2F128(operand.U8(0x31), signed, first, high)
		}
		a.VMOVUPS(low, at(dst, 0))
		a.VMOVUPS(high, at(dst, a.width))
		// dst took two vectors, so it moves twice.
		for _, p := range []reg.Register{src, upper, signs, dst, dst} {
			a.ADDQ(imm(a.width), p)
		}
	})
}

// nibbles loads a vector and returns the low and the high halves of its bytes. There is no shift of
// bytes, so words are shifted, and mask (0x0f in each byte) drops what comes in from a neighbour.
func nibbles(a *asm, from operand.Mem, mask reg.VecVirtual) [2]reg.VecVirtual {
	low, high := a.loadPS(from), a.vec()
	a.VPSRLW(operand.U8(4), low, high)
	a.VANDPS(mask, low, low)
	a.VANDPS(mask, high, high)
	return [2]reg.VecVirtual{low, high}
}

// affineKey turns integer sums into float32 keys, in place. The biases lie as many floats after the
// scales as a tile or block has rows.
func affineKey(a *asm, sums reg.VecVirtual, scales operand.Mem, rows int) {
	a.VCVTDQ2PS(sums, sums)
	a.VFMADD213PS(a.broadcastSS(a.paramAddr("base")), a.broadcastSS(a.paramAddr("step")), sums)
	a.VFMADD213PS(scales.Offset(4*rows), a.loadPS(scales), sums)
}

// nibbleKeys multiplies a tile at a time, with one row in each 32-bit lane. The lane's four bytes
// hold eight columns: the low halves meet four bytes of the query, and the high ones the next four.
func nibbleKeys(a *asm) {
	keys, remaining := a.base("keys"), a.length("keys")
	tiles, maxima := a.base("tiles"), a.word("maxima")
	mask := a.loadPS(a.repeated("lowNibbles", 0x0f0f0f0f))
	vectors := 4 * nibbleRows / a.width // that hold a 32-bit sum for each row
	a.while(remaining, nibbleRows, func() {
		sums := a.zeros(vectors)
		var highSums []reg.VecVirtual // apart, as each product waits for the one before
		if a.wide() {
			highSums = a.zeros(vectors)
		}
		query, n := a.base("query"), a.length("query")
		a.while(n, 8, func() {
			q := [2]reg.VecVirtual{a.broadcastSS(at(query, 0)), a.broadcastSS(at(query, 4))}
			for v, sum := range sums {
				halves := nibbles(a, at(tiles, v*a.width), mask)
				if a.wide() {
					a.VPDPBUSD(q[0], halves[0], sum)
					a.VPDPBUSD(q[1], halves[1], highSums[v])
					continue
				}
				// Four products are at most 4·15·128 in size, so they can be added in 16 bits.
				a.VPMADDUBSW(q[0], halves[0], halves[0])
				a.VPMADDUBSW(q[1], halves[1], halves[1])
				a.VPADDW(halves[1], halves[0], halves[0])
				addPairs(a, halves[0], sum)
			}
			a.ADDQ(imm(8), query)
			a.ADDQ(imm(4*nibbleRows), tiles)
		})
		// tiles has now reached the scales.
		for v, sum := range sums {
			if a.wide() {
				a.VPADDD(highSums[v], sum, sum)
			}
			affineKey(a, sum, at(tiles, v*a.width), nibbleRows)
			a.VMOVUPS(sum, at(keys, v*a.width))
			a.VMAXPS(at(maxima, v*a.width), sum, sum)
			a.VMOVUPS(sum, at(maxima, v*a.width))
		}
		a.ADDQ(imm(8*nibbleRows), tiles) // past the scales and the biases
		a.ADDQ(imm(4*nibbleRows), keys)
	})
}

// bitKeys takes a block at a time. Four bits of a row pick one of the 16 bytes of those columns'
// table, which is just what a byte shuffle does in each 128-bit lane. The parameter bar is the
// threshold that a key must reach to be a hit.
func bitKeys(a *asm) {
	keys, blocks, ahead := a.base("keys"), a.base("blocks"), a.base("ahead")
	a.SUBQ(blocks, ahead) // now a distance from blocks, so that one register moves for both
	hits, remaining := a.base("hits"), a.length("hits")
	mask := a.loadPS(a.repeated("lowNibbles", 0x0f0f0f0f))
	a.while(remaining, 1, func() {
		partial := bitSums(a, blocks, ahead, mask) // leaves blocks at the scales
		for v, sum := range widenedSums(a, partial) {
			affineKey(a, sum, at(blocks, v*a.width), bitRows)
			a.VMOVUPS(sum, at(keys, v*a.width))
			threshold := a.broadcastSS(a.paramAddr("bar"))
			firstRow := v * a.width / 4
			a.storeComparison(cmpAtLeast, sum, threshold, at(hits, firstRow/8))
		}
		const factorBytes = 8 * bitRows // of the scales and the biases
		prefetchLines(a.PREFETCHT0, at(blocks, 0).Idx(ahead, 1), factorBytes)
		a.ADDQ(imm(factorBytes), blocks)
		a.ADDQ(imm(4*bitRows), keys)
		a.ADDQ(imm(4), hits)
	})
}

// bitSums passes over a block's bits. It returns four vectors of 16-bit sums, for rows 0 to 7, 8 to
// 15, 16 to 23 and 24 to 31. Each 128-bit lane has those eight rows' sums over its own share of the
// columns.
func bitSums(a *asm, blocks, ahead reg.Register, mask reg.VecVirtual) []reg.VecVirtual {
	// Bytes are added in pairs as 16-bit words, and the odd ones also alone. Taking those out at the
	// end leaves the sums of the even ones.
	sums := a.zeros(4)
	tables, n := a.base("tables"), a.length("tables")
	a.while(n, 2*a.width, func() {
		prefetchLines(a.PREFETCHT0, at(blocks, 0).Idx(ahead, 1), 2*a.width)
		var entries [2][2]reg.VecVirtual // by vector, and by half of a byte
		for v := range entries {
			table := a.loadPS(at(tables, v*a.width))
			entries[v] = nibbles(a, at(blocks, v*a.width), mask)
			for _, half := range entries[v] {
				a.VPSHUFB(half, table, half)
			}
		}
		for half, entry := range entries[0] {
			a.VPADDB(entries[1][half], entry, entry) // entries are below 128, so two fit in a byte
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

// widenedSums adds up the 128-bit lanes of what bitSums returned, and gives each row 32 bits. The
// rows come in order, eight or sixteen to a vector.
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
	// fold returns the sums of neighbouring lanes: x₀+x₁, x₂+x₃, y₀+y₁, y₂+y₃.
	// Two rounds leave the total of part i in lane i.
	fold := func(x, y reg.VecVirtual) reg.VecVirtual {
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
