package decimal

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
)

// The decimal exponents that are rounded here. With at most 19 digits they give neither a
// subnormal number nor an overflow.
const minPower, maxPower = -300, 280

// power is a power of ten, truncated to 128 bits: (hi·2⁶⁴ + lo) × 2^exp.
type power struct {
	hi, lo uint64
	exp    int
}

// powers takes a fraction of a millisecond to fill, and is read too often to be behind a
// sync.Once. It is made from the highest power down, in integers that are scaled by 2^shift so that
// the negative powers keep their bits.
var powers = func() (table [maxPower - minPower + 1]power) {
	const shift = 1200 // 10^minPower × 2^shift still has over 128 bits
	ten := big.NewInt(10)
	exact := new(big.Int).Exp(ten, big.NewInt(maxPower), nil)
	exact.Lsh(exact, shift)
	top := new(big.Int)
	for k := len(table) - 1; k >= 0; k-- {
		drop := exact.BitLen() - 128
		var b [16]byte
		top.Rsh(exact, uint(drop)).FillBytes(b[:])
		table[k] = power{binary.BigEndian.Uint64(b[:]), binary.BigEndian.Uint64(b[8:]), drop - shift}
		exact.Quo(exact, ten) // rounding down twice is rounding down once
	}
	return table
}()

// scale returns m × 10^exp correctly rounded, unless that is too close to a tie to tell from
// 128 bits of the power (Lemire, "Number Parsing at a Gigabyte per Second", 2021). strconv
// does the same, but only after scanning the digits again one at a time.
func scale(m uint64, exp int) (value float64, ok bool) {
	switch {
	case m == 0:
		return 0, true
	case exp < minPower || exp > maxPower:
		return 0, false
	}
	p := &powers[exp-minPower]
	// With m's top bit set, as the power's is, the product's top bit is one of hi's first two.
	shift := bits.LeadingZeros64(m)
	hi, mid := bits.Mul64(m<<shift, p.hi)
	carry, _ := bits.Mul64(m<<shift, p.lo)
	mid, carry = bits.Add64(mid, carry, 0)
	hi += carry

	// The true product exceeds (hi, mid) by less than 2 in mid's last place.
	spare := 10 + uint(hi>>63) // bits of hi below the 53 that are kept
	rest := hi & (1<<spare - 1)
	half := uint64(1) << (spare - 1)
	if rest == half && mid == 0 || rest == half-1 && mid >= math.MaxUint64-1 {
		return 0, false
	}
	// It is no tie, so the first dropped bit says whether to round up.
	mantissa := hi>>spare + rest>>(spare-1)
	// The mantissa's leading bit, and any carry past it, add to the exponent.
	// So the bias here is one less than float64's 1023. The 52 puts the point after that bit.
	biased := p.exp + 128 - shift + int(spare) + 52 + 1022
	return math.Float64frombits(uint64(biased)<<52 + mantissa), true
}
