package decimal

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// A point and a comma can each be the decimal mark or separate thousands. Most cells allow only one
// of the two: 1,5 and 0,234 cannot be grouped, and 1.234,5 has both marks. Such cells teach a
// Notation. Only a cell like 1,234 reads both ways. It is taken for a fraction if its mark is the
// decimal one, for thousands if another cell has shown that the file groups them, and is otherwise
// refused, as the wrong guess is off by a factor of 1,000.

// Notation is the way a file writes its numbers. The zero value knows nothing yet.
type Notation struct {
	Mark    byte // the decimal mark, '.' or ',', or 0 if no cell has shown which
	Grouped bool // the other mark is known to group thousands
	Wary    bool // with no mark known, 1.234 is as doubtful as 1,234
	Strict  bool // the format allows no other spelling than Scan's
}

// NoPoint is a decimal mark that [Scan] never meets, since it uses up digits first.
const NoPoint = '0'

// Point returns the decimal mark that [Scan] may trust. Under NoPoint it reads only whole numbers,
// which leaves every cell with a mark to Parse.
func (n Notation) Point() byte {
	switch {
	case n.Mark != 0:
		return n.Mark
	case n.Wary:
		return NoPoint
	}
	return '.'
}

// Why a cell is not a number. Each message follows the cell's text.
var (
	ErrMissing   = errors.New("marks a missing value")
	ErrText      = errors.New("is not a number")
	errInfinite  = errors.New("is not a finite number")
	errOtherMark = errors.New("does not have the decimal mark of the other numbers")
	errTwoWays   = errors.New(
		"can be read two ways (WithDecimal says which mark is the decimal one)")
)

// Parse reads a trimmed cell in any spelling that has one meaning.
func (n Notation) Parse(cell []byte) (float64, error) {
	if v, ok := Plain(cell, n.Point()); ok {
		return v, nil
	}
	if n.Strict {
		return 0, whyNoNumber(cell)
	}
	cell = tidySigns(cell)
	// The cell is read under both marks. It is sure if one alone makes a number of it.
	byPoint, byComma := readWithMark(cell, '.'), readWithMark(cell, ',')
	switch {
	case !byPoint.ok && !byComma.ok:
		return 0, whyNoNumber(cell)
	case byPoint.ok && byComma.ok && !n.Grouped && n.doubts(byPoint, byComma):
		return 0, errTwoWays
	case byPoint.ok && n.Mark != ',':
		return byPoint.value, nil
	case byComma.ok && n.Mark != '.':
		return byComma.value, nil
	}
	return 0, errOtherMark
}

// doubts reports whether a cell that reads under either mark is ambiguous. It is, if the
// reading that n favours takes a mark for a separator of thousands, as no cell has shown.
func (n Notation) doubts(byPoint, byComma reading) bool {
	switch n.Point() {
	case '.':
		return byPoint.grouped
	case ',':
		return byComma.grouped
	}
	return byPoint.grouped || byComma.grouped
}

// Learn notes what a cell shows about the notation, unless an earlier cell showed otherwise.
func (n *Notation) Learn(cell []byte) {
	// Only a mark that is not known as the decimal one can show anything new.
	newPoint := n.Mark != '.' && bytes.IndexByte(cell, '.') >= 0
	newComma := n.Mark != ',' && bytes.IndexByte(cell, ',') >= 0
	if n.Grouped || !newPoint && !newComma {
		return
	}
	cell = tidySigns(cell)
	byPoint, byComma := readWithMark(cell, '.'), readWithMark(cell, ',')
	switch {
	case byPoint.ok && !byComma.ok && n.Mark != ',':
		n.Mark = '.'
		n.Grouped = byPoint.grouped
	case byComma.ok && !byPoint.ok && n.Mark != '.':
		n.Mark = ','
		n.Grouped = byComma.grouped
	}
}

// IsNumber reports whether a cell is a number in any notation, or a value such as Inf that
// only a column of numbers holds.
func IsNumber(cell []byte) bool {
	if len(cell) == 0 {
		return false
	}
	// The bit makes a capital letter small. Only Inf and Infinity start with one.
	if c := cell[0] | 0x20; 'a' <= c && c <= 'z' && c != 'i' {
		return false // most text is told by its first letter
	}
	_, err := Notation{}.Parse(cell)
	return err == nil || errors.Is(err, errTwoWays) || errors.Is(err, errInfinite)
}

