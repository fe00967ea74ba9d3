package main

import "github.com/mmcloughlin/avo/reg"

func init() {
	families["ascii"] = []routine{{
		name:      "translateVectors",
		signature: "func(dst []byte, text string, table *[128]byte) int",
		targets:   floatTargets,
		neon:      true,
		body:      translateVectors,
	}}
}

// translateVectors looks each byte up in the table's eight rows of 16. A shuffle gives zero for
// an index with its top bit set. Adding 0x70 with saturation sets that bit unless the byte,
// less the row's start, is below 16. So exactly one row answers.
func translateVectors(a *asm) {
	dst, text, n := a.base("dst"), a.base("text"), a.length("text")
	table := a.word("table")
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
	bias, rowLength := a.vec(), a.vec()
	a.VPBROADCASTD(constants, bias)
	a.VPBROADCASTD(constants.Offset(4), rowLength)

	done := a.GP64()
	a.XORQ(done, done)
	stop := a.label("stop")
	a.while(n, a.width, func() {
		bytes := a.vec()
		a.VMOVUPS(at(text, 0).Idx(done, 1), bytes)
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
		result := a.zeros(1)[0]
		for _, row := range rows {
			found := a.vec()
			a.VPADDUSB(bias, bytes, found)
			a.VPSHUFB(found, row, found)
			a.VPADDB(found, result, result)
			a.VPSUBB(rowLength, bytes, bytes)
		}
		a.VMOVUPS(result, at(dst, 0).Idx(done, 1))
		a.ADDQ(imm(a.width), done)
	})
	a.mark(stop)
	a.MOVQ(done, a.resultAddr(0))
}
