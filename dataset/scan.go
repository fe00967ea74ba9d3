package dataset

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// exactDigits is how many digits a float64 always holds exactly.
const exactDigits = 15

var exactPowers = [exactDigits + 1]float64{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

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
		if n < 8 {
			return m*integerPowers[n&15] + v, i + n
		}
		m, i = m*1e8+v, i+8 // the next load need not wait for n
	}
}

// scanNumber reads a plain decimal number at text[i:], correctly rounded, and
// returns where it ends, or -1 if there is none or it is not finite. The number
// must be followed by a byte that is no part of it, and by padding more.
func scanNumber(text []byte, i int, point byte) (float64, int) {
	sign := text[i]
	var negative uint64
	if sign == '-' {
		negative = 1
	}
	start := i + int(negative)
	if sign == '+' {
		start++
	}
	m, digits := leadingDigits(text, start)
	if i = start + digits; digits == 8 {
		m, i = moreDigits(text, start+8, m)
		digits = i - start
	}
	exp := 0
	if text[i] == point {
		end := i + 1
		v, n := leadingDigits(text, end)
		for n == 8 {
			m, end = m*1e8+v, end+8
			v, n = leadingDigits(text, end)
		}
		m, end = m*integerPowers[n&15]+v, end+n
		exp, i = i+1-end, end
		digits -= exp
	}
	if text[i]|0x20 == 'e' {
		end, expSign := i+1, 1
		if c := text[end]; c == '-' || c == '+' {
			expSign, end = ','-int(c), end+1 // the comma lies between the two signs
		}
		e, n := leadingDigits(text, end)
		if n == 0 {
			return 0, -1
		}
		if exp, i = exp+expSign*int(e), end+n; n == 8 {
			_, i = moreDigits(text, i, 0)
			exp = math.MaxInt32 // leaves it to strconv
		}
	} else if uint(digits-1) < exactDigits {
		// Both numbers are exact, so their quotient is rounded once.
		return math.Float64frombits(math.Float64bits(float64(int64(m))/exactPowers[-exp&15]) | negative<<63), i
	}
	if digits == 0 {
		return 0, -1
	}
	v, ok := scaleDecimal(m, exp)
	if !ok || digits > 19 && digits-leadingZeros(text[start:i]) > 19 {
		if v, ok = parseSlowly(text[start:i]); !ok {
			return 0, -1
		}
	}
	return math.Float64frombits(math.Float64bits(v) | negative<<63), i
}

// leadingZeros counts the zeros before a number's first other digit.
func leadingZeros(number []byte) (n int) {
	for k := 0; k < len(number) && number[k] <= '0'; k++ {
		if number[k] == '0' {
			n++
		}
	}
	return n
}

func parseSlowly(number []byte) (float64, bool) {
	v, err := strconv.ParseFloat(strings.Replace(string(number), ",", ".", 1), 64)
	return v, err == nil
}