// HasThousandsComma reports whether a cell reads like 1,234 or 12,345.6.
func HasThousandsComma(cell []byte) bool {
	r := readWithMark(cell, '.')
	return r.ok && r.grouped
}

// IsRounded reports whether v, read from a plain cell, is an integer too long for a float64.
func IsRounded(cell []byte, v float64) bool {
	// Every integer below 2⁵³ is a float64.
	if math.Abs(v) < 1<<53 {
		return false
	}
	exact, isInteger := new(big.Int).SetString(string(cell), 10)
	if !isInteger {
		return false
	}
	_, accuracy := exact.Float64()
	return accuracy != big.Exact
}

// missingMarks are what programs and people write for a number that is not there.
var missingMarks = []string{
	"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "?", "-", ".", `\n`,
}

// IsMissing reports whether a cell is blank or a mark such as NA, in any case.
func IsMissing(cell []byte) bool {
	return len(cell) <= len("null") && slices.ContainsFunc(missingMarks, func(mark string) bool {
		return bytes.EqualFold(cell, []byte(mark))
	})
}

// whyNoNumber tells a missing value and an infinite one from text, as each has its own remedy.
func whyNoNumber(cell []byte) error {
	if IsMissing(cell) {
		return ErrMissing
	}
	word := strings.ToLower(strings.TrimLeft(string(cell), "+-"))
	// A sound mantissa with a positive exponent can have failed only by its size, as 1e999 does.
	mantissa, exp, _ := strings.Cut(word, "e")
	_, numeric := Plain([]byte(mantissa), '.')
	exp = strings.TrimPrefix(exp, "+")
	overflows := numeric && exp != "" && strings.Trim(exp, "0123456789") == ""
	if word == "inf" || word == "infinity" || overflows {
		return errInfinite
	}
	return ErrText
}

// tidySigns rewrites full-width digits, no-break spaces, the typographer's minus and the
// accountant's (5) and 5- in ASCII with a leading sign.
func tidySigns(cell []byte) []byte {
	if utf8.RuneCount(cell) != len(cell) {
		cell = bytes.Map(toASCII, width.Fold.Bytes(cell))
	}
	n := len(cell)
	switch {
	case n > 2 && cell[0] == '(' && cell[n-1] == ')':
		return append([]byte{'-'}, cell[1:n-1]...)
	case n > 1 && cell[n-1] == '-':
		return append([]byte{'-'}, cell[:n-1]...)
	}
	return cell
}

// toASCII maps the signs that locales put in numbers.
func toASCII(r rune) rune {
	switch r {
	case '−': // the minus sign
		return '-'
	case '\u00a0', '\u202f', '\u2009': // no-break, narrow no-break and thin spaces
		return ' '
	case '’': // between thousands, in Switzerland
		return '\''
	}
	return r
}

// reading is a cell's value under one decimal mark.
type reading struct {
	value   float64
	ok      bool // the cell is a number under this mark
	grouped bool // the other mark separates thousands
}

// readWithMark reads a number with the given decimal mark, whose thousands may be set off
// by the other mark, spaces or apostrophes.
func readWithMark(cell []byte, mark byte) (r reading) {
	if bytes.HasSuffix(cell, []byte{','}) {
		return r // punctuation, although Scan takes "5." for a number
	}
	isDigit := func(k int) bool { return k < len(cell) && cell[k]-'0' < 10 }
	start := len(cell) - len(bytes.TrimLeft(cell, "+-"))
	i := start
	for isDigit(i) {
		i++
	}
	// plain becomes the cell without its separators of thousands.
	var room [48]byte
	plain := append(room[:0], cell[:i]...)

	// The first group has one to three digits and no leading zero, and the others have three.
	firstGroup := start < i && i <= start+3 && cell[start] != '0'
	if firstGroup && i < len(cell) && cell[i] != mark && strings.IndexByte(".,' ", cell[i]) >= 0 {
		separator := cell[i]
		for ; isDigit(i+3) && cell[i] == separator && isDigit(i+1) && isDigit(i+2); i += 4 {
			plain = append(plain, cell[i+1:i+4]...)
		}
		// After the last group, only the fraction may follow.
		if i < len(cell) && cell[i] != mark {
			return r
		}
		r.grouped = separator == '.' || separator == ','
	}
	r.value, r.ok = Plain(append(plain, cell[i:]...), mark)
	return r
}
