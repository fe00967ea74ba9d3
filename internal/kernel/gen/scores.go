package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["scores"] = []routine{
		scoreRoutine("cosines", func(a *asm, v, own, other, limit reg.VecVirtual) {
			a.VMULPD(own, other, other)
			a.VMULPD(other, v, v)
			a.VMULPD(v, v, other)
			spoilIfAbove(a, v, other, limit)
		}),
		scoreRoutine("jaccards", func(a *asm, v, own, other, limit reg.VecVirtual) {
			a.VADDPD(own, other, other)
			a.VSUBPD(v, other, other)
			a.VDIVPD(other, v, v)
			spoilIfAbove(a, v, v, limit)
		}),
		scoreRoutine("distances", func(a *asm, v, own, other, limit reg.VecVirtual) {
			a.VADDPD(own, other, other)
			a.VADDPD(v, v, v)
			a.VSUBPD(v, other, v)
			a.VMULPD(limit, other, other)
			spoilIfAbove(a, v, other, v)
			a.VSQRTPD(v, v)
			a.VSUBPD(v, a.zeros(1)[0], v)
		}),
		{name: "ratios", signature: "func(x, y []float64, start float64) (least, most, lowest, total float64)", targets: floatTargets, body: ratios},
	}
}

// ratios relies on the minimum and the maximum keeping their first operand here if
// the other is NaN.
func ratios(a *asm) {
	x, y := array{a.base("x"), 8}, array{a.base("y"), 8}
	least, rest := a.broadcast("start"), a.zeros(4)
	most, lowest, total, zero := rest[0], rest[1], rest[2], rest[3]
	a.stream(a.length("x"), []array{x, y}, func(p part) {
		u, v, t := p.load(x), p.load(y), a.vec()
		a.VMINPD(u, v, t)
		a.VMINPD(t, lowest, lowest)
		a.VADDPD(u, v, t)
		a.VADDPD(t, total, total)
		a.VADDPD(zero, v, v) // -0 would give -Inf
		a.VDIVPD(v, u, u)
		a.VMINPD(least, u, least)
		a.VMAXPD(most, u, most)
	})
	for i, op := range []func(...operand.Op){a.VMINPD, a.VMAXPD, a.VMINPD, a.VADDPD} {
		a.VMOVSD(a.foldPD(op, []reg.VecVirtual{[]reg.VecVirtual{least, most, lowest, total}[i]}), a.resultAddr(i))
	}
}

// scoreRoutine rewrites each overlap v, given its two rows' factors.
func scoreRoutine(name string, body func(a *asm, v, own, other, limit reg.VecVirtual)) routine {
	return routine{name: name, signature: "func(dst []float64, own float64, others []float64, limit float64)", targets: floatTargets, body: func(a *asm) {
		dst, others := array{a.base("dst"), 8}, array{a.base("others"), 8}
		own, limit := a.broadcast("own"), a.broadcast("limit")
		a.stream(a.length("dst"), []array{dst, others}, func(p part) {
			v := p.load(dst)
			body(a, v, own, p.load(others), limit)
			p.store(v, dst)
		})
	}}
}

// spoilIfAbove makes v NaN in the lanes where x > limit.
func spoilIfAbove(a *asm, v, x, limit reg.VecVirtual) {
	const greater = operand.U8(0x1e)
	ones := a.vec()
	if a.wide() {
		k := a.K()
		a.VCMPPD(greater, limit, x, k)
		a.VPMOVM2Q(k, ones)
	} else {
		a.VCMPPD(greater, limit, x, ones)
	}
	a.VORPD(ones, v, v)
}
