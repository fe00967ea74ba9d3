// Package decimal reads decimal numbers from text, correctly rounded. [Scan] reads plain
// ones in place, several times as fast as strconv. [Notation] reads the spellings of
// spreadsheets and locales, and refuses those that have two meanings.
package decimal

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"
)

const (
	// Padding is how many bytes past the end of a number Scan and Digits may load.
	Padding = 16

	exactDigits = 15 // a float64 holds any number of so many digits exactly
	wordDigits  = 19 // and so does a uint64
)

// The tables have 16 entries, so that an index masked by 15 needs no bounds check.
var (
	floatPowers = [16]float64{
		1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
	}
	integerPowers = [16]uint64{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}
)

// Digits returns the value and number of the digits that start the eight bytes at text[i:].
// It has no branch to mispredict on numbers of mixed lengths.
func Digits(text []byte, i int) (value uint64, n int) {
	// A digit becomes its value, and any other byte one whose top bit is set once 0x76 is added.
	w := binary.LittleEndian.Uint64(text[i:i+8]) ^ 0x3030303030303030
	n = bits.TrailingZeros64((w+0x7676767676767676|w)&0x8080808080808080) >> 3
	// The shift drops the bytes after the digits, and puts zeros before them.
	// Three products join neighbours: digits to pairs, pairs to fours, and fours to eight.
	w = w << uint(64-8*n) * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	return (w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff) * (10000<<32 + 1) >> 32, n
}

// AppendDigits appends the digits at text[i:] to m, which wraps past 19 of them, and
// returns where they end.
func AppendDigits(text []byte, i int, m uint64) (value uint64, end int) {
	for {
		v, n := Digits(text, i)
		if n < 8 {
			return m*integerPowers[n&15] + v, i + n
		}
		m = m*1e8 + v
		i += 8 // a constant, so that the next load need not wait for n
	}
}

// Scan reads a number such as -12.5e3 at text[i:], whose decimal mark is point. It returns
// where the number ends, or -1 if there is none or it is not finite. The number must be
// followed by a byte that is no part of it, and by [Padding] more.
//
// The number is m × 10^exp, and is rounded in the first of three ways that is sure to be right:
// one division if it has at most 15 digits and no exponent, a product with a 128-bit power of ten
// if it has at most 19, and otherwise strconv. This is the inner loop of every text reader, so it
// is one function.
func Scan(text []byte, i int, point byte) (value float64, end int) {
	// The sign becomes a bit that is set at the end, since a branch on it would often be
	// mispredicted.
	sign := text[i]
	var negative uint64
	if sign == '-' {
		negative = 1
	}
	start := i + int(negative)
	if sign == '+' {
		start++
	}
	m, digits := Digits(text, start)
	i = start + digits
	if digits == 8 {
		m, i = AppendDigits(text, i, m)
		digits = i - start
	}

	// The digits of the fraction join m, and each lowers the exponent by one.
	exp := 0
	if text[i] == point {
		fraction := i + 1
		i = fraction
		v, n := Digits(text, i)
		for n == 8 {
			m = m*1e8 + v
			i += 8
			v, n = Digits(text, i)
		}
		m = m*integerPowers[n&15] + v
		i += n
		exp = fraction - i
		digits -= exp
	}

	// The bit makes a capital letter small.
	if text[i]|0x20 == 'e' {
		i++
		expSign := 1
		if c := text[i]; c == '-' || c == '+' {
			expSign = ',' - int(c) // the comma lies between the two signs
			i++
		}
		e, n := Digits(text, i)
		if n == 0 {
			return 0, -1
		}
		exp += expSign * int(e)
		i += n
		if n == 8 {
			_, i = AppendDigits(text, i, 0)
			exp = math.MaxInt32 // leaves it to strconv
		}
	} else if uint(digits-1) < exactDigits {
		// Both numbers are exact, so their quotient is rounded once.
		value = float64(int64(m)) / floatPowers[-exp&15]
		return math.Float64frombits(math.Float64bits(value) | negative<<63), i
	}
	if digits == 0 {
		return 0, -1
	}

	value, ok := scale(m, exp)
	// Past 19 digits m has wrapped, unless the surplus is leading zeros.
	if !ok || digits > wordDigits && digits-leadingZeros(text[start:i]) > wordDigits {
		value, ok = parseSlowly(text[start:i])
	}
	if !ok {
		return 0, -1
	}
	return math.Float64frombits(math.Float64bits(value) | negative<<63), i
}

// Plain is [Scan] for a whole cell without padding. It works on a copy, to which it adds the bytes
// that Scan may load, so the cell can lie anywhere.
func Plain(cell []byte, point byte) (value float64, ok bool) {
	var room [64]byte
	text := append(room[:0], cell...)
	text = append(text, make([]byte, Padding+1)...)
	value, end := Scan(text, 0, point)
	return value, end == len(cell)
}

// leadingZeros counts the zeros before a number's first other digit.
func leadingZeros(number []byte) (n int) {
	for k := 0; k < len(number) && number[k] <= '0'; k++ { // both marks come before '0'
		if number[k] == '0' {
			n++
		}
	}
	return n
}

// parseSlowly reads a number without its sign, with either decimal mark. It fails if that
// overflows.
func parseSlowly(number []byte) (float64, bool) {
	v, err := strconv.ParseFloat(strings.Replace(string(number), ",", ".", 1), 64)
	return v, err == nil
}
