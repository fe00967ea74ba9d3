// Package delimited cuts text into records and cells, and tells rows from the lines that stand
// between them. It knows nothing of numbers or headers.
//
// Padding is the blanks around a cell, and is no part of it. Spreadsheets write a delimiter for
// every column that was ever used, so a row may end in empty cells that belong to no column. Widths
// are therefore compared up to the last cell that is [Filled].
package delimited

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
	// NoDelimiter cuts a text into one column.
	NoDelimiter = '\n'

	// MaxColumns bounds the memory that one record takes.
	MaxColumns = 1 << 20
)

// Reason says why a line is not a row.
type Reason uint8

// The reasons. dataset.SkipReason has the same numbers.
const (
	Row   Reason = iota // none: the line is a row, or must be refused as a faulty one
	Title               // it stands above the table
	Empty               // it has only padding and delimiters
	Comment
	Rule
	Blank // it is a row that lacks a value
)

// Skipped is a line that was passed over.
type Skipped struct {
	Line   int
	Reason Reason
}

var (
	errOpenQuote = errors.New("a quote is not closed where its cell ends " +
		"(WithQuotes(false) reads quotes as text)")
	// ErrTooWide is the error for a record of more than MaxColumns cells.
	ErrTooWide = errs.TooLargef("more than %d columns", MaxColumns)
)

// Dialect is the way a text is cut into records and cells. It follows RFC 4180, but allows
// padding around quotes and runs of blanks as the delimiter, which encoding/csv cannot; nor
// can that start in the middle of a text. Its methods rely on the newline that ends a text.
type Dialect struct {
	Delimiter      byte
	LiteralQuotes  bool // a quote is a character like any other
	Comment        byte // starts a comment, unless the line has the table's width
	AlwaysComments bool // ... or even if it has
	Width          int  // cells in a row, without the empty ones that trailing delimiters make
}

// Cell is the content of a cell, without padding and quotes.
type Cell struct {
	Text   []byte // a part of the text, unless an escaped quote made it a copy
	Quoted bool   // which makes "NA" a word, and a lone "" a cell
}

// Record is one line, or several if a quoted cell spans them.
type Record struct {
	Cells  []Cell
	Length int // in bytes, with the newline; 0 if the text ends inside a quote
	Reason Reason
	Err    error // a misplaced quote, or too many cells
}

// SkipPadding returns the first position from i on that is not padding.
func (d *Dialect) SkipPadding(text []byte, i int) int {
	for text[i] == ' ' || text[i] == '\t' && d.Delimiter != '\t' {
		i++
	}
	return i
}

// endsCell reports whether c ends a cell that has no quotes.
func (d *Dialect) endsCell(c byte) bool {
	return c == d.Delimiter || c == '\n' || c == '\t' && d.Delimiter == ' '
}

// Cell returns the cell at text[i:], which starts with no padding, and the position of the
// delimiter or newline after it. That is -1 if the text ends inside a quote.
func (d *Dialect) Cell(text []byte, i int) (c Cell, end int, err error) {
	end = i
	if text[i] == '"' && !d.LiteralQuotes {
		return d.quotedCell(text, i)
	}
	for !d.endsCell(text[end]) {
		end++
	}
	return Cell{Text: Trim(text[i:end])}, end, nil
}

