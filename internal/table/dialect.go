package table

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
)

const (
	// Delimiters are the ones that are tried. The space stands for any run of blanks.
	Delimiters = "\t;,| "
	// noDelimiter cuts a text into one column.
	noDelimiter = '\n'

	maxColumns = 1 << 20
)

// Reason says why a line is not a row.
type Reason uint8

// The reasons. dataset.SkipReason has the same numbers.
const (
	isRow Reason = iota
	Title
	Empty
	Comment
	Rule
	Blank
)

// Skipped is a line that was passed over.
type Skipped struct {
	Line   int
	Reason Reason
}

var (
	errOpenQuote = errors.New("a quote is not closed where its cell ends " +
		"(WithQuotes(false) reads quotes as text)")
	errTooWide = errs.TooLargef("more than %d columns", maxColumns)
)

// dialect is the way a text is cut into records and cells. It follows RFC 4180, but allows
// padding around quotes and runs of blanks as the delimiter, which encoding/csv cannot; nor
// can that start in the middle of a text. Its methods rely on the newline that ends a text.
type dialect struct {
	delimiter      byte
	literalQuotes  bool // a quote is a character like any other
	comment        byte // starts a comment, unless the line has the table's width
	alwaysComments bool // ... or even if it has
	width          int  // cells in a row, without the empty ones that trailing delimiters make
}

// cell is the content of a cell, without padding and quotes.
type cell struct {
	text   []byte
	quoted bool
}

// record is one line, or several if a quoted cell spans them.
type record struct {
	cells  []cell
	length int // in bytes, with the newline; 0 if the text ends inside a quote
	reason Reason
	err    error
}

// skipPadding returns the first position from i on that is not padding.
func (d *dialect) skipPadding(text []byte, i int) int {
	for text[i] == ' ' || text[i] == '\t' && d.delimiter != '\t' {
		i++
	}
	return i
}

func (d *dialect) endsCell(c byte) bool {
	return c == d.delimiter || c == '\n' || c == '\t' && d.delimiter == ' '
}

// cell returns the cell at text[i:], which starts with no padding, and the position of the
// delimiter or newline after it. That is -1 if the text ends inside a quote.
func (d *dialect) cell(text []byte, i int) (c cell, end int, err error) {
	end = i
	if text[i] == '"' && !d.literalQuotes {
		return d.quotedCell(text, i)
	}
	for !d.endsCell(text[end]) {
		end++
	}
	return cell{text: Trim(text[i:end])}, end, nil
}

// quotedCell is cell for one that starts with a quote. Inside it a quote is doubled or,
// between spaces, follows a backslash as in R's write.table.
func (d *dialect) quotedCell(text []byte, i int) (c cell, end int, err error) {
	var escape string
	for end = i + 1; ; {
		k := bytes.IndexByte(text[end:], '"')
		if k < 0 {
			return c, -1, errOpenQuote
		}
		end += k + 1
		if d.delimiter == ' ' && text[end-2] == '\\' {
			escape = `\"`
		} else if text[end] == '"' {
			escape = `""`
			end++
		} else {
			break
		}
	}
	content := text[i+1 : end-1]
	if escape != "" {
		content = bytes.ReplaceAll(content, []byte(escape), []byte(`"`))
	}
	if d.delimiter != ' ' {
		end = d.skipPadding(text, end)
	}
	for ; !d.endsCell(text[end]); end++ {
		err = errOpenQuote
	}
	return cell{text: Trim(content), quoted: true}, end, err
}

// split sets the cells, length and error of r to those of the record that starts text.
func (d *dialect) split(text []byte, r *record) {
	*r = record{cells: r.cells[:0]}
	for at := d.skipPadding(text, 0); len(r.cells) <= maxColumns; {
		c, end, err := d.cell(text, at)
		if err != nil {
			r.err = err
		}
		if end < 0 {
			return
		}
		r.cells = append(r.cells, c)
		if text[end] != '\n' {
			at = d.skipPadding(text, end+1)
		}
		switch {
		case text[end] == '\n':
			r.length = end + 1
			return
		case d.delimiter == ' ' && text[at] == '\n': // blanks at the end start no cell
			r.length = at + 1
			return
		}
	}
	r.length = lineLength(text)
	r.err = errTooWide
}

