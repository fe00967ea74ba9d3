package main

// A tile holds 512 signatures, bit-sliced: one plane of planeBytes for each of their bits.
// Signature i has bit i/planeBytes of byte i%planeBytes. A term is eight bytes: the offset of a
// plane, and then a weight four times over.

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// planeBytes is kernel.PlaneBytes.
const planeBytes = 64

func init() {
	families["absent"] = []routine{{
		name: "weighAbsent",
		signature: "func(hits *[8]uint64, tile, ahead []byte, terms []uint64, " +
			"starts *[512]uint8, limit int)",
		targets: plainTargets,
		neon:    true,
		body:    weighAbsent,
	}}
}

// weighAbsent marks the signatures whose start, plus the weights of the bits that they lack, is
// within the limit. It takes a vector's worth of each plane's bytes at a time, and holds a vector
// of byte sums for each of those bytes' eight bits.
func weighAbsent(a *asm) {
	hits, starts := a.word("hits"), a.word("starts")
	tile, ahead := a.base("tile"), a.base("ahead")
	for first := 0; first < planeBytes; first += a.width {
		sums := make([]reg.VecVirtual, 8)
		for bit := range sums {
			sums[bit] = a.loadPS(at(starts, bit*planeBytes+first))
		}
		terms := a.base("terms")
		a.while(a.length("terms"), 1, func() {
			offset := a.GP64()
			a.MOVL(at(terms, 0), offset.As32()) // a 32-bit move clears the upper half
			plane := a.loadPS(at(tile, first).Idx(offset, 1))
			if first == 0 { // a plane is one cache line, so one pass fetches it
				a.PREFETCHT0(at(ahead, 0).Idx(offset, 1))
			}
			addWhereAbsent(a, sums, plane, a.broadcastD(at(terms, 4)))
			a.ADDQ(imm(8), terms)
		})
		limit := a.vec()
		a.VMOVQ(a.word("limit"), limit.AsX())
		a.VPBROADCASTB(limit.AsX(), limit)
		for bit, sum := range sums {
			// Word number bit of hits has a bit for each byte of the plane.
			storeAtMost(a, sum, limit, at(hits, 8*bit+first/8))
		}
	}
}

// addWhereAbsent adds the weight, which is in every byte, to each byte of sums[bit] whose byte of
// the plane lacks that bit. Sums stop at 255, which is past any limit. It overwrites plane.
func addWhereAbsent(a *asm, sums []reg.VecVirtual, plane, weight reg.VecVirtual) {
	for bit := 7; bit >= 0; bit-- {
		// A shuffle gives 0 where the index has its top bit set, and elsewhere a copy of the weight.
		added := a.vec()
		a.VPSHUFB(plane, weight, added)
		a.VPADDUSB(added, sums[bit], sums[bit])
		if bit > 0 {
			a.VPADDB(plane, plane, plane) // brings the next bit to the top
		}
	}
}

// storeAtMost stores a bit for each unsigned byte of sum, set if it is at most limit. AVX2 has no
// unsigned comparison, so the test is whether the sum is the lesser of the two.
func storeAtMost(a *asm, sum, limit reg.VecVirtual, to operand.Mem) {
	lesser := a.vec()
	a.VPMINUB(limit, sum, lesser)
	if a.wide() {
		within := a.K()
		a.VPCMPEQB(lesser, sum, within)
		a.KMOVQ(within, to)
		return
	}
	within := a.GP32()
	a.VPCMPEQB(lesser, sum, lesser)
	a.VPMOVMSKB(lesser, within)
	a.MOVL(within, to)
}
