package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["copyrows"] = []routine{{
		name:      "copyRows",
		signature: "func(dst, src []float64, rows, cols, dstStride, srcStride int)",
		targets:   plainTargets,
		body:      copyRows,
	}}
}

// copyRows moves each row with the widest move that fits in it. The last move of a row ends at the
// row's end, and may overlap the one before, so that no mask is needed.
func copyRows(a *asm) {
	dst, src := a.base("dst"), a.base("src")
	rows := a.word("rows")
	rowBytes, dstStride, srcStride := a.word("cols"), a.word("dstStride"), a.word("srcStride")
	a.toBytes(rowBytes, dstStride, srcStride)
	done := a.label("done")
	// One version for each size of move, the widest first. A row takes the first that fits.
	for size := a.width; size >= 8; size /= 2 {
		moveAt := func(offset reg.Register) {
			moveBytes(a, size, at(src, 0).Idx(offset, 1), at(dst, 0).Idx(offset, 1))
		}
		narrower := a.label("narrower")
		last := a.copyOf(rowBytes) // becomes the offset of the last move
		a.SUBQ(imm(size), last)
		a.JL(narrower)
		a.while(rows, 1, func() {
			switch {
			case size == a.width: // the row may have any length
				loop := a.label("loop")
				offset := a.counter()
				a.mark(loop)
				moveAt(offset)
				a.ADDQ(imm(size), offset)
				a.CMPQ(offset, last)
				a.JL(loop)
			case size > 8: // it is shorter than two moves, and for a size of 8 it is just one
				moveBytes(a, size, at(src, 0), at(dst, 0))
			}
			moveAt(last)
			a.ADDQ(dstStride, dst)
			a.ADDQ(srcStride, src)
		})
		a.JMP(done)
		a.mark(narrower)
	}
	a.mark(done)
}

// moveBytes copies 8, 16, 32 or 64 bytes through a register.
func moveBytes(a *asm, size int, from, to operand.Mem) {
	v := a.vec()
	through := map[int]operand.Op{64: v, 32: v.AsY(), 16: v.AsX(), 8: v.AsX()}[size]
	move := a.VMOVUPD
	if size == 8 {
		move = a.VMOVSD
	}
	move(from, through)
	move(through, to)
}
