package main

// These routines turn overlaps into scores in place. Where the formula cannot be trusted, as limit
// says, they leave NaN, and the caller scores that pair again.

import "github.com/mmcloughlin/avo/reg"

func init() {
	families["scores"] = []routine{
		// v·own·other
		scoreRoutine("cosines", func(a *asm, v, own, other, limit reg.VecVirtual) {
			a.VMULPD(own, other, other)
			a.VMULPD(other, v, v)
			// The square tests both ends, near 1 and near −1, at once.
			a.VMULPD(v, v, other)
			spoilIfAbove(a, v, other, limit)
		}),
		// v / (own + other − v)
		scoreRoutine("jaccards", func(a *asm, v, own, other, limit reg.VecVirtual) {
			a.VADDPD(own, other, other)
			a.VSUBPD(v, other, other)
			a.VDIVPD(other, v, v)
			spoilIfAbove(a, v, v, limit)
		}),
		// −√(own + other − 2v)
		scoreRoutine("distances", func(a *asm, v, own, other, limit reg.VecVirtual) {
			a.VADDPD(own, other, other)
			a.VADDPD(v, v, v)
			a.VSUBPD(v, other, v)
			// The squared distance has cancelled if it is below limit·(own + other).
			a.VMULPD(limit, other, other)
			spoilIfAbove(a, v, other, v)
			a.VSQRTPD(v, v)
			a.VSUBPD(v, a.zero(), v) // 0 − 0 is 0, where flipping the sign would give −0
		}),
	}
}

// scoreRoutine describes a routine that rewrites each overlap v by body. own and other are the two
// rows' factors: inverse norms for cosines, sums for jaccards and squared norms for distances. body
// may overwrite other, which is loaded anew for each vector.
func scoreRoutine(name string, body func(a *asm, v, own, other, limit reg.VecVirtual)) routine {
	const signature = "func(dst []float64, own float64, others []float64, limit float64)"
	return routine{name: name, signature: signature, targets: plainTargets, body: func(a *asm) {
		dst, others := a.float64s("dst"), a.float64s("others")
		own, limit := a.broadcastParam("own"), a.broadcastParam("limit")
		a.stream(a.length("dst"), []array{dst, others}, func(p part) {
			v := p.load(dst)
			body(a, v, own, p.load(others), limit)
			p.store(v, dst)
		})
	}}
}

// spoilIfAbove makes v NaN, by setting all its bits, in the lanes where x > limit.
func spoilIfAbove(a *asm, v, x, limit reg.VecVirtual) {
	ones := a.vec()
	if a.wide() {
		k := a.K()
		a.VCMPPD(cmpGreater, limit, x, k)
		a.VPMOVM2Q(k, ones)
	} else {
		a.VCMPPD(cmpGreater, limit, x, ones)
	}
	a.VORPD(ones, v, v)
}
