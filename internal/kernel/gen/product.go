package main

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
		targets: floatTargets,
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
	heights := []int{6, 4, 1}
	vectors := 2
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
			a.CMPQ(a.paramAddr("cols"), imm((n-1)*a.width/8))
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

// bytes loads a parameter that counts float64 values, in bytes.
func (t floatTile) bytes(name string) reg.Register {
	r := t.word(name)
	t.SHLQ(operand.U8(3), r)
	return r
}

// prefetchResult starts to load c, which has then arrived when the sums are done.
func (t floatTile) prefetchResult() {
	c := t.base("c")
	stride := t.bytes("cStride")
	for _, row := range t.sums {
		size := len(row) * t.width
		for offset := 0; offset < size; offset += 64 {
			t.PREFETCHT0(at(c, offset))
		}
		t.PREFETCHT0(at(c, size-8)) // a row that is not aligned reaches into one more line
		t.ADDQ(stride, c)
	}
}

// accumulate adds one outer product for each step of the depth: a row of b, in vectors, times
// each broadcast entry of a column of a.
func (t floatTile) accumulate() {
	upper := t.base("a")
	aRow, aStep := t.bytes("aRow"), t.bytes("aStep")
	b := t.base("b")
	bStride := t.bytes("bStride")
	fetch := t.base("fetch")
	fetchStep := t.bytes("fetchStep")
	// Two pointers reach eight rows of a, each with 0, 1, 2 or 3 times the row step.
	lower, aRow3 := t.GP64(), t.GP64()
	t.LEAQ(operand.Mem{Base: upper, Index: aRow, Scale: 4}, lower)
	t.LEAQ(operand.Mem{Base: aRow, Index: aRow, Scale: 2}, aRow3)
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
		right := make([]reg.VecVirtual, len(t.sums[0]))
		for j := range right {
			right[j] = t.vec()
			t.VMOVUPD(at(b, j*t.width), right[j])
		}
		for i, row := range t.sums {
			left := t.vec()
			t.VBROADCASTSD(entry(i), left)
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
	t.MOVQ(imm(len(t.sums[0])*t.width/8), missing)
	t.SUBQ(t.paramAddr("cols"), missing)
	t.JNZ(ragged)
	t.write(nil)
	t.JMP(done)

	t.mark(ragged)
	masks := t.GP64()
	// A window on eight ones and eight zeros, moved on by the missing columns, is the mask.
	window := append(slices.Repeat([]uint32{^uint32(0)}, 8), make([]uint32, 8)...)
	t.LEAQ(t.table("productMasks", window...), masks)
	t.LEAQ(operand.Mem{Base: masks, Index: missing, Scale: 4, Disp: 32 - t.width/2}, masks)
	t.write(masks)
	t.JMP(done)
}

// write stores sign·sums, added to c if asked. masks, if not nil, applies to the
// last vector of each row.
func (t floatTile) write(masks reg.Register) {
	c := t.base("c")
	stride := t.bytes("cStride")
	sign := t.broadcast("sign")
	// each stores every vector of sums once combine has changed it, and moves c along with it.
	each := func(combine func(p part, at array, sum reg.VecVirtual)) {
		for _, row := range t.sums {
			for j, sum := range row {
				p := part{a: t.asm}
				if j == len(row)-1 {
					p.masks = masks
				}
				combine(p, array{c, 8}, sum)
				p.store(sum, array{c, 8})
				if j < len(row)-1 {
					t.ADDQ(imm(t.width), c)
				}
			}
			t.LEAQ(operand.Mem{Base: c, Index: stride, Scale: 1, Disp: (1 - len(row)) * t.width}, c)
		}
	}
	set, done := t.label("set"), t.label("written")
	t.CMPB(t.paramAddr("add"), operand.U8(0))
	t.JE(set)
	each(func(p part, at array, sum reg.VecVirtual) { t.VFMADD213PD(p.load(at), sign, sum) })
	t.JMP(done)
	t.mark(set)
	each(func(_ part, _ array, sum reg.VecVirtual) { t.VMULPD(sum, sign, sum) })
	t.mark(done)
}
