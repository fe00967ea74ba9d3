package dataset

import (
	"bytes"
	"errors"
	"unicode"
)

// delimiters are tried in this order. The space stands for any run of blanks.
const delimiters = "\t;,| "

// dialect is the way a text is cut into records and cells. It follows RFC 4180,
// but allows padding around quotes and runs of blanks as the delimiter, which
// encoding/csv cannot; nor can that start in the middle of a text.
type dialect struct {
	delimiter byte
	comment   byte // starts a comment line
	width     int  // cells in a row
	notation
}

var errOpenQuote = errors.New("a quote is not closed where its cell ends")

// skipPadding returns the first position from i on that is not padding. Like
// the other methods here, it relies on the newline that ends the text.
func (d *dialect) skipPadding(text []byte, i int) int {
	for text[i] == ' ' || text[i] == '\t' && d.delimiter != '\t' {
		i++
	}
	return i
}

func (d *dialect) endsCell(c byte) bool {
	return c == d.delimiter || c == '\n' || c == '\t' && d.delimiter == ' '
}

// cell returns the trimmed content of the cell at text[i:] and the position of
// the delimiter or newline after it, which is -1 if the text ends in a quote.
func (d *dialect) cell(text []byte, i int) (content []byte, end int, err error) {
	i = d.skipPadding(text, i)
	if end = i; text[i] != '"' {
		for !d.endsCell(text[end]) {
			end++
		}
		return trim(text[i:end]), end, nil
	}
	escaped := false
	for end++; ; end, escaped = end+1, true {
		k := bytes.IndexByte(text[end:], '"')
		if k < 0 {
			return nil, -1, errOpenQuote
		}
		if end += k + 1; text[end] != '"' {
			break
		}
	}
	if content = text[i+1 : end-1]; escaped {
		content = bytes.ReplaceAll(content, []byte(`""`), []byte(`"`))
	}
	if d.delimiter != ' ' {
		end = d.skipPadding(text, end)
	}
	for ; !d.endsCell(text[end]); end++ {
		err = errOpenQuote
	}
	return trim(content), end, err
}

// isComment reports whether text starts with a comment. #N/A is a cell, and so is
// the #### that a spreadsheet puts for a number too wide to show.
func (d *dialect) isComment(text []byte) bool {
	if text[0] != d.comment || d.comment == '%' || text[1] <= ' ' {
		return text[0] == d.comment
	}
	after := bytes.TrimLeft(text, "#")[0]
	return text[1] == '#' && (after != d.delimiter || after == ' ' || after == '\n')
}

// split appends the cells of the record at the start of text to cells, and
// returns the record's length, which is 0 if the text ends in a quote.
func (d *dialect) split(text []byte, cells [][]byte) (_ [][]byte, n int, err error) {
	if d.isComment(text[d.skipPadding(text, 0):]) {
		return cells, bytes.IndexByte(text, '\n') + 1, nil
	}
	for {
		content, end, cellErr := d.cell(text, n)
		if err = firstError(err, cellErr); end < 0 {
			return cells, 0, err
		}
		if d.delimiter == ' ' {
			if end = d.skipPadding(text, end); text[end] != '\n' {
				end--
			}
		}
		if cells, n = append(cells, content), end+1; text[end] == '\n' {
			return cells, n, err
		}
		if len(cells) > maxColumns {
			return cells, n + bytes.IndexByte(text[n:], '\n') + 1, errTooWide
		}
	}
}

const maxColumns = 1 << 20

var errTooWide = tooLargef("more than %d columns", maxColumns)

// isRow reports whether the record that starts text is meant as data, rather
// than being empty, a rule of dashes or a comment. #N/A in a row of full width
// is data, and so is a lone "", which is how one column's blank is written.
func (d *dialect) isRow(text []byte, cells [][]byte) bool {
	switch {
	case len(cells) == 0:
		return false
	case text[0] == '"' && len(cells) == 1 && d.width == 1:
		return true
	case len(cells) != d.width && text[d.skipPadding(text, 0)] == d.comment:
		return false
	}
	for _, c := range cells {
		if len(c) > 0 && (len(c) < 3 || c[0] > '-' && c[0] != '=' || len(bytes.Trim(c, "-=")) > 0) {
			return true
		}
	}
	return false
}

// wholeRecords returns the length of the whole records that start text.
func (d *dialect) wholeRecords(text []byte) int {
	text = text[:wholeLines(text)]
	var cells [][]byte
	for at := 0; ; {
		k := bytes.IndexByte(text[at:], '"')
		if k < 0 {
			return len(text)
		}
		at += wholeLines(text[at : at+k])
		var n int
		if cells, n, _ = d.split(text[at:], cells[:0]); n == 0 {
			return at
		}
		at += n
	}
}

// skipRows passes over at most n rows. It returns the bytes and rows passed.
func (d *dialect) skipRows(text []byte, n int) (at, rows int) {
	var cells [][]byte
	for at < len(text) && rows < n {
		length := bytes.IndexByte(text[at:], '\n') + 1
		if text[at]-'0' < 10 && bytes.IndexByte(text[at:at+length], '"') < 0 {
			rows++
		} else if cells, length, _ = d.split(text[at:], cells[:0]); length == 0 {
			return len(text), rows + 1
		} else if d.isRow(text[at:], cells) {
			rows++
		}
		at += length
	}
	return at, rows
}

// trim removes white space, and the invisible characters that pasted text and
// joined files carry.
func trim(cell []byte) []byte {
	if n := len(cell); n == 0 || cell[0]-'!' < 94 && cell[n-1]-'!' < 94 {
		return cell
	}
	return bytes.TrimFunc(cell, func(r rune) bool {
		return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' || r == '\x1a'
	})
}
