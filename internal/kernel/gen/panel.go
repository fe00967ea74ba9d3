package main

// These routines score sparse rows that are stored by column. A common column is a dense run of
// values in a panel: 16-bit ones for scanPanel, and float64 for combineColumns. Any other is a list
// of postings, for addPostings. Offsets here are in bytes, two to a 16-bit lane.
//
// The 16-bit values are fixed-point numbers, whose product (VPMULHRSW) is x·y/2¹⁵, rounded.
// Sums of products wrap, and sums of minima (VPADDSW) stop at 32767.

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A tile of a 16-bit panel: kernel.PanelDepth lines of kernel.PanelLanes values.
const (
	panelDepth, panelLanes = 16, 32
	lineBytes              = 2 * panelLanes
)

// columnTile is kernel.ColumnTile.
const columnTile = 128

func init() {
	const (
		scan = "func(panel []int16, stride int, terms []uint64, sums []int16, " +
			"u, v []float32, limits *[3]float32, hits *[16]uint32) int"
		add     = "func(sums *[16384]int16, postings []uint32, weight int)"
		combine = "func(dst *[128]float64, panel []float64, columns []int32, weights []float64)"
	)
	families["panel"] = []routine{
		{
			name:      "scanPanelProducts",
			signature: scan,
			targets:   plainTargets,
			body:      func(a *asm) { scanPanel(a, a.VPMULHRSW, a.VPADDW) },
		},
		{
			name:      "scanPanelMins",
			signature: scan,
			targets:   plainTargets,
			body:      func(a *asm) { scanPanel(a, a.VPMINSW, a.VPADDSW) },
		},
		{
			name:      "addPostingProducts",
			signature: add,
			targets:   plainTargets,
			body:      func(a *asm) { addPostings(a, false) },
		},
		{
			name:      "addPostingMins",
			signature: add,
			targets:   plainTargets,
			body:      func(a *asm) { addPostings(a, true) },
		},
		{
			name:      "prefetch",
			signature: "func(s []byte)",
			targets:   []target{avx2},
			neon:      true,
			body:      prefetch,
		},
		{name: "combineProducts", signature: combine, targets: plainTargets, body: combineProducts},
		{name: "combineMins", signature: combine, targets: plainTargets, body: combineMins},
	}
}

// prefetch asks for every 64th byte of a slice. If that starts within a cache line, its last line
// may be left out.
func prefetch(a *asm) {
	s := a.base("s")
	n := a.length("s")
	a.ADDQ(imm(cacheLine-1), n) // so that a last, partial step counts
	a.while(n, cacheLine, func() {
		a.PREFETCHT0(at(s, 0))
		a.ADDQ(imm(cacheLine), s)
	})
}

// scanPanel adds the terms to tile after tile, until one has a sum that reaches its threshold.
// combine joins a term's weight with a column's values, and add puts the result in the sums. A
// tile's lines share one threshold for each lane, so only their maximum is tested at first.
func scanPanel(a *asm, combine, add instruction) {
	panel, sums, u, v := a.base("panel"), a.base("sums"), a.base("u"), a.base("v")
	done := a.counter() // the lanes passed so far, which is the position in u and v
	next, hit, out := a.label("tile"), a.label("hit"), a.label("out")
	a.mark(next)
	// AVX-512 keeps a tile's sums in registers unless it has a hit. AVX2 works
	// in quarters, and stores each.
	var lines, thresholds []reg.VecVirtual
	reached := a.GP32()
	a.XORL(reached, reached)
	for left := 0; left < lineBytes; left += a.width {
		var best reg.VecVirtual
		for top := 0; top < panelDepth; top += a.halfTheRegisters() {
			first := top*lineBytes + left
			lines = panelLines(a, at(sums, first), panel, combine, add)
			if !a.wide() {
				for i, line := range lines {
					a.VMOVUPS(line, at(sums, first+i*lineBytes))
				}
			}
			best = greatest(a, best, lines)
		}
		// A lane has twice as many bytes in u and v as in the sums.
		threshold := laneThresholds(a, at(u, 2*left), at(v, 2*left))
		thresholds = append(thresholds, threshold)
		a.ORL(atLeast(a, best, threshold), reached)
	}
	a.JNZ(hit) // on the flags of the last OR
	a.ADDQ(a.paramAddr("stride"), panel)
	a.ADDQ(imm(panelDepth*lineBytes), sums)
	a.ADDQ(imm(4*panelLanes), u)
	a.ADDQ(imm(4*panelLanes), v)
	a.ADDQ(imm(panelLanes), done)
	a.CMPQ(done, a.length("u"))
	a.JL(next)
	a.JMP(out)
	a.mark(hit)
	// Only now are the lines compared one by one.
	hits := a.word("hits")
	for i := range panelDepth {
		line := at(sums, i*lineBytes)
		if a.wide() {
			a.VMOVUPS(lines[i], line)
			a.MOVL(atLeast(a, lines[i], thresholds[0]), at(hits, 4*i))
			continue
		}
		a.MOVL(lineAtLeast(a, line, thresholds[0], thresholds[1]), at(hits, 4*i))
	}
	a.mark(out)
	a.SHRQ(operand.U8(5), done) // from lanes to tiles
	a.Store(done, a.ReturnIndex(0))
}

