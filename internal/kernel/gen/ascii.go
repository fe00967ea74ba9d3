package main

import "github.com/mmcloughlin/avo/reg"

func init() {
	families["ascii"] = []routine{{
		name:      "translateVectors",
		signature: "func(dst []byte, text string, table *[128]byte) int",
		targets:   plainTargets,
		neon:      true,
		body:      translateVectors,
	}}
}

// translateVectors translates whole vectors of text, up to the first that has a byte outside
// ASCII, and returns how many bytes it did.
//
// A shuffle looks bytes up in a table of only 16, so each byte goes to all the table's eight rows.
// A shuffle gives zero for an index with its top bit set. Adding 0x70 with saturation sets that bit
// unless the byte, less the row's start, is below 16. So exactly one row answers, and the sum of
// the answers is the result.
func translateVectors(a *asm) {
	dst, text, n := a.base("dst"), a.base("text"), a.length("text")
	table := a.word("table")
	// A shuffle works within 128-bit lanes, so each of those gets a copy of the row.
	rows := make([]reg.VecVirtual, 8)
	for k := range rows {
		rows[k] = a.vec()
		if a.wide() {
			a.VBROADCASTI32X4(at(table, 16*k), rows[k])
		} else {
			a.VBROADCASTI128(at(table, 16*k), rows[k])
		}
	}
	constants := a.table("asciiRows", 0x70707070, 0x10101010)
	bias, rowLength := a.broadcastD(constants), a.broadcastD(constants.Offset(4))

	done := a.counter()
	stop := a.label("stop")
	a.while(n, a.width, func() {
		bytes := a.loadPS(at(text, 0).Idx(done, 1))
		// Stop if any byte has its top bit set.
		if a.wide() {
			high := a.K()
			a.VPMOVB2M(bytes, high)
			a.KORTESTQ(high, high)
		} else {
			high := a.GP32()
			a.VPMOVMSKB(bytes, high)
			a.TESTL(high, high)
		}
		a.JNE(stop)
		result := a.zero()
		for _, row := range rows {
			found := a.vec()
			a.VPADDUSB(bias, bytes, found)
			a.VPSHUFB(found, row, found)
			a.VPADDB(found, result, result)
			a.VPSUBB(rowLength, bytes, bytes) // a byte of an earlier row wraps round to 128 or more
		}
		a.VMOVUPS(result, at(dst, 0).Idx(done, 1))
		a.ADDQ(imm(a.width), done)
	})
	a.mark(stop)
	a.MOVQ(done, a.resultAddr(0))
}