// read is split that also says why the record is not a row, if it is not. A record of the
// wrong width that has no such reason counts as a row, for the parser to refuse.
func (d *dialect) read(text []byte, r *record) {
	marked := text[d.skipPadding(text, 0)] == d.comment
	if marked && d.alwaysComments {
		*r = record{cells: r.cells[:0], length: lineLength(text), reason: Comment}
		return
	}
	d.split(text, r)
	switch {
	case marked && (r.err != nil || !d.fits(r.cells)) && r.length == lineLength(text):
		r.reason = Comment
		r.err = nil
	case r.err != nil:
	case len(r.cells) == 1 && r.cells[0].quoted && d.width <= 1:
		// A lone "" is how one column's blank cell is written.
	case filled(r.cells) == 0:
		r.reason = Empty
	case d.width != 1 && isRule(r.cells) || text[0] == '(' && rowCount.Match(text[:r.length]):
		r.reason = Rule
	}
}

// rowCount is the line with which psql closes a table.
var rowCount = regexp.MustCompile(`\A\(\d+ rows?\)\n\z`)

// fits reports whether cells has the table's width, apart from empty cells at the end.
func (d *dialect) fits(cells []cell) bool {
	return filled(cells) <= d.width && d.width <= len(cells)
}

// filled returns the number of cells up to the last that is not empty.
func filled(cells []cell) int {
	n := len(cells)
	for n > 0 && len(cells[n-1].text) == 0 {
		n--
	}
	return n
}

// isRule reports whether every cell is empty or drawn like --- or ===+===.
func isRule(cells []cell) bool {
	for _, c := range cells {
		if n := len(c.text); n > 0 && (n < 3 || len(bytes.TrimLeft(c.text, "-=+")) > 0) {
			return false
		}
	}
	return true
}

// wholeRecords returns the length of the whole records that start text. Only the lines that
// hold a quote need a look.
func (d *dialect) wholeRecords(text []byte) int {
	text = text[:input.WholeLines(text)]
	var r record
	for at := 0; ; at += r.length {
		k := bytes.IndexByte(text[at:], '"')
		if k < 0 || d.literalQuotes {
			return len(text)
		}
		at += input.WholeLines(text[at : at+k])
		d.read(text[at:], &r)
		if r.length == 0 {
			return at
		}
	}
}

// skipRows passes over at most n rows. It returns the bytes and the rows passed.
func (d *dialect) skipRows(text []byte, n int) (at, rows int) {
	var r record
	for at < len(text) && rows < n {
		// A line that starts with a digit and has no quote is a row, and need not be cut.
		length := lineLength(text[at:])
		if text[at]-'0' < 10 && bytes.IndexByte(text[at:at+length], '"') < 0 {
			at += length
			rows++
			continue
		}
		d.read(text[at:], &r)
		if r.length == 0 {
			return len(text), rows + 1
		}
		at += r.length
		if r.reason == isRow {
			rows++
		}
	}
	return at, rows
}

// lineLength returns the length of text's first line, with its newline.
func lineLength(text []byte) int { return bytes.IndexByte(text, '\n') + 1 }

// Trim removes white space, and the invisible characters that pasted text and joined files
// carry.
func Trim(text []byte) []byte {
	isVisible := func(c byte) bool { return '!' <= c && c <= '~' }
	if n := len(text); n == 0 || isVisible(text[0]) && isVisible(text[n-1]) {
		return text
	}
	return bytes.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' || r == '\x1a'
	})
}

// canonical returns a name or level in the one form that equal text has.
func canonical[T string | []byte](text T) string {
	return strings.Join(strings.Fields(norm.NFC.String(string(text))), " ")
}
