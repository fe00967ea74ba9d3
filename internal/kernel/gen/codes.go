package main

// These routines sum products or minima of rows of bytes and queries of bytes. scanCodes takes a
// panel of queries, one to a 32-bit lane, so its sums need no folding. listCodes takes one query,
// spread over all the lanes.

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The shape of a tile of byte products: kernel.CodeRows and kernel.CodeQueries.
const codeRows, codeQueries = 12, 32

func init() {
	const (
		tile = "func(rows []byte, stride int, bounds []float32, queries []byte, " +
			"lanes *[4][32]float32, start *[32]int32, sums *[12][32]int32, hits *[12]uint32) int"
		list = "func(rows []byte, stride int, list []int32, query []byte, sums []int32)"
	)
	targets := []target{avx512VNNI, avx2}
	families["codes"] = []routine{
		{
			name:      "scanCodeDots",
			signature: tile,
			targets:   targets,
			body:      func(a *asm) { scanCodes(a, byteDot) },
		},
		{
			name:      "scanCodeMins",
			signature: tile,
			targets:   targets,
			body:      func(a *asm) { scanCodes(a, byteMin) },
		},
		{
			name:      "listCodeDots",
			signature: list,
			targets:   targets,
			body:      func(a *asm) { listCodes(a, byteDot) },
		},
		{
			name:      "listCodeMins",
			signature: list,
			targets:   targets,
			body:      func(a *asm) { listCodes(a, byteMin) },
		},
	}
}

// byteOp prepares an operation that adds, to each 32-bit lane of sum, what four
// bytes of a row and four of a query give.
type byteOp func(a *asm) func(row, query, sum reg.VecVirtual)

// addPairs adds the neighbouring 16-bit values of t into sum.
func addPairs(a *asm, t, sum reg.VecVirtual) {
	a.VPMADDWD(a.repeated("wordOnes", 0x00010001), t, t)
	a.VPADDD(t, sum, sum)
}

// byteDot multiplies unsigned by signed bytes. AVX2 goes through 16-bit sums of pairs, which
// kernel.QueryLimit keeps from saturating.
func byteDot(a *asm) func(row, query, sum reg.VecVirtual) {
	return func(row, query, sum reg.VecVirtual) {
		if a.wide() {
			a.VPDPBUSD(query, row, sum)
			return
		}
		t := a.vec()
		a.VPMADDUBSW(query, row, t)
		addPairs(a, t, sum)
	}
}

// byteMin takes the lesser bytes, and adds them up by a product with ones.
func byteMin(a *asm) func(row, query, sum reg.VecVirtual) {
	var ones operand.Op = a.repeated("byteOnes", 0x01010101)
	if a.wide() {
		v := a.vec()
		a.VMOVUPS(ones, v)
		ones = v
	}
	return func(row, query, sum reg.VecVirtual) {
		t := a.vec()
		a.VPMINUB(query, row, t)
		if a.wide() {
			a.VPDPBUSD(ones, t, sum)
			return
		}
		a.VPMADDUBSW(ones, t, t)
		addPairs(a, t, sum)
	}
}

// scanCodes computes tiles until one has a hit. AVX-512 holds a whole tile in
// registers; AVX2 does it in quarters.
func scanCodes(a *asm, op byteOp) {
	rows := a.base("rows")
	stride := a.word("stride")
	bounds := a.base("bounds")
	done := a.GP64() // the bounds passed so far, four to a row
	anyHit := a.GP32()
	a.XORQ(done, done)
	accumulate := op(a)
	height := codeRows * a.width / 64 // the rows whose sums fit the registers, two vectors each
	lanes := a.width / 4
	next, out := a.label("tile"), a.label("out")
	a.mark(next)
	a.XORL(anyHit, anyHit)
	for top := 0; top < codeRows; top += height {
		for left := 0; left < codeQueries; left += 2 * lanes {
			sums := codeSums(a, rows, stride, height, left, accumulate)
			codeHits(a, sums, bounds, top, left, anyHit)
		}
		// On to the next rows.
		t := a.GP64()
		a.IMUL3Q(operand.U32(uint32(height)), stride, t)
		a.ADDQ(t, rows)
	}
	a.TESTL(anyHit, anyHit)
	a.JNZ(out)
	a.ADDQ(imm(16*codeRows), bounds) // a kernel.CodeBound has 16 bytes
	a.ADDQ(imm(4*codeRows), done)
	a.CMPQ(done, a.length("bounds"))
	a.JL(next)
	a.mark(out)
	a.SHRQ(operand.U8(2), done) // from bounds to rows
	a.Store(done, a.ReturnIndex(0))
}

// codeSums returns the sums of height rows with two vectors of queries, from query left on. Each
// starts from its query's value in the parameter start.
func codeSums(
	a *asm, rows, stride reg.Register, height, left int,
	accumulate func(row, query, sum reg.VecVirtual),
) [][2]reg.VecVirtual {
	sums := make([][2]reg.VecVirtual, height)
	start := a.word("start")
	for r := range sums {
		for v := range 2 {
			sums[r][v] = a.vec()
			a.VMOVUPS(at(start, 4*left+v*a.width), sums[r][v])
		}
	}
	triples := make([]reg.Register, height/3) // for broadcastRow
	for i := range triples {
		triples[i] = a.GP64()
		a.IMUL3Q(operand.U32(uint32(3*i)), stride, triples[i])
		a.ADDQ(rows, triples[i])
	}
	queries := a.base("queries")
	n := a.GP64()
	a.MOVQ(stride, n)
	a.while(n, 4, func() {
		q := [2]reg.VecVirtual{a.vec(), a.vec()}
		for v := range q {
			a.VMOVUPS(at(queries, 4*left+v*a.width), q[v])
		}
		// Four bytes of each row meet four bytes of every query.
		for r := range sums {
			row := a.broadcastRow(triples, stride, r)
			accumulate(row, q[0], sums[r][0])
			accumulate(row, q[1], sums[r][1])
		}
		for _, p := range triples {
			a.ADDQ(imm(4), p)
		}
		a.ADDQ(imm(4*codeQueries), queries)
	})
	return sums
}

