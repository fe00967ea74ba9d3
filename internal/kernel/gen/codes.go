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

// The float32 fields of a row's kernel.CodeBound, in order.
const (
	rowScale = iota
	rowError
	rowSize
	rowBias
	boundFields
)

// The first fields of kernel.CodePanel, in order. Each has a float32 for every query.
const (
	queryScale = iota
	queryPerError
	queryPerSize
	queryThreshold
)

func init() {
	const (
		tile = "func(rows []byte, stride int, bounds []float32, queries []byte, " +
			"lanes *[4][32]float32, start *[32]int32, sums *[12][32]int32, hits *[12]uint32) int"
		list = "func(rows []byte, stride int, list []int32, query []byte, sums []int32)"
	)
	families["codes"] = []routine{
		{
			name:      "scanCodeDots",
			signature: tile,
			targets:   vnniTargets,
			body:      func(a *asm) { scanCodes(a, byteDot) },
		},
		{
			name:      "scanCodeMins",
			signature: tile,
			targets:   vnniTargets,
			body:      func(a *asm) { scanCodes(a, byteMin) },
		},
		{
			name:      "listCodeDots",
			signature: list,
			targets:   vnniTargets,
			body:      func(a *asm) { listCodes(a, byteDot) },
		},
		{
			name:      "listCodeMins",
			signature: list,
			targets:   vnniTargets,
			body:      func(a *asm) { listCodes(a, byteMin) },
		},
	}
}

// byteStep adds, to each 32-bit lane of sum, what four bytes of a row and four of a query give.
type byteStep func(row, query, sum reg.VecVirtual)

// byteOp loads the constants of a step, which is done once outside the loops, and returns it.
type byteOp func(a *asm) byteStep

// addPairs adds the neighbouring 16-bit values of t into sum, by a product with ones. It
// overwrites t.
func addPairs(a *asm, t, sum reg.VecVirtual) {
	a.VPMADDWD(a.repeated("wordOnes", 0x00010001), t, t)
	a.VPADDD(t, sum, sum)
}

