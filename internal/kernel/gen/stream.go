package main

// A stream is the loop of an element-wise routine. The routine says what to do with one vector, and
// gets a loop over whole steps and a last, masked step for the elements that are left.

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// block is the number of float64 values in one step of a stream: kernel.Lanes.
const block = 16

// array is a pointer that a stream advances, and the bytes in each element.
type array struct {
	ptr  reg.Register
	size int // 8 or 4 for load, and 8 for store; any other goes through addr
}

// part is one vector of float64 lanes within a step. In the last step it is
// masked: lanes past the end load as zero and are not stored.
type part struct {
	a     *asm
	index int          // which vector of the step
	masks reg.Register // in the last step, the address of its 32-bit lane masks
}

// parts returns the number of vectors in a step.
func (a *asm) parts() int { return block * 8 / a.width }

// stream calls body for each vector of n elements of the arrays, in steps of
// block elements. It overwrites n and the pointers.
func (a *asm) stream(n reg.Register, arrays []array, body func(p part)) {
	step := func(masks reg.Register) {
		for i := range a.parts() {
			body(part{a, i, masks})
		}
	}
	a.while(n, block, func() {
		step(nil)
		for _, x := range arrays {
			a.ADDQ(imm(block*x.size), x.ptr)
		}
	})
	done := a.label("done")
	a.NEGQ(n)
	a.JZ(done)
	step(a.tailMasks(n))
	a.mark(done)
}

// fetchLaterRows keeps a pass over short rows of x supplied. They are read by masked
// loads alone, which some processors' own prefetchers do not follow.
func (a *asm) fetchLaterRows(x array) {
	const ahead = 2048 // bytes; tune it on the case lstsq/narrow of internal/compare
	for offset := 0; offset < block*x.size; offset += 64 {
		a.PREFETCHT0(at(x.ptr, ahead+offset))
	}
}

// tailMasks returns the address of the masks of a step with −negated elements. The table has
// block ones and then block zeros, so the window that starts n places before the zeros has n ones.
func (a *asm) tailMasks(negated reg.Register) reg.Register {
	ones := slices.Repeat([]uint32{^uint32(0)}, block)
	masks := a.GP64()
	a.LEAQ(a.table("tailMasks", append(ones, make([]uint32, block)...)...), masks)
	a.LEAQ(operand.Mem{Base: masks, Index: negated, Scale: 4, Disp: 4 * block}, masks)
	return masks
}

// addr returns where the part lies in an array.
func (p part) addr(x array) operand.Mem { return at(x.ptr, p.index*p.a.width/8*x.size) }

// mask returns the part's mask for elements of the given size: an opmask under
// AVX-512, a vector under AVX2.
func (p part) mask(size int) reg.Register {
	a := p.a
	words := p.addr(array{p.masks, 4})
	v := a.vec()
	switch {
	case a.wide():
		k := a.K()
		a.VMOVDQU(words, v.AsY())
		a.VPMOVD2M(v.AsY(), k)
		return k
	case size == 4:
		a.VMOVDQU(words, v.AsX())
		return v.AsX()
	default:
		a.VPMOVSXDQ(words, v) // 32-bit masks become 64-bit ones
		return v
	}
}

// load reads float64 or float32 elements as float64.
func (p part) load(x array) reg.VecVirtual {
	if p.masks != nil {
		return p.loadMasked(x, p.mask(x.size))
	}
	v := p.a.vec()
	if x.size == 4 {
		p.a.VCVTPS2PD(p.addr(x), v)
	} else {
		p.a.VMOVUPD(p.addr(x), v)
	}
	return v
}

// loadMasked is load with the other lanes zero. It does not touch their memory.
func (p part) loadMasked(x array, mask reg.Register) reg.VecVirtual {
	a, v := p.a, p.a.vec()
	switch {
	case a.wide() && x.size == 4:
		a.VCVTPS2PD_Z(p.addr(x), mask, v)
	case a.wide():
		a.VMOVUPD_Z(p.addr(x), mask, v)
	case x.size == 4:
		a.VMASKMOVPS(p.addr(x), mask, v.AsX())
		a.VCVTPS2PD(v.AsX(), v)
	default:
		a.VMASKMOVPD(p.addr(x), mask, v)
	}
	return v
}

// store writes float64 elements.
func (p part) store(v reg.VecVirtual, x array) {
	a := p.a
	switch {
	case p.masks == nil:
		a.VMOVUPD(v, p.addr(x))
	case a.wide():
		a.VMOVUPD(v, p.mask(8), p.addr(x))
	default:
		a.VMASKMOVPD(v, p.mask(8), p.addr(x))
	}
}
