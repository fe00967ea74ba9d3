package main

// These routines make and compare signatures. roundShorts and signTile give the signs of a row's
// products with hyperplanes, in 16-bit arithmetic. scanSlices compares a query with signatures that
// are bit-sliced: a slice is 64 bytes with one bit of each of 512 rows, and a row's counter has one
// binary digit in each of counterSlices slices. listDistances compares whole signatures.

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	signRows      = 6  // kernel.SignRows
	planeCount    = 64 // the hyperplanes of one call, whose signs fill a word
	sliceBytes    = 64 // one bit of each of kernel.SliceRows rows
	counterSlices = 11 // the slices of a tile that hold its counters
)

func init() {
	const signs = "func(out *[6]uint64, rows []int16, stride int, planes []int16)"
	const distances = "func(dst []uint16, sigs []uint64, slots []int32, query []uint64)"
	families["hashing"] = []routine{
		{
			name:      "roundShorts",
			signature: "func(dst []int16, x []float64, factor float64)",
			targets:   plainTargets,
			body:      roundShorts,
		},
		{
			name:      "signTile",
			signature: signs,
			targets:   vnniTargets,
			neon:      true,
			body:      func(a *asm) { signTile(a, signRows) },
		},
		{
			name:      "signRow",
			signature: signs,
			targets:   vnniTargets,
			neon:      true,
			body:      func(a *asm) { signTile(a, 1) },
		},
		{
			name: "scanSlices",
			signature: "func(hits, tiles []uint64, stride int, picks []int32, " +
				"complement *[11]uint64, counts []uint64)",
			targets: plainTargets,
			neon:    true,
			body:    scanSlices,
		},
		{
			name:      "bitDistances",
			signature: distances,
			targets:   []target{avx2},
			body:      func(a *asm) { listDistances(a, differentBits) },
		},
		{
			name:      "byteDistances",
			signature: distances,
			targets:   []target{avx2},
			body:      func(a *asm) { listDistances(a, differentBytes) },
		},
	}
}

// roundShorts sets dst to factor·x as 16-bit integers. The conversion rounds to nearest, ties to
// even. It stores whole steps, and the lanes past the end load as zero, which pads dst.
func roundShorts(a *asm) {
	x, dst := a.float64s("x"), array{a.base("dst"), 2}
	factor := a.broadcastParam("factor")
	a.stream(a.length("x"), []array{x, dst}, func(p part) {
		v := p.load(x)
		a.VMULPD(factor, v, v)
		if a.wide() {
			a.VCVTPD2DQ(v, v.AsY())
			a.VPMOVDW(v.AsY(), p.addr(dst))
		} else {
			a.VCVTPD2DQY(v, v.AsX())
			a.VPACKSSDW(v.AsX(), v.AsX(), v.AsX())
			a.VMOVQ(v.AsX(), p.addr(dst))
		}
	})
}

// signTile multiplies height rows by 64 planes, in as many passes as the registers need, and sets a
// bit of a row's word in out for each product that is negative.
func signTile(a *asm, height int) {
	lanes := a.width / 4          // a 32-bit sum for each plane
	vectors := planeCount / lanes // of planes in one pass
	if height > 1 && !a.wide() {
		vectors = 2 // twelve sums, of AVX2's sixteen registers
	}
	stride, out := a.word("stride"), a.word("out")
	a.ADDQ(stride, stride) // from values to bytes
	for first := 0; first < planeCount; first += vectors * lanes {
		for i, sum := range shortSums(a, stride, height, vectors, first) {
			// The sums' sign bits go to their planes' places in the row's word.
			row := i / vectors
			plane := first + i%vectors*lanes
			to := at(out, 8*row+plane/8)
			if a.wide() {
				k := a.K()
				a.VPMOVD2M(sum, k)
				a.KMOVW(k, to)
			} else {
				mask := a.GP32()
				a.VMOVMSKPS(sum, mask)
				a.MOVB(mask.As8(), to)
			}
		}
	}
}

