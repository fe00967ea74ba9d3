package main

import "github.com/mmcloughlin/avo/reg"

func init() {
	families["reflect"] = []routine{{
		name: "reflectStrip",
		signature: "func(strip []float64, rows, stride, col, next int, " +
			"keep, gain, dots *[8]float64)",
		targets: plainTargets,
		neon:    true,
		body:    reflectStrip,
	}}
}

// reflectStrip updates each row r of a strip of eight columns, and sums products for the next
// reflection in the same pass:
//
//	r[j] = keep[j]·r[j] + gain[j]·r[col]
//	dots[j] = Σ r[j]·r[next], over the new rows
//
// It gets the new r[next] by repeating its update on broadcasts, which is cheaper than a shuffle.
// That takes keep[next] to be 1.
func reflectStrip(a *asm) {
	const chains = 4            // of sums, so that the multiply-adds of successive rows overlap
	const cols = 8              // kernel.StripCols
	parts := cols / a.lanes64() // vectors in a row
	row := a.base("strip")
	stride, col, next := a.word("stride"), a.word("col"), a.word("next")
	a.toBytes(stride)
	// entry returns base[index] in every lane.
	entry := func(base, index reg.Register) reg.VecVirtual {
		return a.broadcastSD(at(base, 0).Idx(index, 8))
	}
	keep := a.loadRun(at(a.word("keep"), 0), parts)
	gain := a.loadRun(at(a.word("gain"), 0), parts)
	nextGain := entry(a.word("gain"), next)
	sums := a.zeros(chains * parts)
	// step does one row. following becomes the new r[next].
	step := func(chain int) {
		x, following := entry(row, col), entry(row, next)
		a.VFMADD231PD(x, nextGain, following)
		for i := range parts {
			v := a.vec()
			a.VMULPD(at(row, i*a.width), keep[i], v)
			a.VFMADD231PD(x, gain[i], v)
			a.VMOVUPD(v, at(row, i*a.width))
			a.VFMADD231PD(following, v, sums[chain*parts+i])
		}
		a.ADDQ(stride, row)
	}
	rows := a.word("rows")
	a.while(rows, chains, func() {
		for chain := range chains {
			step(chain)
		}
	})
	a.while(rows, 1, func() { step(0) })
	foldHalves(a.VADDPD, sums, parts) // the first chain gets the totals
	a.storeRun(sums[:parts], at(a.word("dots"), 0))
}
