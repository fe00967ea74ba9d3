package dataset

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// appendValue appends a line with the fewest digits that read back as v. With
// strconv alone, writing a matrix takes nearly twice as long.
func appendValue(text []byte, v float64) []byte {
	text, v = append(text, '-')[:len(text)+int(math.Float64bits(v)>>63)], math.Abs(v)
	if v < 1e8 && float64(int32(v)) == v {
		return append(appendWhole(text, uint64(int32(v))), '\n')
	}
	m, exp, ok := shortestDecimal(v)
	if !ok {
		return append(strconv.AppendFloat(text, v, 'e', -1, 64), '\n')
	}
	short := (m - 1e16) >> 63 // m has 16 or 17 digits, at random
	m, exp = m*(1+9*short), exp-int(short)
	upper, lower := eightDigits(m/1e8%1e8), eightDigits(m%1e8)
	zeros := bits.LeadingZeros64(lower) / 8
	if lower == 0 {
		zeros += bits.LeadingZeros64(upper) / 8
	}
	text = append(text, '0'+byte(m/1e16), '.')
	text = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(text, upper|asciiZeros), lower|asciiZeros)
	text = text[:len(text)-zeros-zeros/16] // the point goes with the last digit after it
	if exp += 16; exp < 0 {
		text = appendWhole(append(text, 'e', '-'), uint64(-exp))
	} else if exp > 0 {
		text = appendWhole(append(text, 'e'), uint64(exp))
	}
	return append(text, '\n')
}

const asciiZeros = 0x3030303030303030

// eightDigits returns the digits of n < 10⁸ as bytes, the first in the lowest.
func eightDigits(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	high := fours * 10486 >> 20 & 0x0000007f0000007f // each half over 100
	pairs := high | (fours-100*high)<<16
	tens := pairs * 103 >> 10 & 0x000f000f000f000f // each quarter over 10
	return tens | (pairs-10*tens)<<8
}

func appendWhole(text []byte, n uint64) []byte {
	if n >= 1e8 {
		return strconv.AppendUint(text, n, 10)
	}
	digits := eightDigits(n)
	zeros := bits.TrailingZeros64(digits|1<<56) / 8
	text = binary.LittleEndian.AppendUint64(text, (digits|asciiZeros)>>(8*zeros&63))
	return text[:len(text)-zeros]
}

// shortestDecimal returns the decimal m × 10^exp of fewest digits, apart from
// trailing zeros, that rounds to the positive v, and the nearest such (Giulietti,
// "The Schubfach way to render doubles", 2020). It leaves out powers of two,
// whose neighbours are unevenly spaced, and numbers beyond the table of powers.
func shortestDecimal(v float64) (m uint64, exp int, ok bool) {
	fraction, binaryExp := math.Float64bits(v)&(1<<52-1), int(math.Float64bits(v)>>52)-1075
	exp = binaryExp * 1262611 >> 22 // ⌊binaryExp × log₁₀ 2⌋
	if fraction == 0 || -exp < minPower || -exp > maxPower {
		return 0, 0, false
	}
	p := powers[-exp-minPower]
	if exp > 0 || exp < -55 { // the power was truncated, and is wanted rounded up
		p.lo++
	}
	// v and the ends of its rounding interval, in quarters of 10^exp. An inexact
	// result is made odd, so that it compares with even numbers as the exact one.
	quarters := func(n uint64) uint64 {
		n <<= uint(binaryExp+p.exp+128) & 63
		hi, mid := bits.Mul64(n, p.hi)
		carry, _ := bits.Mul64(n, p.lo)
		mid, carry = bits.Add64(mid, carry, 0)
		return (hi + carry) | min(mid>>1, 1)
	}
	c, odd := 4*(fraction|1<<52), fraction&1
	low, middle, high := quarters(c-2)+odd, quarters(c), quarters(c+2)-odd
	m = (middle + 1 + middle>>2&1) >> 2 // the nearest, ties to even
	if shorter := high / 40 * 10; 4*shorter >= low {
		m = shorter
	}
	return m, exp, true
}