// shortSums returns the products of height rows with some vectors of planes, from plane first on.
// Vector v of row r is at r·vectors + v. stride is in bytes.
func shortSums(a *asm, stride reg.Register, height, vectors, first int) []reg.VecVirtual {
	sums := a.zeros(height * vectors)
	planes := a.base("planes")
	n := a.GP64()
	triples := []reg.Register{a.base("rows")} // each addresses three rows
	if height > 3 {
		triples = append(triples, a.GP64())
		a.IMUL3Q(operand.U32(3), stride, triples[1])
		a.ADDQ(triples[0], triples[1])
	}
	a.MOVQ(stride, n)
	a.while(n, 4, func() {
		// A step takes two values of each row, and the two that each plane has beside them in its lane.
		pairs := make([]operand.Op, vectors)
		for v := range pairs {
			from := at(planes, 4*first+v*a.width)
			pairs[v] = from
			if height > 1 { // several rows share the load
				pairs[v] = a.loadPS(from)
			}
		}
		for r := range height {
			row := a.broadcastRow(triples, stride, r)
			for v, pair := range pairs {
				a.addPairProducts(pair, row, sums[r*vectors+v])
			}
		}
		for _, p := range triples {
			a.ADDQ(imm(4), p)
		}
		a.ADDQ(imm(4*planeCount), planes)
	})
	return sums
}

// fullAdd leaves the low bit of sum + x + y in sum, and the carry in x, in each place. The
// immediate of VPTERNLOGQ is the truth table of a function of three bits.
func (a *asm) fullAdd(sum, x, y reg.VecVirtual) {
	if a.wide() {
		a.VPTERNLOGQ(operand.U8(0x96), y, x, sum) // the XOR of all three
		a.VPTERNLOGQ(operand.U8(0xb2), y, sum, x) // the majority of x, y and not sum
		return
	}
	// Where all three were equal, the carry is the new sum. Elsewhere it is its opposite.
	a.VPXOR(x, sum, sum)
	a.VPXOR(y, x, x)
	a.VPOR(sum, x, x) // set unless all three were equal
	a.VPXOR(y, sum, sum)
	a.VPXOR(sum, x, x)
}

// scanSlices adds the picked slices to the counters of each tile, stores the counts, and marks the
// rows whose count reaches the threshold. It takes one vector's worth of rows at a time, in
// registers that hold one binary digit each. hamming.go in package kernel derives the counts.
func scanSlices(a *asm) {
	hits, tile := a.base("hits"), a.base("tiles")
	remaining := a.length("hits")
	complement := a.word("complement")
	counts := a.base("counts")
	a.while(remaining, sliceBytes/8, func() { // a tile's hits are one slice
		for first := 0; first < sliceBytes; first += a.width {
			// A picked slice counts twice, so the lowest digit never changes and needs no register.
			digits := make([]reg.VecVirtual, counterSlices-1)
			for i := range digits {
				digits[i] = a.loadPS(at(tile, sliceBytes*(i+1)+first))
			}
			picks := a.base("picks")
			a.while(a.length("picks"), 16, func() {
				addSixteen(a, digits, picks, at(tile, first))
				a.ADDQ(imm(4*16), picks)
			})
			// The carry out of adding the threshold's complement says which rows reach it.
			carry := a.zero()
			lowest := a.loadPS(at(tile, first))
			for i, digit := range append([]reg.VecVirtual{lowest}, digits...) {
				a.VMOVUPS(digit, at(counts, sliceBytes*i+first))
				addend := a.filled(a.VPBROADCASTQ, at(complement, 8*i)) // all ones or all zeros
				if a.wide() {
					a.VPTERNLOGQ(operand.U8(0xe8), addend, digit, carry) // the majority
				} else {
					a.fullAdd(digit, carry, addend)
				}
			}
			a.VMOVUPS(carry, at(hits, first))
		}
		a.ADDQ(imm(sliceBytes), hits)
		a.ADDQ(imm(sliceBytes*counterSlices), counts)
		a.ADDQ(a.paramAddr("stride"), tile)
	})
}