// byteDot multiplies unsigned by signed bytes. AVX2 goes through 16-bit sums of pairs, which
// kernel.QueryLimit keeps from saturating.
func byteDot(a *asm) byteStep {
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
func byteMin(a *asm) byteStep {
	table := a.repeated("byteOnes", 0x01010101)
	var ones operand.Op = table // AVX2 has no register to spare
	if a.wide() {
		ones = a.loadPS(table)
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

// scanCodes computes tiles until one has a hit, and returns that tile's first row, or else the
// number of rows. AVX-512 holds a whole tile in 24 registers; AVX2 does it in quarters of 12.
func scanCodes(a *asm, op byteOp) {
	rows := a.base("rows")
	stride := a.word("stride")
	bounds := a.base("bounds")
	done := a.counter() // the values of bounds passed so far, boundFields to a row
	anyHit := a.GP32()
	accumulate := op(a)
	height := codeRows * a.width / 64 // the rows whose sums fit the registers, two vectors each
	span := 2 * a.width / 4           // the queries in two vectors
	next, out := a.label("tile"), a.label("out")
	a.mark(next)
	a.XORL(anyHit, anyHit)
	for top := 0; top < codeRows; top += height {
		for left := 0; left < codeQueries; left += span {
			sums := codeSums(a, rows, stride, height, left, accumulate)
			codeHits(a, sums, bounds, top, left, anyHit)
		}
		// On to the next rows.
		step := a.GP64()
		a.IMUL3Q(operand.U32(uint32(height)), stride, step)
		a.ADDQ(step, rows)
	}
	a.TESTL(anyHit, anyHit)
	a.JNZ(out)
	a.ADDQ(imm(4*boundFields*codeRows), bounds)
	a.ADDQ(imm(boundFields*codeRows), done)
	a.CMPQ(done, a.length("bounds"))
	a.JL(next)
	a.mark(out)
	a.SHRQ(operand.U8(2), done) // from bounds to rows
	a.Store(done, a.ReturnIndex(0))
}

// codeSums returns the sums of height rows with two vectors of queries, from query left on. Each
// starts from its query's value in the parameter start.
func codeSums(
	a *asm, rows, stride reg.Register, height, left int, accumulate byteStep,
) [][2]reg.VecVirtual {
	sums := make([][2]reg.VecVirtual, height)
	start := a.word("start")
	for r := range sums {
		for v := range 2 {
			sums[r][v] = a.loadPS(at(start, 4*left+v*a.width))
		}
	}
	triples := make([]reg.Register, height/3) // for broadcastRow
	for i := range triples {
		triples[i] = a.GP64()
		a.IMUL3Q(operand.U32(uint32(3*i)), stride, triples[i])
		a.ADDQ(rows, triples[i])
	}
	queries := a.base("queries")
	n := a.copyOf(stride)
	a.while(n, 4, func() {
		var q [2]reg.VecVirtual
		for v := range q {
			q[v] = a.loadPS(at(queries, 4*left+v*a.width))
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
	panel, out, hits := a.word("lanes"), a.word("sums"), a.word("hits")
	for r, pair := range sums {
		row := top + r
		ofRow := func(field int) reg.VecVirtual {
			return a.broadcastSS(at(bounds, 4*(row*boundFields+field)))
		}
		for v, sum := range pair {
			first := left + v*a.width/4 // the query in the vector's lowest lane
			ofQueries := func(field int) operand.Mem { return at(panel, 4*(field*codeQueries+first)) }
			a.VMOVUPS(sum, at(out, 4*(row*codeQueries+first)))
			// sum·row.Scale·Scale + row.Bias + row.Error·PerError + row.Size·PerSize
			a.VCVTDQ2PS(sum, sum)
			a.VMULPS(ofRow(rowScale), sum, sum)
			a.VFMADD132PS(ofQueries(queryScale), ofRow(rowBias), sum)
			a.VFMADD231PS(ofQueries(queryPerError), ofRow(rowError), sum)
			a.VFMADD231PS(ofQueries(queryPerSize), ofRow(rowSize), sum)
			// A NaN rules nothing out, so it is a hit.
			bits := a.storeComparison(cmpNotLess, sum, ofQueries(queryThreshold), at(hits, 4*row+first/8))
			a.ORL(bits, anyHit)
		}
	}
}

// listCodes scores four listed rows at a time, which share each load of the query. The rows lie
// anywhere, so the processor cannot foresee them: it prefetches the four that come eight places
// later (kernel.ListAhead).
func listCodes(a *asm, op byteOp) {
	list, out := a.base("list"), a.base("sums")
	remaining := a.length("sums")
	accumulate := op(a)
	a.while(remaining, 4, func() {
		// The addresses of the rows to score, and then of those to prefetch.
		var ptrs [8]reg.Register
		for i, entry := range []int{0, 1, 2, 3, 8, 9, 10, 11} {
			ptrs[i] = a.GP64()
			a.MOVLQSX(at(list, 4*entry), ptrs[i])
			a.IMULQ(a.paramAddr("stride"), ptrs[i])
			a.ADDQ(address(a.Param("rows").Base()), ptrs[i])
		}
		sums := a.zeros(4)
		query := a.base("query")
		offset := a.counter()
		loop := a.label("chunk")
		a.mark(loop)
		// A step takes 64 bytes. Past a row's end it reads other bytes, which meet the query's zeros.
		for first := 0; first < 64; first += a.width {
			q := a.loadPS(at(query, first).Idx(offset, 1))
			for i, sum := range sums {
				row := a.loadPS(at(ptrs[i], first).Idx(offset, 1))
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

// foldFour returns the totals of four vectors of 32-bit sums, side by side. Folding them together
// takes fewer shuffles than folding each. It overwrites them.
func foldFour(a *asm, s []reg.VecVirtual) reg.Register {
	t := a.vec()
	// Interleaving two vectors' low and high lanes and adding them halves each one's lanes.
	merge := func(low, high instruction, x, y reg.VecVirtual) {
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
