package main

import "github.com/mmcloughlin/avo/operand"

func init() {
	families["copyrows"] = []routine{{
		name:      "copyRows",
		signature: "func(dst, src []float64, rows, cols, dstStride, srcStride int)",
		targets:   floatTargets,
		body:      copyRows,
	}}
}

// copyRows moves each row with the widest move that fits in it. The last move
// of a row overlaps the one before, so that no mask is needed.
func copyRows(a *asm) {
	dst, src := a.base("dst"), a.base("src")
	rows := a.word("rows")
	size, dstStride, srcStride := a.word("cols"), a.word("dstStride"), a.word("srcStride")
	// From values to bytes.
	for _, r := range []operand.Op{size, dstStride, srcStride} {
		a.SHLQ(operand.U8(3), r)
	}
	done := a.label("done")
	// One version for each size of move, the widest first.
	for width := a.width; width >= 8; width /= 2 {
		// move copies width bytes at an offset, which has no base yet, from src to dst.
		move := func(offset operand.Mem) {
			from, to := offset, offset
			v := a.vec()
			from.Base, to.Base = src, dst
			r := map[int]operand.Op{64: v, 32: v.AsY(), 16: v.AsX(), 8: v.AsX()}[width]
			op := a.VMOVUPD
			if width == 8 {
				op = a.VMOVSD
			}
			op(from, r)
			op(r, to)
		}
		narrower := a.label("narrower")
		last := a.GP64() // the offset of the last move
		a.MOVQ(size, last)
		a.SUBQ(imm(width), last)
		a.JL(narrower)
		a.while(rows, 1, func() {
			// A row that was too short for the version before needs at most two moves.
			if width == a.width {
				offset := a.GP64()
				loop := a.label("loop")
				a.XORQ(offset, offset)
				a.mark(loop)
				move(operand.Mem{Index: offset, Scale: 1})
				a.ADDQ(imm(width), offset)
				a.CMPQ(offset, last)
				a.JL(loop)
			} else if width > 8 {
				move(operand.Mem{})
			}
			move(operand.Mem{Index: last, Scale: 1})
			a.ADDQ(dstStride, dst)
			a.ADDQ(srcStride, src)
		})
		a.JMP(done)
		a.mark(narrower)
	}
	a.mark(done)
}
