package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// target is an instruction set to assemble a routine for.
type target struct {
	suffix string // of the function's name
	level  string // the constant in package kernel that it needs
	width  int    // bytes in a vector
}

var (
	avx2       = target{suffix: "AVX2", level: "avx2", width: 32}
	avx512     = target{suffix: "AVX512", level: "avx512", width: 64}
	avx512VNNI = target{suffix: "AVX512", level: "avx512VNNI", width: 64}

	// plainTargets are those of most routines.
	plainTargets = []target{avx512, avx2}

	// vnniTargets are for sums of integer products. VNNI multiplies four bytes (VPDPBUSD) or two
	// 16-bit values (VPDPWSSD) in each 32-bit lane and adds them to it, in one instruction. AVX-512
	// without it takes the AVX2 version.
	vnniTargets = []target{avx512VNNI, avx2}
)

// cacheLine is the bytes that one prefetch brings.
const cacheLine = 64

// instruction is a method of avo's builder, such as a.VADDPD, as an argument.
type instruction = func(...operand.Op)

// Predicates of VCMPPD and VCMPPS, which test their second operand against the first. A NaN passes
// only cmpNotLess.
const (
	cmpLess    = operand.U8(0x11)
	cmpNotLess = operand.U8(0x15)
	cmpAtLeast = operand.U8(0x1d)
	cmpGreater = operand.U8(0x1e)
)

// cmpIntAtLeast is the predicate of VPCMPW for ≥.
const cmpIntAtLeast = operand.U8(5)

// unpackQuarters makes VPERMQ swap the two middle quarters of a 256-bit vector. A pack instruction
// works within 128-bit halves, and so leaves those two in the wrong order.
const unpackQuarters = operand.U8(0b11_01_10_00)

// asm is avo's builder with helpers that hide the vector width.
type asm struct {
	*build.Context
	target
	tables map[string]operand.Mem // the constants so far, shared by the functions of one file
	labels int                    // how many have been made
}

// table returns a read-only table of 32-bit words, emitting it on first use. A 64-bit entry is two
// words, the low one first.
func (a *asm) table(name string, words ...uint32) operand.Mem {
	if m, ok := a.tables[name]; ok {
		return m
	}
	m := a.StaticGlobal(name)
	a.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, w := range words {
		a.AppendDatum(operand.U32(w))
	}
	a.tables[name] = m
	return m
}

// wide reports whether the target is AVX-512, which also has opmasks and 32 registers.
func (a *asm) wide() bool { return a.width == 64 }

// lanes64 returns the number of 64-bit lanes in a vector.
func (a *asm) lanes64() int { return a.width / 8 }

// halfTheRegisters returns how many vectors of sums a routine can hold with room to spare.
func (a *asm) halfTheRegisters() int {
	if a.wide() {
		return 16
	}
	return 8
}

// repeated returns a table with the same 32-bit word in every lane.
func (a *asm) repeated(name string, word uint32) operand.Mem {
	return a.table(name, slices.Repeat([]uint32{word}, 16)...)
}

// paramAddr returns where a scalar parameter lies on the stack.
func (a *asm) paramAddr(name string) operand.Mem { return address(a.Param(name)) }

// resultAddr returns where a result goes. avo's Store would write a float with
// an SSE instruction, which stalls some processors before VZEROUPPER.
func (a *asm) resultAddr(i int) operand.Mem { return address(a.ReturnIndex(i)) }

// address returns where a part of the signature lies on the stack.
func address(c gotypes.Component) operand.Mem {
	b, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return b.Addr
}

// at returns the memory at a byte offset from a pointer. at(p, 8).Idx(i, 4) is at p + 8 + 4·i.
func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

// imm returns an immediate operand.
func imm(n int) operand.Constant { return operand.I32(n) }

// label returns a label that is unique within the function.
func (a *asm) label(name string) operand.LabelRef {
	a.labels++
	return operand.LabelRef(fmt.Sprintf("%s%d", name, a.labels))
}

// mark places a label.
func (a *asm) mark(l operand.LabelRef) { a.Label(string(l)) }

