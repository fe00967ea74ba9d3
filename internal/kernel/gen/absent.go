package main

import "github.com/mmcloughlin/avo/reg"

// planeBytes is kernel.PlaneBytes.
const planeBytes = 64

func init() {
	families["absent"] = []routine{{
		name: "weighAbsent",
		signature: "func(hits *[8]uint64, tile, ahead []byte, terms []uint64, " +
			"starts *[512]uint8, limit int)",
		targets: floatTargets,
		neon:    true,
		body:    weighAbsent,
	}}
}

// weighAbsent holds a vector of byte sums for each bit of a plane's bytes. VPSHUFB gives 0 where
// a byte's top bit is set and the weight elsewhere, and doubling brings the next bit to the top.
func weighAbsent(a *asm) {
	hits, starts := a.word("hits"), a.word("starts")
	tile, ahead := a.base("tile"), a.base("ahead")
	for left := 0; left < planeBytes; left += a.width {
		sums := make([]reg.VecVirtual, 8)
		for bit := range sums {
			sums[bit] = a.vec()
			a.VMOVUPS(at(starts, bit*planeBytes+left), sums[bit])
		}
		terms := a.base("terms")
		a.while(a.length("terms"), 1, func() {
			offset := a.GP64()
			plane, weight := a.vec(), a.vec()
			a.MOVL(at(terms, 0), offset.As32())
			a.VMOVUPS(at(tile, left).Idx(offset, 1), plane)
			if left == 0 {
				a.PREFETCHT0(at(ahead, 0).Idx(offset, 1))
			}
			a.VPBROADCASTD(at(terms, 4), weight)
			for bit := 7; bit >= 0; bit-- {
				added := a.vec()
				a.VPSHUFB(plane, weight, added)
				a.VPADDUSB(added, sums[bit], sums[bit])
				if bit > 0 {
					a.VPADDB(plane, plane, plane)
				}
			}
			a.ADDQ(imm(8), terms)
		})
		limit := a.vec()
		a.VMOVQ(a.word("limit"), limit.AsX())
		a.VPBROADCASTB(limit.AsX(), limit)
		for bit, sum := range sums {
			// A sum is within the limit if it is the lesser of the two.
			lesser := a.vec()
			a.VPMINUB(limit, sum, lesser)
			if a.wide() {
				within := a.K()
				a.VPCMPEQB(lesser, sum, within)
				a.KMOVQ(within, at(hits, 8*bit))
				continue
			}
			within := a.GP32()
			a.VPCMPEQB(lesser, sum, lesser)
			a.VPMOVMSKB(lesser, within)
			a.MOVL(within, at(hits, 8*bit+left/8))
		}
	}
}
