package main

import "github.com/mmcloughlin/avo/reg"

func init() {
	const signature = "func(y, x, band []float64, stride int, weights, dots *[4]float64)"
	families["symmetric"] = []routine{
		{name: "mulBothWays", signature: signature, targets: plainTargets, body: mulBothWays},
		// The whole pairs of columns in mulBothWaysGo, for arm64.
		{name: "mulEvenBothWays", signature: signature, neon: true},
	}
}

// mulBothWays adds Bᵀ·weights to y and sets dots to B·x, for a band B of four rows. Each vector
// of B is loaded once and serves both products. Each row's weight and its sum stay in registers.
func mulBothWays(a *asm) {
	const height = 4 // kernel.BothWaysRows
	x, y := a.float64s("x"), a.float64s("y")
	stride, table := a.word("stride"), a.word("weights")
	rows := []array{{a.base("band"), 8}}
	for i := 1; i < height; i++ {
		rows = append(rows, array{a.GP64(), 8})
		a.LEAQ(at(rows[i-1].ptr, 0).Idx(stride, 8), rows[i].ptr)
	}
	weights := make([]reg.VecVirtual, height)
	for i := range weights {
		weights[i] = a.broadcastSD(at(table, 8*i))
	}
	sums := a.zeros(height)
	a.stream(a.length("x"), append([]array{x, y}, rows...), func(p part) {
		v, out := p.load(x), p.load(y)
		for i, row := range rows {
			b := p.load(row)
			a.VFMADD231PD(b, v, sums[i])
			a.VFMADD231PD(b, weights[i], out)
		}
		p.store(out, y)
	})
	dots := a.word("dots")
	for i := range sums {
		a.VMOVSD(a.foldPD(a.VADDPD, sums[i:i+1]), at(dots, 8*i))
	}
}