// addSixteen adds the next 16 picked slices to the digits with carry-save adders. Each full adder
// takes two values of one weight into that digit, and gives one of twice the weight. So 15 of them
// reduce the slices to one carry into digits[4], and only that one has to ripple.
func addSixteen(a *asm, digits []reg.VecVirtual, picks reg.Register, tile operand.Mem) {
	taken := 0
	// next loads the next slice. A pick is its offset in the tile.
	next := func() reg.VecVirtual {
		offset := a.GP64()
		a.MOVL(at(picks, 4*taken), offset.As32())
		taken++
		return a.loadPS(tile.Idx(offset, 1))
	}
	// carries adds 2^level slices and returns the carry into that digit.
	var carries func(level int) reg.VecVirtual
	carries = func(level int) reg.VecVirtual {
		var x, y reg.VecVirtual
		if level == 2 { // three slices meet first, which halves the chain through digit 0
			y, x = next(), next()
			a.fullAdd(y, x, next())
			a.fullAdd(digits[0], y, next())
		} else {
			x, y = carries(level-1), carries(level-1)
		}
		a.fullAdd(digits[level-1], x, y)
		return x
	}
	carry := carries(4)
	// Half adders ripple it through the higher digits.
	for _, digit := range digits[4 : len(digits)-1] {
		a.VXORPD(carry, digit, digit)
		a.VANDNPD(carry, digit, carry) // it carries on where it has just cleared the digit
	}
	a.VXORPD(carry, digits[len(digits)-1], digits[len(digits)-1]) // no count overflows the top one
}

// differentBits leaves t, the XOR of two words, with a bit for each bit that differs.
func differentBits(*asm) func(t reg.Register) { return func(reg.Register) {} }

// differentBytes leaves one bit for each byte that does: adding 0x7f to a byte's low bits
// carries into its top bit unless they are all zero.
func differentBytes(a *asm) func(t reg.Register) {
	low := a.GP64()
	a.MOVQ(operand.U64(0x7f7f7f7f7f7f7f7f), low)
	return func(t reg.Register) {
		u := a.copyOf(t)
		a.ANDQ(low, u)
		a.ADDQ(low, u)
		a.ORQ(u, t)
		a.ORQ(low, t)
		a.XORQ(low, t) // with the OR, clears all but the top bits
	}
}

// listDistances counts the symbols in which each listed signature differs from the query. symbols
// prepares the step that turns the XOR of two words into one bit for each such symbol.
//
// It prefetches the first 16 signatures, and then the one that comes 16 places later, or the last.
func listDistances(a *asm, symbols func(*asm) func(reg.Register)) {
	dst, sigs, slots := a.base("dst"), a.base("sigs"), a.base("slots")
	query := a.base("query")
	remaining, size := a.length("slots"), a.length("query")
	markDifferences := symbols(a)
	a.toBytes(size) // of a signature
	// row returns the address of the signature whose slot lies at from.
	row := func(from operand.Mem) reg.Register {
		p := a.GP64()
		a.MOVLQSX(from, p)
		a.IMULQ(size, p)
		a.ADDQ(sigs, p)
		return p
	}
	// upTo returns the lesser of n and the number of slots left.
	upTo := func(n int) reg.Register {
		r := a.GP64()
		a.MOVQ(imm(n), r)
		a.CMPQ(remaining, r)
		a.CMOVQLT(remaining, r)
		return r
	}
	// prefetch takes the first and last byte of a signature. Places count from 1.
	prefetch := func(place reg.Register) {
		p := row(at(slots, -4).Idx(place, 4))
		a.PREFETCHT0(at(p, 0))
		a.PREFETCHT0(at(p, -1).Idx(size, 1))
	}
	early := upTo(16)
	a.while(early, 1, func() { prefetch(early) }) // the loop counts early down to 1
	a.while(remaining, 1, func() {
		prefetch(upTo(17))
		p := row(at(slots, 0))
		total := a.counter()
		n := a.copyOf(size)
		a.while(n, 8, func() { // from the last word to the first, so that n is also the offset
			t := a.GP64()
			a.MOVQ(at(p, -8).Idx(n, 1), t)
			a.XORQ(at(query, -8).Idx(n, 1), t)
			markDifferences(t)
			a.POPCNTQ(t, t)
			a.ADDQ(t, total)
		})
		a.MOVW(total.As16(), at(dst, 0))
		a.ADDQ(imm(2), dst)
		a.ADDQ(imm(4), slots)
	})
}
