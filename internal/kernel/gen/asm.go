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
	avx2       = target{"AVX2", "avx2", 32}
	avx512     = target{"AVX512", "avx512", 64}
	avx512VNNI = target{"AVX512", "avx512VNNI", 64}

	// floatTargets are those of most routines.
	floatTargets = []target{avx512, avx2}
)

// Predicates of VCMPPD and VCMPPS, which test their second operand against the first. A NaN passes
// only cmpNotLess.
const (
	cmpLess    = operand.U8(0x11)
	cmpNotLess = operand.U8(0x15)
	cmpAtLeast = operand.U8(0x1d)
	cmpGreater = operand.U8(0x1e)
)

// asm is avo's builder with helpers that hide the vector width.
type asm struct {
	*build.Context
	target
	*statics
	labels int // how many have been made
}

// statics holds the constant tables of one assembly file.
type statics struct{ tables map[string]operand.Mem }

// table returns a read-only table of 32-bit words, emitting it on first use.
func (a *asm) table(name string, words ...uint32) operand.Mem {
	if m, ok := a.tables[name]; ok {
		return m
	}
	m := a.StaticGlobal(name)
	a.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, w := range words {
		a.AppendDatum(operand.U32(w))
	}
	if a.tables == nil {
		a.tables = map[string]operand.Mem{}
	}
	a.tables[name] = m
	return m
}

// wide reports whether the target is AVX-512, which also has opmasks and 32 registers.
func (a *asm) wide() bool { return a.width == 64 }

// vec returns a new full-width register.
func (a *asm) vec() reg.VecVirtual {
	if a.wide() {
		return a.ZMM()
	}
	return a.YMM()
}

// zeros returns n new registers, cleared.
func (a *asm) zeros(n int) []reg.VecVirtual {
	regs := make([]reg.VecVirtual, n)
	for i := range regs {
		regs[i] = a.vec()
		a.VXORPD(regs[i], regs[i], regs[i])
	}
	return regs
}

// base loads the address of a slice parameter's first element.
func (a *asm) base(name string) reg.Register { return a.Load(a.Param(name).Base(), a.GP64()) }

// length loads a slice parameter's length.
func (a *asm) length(name string) reg.Register { return a.Load(a.Param(name).Len(), a.GP64()) }

// word loads an int or pointer parameter.
func (a *asm) word(name string) reg.Register { return a.Load(a.Param(name), a.GP64()) }

// broadcast loads a float64 parameter into every lane.
func (a *asm) broadcast(name string) reg.VecVirtual {
	v := a.vec()
	a.VBROADCASTSD(a.paramAddr(name), v)
	return v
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

// at returns the memory at a byte offset from a pointer.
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
	a.CMPQ(n, imm(step))
	a.JL(done)
	a.mark(loop)
	body()
	a.SUBQ(imm(step), n)
	a.CMPQ(n, imm(step))
	a.JGE(loop)
	a.mark(done)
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

// broadcastRow loads the next four bytes of row r into every lane. An address can add the stride
// once or twice, so each pointer in triples serves three rows.
func (a *asm) broadcastRow(triples []reg.Register, stride reg.Register, r int) reg.VecVirtual {
	from := at(triples[r/3], 0)
	if r%3 > 0 {
		from = from.Idx(stride, uint8(r%3))
	}
	row := a.vec()
	a.VPBROADCASTD(from, row)
	return row
}

// foldPD reduces the 64-bit lanes of regs by halves, leaving the result in the low lane of the
// register that it returns. Their number is a power of two, and it overwrites them. For a given
// number of lanes, the order of the operations is the same at every width.
func (a *asm) foldPD(op func(...operand.Op), regs []reg.VecVirtual) reg.Register {
	for half := len(regs) / 2; half > 0; half /= 2 {
		for i := range half {
			op(regs[i+half], regs[i], regs[i])
		}
	}
	// Then the halves of the one register that is left.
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
