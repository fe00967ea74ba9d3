package main

func init() {
	families["rowsquares"] = []routine{{
		name:      "rowSquares",
		signature: "func(dst, rows []float64, cols int)",
		targets:   floatTargets,
		body:      rowSquares,
	}}
}

func rowSquares(a *asm) {
	dst, row := a.base("dst"), a.base("rows")
	a.while(a.length("dst"), 1, func() {
		sums := a.zeros(64 / a.width)
		a.while(a.word("cols"), 8, func() {
			for i, sum := range sums {
				v := a.vec()
				a.VMOVUPD(at(row, i*a.width), v)
				a.VFMADD231PD(v, v, sum)
			}
			a.ADDQ(imm(64), row)
		})
		a.VMOVSD(a.foldPD(a.VADDPD, sums), at(dst, 0))
		a.ADDQ(imm(8), dst)
	})
}