// panelLines loads one vector from each of as many lines of sums as fit in registers, adds the
// terms to them and returns them. A column of the tile is laid out as the sums are, so the offset
// in sums also finds their values in it.
func panelLines(
	a *asm, sums operand.Mem, panel reg.Register, combine, add instruction,
) []reg.VecVirtual {
	lines := make([]reg.VecVirtual, a.halfTheRegisters())
	terms := a.base("terms")
	for i := range lines {
		lines[i] = a.loadPS(sums.Offset(i * lineBytes))
	}
	a.while(a.length("terms"), 1, func() {
		column := a.GP64()
		// A term's low 32 bits are its column's offset, and the high ones have its weight twice.
		a.MOVL(at(terms, 0), column.As32())
		a.ADDQ(panel, column)
		weight := a.broadcastD(at(terms, 4))
		for i, line := range lines {
			t := a.vec()
			combine(at(column, sums.Disp+i*lineBytes), weight, t)
			add(t, line, line)
		}
		a.ADDQ(imm(8), terms)
	})
	return lines
}

// greatest returns the lane-wise maximum of the lines and, unless nil, best. It pairs them as
// a tree, which keeps the chain of dependent steps short.
func greatest(a *asm, best reg.VecVirtual, lines []reg.VecVirtual) reg.VecVirtual {
	if len(lines) == 1 && best == nil {
		return lines[0]
	}
	out := a.vec()
	if best != nil {
		a.VPMAXSW(greatest(a, nil, lines), best, out)
	} else {
		half := len(lines) / 2
		a.VPMAXSW(greatest(a, nil, lines[:half]), greatest(a, nil, lines[half:]), out)
	}
	return out
}

// atLeast returns a mask of the 16-bit lanes where x reaches threshold: a bit for each
// under AVX-512, two under AVX2.
func atLeast(a *asm, x, threshold reg.VecVirtual) reg.Register {
	mask := a.GP32()
	if a.wide() {
		k := a.K()
		a.VPCMPW(cmpIntAtLeast, threshold, x, k)
		a.KMOVD(k, mask)
		return mask
	}
	below := a.vec() // AVX2 has only >, so find the others and invert
	a.VPCMPGTW(x, threshold, below)
	a.VPMOVMSKB(below, mask)
	a.NOTL(mask)
	return mask
}

// lineAtLeast returns, under AVX2, a bit for each lane of a line that reaches its threshold. Those
// come in two halves.
func lineAtLeast(a *asm, line operand.Mem, left, right reg.VecVirtual) reg.Register {
	// Find the lanes that fall short, and pack those comparisons to a byte each.
	low, high := a.vec(), a.vec()
	mask := a.GP32()
	a.VPCMPGTW(line, left, low)
	a.VPCMPGTW(line.Offset(32), right, high)
	a.VPACKSSWB(high, low, low)
	a.VPERMQ(unpackQuarters, low, low)
	a.VPMOVMSKB(low, mask)
	a.NOTL(mask)
	return mask
}

