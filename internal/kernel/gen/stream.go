package main

// A stream is the loop of an element-wise routine. The routine says what to do with one vector, and
// gets a loop over whole steps and a last, masked step for the elements that are left.

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// stepLanes is the number of elements in one step of a stream, at every vector width: kernel.Lanes.
// So element j always meets lane j mod stepLanes, and sums have the same bits on every processor.
const stepLanes = 16

// array is a pointer that a stream advances, and the bytes in each element.
type array struct {
	ptr  reg.Register
	size int // 8 or 4 for load, and 8 for store; any other goes through addr
}

// float64s loads a []float64 parameter for a stream.
func (a *asm) float64s(name string) array { return array{a.base(name), 8} }

// part is one vector of float64 lanes within a step. In the last step it is
// masked: lanes past the end load as zero and are not stored.
type part struct {
	a     *asm
	index int          // which vector of the step
	masks reg.Register // in the last step, the address of its 32-bit lane masks; otherwise nil
}

// parts returns the number of vectors in a step.
func (a *asm) parts() int { return stepLanes / a.lanes64() }

// stream calls body for each vector of n elements of the arrays, in steps of
// stepLanes elements. It overwrites n and the pointers.
func (a *asm) stream(n reg.Register, arrays []array, body func(p part)) {
	step := func(masks reg.Register) {
		for i := range a.parts() {
			body(part{a, i, masks})
		}
	}
	a.while(n, stepLanes, func() {
		step(nil)
		for _, x := range arrays {
			a.ADDQ(imm(stepLanes*x.size), x.ptr)
		}
	})
	done := a.label("done")
	// tailMasks wants the remainder negated, which also tells whether there is any.
	a.NEGQ(n)
	a.JZ(done)
	step(a.tailMasks(n))
	a.mark(done)
}

// fetchLaterRows keeps a pass over short rows of x supplied. They are read by masked
// loads alone, which some processors' own prefetchers do not follow.
func (a *asm) fetchLaterRows(x array) {
	const ahead = 2048 // bytes; tune it on the case lstsq/narrow of internal/compare
	prefetchLines(a.PREFETCHT0, at(x.ptr, ahead), stepLanes*x.size)
}

// tailMasks returns the address of the masks of a step with n elements, given −n. The table has
// stepLanes words of ones and then as many of zeros, so the window that starts n places before the
// zeros has n ones.
func (a *asm) tailMasks(negated reg.Register) reg.Register {
	ones := slices.Repeat([]uint32{^uint32(0)}, stepLanes)
	masks := a.GP64()
	a.LEAQ(a.table("tailMasks", append(ones, make([]uint32, stepLanes)...)...), masks)
	a.LEAQ(at(masks, 4*stepLanes).Idx(negated, 4), masks)
	return masks
}

// addr returns where the part lies in an array.
func (p part) addr(x array) operand.Mem { return at(x.ptr, p.index*p.a.lanes64()*x.size) }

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
		a.VPMOVD2M(v.AsY(), k) // a bit from the top of each word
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
		a.VCVTPS2PD_Z(p.addr(x), mask, v) // _Z zeroes the lanes that the mask leaves out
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

// store writes float64 elements, and in the last step nothing past the end.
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
