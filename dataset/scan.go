package dataset

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// exactPowers are the powers of ten that a float64 holds exactly.
var exactPowers = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

var integerPowers = [16]uint64{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// leadingDigits returns the value and number of the digits that start the eight
// bytes at text[i:]. It has no branch to mispredict on numbers of mixed lengths.
func leadingDigits(text []byte, i int) (value uint64, n int) {
	w := binary.LittleEndian.Uint64(text[i:i+8]) ^ 0x3030303030303030
	n = bits.TrailingZeros64((w+0x7676767676767676|w)&0x8080808080808080) >> 3
	w = w << uint(64-8*n) * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	return (w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff) * (10000<<32 + 1) >> 32, n
}

// moreDigits appends the digits at text[i:] to m, which wraps past 19 of them.
func moreDigits(text []byte, i int, m uint64) (uint64, int) {
	for {
		v, n := leadingDigits(text, i)
		m, i = m*integerPowers[n&15]+v, i+n
		if n < 8 {
			return m, i
		}
	}
}

// scanNumber reads a plain decimal number at text[i:], correctly rounded, and
// returns where it ends, or -1 if there is none or it is not finite. The number
// must be followed by a byte that is no part of it, and by padding more.
func scanNumber(text []byte, i int, point byte) (float64, int) {
	var negative uint64
	if text[i] == '-' {
		negative = 1
	}
	start := i + int(negative)
	if text[i] == '+' {
		start++
	}
	m, digits := leadingDigits(text, start)
	if i = start + digits; digits == 8 {
		m, i = moreDigits(text, i, m)
		digits = i - start
	}
	exp := 0
	if text[i] == point {
		v, n := leadingDigits(text, i+1)
		end := i + 1 + n
		if m = m*integerPowers[n&15] + v; n == 8 {
			m, end = moreDigits(text, end, m)
		}
		exp, i = i+1-end, end
		digits -= exp
	}
	if text[i]|0x20 != 'e' && uint(digits-1) < 15 {
		// Both numbers are exact, so their quotient is rounded once.
		return math.Float64frombits(math.Float64bits(float64(int64(m))/exactPowers[-exp]) | negative<<63), i
	}
	if digits == 0 {
		return 0, -1
	}
	v, end := finishNumber(text, start, i, m, digits, exp)
	return math.Float64frombits(math.Float64bits(v) | negative<<63), end
}

// finishNumber completes the unsigned number whose digits, text[start:i], stand
// for m × 10^exp: it reads any exponent and rounds a long mantissa.
func finishNumber(text []byte, start, i int, m uint64, digits, exp int) (float64, int) {
	mantissa, short := text[start:i], true
	if text[i]|0x20 == 'e' {
		sign := 1
		if i++; text[i] == '-' || text[i] == '+' {
			sign, i = ','-int(text[i]), i+1 // the comma lies between the two signs
		}
		e, end := moreDigits(text, i, 0)
		if end == i {
			return 0, -1
		}
		exp, short, i = exp+sign*int(e), end-i < 6, end
	}
	for k := 0; digits > 19 && k < len(mantissa) && mantissa[k] <= '0'; k++ {
		if mantissa[k] == '0' {
			digits--
		}
	}
	if short && digits <= 19 {
		if v, ok := scaleDecimal(m, exp); ok {
			return v, i
		}
	}
	plain := append(make([]byte, 0, 32), text[start:i]...)
	for k, c := range plain {
		if c == ',' {
			plain[k] = '.'
		}
	}
	v, err := strconv.ParseFloat(string(plain), 64)
	if err != nil {
		return 0, -1
	}
	return v, i
}
