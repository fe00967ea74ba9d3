package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["minhash"] = []routine{{
		name:      "minProducts",
		signature: "func(least, factors *[32]uint32, items []uint32)",
		targets:   plainTargets,
		neon:      true,
		body:      minProducts,
	}}
}

// minProducts lowers each least[j] to the smallest factors[j]·item mod 2³². It keeps the 32
// factors and their minima in registers while the items pass.
func minProducts(a *asm) {
	const blockBytes = 32 * 4 // of kernel.MinHashBlock values
	least, factors := a.word("least"), a.word("factors")
	items, n := a.base("items"), a.length("items")
	minima := make([]reg.VecVirtual, blockBytes/a.width)
	multipliers := make([]reg.VecVirtual, len(minima))
	for k := range minima {
		minima[k] = a.loadPS(at(least, k*a.width))
		multipliers[k] = a.loadPS(at(factors, k*a.width))
	}
	a.while(n, 1, func() {
		item := a.broadcastD(at(items, 0))
		for k := range minima {
			product := a.vec()
			a.VPMULLD(item, multipliers[k], product) // the low 32 bits
			a.VPMINUD(product, minima[k], minima[k])
		}
		a.ADDQ(operand.U8(4), items)
	})
	for k := range minima {
		a.VMOVUPS(minima[k], at(least, k*a.width))
	}
}
