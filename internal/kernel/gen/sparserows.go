package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["sparserows"] = []routine{{
		name: "sparseRows",
		signature: "func(dst, table []float64, ptr []int, ind []int32, val []float64, " +
			"dstStride, tableStride, cols int)",
		targets: floatTargets,
		neon:    true,
		body:    sparseRows,
	}}
}

// sparseRows branches to a version for each width, which holds a row's sums in registers.
func sparseRows(a *asm) {
	const maxCols = 32 // kernel.MaxSparseCols
	done := a.label("done")
	for cols := 8; cols <= maxCols; cols += 8 {
		wider := a.label("wider")
		a.CMPQ(a.paramAddr("cols"), imm(cols))
		a.JNE(wider)
		sparseRowsOfWidth(a, cols)
		a.JMP(done)
		a.mark(wider)
	}
	a.mark(done)
}

func sparseRowsOfWidth(a *asm, cols int) {
	const ahead = 32 // kernel.SparseAhead
	dst, table := a.base("dst"), a.base("table")
	ptr, ind, val := a.base("ptr"), a.base("ind"), a.base("val")
	dstStride, tableStride := a.word("dstStride"), a.word("tableStride")
	a.SHLQ(operand.U8(3), dstStride)
	a.SHLQ(operand.U8(3), tableStride)
	rows := a.length("ptr")
	a.DECQ(rows)

	k := a.GP64() // the next entry
	a.MOVQ(at(ptr, 0), k)
	// tableRow returns the row of the table that entry k + offset names.
	tableRow := func(offset int) reg.Register {
		row := a.GP64()
		a.MOVLQSX(operand.Mem{Base: ind, Index: k, Scale: 4, Disp: 4 * offset}, row)
		a.IMULQ(tableStride, row)
		a.ADDQ(table, row)
		return row
	}
	a.while(rows, 1, func() {
		sums := a.zeros(8 * cols / a.width)
		entries := a.GP64()
		a.ADDQ(imm(8), ptr)
		a.MOVQ(at(ptr, 0), entries)
		a.SUBQ(k, entries)
		a.while(entries, 1, func() {
			later := tableRow(ahead)
			for offset := 0; offset < 8*cols; offset += 64 {
				a.PREFETCHT0(at(later, offset))
			}
			row, weight := tableRow(0), a.vec()
			a.VBROADCASTSD(operand.Mem{Base: val, Index: k, Scale: 8}, weight)
			for i, sum := range sums {
				a.VFMADD231PD(at(row, i*a.width), weight, sum)
			}
			a.INCQ(k)
		})
		for i, sum := range sums {
			a.VMOVUPD(sum, at(dst, i*a.width))
		}
		a.ADDQ(dstStride, dst)
	})
}