// codeHits stores the sums, which are those of the tile from row top and query left on, and tests
// each one's upper bound against its query's threshold. The results go to their bits in the
// parameter hits, and are ORed into anyHit.
func codeHits(
	a *asm, sums [][2]reg.VecVirtual, bounds reg.Register, top, left int, anyHit reg.Register,
) {
	lanes, out, hits := a.word("lanes"), a.word("sums"), a.word("hits")
	for r, pair := range sums {
		// field and lane number the fields of kernel.CodeBound and kernel.CodePanel.
		field := func(i int) reg.VecVirtual {
			v := a.vec()
			a.VBROADCASTSS(at(bounds, 16*(top+r)+4*i), v)
			return v
		}
		for v, sum := range pair {
			first := left + v*a.width/4
			lane := func(i int) operand.Mem { return at(lanes, 4*(i*codeQueries+first)) }
			a.VMOVUPS(sum, at(out, 4*((top+r)*codeQueries+first)))
			// sum·row.Scale·Scale + row.Bias + row.Error·PerError + row.Size·PerSize
			a.VCVTDQ2PS(sum, sum)
			a.VMULPS(field(0), sum, sum)
			a.VFMADD132PS(lane(0), field(3), sum)
			a.VFMADD231PS(lane(1), field(1), sum)
			a.VFMADD231PS(lane(2), field(2), sum)
			mask := a.GP32()
			to := at(hits, 4*(top+r)+first/8)
			if a.wide() {
				k := a.K()
				a.VCMPPS(cmpNotLess, lane(3), sum, k)
				a.KMOVW(k, mask)
				a.MOVW(mask.As16(), to)
			} else {
				a.VCMPPS(cmpNotLess, lane(3), sum, sum)
				a.VMOVMSKPS(sum, mask)
				a.MOVB(mask.As8(), to)
			}
			a.ORL(mask, anyHit)
		}
	}
}

// listCodes scores four listed rows at a time while it prefetches the four that
// come eight places later.
func listCodes(a *asm, op byteOp) {
	list, out := a.base("list"), a.base("sums")
	left := a.length("sums")
	accumulate := op(a)
	a.while(left, 4, func() {
		// The rows of entries 0 to 3, and of entries 8 to 11.
		var ptrs [8]reg.Register
		for i := range ptrs {
			ptrs[i] = a.GP64()
			a.MOVLQSX(at(list, 4*(i+i/4*4)), ptrs[i])
			a.IMULQ(a.paramAddr("stride"), ptrs[i])
			a.ADDQ(address(a.Param("rows").Base()), ptrs[i])
		}
		sums := a.zeros(4)
		query := a.base("query")
		offset := a.GP64()
		loop := a.label("chunk")
		a.XORQ(offset, offset)
		a.mark(loop)
		// A step takes 64 bytes. Past a row's end it reads other bytes, which meet the query's zeros.
		for part := 0; part < 64; part += a.width {
			q := a.vec()
			a.VMOVUPS(at(query, part).Idx(offset, 1), q)
			for i, sum := range sums {
				row := a.vec()
				a.VMOVUPS(at(ptrs[i], part).Idx(offset, 1), row)
				accumulate(row, q, sum)
			}
		}
		for _, p := range ptrs[4:] {
			a.PREFETCHT0(at(p, 0).Idx(offset, 1))
		}
		a.ADDQ(imm(64), offset)
		a.CMPQ(offset, address(a.Param("query").Len()))
		a.JL(loop)
		a.VMOVUPS(foldFour(a, sums), at(out, 0))
		a.ADDQ(imm(16), list)
		a.ADDQ(imm(16), out)
	})
}

// foldFour returns the totals of four vectors of 32-bit sums, side by side.
func foldFour(a *asm, s []reg.VecVirtual) reg.Register {
	t := a.vec()
	// Interleaving two vectors' low and high lanes and adding them halves each one's lanes.
	merge := func(low, high func(...operand.Op), x, y reg.VecVirtual) {
		high(y, x, t)
		low(y, x, x)
		a.VPADDD(t, x, x)
	}
	merge(a.VPUNPCKLDQ, a.VPUNPCKHDQ, s[0], s[1])
	merge(a.VPUNPCKLDQ, a.VPUNPCKHDQ, s[2], s[3])
	// After this, each 128 bits of s[0] hold a part of all four totals.
	merge(a.VPUNPCKLQDQ, a.VPUNPCKHQDQ, s[0], s[2])
	if a.wide() {
		a.VEXTRACTI64X4(operand.U8(1), s[0], t.AsY())
		a.VPADDD(t.AsY(), s[0].AsY(), s[0].AsY())
	}
	a.VEXTRACTI128(operand.U8(1), s[0].AsY(), t.AsX())
	a.VPADDD(t.AsX(), s[0].AsX(), s[0].AsX())
	return s[0].AsX()
}
