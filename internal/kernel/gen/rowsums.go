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

// overlap is one of the operations of kernel.Op.
type overlap struct {
	name string // in the routines' names
	term term
}

// rowSums describes laneSum for many rows, of values with the given sizes in bytes. The routine's
// name gives those in bits, as in rowDots32x64.
func rowSums(op overlap, xSize, ySize int) routine {
	const signature = "func(dst []float64, x []float%d, y []float%d, cols, xStride, yStride int)"
	return routine{
		name:      fmt.Sprintf("row%s%dx%d", op.name, 8*xSize, 8*ySize),
		signature: fmt.Sprintf(signature, 8*xSize, 8*ySize),
		targets:   plainTargets,
		body: func(a *asm) {
			r := rowLoop{
				asm: a, term: op.term,
				dst: a.base("dst"), remaining: a.length("dst"),
				xStride: a.word("xStride"), yStride: a.word("yStride"),
				x: array{a.base("x"), xSize}, y: array{a.base("y"), ySize},
			}
			// The loops stand one after another, from that for the shortest rows on. The first that
			// applies uses up all the rows, so those after it find none left.
			if a.wide() {
				a.target = avx2 // for the helpers, as four values or fewer need only half a vector
				r.sumShortRows()
				a.target = avx512
			}
			r.sumShortRows()
			r.sumLongRows()
		},
	}
}

// rowLoop holds the registers of a pass over pairs of rows.
type rowLoop struct {
	*asm
	term             term
	dst              reg.Register // where the next sum goes
	remaining        reg.Register // rows
	xStride, yStride reg.Register // in values
	x, y             array        // the current rows
}

// each stores what sum returns, in the low lane of a register, for each remaining pair of rows.
func (r rowLoop) each(sum func() reg.Register) {
	r.while(r.remaining, 1, func() {
		r.fetchLaterRows(r.x)
		r.VMOVSD(sum(), at(r.dst, 0))
		r.ADDQ(imm(8), r.dst)
		r.LEAQ(at(r.x.ptr, 0).Idx(r.xStride, uint8(r.x.size)), r.x.ptr)
		r.LEAQ(at(r.y.ptr, 0).Idx(r.yStride, uint8(r.y.size)), r.y.ptr)
	})
}

// sumShortRows does the rows if each fits in one vector. The other lanes of a step would stay zero,
// so it leaves them out, and it makes the masks once for all the rows.
func (r rowLoop) sumShortRows() {
	longer := r.label("longer")
	cols := r.word("cols")
	r.CMPQ(cols, imm(r.lanes64()))
	r.JG(longer)
	r.NEGQ(cols)
	first := part{a: r.asm, masks: r.tailMasks(cols)}
	zero := r.zero()
	xMask, yMask := first.mask(r.x.size), first.mask(r.y.size)
	r.each(func() reg.Register {
		v := first.loadMasked(r.x, xMask)
		r.term(r.asm, v, first.loadMasked(r.y, yMask))
		r.VADDPD(zero, v, v) // turns −0 into 0, as adding to a lane would
		return r.foldPD(r.VADDPD, []reg.VecVirtual{v})
	})
	r.mark(longer)
}

// sumLongRows does rows of any length, with a stream for each.
func (r rowLoop) sumLongRows() {
	r.each(func() reg.Register {
		sums := r.zeros(r.parts())
		// A stream moves its pointers, so it gets copies.
		x := array{r.copyOf(r.x.ptr), r.x.size}
		y := array{r.copyOf(r.y.ptr), r.y.size}
		r.addTerms(r.term, sums, r.word("cols"), x, y)
		return r.foldPD(r.VADDPD, sums)
	})
}

// pairSums is three laneSums in one pass: the overlap of x and y, and their two sizes. Under the
// least, a negative value makes the overlap NaN: its sign bit survives an OR of all the minima.
func pairSums(op overlap) routine {
	return routine{
		name:      "pair" + op.name,
		signature: "func(x, y []float64) (xy, xx, yy float64)",
		targets:   plainTargets,
		body: func(a *asm) {
			x, y := a.float64s("x"), a.float64s("y")
			xy, xx, yy := a.zeros(a.parts()), a.zeros(a.parts()), a.zeros(a.parts())
			var signs []reg.VecVirtual // the OR of the minima; nil for products
			if op.name == "Mins" {
				signs = a.zeros(1)
			}
			a.stream(a.length("x"), []array{x, y}, func(p part) {
				u, v := p.load(x), p.load(y)
				if signs != nil {
					// The least of a value and itself is the value.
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
				// The shift spreads a sign bit to all 64, and a float64 of all ones is a NaN.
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