// quotedCell is Cell for one that starts with a quote. Inside it a quote is doubled or,
// between spaces, follows a backslash as in R's write.table.
func (d *Dialect) quotedCell(text []byte, i int) (c Cell, end int, err error) {
	var escape string // how this cell writes a quote, if it has one
	// Each round moves end past one more quote, until one is not escaped.
	for end = i + 1; ; {
		k := bytes.IndexByte(text[end:], '"')
		if k < 0 {
			return c, -1, errOpenQuote
		}
		end += k + 1
		if d.Delimiter == ' ' && text[end-2] == '\\' {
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
	if d.Delimiter != ' ' {
		end = d.SkipPadding(text, end)
	}
	// Text after the closing quote is a fault, but the cell still ends at its delimiter.
	for ; !d.endsCell(text[end]); end++ {
		err = errOpenQuote
	}
	return Cell{Text: Trim(content), Quoted: true}, end, err
}

// Split sets the cells, length and error of r to those of the record that starts text.
func (d *Dialect) Split(text []byte, r *Record) {
	*r = Record{Cells: r.Cells[:0]}
	for at := d.SkipPadding(text, 0); len(r.Cells) <= MaxColumns; {
		c, end, err := d.Cell(text, at)
		if err != nil {
			r.Err = err
		}
		if end < 0 {
			return
		}
		r.Cells = append(r.Cells, c)
		if text[end] != '\n' {
			at = d.SkipPadding(text, end+1)
		}
		switch {
		case text[end] == '\n':
			r.Length = end + 1
			return
		case d.Delimiter == ' ' && text[at] == '\n': // blanks at the end start no cell
			r.Length = at + 1
			return
		}
	}
	r.Length = LineLength(text)
	r.Err = ErrTooWide
}

// Read is Split that also says why the record is not a row, if it is not. A record of the
// wrong width that has no such reason counts as a row, for the parser to refuse.
func (d *Dialect) Read(text []byte, r *Record) {
	marked := text[d.SkipPadding(text, 0)] == d.Comment
	if marked && d.AlwaysComments {
		*r = Record{Cells: r.Cells[:0], Length: LineLength(text), Reason: Comment}
		return
	}
	d.Split(text, r)
	switch {
	// A # line whose quote runs on is no comment, or it would take the next rows with it.
	case marked && (r.Err != nil || !d.Fits(r.Cells)) && r.Length == LineLength(text):
		r.Reason = Comment
		r.Err = nil
	case r.Err != nil:
	case len(r.Cells) == 1 && r.Cells[0].Quoted && d.Width <= 1:
		// A lone "" is how one column's blank cell is written.
	case Filled(r.Cells) == 0:
		r.Reason = Empty
	// In one column, --- may stand for a missing value.
	case d.Width != 1 && isRule(r.Cells) || text[0] == '(' && rowCount.Match(text[:r.Length]):
		r.Reason = Rule
	}
}

// rowCount is the line with which psql closes a table.
var rowCount = regexp.MustCompile(`\A\(\d+ rows?\)\n\z`)

// Fits reports whether cells has the table's width, apart from empty cells at the end.
func (d *Dialect) Fits(cells []Cell) bool {
	return Filled(cells) <= d.Width && d.Width <= len(cells)
}

// Filled returns the number of cells up to the last that is not empty.
func Filled(cells []Cell) int {
	n := len(cells)
	for n > 0 && len(cells[n-1].Text) == 0 {
		n--
	}
	return n
}

// isRule reports whether every cell is empty or drawn like --- or ===+===. It takes three
// characters, as a lone dash marks a missing value.
func isRule(cells []Cell) bool {
	for _, c := range cells {
		if n := len(c.Text); n > 0 && (n < 3 || len(bytes.TrimLeft(c.Text, "-=+")) > 0) {
			return false
		}
	}
	return true
}

// WholeRecords returns the length of the whole records that start text. It runs on one worker,
// so it cuts only the lines that might leave a quote open.
func (d *Dialect) WholeRecords(text []byte) int {
	text = text[:input.WholeLines(text)]
	var r Record
	for at := 0; ; at += r.Length {
		k := bytes.IndexByte(text[at:], '"')
		if k < 0 || d.LiteralQuotes {
			return len(text)
		}
		// The lines before the next quote are whole records.
		at += input.WholeLines(text[at : at+k])
		r.Length = LineLength(text[at:])
		if d.mightStayOpen(text[at : at+r.Length]) {
			d.Read(text[at:], &r)
		}
		if r.Length == 0 {
			return at
		}
	}
}

// mightStayOpen reports whether the last quote of a line could open a cell or be an escaped one.
// Any other closes its cell or is plain text.
func (d *Dialect) mightStayOpen(line []byte) bool {
	last := bytes.LastIndexByte(line, '"')
	return last == 0 || line[last-1] == d.Delimiter || strings.IndexByte("\"\\ \t", line[last-1]) >= 0
}

// SkipRows passes over at most n rows, and the lines between them that are not rows. It returns the
// bytes and the rows passed. A faulty row counts as one, and is not checked.
func (d *Dialect) SkipRows(text []byte, n int) (at, rows int) {
	var r Record
	for at < len(text) && rows < n {
		// A line that starts with a digit and has no quote is a row, and need not be cut.
		length := LineLength(text[at:])
		if text[at]-'0' < 10 && bytes.IndexByte(text[at:at+length], '"') < 0 {
			at += length
			rows++
			continue
		}
		d.Read(text[at:], &r)
		if r.Length == 0 {
			// A quote that is never closed makes the rest one faulty row.
			return len(text), rows + 1
		}
		at += r.Length
		if r.Reason == Row {
			rows++
		}
	}
	return at, rows
}

// LineLength returns the length of text's first line, with its newline.
func LineLength(text []byte) int { return bytes.IndexByte(text, '\n') + 1 }

// Trim removes white space, and the invisible characters that pasted text and joined files
// carry.
func Trim(text []byte) []byte {
	isVisible := func(c byte) bool { return '!' <= c && c <= '~' }
	// Most cells need no decoding of runes.
	if n := len(text); n == 0 || isVisible(text[0]) && isVisible(text[n-1]) {
		return text
	}
	return bytes.TrimFunc(text, func(r rune) bool {
		// A byte-order mark, a zero-width space, and the end of a file under DOS.
		return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' || r == '\x1a'
	})
}

// Canonical returns a name or level in the one form that equal text has: composed, as macOS and
// Windows spell é differently, and with single spaces.
func Canonical[T string | []byte](text T) string {
	return strings.Join(strings.Fields(norm.NFC.String(string(text))), " ")
}
