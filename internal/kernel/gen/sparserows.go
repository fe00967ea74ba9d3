package main

import "github.com/mmcloughlin/avo/reg"

func init() {
	families["sparserows"] = []routine{{
		name: "sparseRows",
		signature: "func(dst, table []float64, ptr []int, ind []int32, val []float64, " +
			"dstStride, tableStride, cols int)",
		targets: plainTargets,
		neon:    true,
		body:    sparseRows,
	}}
}

// sparseRows multiplies a CSR matrix by a dense table: a row of dst is Σ val[k]·(row ind[k] of
// table) over that row's entries.
func sparseRows(a *asm) {
	const maxCols = 32 // kernel.MaxSparseCols
	a.switchOnCols(maxCols, func(cols int) { sparseRowsOfWidth(a, cols) })
}

// sparseRowsOfWidth holds a row's sums in registers. The entries name rows anywhere in the table,
// so it prefetches for a later entry, which may belong to a later row.
func sparseRowsOfWidth(a *asm, cols int) {
	const ahead = 32 // kernel.SparseAhead
	dst, table := a.base("dst"), a.base("table")
	ptr, ind, val := a.base("ptr"), a.base("ind"), a.base("val")
	dstStride, tableStride := a.word("dstStride"), a.word("tableStride")
	a.toBytes(dstStride, tableStride)
	rows := a.length("ptr")
	a.DECQ(rows) // ptr also has the end of the last row

	k := a.GP64() // the next entry
	a.MOVQ(at(ptr, 0), k)
	// tableRow returns the row of the table that entry k + offset names.
	tableRow := func(offset int) reg.Register {
		row := a.GP64()
		a.MOVLQSX(at(ind, 4*offset).Idx(k, 4), row)
		a.IMULQ(tableStride, row)
		a.ADDQ(table, row)
		return row
	}
	a.while(rows, 1, func() {
		sums := a.zeros(cols / a.lanes64())
		entries := a.GP64() // of this row: its end less k
		a.ADDQ(imm(8), ptr)
		a.MOVQ(at(ptr, 0), entries)
		a.SUBQ(k, entries)
		a.while(entries, 1, func() {
			prefetchLines(a.PREFETCHT0, at(tableRow(ahead), 0), 8*cols)
			row := tableRow(0)
			weight := a.broadcastSD(at(val, 0).Idx(k, 8))
			for i, sum := range sums {
				a.VFMADD231PD(at(row, i*a.width), weight, sum)
			}
			a.INCQ(k)
		})
		a.storeRun(sums, at(dst, 0))
		a.ADDQ(dstStride, dst)
	})
}
