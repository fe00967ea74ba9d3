package main

// This is the innermost loop of every dense matrix product. The sums of a tile of c stay in
// registers for the whole depth. A step loads one row of b and broadcasts one column of a, and each
// pair of those makes a multiply-add. So the larger the tile, the fewer loads each of them costs.

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["product"] = []routine{{
		name: "productTile",
		signature: "func(c, a, b, fetch []float64, rows, cols, depth, " +
			"cStride, aRow, aStep, bStride, fetchStep int, sign float64, add bool)",
		targets: plainTargets,
		neon:    true,
		body:    productTile,
	}}
}

// productTile sets a tile of c to sign·a·b, or adds that to it. Entry (i, k) of a is at i·aRow +
// k·aStep, so a may be a transpose.
//
// It branches to a version for each height and number of vectors. The largest fills the registers:
// 8 × 24 under AVX-512 and 6 × 8 under AVX2.
func productTile(a *asm) {
	heights := []int{6, 4, 1} // kernel.Product.Run cuts the rows into these
	vectors := 2              // in a row of the widest tile
	if a.wide() {
		heights = []int{8, 4, 1}
		vectors = 3
	}
	done := a.label("done")
	for _, height := range heights {
		lower := a.label("lower")
		a.CMPQ(a.paramAddr("rows"), imm(height))
		a.JL(lower)
		for n := vectors; n > 0; n-- {
			narrower := a.label("narrower")
			// n vectors are needed if the columns do not fit in one fewer.
			a.CMPQ(a.paramAddr("cols"), imm((n-1)*a.lanes64()))
			a.JLE(narrower)
			t := floatTile{a, make([][]reg.VecVirtual, height)}
			for i := range t.sums {
				t.sums[i] = a.zeros(n)
			}
			t.prefetchResult()
			t.accumulate()
			t.finish(done)
			a.mark(narrower)
		}
		a.mark(lower)
	}
	a.mark(done)
}

// floatTile is a block of sums held in registers, by row and vector.
type floatTile struct {
	*asm
	sums [][]reg.VecVirtual
}

// prefetchResult starts to load c, which has then arrived when the sums are done.
func (t floatTile) prefetchResult() {
	c := t.base("c")
	stride := t.byteCount("cStride")
	for _, row := range t.sums {
		size := len(row) * t.width
		prefetchLines(t.PREFETCHT0, at(c, 0), size)
		t.PREFETCHT0(at(c, size-8)) // a row that is not aligned reaches into one more line
		t.ADDQ(stride, c)
	}
}

// accumulate adds one outer product for each step of the depth: a row of b, in vectors, times
// each broadcast entry of a column of a.
func (t floatTile) accumulate() {
	upper := t.base("a")
	aRow, aStep := t.byteCount("aRow"), t.byteCount("aStep")
	b := t.base("b")
	bStride := t.byteCount("bStride")
	fetch := t.base("fetch")
	fetchStep := t.byteCount("fetchStep")
	// Two pointers reach eight rows of a, each with 0, 1, 2 or 3 times the row step.
	lower, aRow3 := t.GP64(), t.GP64()
	t.LEAQ(at(upper, 0).Idx(aRow, 4), lower)
	t.LEAQ(at(aRow, 0).Idx(aRow, 2), aRow3)
	// entry returns where row i of a has its value for this step.
	entry := func(i int) operand.Mem {
		base := []reg.Register{upper, lower}[i/4]
		return []operand.Mem{
			{Base: base},
			{Base: base, Index: aRow, Scale: 1},
			{Base: base, Index: aRow, Scale: 2},
			{Base: base, Index: aRow3, Scale: 1},
		}[i%4]
	}
	step := func() {
		right := t.loadRun(at(b, 0), len(t.sums[0])) // may reach into the padding of b
		for i, row := range t.sums {
			left := t.broadcastSD(entry(i))
			for j, sum := range row {
				t.VFMADD231PD(right[j], left, sum)
			}
		}
		t.ADDQ(bStride, b)
		t.ADDQ(aStep, upper)
		if len(t.sums) > 4 {
			t.ADDQ(aStep, lower)
		}
	}
	depth := t.word("depth")
	// Two steps share one prefetch of the caller's memory. An odd last step has none.
	t.while(depth, 2, func() {
		t.PREFETCHT1(at(fetch, 0))
		t.ADDQ(fetchStep, fetch)
		step()
		step()
	})
	t.while(depth, 1, step)
}

// finish writes the sums out and jumps to done. Masked stores are slow on some
// processors, so a tile of whole vectors avoids them.
func (t floatTile) finish(done operand.LabelRef) {
	ragged := t.label("ragged")
	missing := t.GP64() // the lanes of the last vector that lie past the tile's columns
	t.MOVQ(imm(len(t.sums[0])*t.lanes64()), missing)
	t.SUBQ(t.paramAddr("cols"), missing)
	t.JNZ(ragged)
	t.write(nil)
	t.JMP(done)

	t.mark(ragged)
	masks := t.GP64()
	// A window on eight ones and eight zeros, moved on by the missing columns, is the mask.
	window := append(slices.Repeat([]uint32{^uint32(0)}, 8), make([]uint32, 8)...)
	t.LEAQ(t.table("productMasks", window...), masks)
	whole := 4 * (8 - t.lanes64()) // the offset of the window that has only ones
	t.LEAQ(at(masks, whole).Idx(missing, 4), masks)
	t.write(masks)
	t.JMP(done)
}

// write stores sign·sums, added to c if asked. masks, if not nil, applies to the
// last vector of each row.
func (t floatTile) write(masks reg.Register) {
	c := t.base("c")
	stride := t.byteCount("cStride")
	sign := t.broadcastParam("sign")
	out := array{c, 8}
	// each stores every vector of sums once combine has changed it, and moves c along with it.
	each := func(combine func(p part, sum reg.VecVirtual)) {
		for _, row := range t.sums {
			for j, sum := range row {
				p := part{a: t.asm}
				if j == len(row)-1 {
					p.masks = masks
				}
				combine(p, sum)
				p.store(sum, out)
				if j < len(row)-1 {
					t.ADDQ(imm(t.width), c)
				}
			}
			// Back to the row's start, and down to the next.
			t.LEAQ(at(c, (1-len(row))*t.width).Idx(stride, 1), c)
		}
	}
	set, done := t.label("set"), t.label("written")
	t.CMPB(t.paramAddr("add"), operand.U8(0))
	t.JE(set)
	each(func(p part, sum reg.VecVirtual) { t.VFMADD213PD(p.load(out), sign, sum) })
	t.JMP(done)
	t.mark(set)
	each(func(_ part, sum reg.VecVirtual) { t.VMULPD(sum, sign, sum) })
	t.mark(done)
}