// while runs body and takes step from n for as long as n is at least step. That leaves the
// remainder in n. body is called once, to emit the loop's code.
func (a *asm) while(n reg.Register, step int, body func()) {
	loop, done := a.label("loop"), a.label("done")
	// The test stands twice, so that a pass takes one branch.
	a.CMPQ(n, imm(step))
	a.JL(done)
	a.mark(loop)
	body()
	a.SUBQ(imm(step), n)
	a.CMPQ(n, imm(step))
	a.JGE(loop)
	a.mark(done)
}

// switchOnCols emits body once for each multiple of 8 up to maxCols, and branches to the version
// that the parameter cols names. Registers cannot be indexed at run time, so a routine that holds
// a row in them needs a version for each width. Any other width does nothing.
func (a *asm) switchOnCols(maxCols int, body func(cols int)) {
	done := a.label("done")
	for cols := 8; cols <= maxCols; cols += 8 {
		wider := a.label("wider")
		a.CMPQ(a.paramAddr("cols"), imm(cols))
		a.JNE(wider)
		body(cols)
		a.JMP(done)
		a.mark(wider)
	}
	a.mark(done)
}

// prefetchLines asks for size bytes, a cache line at a time. op is PREFETCHT0, for the first-level
// cache, or PREFETCHT1, for the second. A prefetch never faults, so the bytes need not exist.
func prefetchLines(op func(operand.Op), from operand.Mem, size int) {
	for offset := 0; offset < size; offset += cacheLine {
		op(from.Offset(offset))
	}
}

// foldHalves combines the second half of regs into the first, again and again, until keep are left.
// Their number is keep times a power of two.
func foldHalves(op instruction, regs []reg.VecVirtual, keep int) {
	for half := len(regs) / 2; half >= keep; half /= 2 {
		for i := range half {
			op(regs[i+half], regs[i], regs[i])
		}
	}
}

// addPairProducts adds to each 32-bit lane of sum the two products of x's and y's 16-bit values in
// that lane. Under AVX-512 it needs VNNI.
func (a *asm) addPairProducts(x operand.Op, y, sum reg.VecVirtual) {
	if a.wide() {
		a.VPDPWSSD(x, y, sum)
		return
	}
	products := a.vec()
	a.VPMADDWD(x, y, products)
	a.VPADDD(products, sum, sum)
}

// maskAtLeast sets a bit of mask for each float64 lane where v ≥ threshold. It may overwrite v.
func (a *asm) maskAtLeast(v, threshold reg.VecVirtual, mask reg.Register) {
	if a.wide() {
		k := a.K()
		a.VCMPPD(cmpAtLeast, threshold, v, k)
		a.KMOVB(k, mask)
		return
	}
	a.VCMPPD(cmpAtLeast, threshold, v, v)
	a.VMOVMSKPD(v, mask)
}

// storeComparison tests each float32 lane of v against threshold, and stores a bit for each: two
// bytes under AVX-512, one under AVX2. It also returns those bits. It may overwrite v.
func (a *asm) storeComparison(
	predicate operand.U8, v reg.VecVirtual, threshold operand.Op, to operand.Mem,
) reg.Register {
	bits := a.GP32()
	if a.wide() {
		k := a.K()
		a.VCMPPS(predicate, threshold, v, k)
		a.KMOVW(k, bits)
		a.MOVW(bits.As16(), to)
	} else {
		a.VCMPPS(predicate, threshold, v, v)
		a.VMOVMSKPS(v, bits)
		a.MOVB(bits.As8(), to)
	}
	return bits
}

// foldPD reduces the 64-bit lanes of regs by halves, leaving the result in the low lane of the
// register that it returns. Their number is a power of two, and it overwrites them. For a given
// number of lanes, the order of the operations is the same at every width.
func (a *asm) foldPD(op instruction, regs []reg.VecVirtual) reg.Register {
	foldHalves(op, regs, 1)
	// Then the halves of the one register that is left: of 256 bits, of 128 and of 64.
	v := regs[0]
	t := a.vec()
	if a.wide() {
		a.VEXTRACTF64X4(operand.U8(1), v, t.AsY())
		op(t.AsY(), v.AsY(), v.AsY())
	}
	a.VEXTRACTF128(operand.U8(1), v.AsY(), t.AsX())
	op(t.AsX(), v.AsX(), v.AsX())
	a.VUNPCKHPD(v.AsX(), v.AsX(), t.AsX())
	op(t.AsX(), v.AsX(), v.AsX())
	return v.AsX()
}
