package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A tile of a 16-bit panel: kernel.PanelDepth lines of kernel.PanelLanes values.
const panelDepth, panelLanes = 16, 32

// columnTile is kernel.ColumnTile.
const columnTile = 128

func init() {
	const (
		scan    = "func(panel []int16, stride int, terms []uint64, sums []int16, u, v []float32, bar *[3]float32) (tile int, lanes uint32)"
		combine = "func(dst *[128]float64, panel []float64, columns []int32, weights []float64)"
	)
	families["panel"] = []routine{
		{name: "scanPanelProducts", signature: scan, targets: floatTargets, body: func(a *asm) { scanPanel(a, a.VPMULHRSW, a.VPADDW) }},
		{name: "scanPanelMins", signature: scan, targets: floatTargets, body: func(a *asm) { scanPanel(a, a.VPMINSW, a.VPADDSW) }},
		{name: "prefetch", signature: "func(s []byte)", targets: []target{avx2}, body: func(a *asm) {
			s, n := a.base("s"), a.length("s")
			a.ADDQ(imm(63), n)
			a.while(n, 64, func() {
				a.PREFETCHT0(at(s, 0))
				a.ADDQ(imm(64), s)
			})
		}},
		{name: "combineProducts", signature: combine, targets: floatTargets, body: func(a *asm) {
			combineColumns(a, func(column operand.Mem, weight, sum reg.VecVirtual) { a.VFMADD231PD(column, weight, sum) })
		}},
		{name: "combineMins", signature: combine, targets: floatTargets, body: func(a *asm) {
			combineColumns(a, func(column operand.Mem, weight, sum reg.VecVirtual) {
				t := a.vec()
				a.VMINPD(column, weight, t)
				a.VADDPD(t, sum, sum)
			})
		}},
	}
}

func scanPanel(a *asm, combine, add func(...operand.Op)) {
	const tileBytes = 2 * panelDepth * panelLanes
	panel, sums, u, v := a.base("panel"), a.base("sums"), a.base("u"), a.base("v")
	tile, mask := a.GP64(), a.GP32()
	a.XORQ(tile, tile)
	next, out := a.label("tile"), a.label("out")
	a.mark(next)
	var reached []reg.VecVirtual
	depth := panelDepth * a.width / 64
	for left := 0; left < 2*panelLanes; left += a.width {
		best := a.vec()
		for top := 0; top < panelDepth; top += depth {
			lines := make([]reg.VecVirtual, depth)
			offset := func(i int) int { return (top+i)*2*panelLanes + left }
			for i := range lines {
				lines[i] = a.vec()
				a.VMOVUPS(at(sums, offset(i)), lines[i])
			}
			terms := a.base("terms")
			a.while(a.length("terms"), 1, func() {
				column, weight := a.GP64(), a.vec()
				a.MOVL(at(terms, 0), column.As32())
				a.ADDQ(panel, column)
				a.VPBROADCASTD(at(terms, 4), weight)
				for i, line := range lines {
					t := a.vec()
					combine(at(column, offset(i)), weight, t)
					add(t, line, line)
				}
				a.ADDQ(imm(8), terms)
			})
			for i, line := range lines {
				a.VMOVUPS(line, at(sums, offset(i)))
			}
			if top > 0 {
				a.VPMAXSW(best, lines[0], lines[0])
			}
			for half := depth / 2; half > 0; half /= 2 {
				for i := range half {
					a.VPMAXSW(lines[i+half], lines[i], lines[i])
				}
			}
			a.VMOVAPS(lines[0], best)
		}
		bars := laneBars(a, at(u, 2*left), at(v, 2*left))
		if a.wide() {
			k := a.K()
			a.VPCMPW(operand.U8(5), bars, best, k)
			a.KMOVD(k, mask)
		} else {
			a.VPCMPGTW(best, bars, bars)
			reached = append(reached, bars)
		}
	}
	if !a.wide() {
		a.VPACKSSWB(reached[1], reached[0], reached[0])
		a.VPERMQ(operand.U8(0xd8), reached[0], reached[0])
		a.VPMOVMSKB(reached[0], mask)
		a.NOTL(mask)
	}
	a.TESTL(mask, mask)
	a.JNZ(out)
	a.ADDQ(a.paramAddr("stride"), panel)
	a.ADDQ(imm(tileBytes), sums)
	a.ADDQ(imm(4*panelLanes), u)
	a.ADDQ(imm(4*panelLanes), v)
	a.ADDQ(imm(panelLanes), tile)
	a.CMPQ(tile, a.length("u"))
	a.JL(next)
	a.mark(out)
	a.SHRQ(operand.U8(5), tile)
	a.Store(tile, a.ReturnIndex(0))
	a.Store(mask, a.ReturnIndex(1))
}

// laneBars returns one vector of 16-bit bars, bar[0] + bar[1]·u + bar[2]·v.
func laneBars(a *asm, u, v operand.Mem) reg.VecVirtual {
	bar := a.word("bar")
	var factors [3]reg.VecVirtual
	for i := range factors {
		factors[i] = a.vec()
		a.VBROADCASTSS(at(bar, 4*i), factors[i])
	}
	var halves [2]reg.VecVirtual
	for i := range halves {
		h := a.vec()
		a.VMOVAPS(factors[0], h)
		a.VFMADD231PS(u.Offset(i*a.width), factors[1], h)
		a.VFMADD231PS(v.Offset(i*a.width), factors[2], h)
		a.VMINPS(a.repeated("largestWord", 0x46fffe00), h, h) // 32767
		a.VCVTTPS2DQ(h, h)
		halves[i] = h
	}
	a.VPACKSSDW(halves[1], halves[0], halves[0]) // interleaves groups of four
	if a.wide() {
		a.VMOVUPS(a.table("unpackOrder", 0, 0, 2, 0, 4, 0, 6, 0, 1, 0, 3, 0, 5, 0, 7, 0), halves[1])
		a.VPERMQ(halves[0], halves[1], halves[0])
	} else {
		a.VPERMQ(operand.U8(0xd8), halves[0], halves[0])
	}
	return halves[0]
}

func combineColumns(a *asm, accumulate func(column operand.Mem, weight, sum reg.VecVirtual)) {
	dst, panel, span := a.word("dst"), a.base("panel"), a.width/4
	for left := 0; left < 8*columnTile; left += span * a.width {
		sums, columns, weights := a.zeros(span), a.base("columns"), a.base("weights")
		a.while(a.length("columns"), 1, func() {
			column, weight := a.GP64(), a.vec()
			a.MOVLQSX(at(columns, 0), column)
			a.SHLQ(operand.U8(10), column)
			a.ADDQ(panel, column)
			a.VBROADCASTSD(at(weights, 0), weight)
			for i, sum := range sums {
				accumulate(at(column, left+i*a.width), weight, sum)
			}
			a.ADDQ(imm(4), columns)
			a.ADDQ(imm(8), weights)
		})
		for i, sum := range sums {
			a.VMOVUPD(sum, at(dst, left+i*a.width))
		}
	}
}
