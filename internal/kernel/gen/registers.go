package main

// These helpers return new virtual registers with something in them. A suffix is that of the
// instruction: PS and SS are for float32, PD and SD for float64, and D for 32-bit integers. A plain
// load does not look at its bits, so loadPS serves for integers too.

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// vec returns a new full-width register, with no particular contents.
func (a *asm) vec() reg.VecVirtual {
	if a.wide() {
		return a.ZMM()
	}
	return a.YMM()
}

// lowHalf returns the part of a register that holds a 32-bit word for each float64 lane.
func (a *asm) lowHalf(v reg.VecVirtual) reg.Register {
	if a.wide() {
		return v.AsY()
	}
	return v.AsX()
}

// zero returns a new register, cleared.
func (a *asm) zero() reg.VecVirtual {
	v := a.vec()
	a.VXORPD(v, v, v)
	return v
}

// zeros returns n new registers, cleared.
func (a *asm) zeros(n int) []reg.VecVirtual {
	regs := make([]reg.VecVirtual, n)
	for i := range regs {
		regs[i] = a.zero()
	}
	return regs
}

// filled returns a new register that an instruction has filled from memory.
func (a *asm) filled(op instruction, from operand.Mem) reg.VecVirtual {
	v := a.vec()
	op(from, v)
	return v
}

// loadPS and loadPD load a whole vector, which need not be aligned.
func (a *asm) loadPS(from operand.Mem) reg.VecVirtual { return a.filled(a.VMOVUPS, from) }
func (a *asm) loadPD(from operand.Mem) reg.VecVirtual { return a.filled(a.VMOVUPD, from) }

// loadRun loads n vectors of float64 that lie one after another.
func (a *asm) loadRun(from operand.Mem, n int) []reg.VecVirtual {
	regs := make([]reg.VecVirtual, n)
	for i := range regs {
		regs[i] = a.loadPD(from.Offset(i * a.width))
	}
	return regs
}

// storeRun is the reverse of loadRun.
func (a *asm) storeRun(regs []reg.VecVirtual, to operand.Mem) {
	for i, v := range regs {
		a.VMOVUPD(v, to.Offset(i*a.width))
	}
}

// broadcastSS, broadcastSD and broadcastD load one value into every lane.
func (a *asm) broadcastSS(from operand.Mem) reg.VecVirtual { return a.filled(a.VBROADCASTSS, from) }
func (a *asm) broadcastSD(from operand.Mem) reg.VecVirtual { return a.filled(a.VBROADCASTSD, from) }
func (a *asm) broadcastD(from operand.Mem) reg.VecVirtual  { return a.filled(a.VPBROADCASTD, from) }

// broadcastParam loads a 64-bit parameter, float or integer, into every lane.
func (a *asm) broadcastParam(name string) reg.VecVirtual { return a.broadcastSD(a.paramAddr(name)) }

// broadcastConstant puts c in every 64-bit lane. No vector instruction takes such an immediate,
// so it goes through a general register.
func (a *asm) broadcastConstant(c uint64) reg.VecVirtual {
	scalar := a.GP64()
	v := a.vec()
	a.MOVQ(operand.U64(c), scalar)
	a.VMOVQ(scalar, v.AsX())
	a.VPBROADCASTQ(v.AsX(), v)
	return v
}

// broadcastRow loads the next four bytes of row r into every lane. An address can add the stride
// once or twice, so each pointer in triples serves three rows.
func (a *asm) broadcastRow(triples []reg.Register, stride reg.Register, r int) reg.VecVirtual {
	from := at(triples[r/3], 0)
	if r%3 > 0 {
		from = from.Idx(stride, uint8(r%3))
	}
	return a.broadcastD(from)
}

// base loads the address of a slice parameter's first element. Like length and word, it emits a
// load at each call, so calling it inside a loop starts again from the parameter, and holds no
// register meanwhile.
func (a *asm) base(name string) reg.Register { return a.Load(a.Param(name).Base(), a.GP64()) }

// length loads a slice parameter's length.
func (a *asm) length(name string) reg.Register { return a.Load(a.Param(name).Len(), a.GP64()) }

// word loads an int or pointer parameter.
func (a *asm) word(name string) reg.Register { return a.Load(a.Param(name), a.GP64()) }

// toBytes turns each count of float64 values into bytes, in place.
func (a *asm) toBytes(counts ...reg.Register) {
	for _, count := range counts {
		a.SHLQ(operand.U8(3), count)
	}
}

// byteCount loads a parameter that counts float64 values, in bytes.
func (a *asm) byteCount(name string) reg.Register {
	count := a.word(name)
	a.toBytes(count)
	return count
}

// counter returns a general register that holds 0. It changes the flags.
func (a *asm) counter() reg.GPVirtual {
	r := a.GP64()
	a.XORQ(r, r)
	return r
}

// copyOf returns a general register with r's value, for a loop to use up.
func (a *asm) copyOf(r reg.Register) reg.GPVirtual {
	duplicate := a.GP64()
	a.MOVQ(r, duplicate)
	return duplicate
}
