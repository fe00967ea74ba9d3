// Package random is the library's counter-based generator: every value is a
// function of a seed, a stream and a position, so any block of a random
// operator can be made alone, in any order, on any goroutine.
//
// Value i of a key is the SplitMix64 output function of key + (i+1)·γ (Steele,
// Lea and Flood, 2014). Saved indexes and users' results depend on these
// streams, and known-answer tests pin them.
package random

import (
	"math/bits"

	"github.com/highdim-go/highdim/internal/kernel"
)

// Key names one sequence of independent 64-bit values.
type Key uint64

// New returns the key of a seed in the named stream. Each kind of operator has
// its own name, so that equal seeds stay independent.
func New(seed uint64, stream string) Key {
	k := Key(kernel.Mix(seed + kernel.Gamma))
	for i := range len(stream) {
		k = k.Sub(uint64(stream[i]))
	}
	return k
}

// Sub returns the key of child sequence i, such as one row of an operator. The
// complement and second mixing keep it apart from the parent's own value i.
func (k Key) Sub(i uint64) Key { return Key(kernel.Mix(^k.Uint64(i))) }

// Uint64 returns value i.
func (k Key) Uint64(i uint64) uint64 { return kernel.Mix(uint64(k) + (i+1)*kernel.Gamma) }

// Fill fills dst with values first, first+1, ...
func (k Key) Fill(dst []uint64, first uint64) {
	kernel.SplitMix(dst, uint64(k)+(first+1)*kernel.Gamma)
}

// Float64 returns value i as a uniform number in the open interval (0, 1).
func (k Key) Float64(i uint64) float64 {
	cell := int64(k.Uint64(i) >> 12) // one of 2⁵², whose middle is exact in float64
	return (float64(cell) + 0.5) * 0x1p-52
}

// Below returns value i as an integer in [0, n), with a bias under n/2⁶⁴.
func (k Key) Below(i uint64, n int) int {
	hi, _ := bits.Mul64(k.Uint64(i), uint64(n))
	return int(hi)
}
