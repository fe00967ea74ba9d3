package dataset

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// notation is the way a file writes its numbers.
type notation struct {
	decimal byte // '.' or ',', or 0 if no cell has shown which
	grouped bool // the other mark is known to group thousands
	plain   bool // the format allows no other spelling than scanNumber's
	wary    bool // with no decimal mark known, 1.234 is as doubtful as 1,234
}

// point returns the decimal mark that scanNumber may trust, or one that no text has.
func (n notation) point() byte {
	switch {
	case n.decimal != 0:
		return n.decimal
	case n.wary:
		return '0' // digits are used up before a mark is looked for
	}
	return '.'
}

// Why a cell is not a number.
var (
	errBlank     = errors.New("marks a missing value")
	errText      = errors.New("is not a number")
	errInfinite  = errors.New("is not a finite number")
	errTwoWays   = errors.New("can be read two ways (WithDecimal says which mark is the decimal one)")
	errOtherMark = errors.New("does not have the decimal mark of the other numbers")
)

var missingMarks = []string{"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "?", "-", ".", `\n`}

// parse reads a trimmed cell in any spelling that has one meaning.
func (n notation) parse(cell []byte) (float64, error) {
	if v, ok := plainNumber(cell, n.point()); ok {
		return v, nil
	}
	if n.plain {
		return 0, whyNoNumber(cell)
	}
	cell = tidySigns(cell)
	byPoint, pointOK, pointGrouped := groupedNumber(cell, '.')
	byComma, commaOK, commaGrouped := groupedNumber(cell, ',')
	twoWays := pointOK && commaOK && (pointGrouped || commaGrouped)
	switch {
	case !pointOK && !commaOK:
		return 0, whyNoNumber(cell)
	case twoWays && !n.grouped && (n.point() == '0' || pointGrouped == (n.point() == '.')):
		return 0, errTwoWays
	case pointOK && n.decimal != ',':
		return byPoint, nil
	case commaOK && n.decimal != '.':
		return byComma, nil
	}
	return 0, errOtherMark
}

// learn notes what a cell shows about the notation, unless an earlier cell
// showed otherwise.
func (n *notation) learn(cell []byte) {
	other := byte(',')
	if n.decimal == ',' {
		other = '.'
	}
	if n.grouped || bytes.IndexByte(cell, other) < 0 && (n.decimal != 0 || bytes.IndexByte(cell, '.') < 0) {
		return
	}
	cell = tidySigns(cell)
	_, pointOK, pointGrouped := groupedNumber(cell, '.')
	_, commaOK, commaGrouped := groupedNumber(cell, ',')
	if pointOK && !commaOK && n.decimal != ',' {
		n.decimal, n.grouped = '.', pointGrouped
	} else if commaOK && !pointOK && n.decimal != '.' {
		n.decimal, n.grouped = ',', commaGrouped
	}
}

// isNumber reports whether a cell is a number in any notation, or a value such
// as Inf that only a column of numbers holds.
func isNumber(cell []byte) bool {
	if len(cell) == 0 {
		return false
	}
	if c := cell[0] | 0x20; 'a' <= c && c <= 'z' && c != 'i' {
		return false
	}
	_, err := notation{}.parse(cell)
	return err == nil || errors.Is(err, errTwoWays) || errors.Is(err, errInfinite)
}

func isMissing(cell []byte) bool {
	return len(cell) <= 4 && slices.ContainsFunc(missingMarks, func(m string) bool { return bytes.EqualFold(cell, []byte(m)) })
}

func whyNoNumber(cell []byte) error {
	if isMissing(cell) {
		return errBlank
	}
	word := strings.ToLower(strings.TrimLeft(string(cell), "+-"))
	mantissa, exp, _ := strings.Cut(word, "e")
	_, numeric := plainNumber([]byte(mantissa), '.')
	exp = strings.TrimPrefix(exp, "+")
	if word == "inf" || word == "infinity" || numeric && exp != "" && strings.Trim(exp, "0123456789") == "" {
		return errInfinite
	}
	return errText
}

// plainNumber is scanNumber for a whole cell without padding.
func plainNumber(cell []byte, point byte) (float64, bool) {
	var room [64]byte
	text := append(append(room[:0], cell...), make([]byte, padding+1)...)
	v, end := scanNumber(text, 0, point)
	return v, end == len(cell)
}

// tidySigns rewrites full-width digits, no-break spaces, the typographer's minus
// and the accountant's (5) and 5- in ASCII with a leading sign.
func tidySigns(cell []byte) []byte {
	if utf8.RuneCount(cell) != len(cell) {
		cell = bytes.Map(func(r rune) rune {
			switch r {
			case '−':
				return '-'
			case '\u00a0', '\u202f', '\u2009':
				return ' '
			case '’':
				return '\''
			}
			return r
		}, width.Fold.Bytes(cell))
	}
	if n := len(cell); n > 2 && cell[0] == '(' && cell[n-1] == ')' {
		return append([]byte{'-'}, cell[1:n-1]...)
	} else if n > 1 && cell[n-1] == '-' {
		return append([]byte{'-'}, cell[:n-1]...)
	}
	return cell
}

// groupedNumber reads a number with the given decimal mark whose thousands may
// be set off by the other mark, spaces or apostrophes. byMark says that the
// other mark was used.
func groupedNumber(cell []byte, decimal byte) (v float64, ok, byMark bool) {
	if bytes.HasSuffix(cell, []byte{','}) {
		return 0, false, false
	}
	isDigit := func(k int) bool { return k < len(cell) && cell[k]-'0' < 10 }
	start := len(cell) - len(bytes.TrimLeft(cell, "+-"))
	i := start
	for isDigit(i) {
		i++
	}
	var room [48]byte
	plain := append(room[:0], cell[:i]...)
	if i > start && i <= start+3 && cell[start] != '0' && i < len(cell) && cell[i] != decimal && strings.IndexByte(".,' ", cell[i]) >= 0 {
		mark := cell[i]
		for ; isDigit(i+3) && cell[i] == mark && isDigit(i+1) && isDigit(i+2); i += 4 {
			plain = append(plain, cell[i+1:i+4]...)
		}
		if i < len(cell) && cell[i] != decimal {
			return 0, false, false
		}
		byMark = mark == '.' || mark == ','
	}
	v, ok = plainNumber(append(plain, cell[i:]...), decimal)
	return v, ok, byMark
}

// cellText returns a name or level in the one form that equal text has.
func cellText(cell []byte) string {
	return strings.Join(strings.Fields(norm.NFC.String(string(cell))), " ")
}
