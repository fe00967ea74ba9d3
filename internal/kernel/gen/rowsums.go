package main

// These sums must have the bits of laneSum's, whatever the processor and the form of the rows. So
// they add in the same lanes, and never fuse a multiplication with an addition.

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	var routines []routine
	for _, op := range []overlap{{"Dots", (*asm).product}, {"Mins", (*asm).least}} {
		for _, sizes := range [][2]int{{8, 8}, {4, 8}, {4, 4}} { // the bytes of x's values, and of y's
			routines = append(routines, rowSums(op, sizes[0], sizes[1]))
		}
		routines = append(routines, pairSums(op))
	}
	families["rowsums"] = routines
}

// overlap is one of the terms of kernel.Op. It leaves its result in x.
type overlap struct {
	name string
	term func(a *asm, x, y reg.VecVirtual)
}

func (a *asm) product(x, y reg.VecVirtual) { a.VMULPD(y, x, x) }
func (a *asm) least(x, y reg.VecVirtual)   { a.VMINPD(y, x, x) }

// rowSums is laneSum for many rows, of values with the given sizes in bytes.
func rowSums(op overlap, xSize, ySize int) routine {
	const signature = "func(dst []float64, x []float%d, y []float%d, cols, xStride, yStride int)"
	return routine{
		name:      fmt.Sprintf("row%s%dx%d", op.name, 8*xSize, 8*ySize),
		signature: fmt.Sprintf(signature, 8*xSize, 8*ySize),
		targets:   floatTargets,
		body: func(a *asm) {
			dst := a.base("dst")
			rows := a.length("dst")
			xStride, yStride := a.word("xStride"), a.word("yStride")
			xRow, yRow := array{a.base("x"), xSize}, array{a.base("y"), ySize}
			// eachRow emits a loop that uses up all the rows, so any loop emitted after it finds none left.
			eachRow := func(sum func() reg.Register) {
				a.while(rows, 1, func() {
					a.fetchLaterRows(xRow)
					a.VMOVSD(sum(), at(dst, 0))
					a.ADDQ(imm(8), dst)
					a.LEAQ(at(xRow.ptr, 0).Idx(xStride, uint8(xSize)), xRow.ptr)
					a.LEAQ(at(yRow.ptr, 0).Idx(yStride, uint8(ySize)), yRow.ptr)
				})
			}
			// A row that fits in one vector skips the lanes that would stay zero.
			// Under AVX-512 there is a version for each width, and the helpers follow a.target. The loop
			// ends on the routine's own target.
			for _, narrowest := range []target{avx2, avx512}[:a.width/32] {
				a.target = narrowest
				longer := a.label("longer")
				cols := a.word("cols")
				a.CMPQ(cols, imm(a.width/8))
				a.JG(longer)
				a.NEGQ(cols)
				first := part{a: a, masks: a.tailMasks(cols)}
				zero := a.zeros(1)[0]
				xMask, yMask := first.mask(xSize), first.mask(ySize)
				eachRow(func() reg.Register {
					v := first.loadMasked(xRow, xMask)
					op.term(a, v, first.loadMasked(yRow, yMask))
					a.VADDPD(zero, v, v) // turns −0 into 0, as adding to a lane would
					return a.foldPD(a.VADDPD, []reg.VecVirtual{v})
				})
				a.mark(longer)
			}
			eachRow(func() reg.Register {
				x, y := array{a.GP64(), xSize}, array{a.GP64(), ySize}
				sums := a.zeros(a.parts())
				a.MOVQ(xRow.ptr, x.ptr)
				a.MOVQ(yRow.ptr, y.ptr)
				a.stream(a.word("cols"), []array{x, y}, func(p part) {
					v := p.load(x)
					op.term(a, v, p.load(y))
					a.VADDPD(v, sums[p.index], sums[p.index])
				})
				return a.foldPD(a.VADDPD, sums)
			})
		},
	}
}

// pairSums is three laneSums in one pass: the overlap of x and y, and their two sizes. Under the
// least, a negative value makes the overlap NaN: its sign bit survives an OR of all the minima.
func pairSums(op overlap) routine {
	return routine{
		name:      "pair" + op.name,
		signature: "func(x, y []float64) (xy, xx, yy float64)",
		targets:   floatTargets,
		body: func(a *asm) {
			x, y := array{a.base("x"), 8}, array{a.base("y"), 8}
			xy, xx, yy := a.zeros(a.parts()), a.zeros(a.parts()), a.zeros(a.parts())
			var signs []reg.VecVirtual
			if op.name == "Mins" {
				signs = a.zeros(1)
			}
			a.stream(a.length("x"), []array{x, y}, func(p part) {
				u, v := p.load(x), p.load(y)
				if signs != nil {
					a.VADDPD(u, xx[p.index], xx[p.index])
					a.VADDPD(v, yy[p.index], yy[p.index])
					a.VMINPD(v, u, u)
					a.VORPD(u, signs[0], signs[0])
				} else {
					a.addSquare(u, xx[p.index])
					a.addSquare(v, yy[p.index])
					a.VMULPD(v, u, u)
				}
				a.VADDPD(u, xy[p.index], xy[p.index])
			})
			for i, sums := range [][]reg.VecVirtual{xy, xx, yy} {
				a.VMOVSD(a.foldPD(a.VADDPD, sums), a.resultAddr(i))
			}
			if signs != nil {
				bits := a.GP64()
				a.VMOVQ(a.foldPD(a.VORPD, signs), bits)
				// A sign bit spreads to all 64, which is a NaN.
				a.SARQ(operand.U8(63), bits)
				a.ORQ(bits, a.resultAddr(0))
			}
		},
	}
}

// addSquare rounds the square before it adds it, as kernel.Lanes requires.
func (a *asm) addSquare(v, sum reg.VecVirtual) {
	square := a.vec()
	a.VMULPD(v, v, square)
	a.VADDPD(square, sum, sum)
}