// addPostings combines a vector of postings with the weight at a time, and adds the results to the
// sums one by one. A posting has its position in the low 16 bits and its value in the high, and the
// operation is a minimum if least is set, and otherwise a product scaled by 2⁻¹⁵.
func addPostings(a *asm, least bool) {
	sums := a.word("sums")
	postings := a.base("postings")
	n := a.length("postings")
	pair := a.word("weight")
	weight := a.vec()
	// There is no instruction that scatters 16-bit values. So the postings
	// pass through buf, a vector on the stack, to the general registers.
	//
	// The stack is aligned only to words. A store that straddles two cache lines is not forwarded to
	// the loads after it, which slows the loop by half.
	aligned := a.GP64()
	a.LEAQ(a.AllocLocal(2*a.width).Offset(a.width-1), aligned)
	a.ANDQ(operand.I8(-a.width), aligned)
	buf := at(aligned, 0)
	// The weight goes in the high half of each 32-bit lane, where it meets the posting's value. The
	// position meets 32767, which leaves it as it is: under a minimum plainly, and under a product
	// because p·32767/2¹⁵ rounds to p for any p below kernel.PostingRows.
	a.SHLQ(operand.U8(16), pair)
	a.ORQ(imm(0x7fff), pair)
	a.VMOVQ(pair, weight.AsX())
	a.VPBROADCASTD(weight.AsX(), weight)
	combine := a.VPMULHRSW
	limit := a.GP32()
	if least {
		combine = a.VPMINSW
		a.MOVL(operand.U32(0x7fff), limit)
	}
	// apply adds the posting in v's low 32 bits. With more, it leaves the next one there.
	apply := func(v reg.GPVirtual, more bool) {
		position := a.GP64()
		a.MOVWLZX(v.As16(), position.As32())
		a.SHRQ(operand.U8(16), v)
		sum := at(sums, 0).Idx(position, 2)
		if least {
			t := a.GP32()
			a.MOVWLZX(sum, t)
			a.ADDW(v.As16(), t.As16())
			a.CMOVLOS(limit, t) // on signed overflow, stops at 32767
			a.MOVW(t.As16(), sum)
		} else {
			a.ADDW(v.As16(), sum)
		}
		if more {
			a.SHRQ(operand.U8(16), v)
		}
	}
	// load leaves the next vector of postings in buf, with their values combined.
	load := func() {
		t := a.vec()
		combine(at(postings, 0), weight, t)
		a.VMOVUPS(t, buf)
	}
	a.while(n, a.width/4, func() {
		load()
		for i := 0; i < a.width; i += 8 {
			v := a.GP64()
			a.MOVQ(buf.Offset(i), v) // two postings
			apply(v, true)
			apply(v, false)
		}
		a.ADDQ(imm(a.width), postings)
	})
	// The last vector reads into the list's padding, and only its first n results are used.
	load()
	rest := a.GP64()
	a.LEAQ(buf, rest)
	a.while(n, 1, func() {
		v := a.GP64()
		a.MOVL(at(rest, 0), v.As32())
		apply(v, false)
		a.ADDQ(imm(4), rest)
	})
}

// laneThresholds returns one vector of 16-bit thresholds, limits[0] + limits[1]·u + limits[2]·v,
// as kernel.PanelThresholds.At does. That takes two vectors each of u and v, which are float32.
func laneThresholds(a *asm, u, v operand.Mem) reg.VecVirtual {
	limits := a.word("limits")
	var factors [3]reg.VecVirtual
	for i := range factors {
		factors[i] = a.broadcastSS(at(limits, 4*i))
	}
	var halves [2]reg.VecVirtual
	for i := range halves {
		h := a.vec()
		a.VMOVAPS(factors[0], h)
		a.VFMADD231PS(u.Offset(i*a.width), factors[1], h)
		a.VFMADD231PS(v.Offset(i*a.width), factors[2], h)
		// The conversion turns anything out of range into the least integer. That is right for a
		// huge negative value, but a huge positive one must be cut down first.
		a.VMINPS(a.repeated("largestWord", math.Float32bits(math.MaxInt16)), h, h)
		a.VCVTTPS2DQ(h, h)
		halves[i] = h
	}
	// Packing saturates to 16 bits. It also interleaves groups of four, which VPERMQ undoes.
	a.VPACKSSDW(halves[1], halves[0], halves[0])
	if a.wide() {
		a.VMOVUPS(a.table("unpackOrder", 0, 0, 2, 0, 4, 0, 6, 0, 1, 0, 3, 0, 5, 0, 7, 0), halves[1])
		a.VPERMQ(halves[0], halves[1], halves[0])
	} else {
		a.VPERMQ(unpackQuarters, halves[0], halves[0])
	}
	return halves[0]
}

// combineProducts sets dst to Σ weights[k]·(column columns[k] of the tile).
func combineProducts(a *asm) {
	combineColumns(a, func(column operand.Mem, weight, sum reg.VecVirtual) {
		a.VFMADD231PD(column, weight, sum)
	})
}

// combineMins sets dst to Σ min(weights[k], column columns[k] of the tile).
func combineMins(a *asm) {
	combineColumns(a, func(column operand.Mem, weight, sum reg.VecVirtual) {
		t := a.vec()
		a.VMINPD(column, weight, t)
		a.VADDPD(t, sum, sum)
	})
}

// combineColumns holds as many of a tile's sums in registers as fit, and passes over the
// columns once for each such span.
func combineColumns(a *asm, accumulate func(column operand.Mem, weight, sum reg.VecVirtual)) {
	dst := a.word("dst")
	panel := a.base("panel")
	span := a.halfTheRegisters() // vectors of sums
	for left := 0; left < 8*columnTile; left += span * a.width {
		sums := a.zeros(span)
		columns, weights := a.base("columns"), a.base("weights")
		a.while(a.length("columns"), 1, func() {
			column := a.GP64()
			a.MOVLQSX(at(columns, 0), column)
			a.SHLQ(operand.U8(10), column) // a column of a tile has 1,024 bytes
			a.ADDQ(panel, column)
			weight := a.broadcastSD(at(weights, 0))
			for i, sum := range sums {
				accumulate(at(column, left+i*a.width), weight, sum)
			}
			a.ADDQ(imm(4), columns)
			a.ADDQ(imm(8), weights)
		})
		a.storeRun(sums, at(dst, left))
	}
}
