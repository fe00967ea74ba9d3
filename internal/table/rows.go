package table

import (
	"bytes"
	"errors"
	"math"

	"github.com/highdim-go/highdim/internal/decimal"
	"github.com/highdim-go/highdim/internal/delimited"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
	"github.com/highdim-go/highdim/internal/memory"
)

// Every row can be read by anyRow, which cuts it into cells first and knows every spelling and
// every fault. quickRows reads the usual row straight from the text, and gives up on a line at the
// first thing that it does not expect. anyRow then reads that line from its start, so the quick way
// never has to explain anything.

// role is how the cells of a column are read. The roles up to asID give numbers.
type role uint8

const (
	asNumber   role = iota // a finite number
	asID                   // a number that is likely to be short and whole
	asLevel                // text that must not be blank
	asLabel                // any text
	asIgnored              // any text, which is not kept
	asTrailing             // nothing: the column is left by a trailing delimiter
)

// column is what the parser does with a column of the text.
type column struct {
	role  role
	after byte // what follows its cell in a plain row
	slot  int  // its place among a row's numbers or texts
}

// parser turns chunks of delimited text into rows.
type parser struct {
	*layout
	notation decimal.Notation
	point    byte     // the decimal mark that can be read in place
	columns  []column // one for each cell of a plain row

	// A row has values numbers for X, then extras such as the target, and apart from them texts.
	values, extras, texts int
	givenLevels           map[int][]string // by column

	dropBlanks    bool // a row that lacks a value is passed over, not refused
	trustQuotes   bool // the caller says that quotes are not stray
	tableAdvice   bool // messages may suggest the options that only tables take
	exactIntegers bool // the last value must not be an integer that was rounded
	declaredEnd   bool // the format declares its length, so a last row that is cut off is damage
}

// rows holds the rows of one chunk. Each slice is sized for the most that the chunk can hold.
type rows struct {
	count   int
	lines   []int     // on which each row starts
	values  []float64 // row by row, as X holds them
	extras  []float64 // row by row too, apart so that values can be copied in one piece
	texts   [][]byte  // valid as long as the chunk
	skipped []delimited.Skipped
	record  delimited.Record // the last that anyRow read
}

// workspace keeps the buffers between calls, as a short table would spend most of its time
// allocating them.
var workspace input.Workspace[rows]

// newParser returns a parser that ignores every column.
func newParser(l *layout, opts *Options) *parser {
	p := &parser{layout: l, dropBlanks: opts.DropBlanks, trustQuotes: opts.Quotes == Yes}
	// Knowing the byte after each cell lets one comparison check both the cell and the width.
	p.columns = make([]column, l.cells)
	for j := range p.columns {
		p.columns[j] = column{role: asIgnored, after: l.Delimiter}
		if j >= l.Width {
			p.columns[j].role = asTrailing
		}
	}
	p.columns[l.cells-1].after = '\n'
	return p
}

// assign gives column j a role and the next of the slots that *count counts. The values must
// all be assigned before the extras, which follow them in a row.
func (p *parser) assign(j int, r role, count *int) {
	p.columns[j].role = r
	p.columns[j].slot = *count
	if count == &p.extras {
		p.columns[j].slot += p.values
	}
	*count++
}

// setNotation takes the given decimal mark or, if that is 0, the one that the first chunk shows.
func (p *parser) setNotation(text *input.Text, given byte) error {
	start, err := text.Peek(input.MinChunk)
	// Semicolons are the delimiter of locales with a decimal comma, where 1.234 may be 1234.
	p.notation = decimal.Notation{Mark: given, Grouped: given != 0, Wary: p.Delimiter == ';'}
	if given == 0 {
		p.learnNotation(start)
	}
	p.point = p.notation.Point()
	// Such numbers must be quoted, and are left to anyRow.
	if p.point == p.Delimiter {
		p.point = decimal.NoPoint
	}
	return err
}

// learnNotation learns the decimal mark from some rows. The columns read as numbers
// decide. Others may hold dates such as 10.2020, or lists, so they count only where those show
// nothing, and only for a comma.
func (p *parser) learnNotation(rest []byte) {
	// Where no cell can hold a comma, the text need not be cut.
	commas := bytes.IndexByte(rest, ',') >= 0
	if p.Delimiter == ',' && bytes.IndexByte(rest, '"') < 0 || !commas && !p.notation.Wary {
		if bytes.IndexByte(rest, '.') >= 0 {
			p.notation.Mark = '.'
		}
		return
	}
	others := p.notation // what the columns that are not read as numbers show
	// Once both marks are known, no cell can show more.
	var rec delimited.Record
	for len(rest) > 0 && !p.notation.Grouped {
		p.Read(rest, &rec)
		rest = rest[rec.Length:]
		for j := 0; j < min(len(rec.Cells), p.Width) && rec.Reason == delimited.Row; j++ {
			if p.columns[j].role <= asID {
				p.notation.Learn(rec.Cells[j].Text)
			} else if p.notation.Mark == 0 {
				others.Learn(rec.Cells[j].Text)
			}
		}
		if rec.Length == 0 { // the text ends inside a quote
			break
		}
	}
	if p.notation.Mark == 0 && others.Mark == ',' {
		p.notation = others
	}
}

// parse sets out to the rows of a chunk, up to the first fault.
func (p *parser) parse(out *rows, c input.Chunk) error {
	most := min(c.Lines, len(c.Text)/p.Width) + 1 // a cell takes a byte or more
	memory.Sized(&out.lines, most)
	memory.Sized(&out.values, most*p.values+p.extras)
	memory.Sized(&out.extras, most*p.extras)
	memory.Sized(&out.texts, most*p.texts)
	out.count = 0
	out.skipped = out.skipped[:0]

	// Runs of plain rows alternate with single records of any other kind.
	for at, line := 0, c.Line; ; {
		at, line = p.quickRows(out, c.Text, at, line)
		if at == len(c.Text) {
			return nil
		}
		rest := c.Text[at:]
		if err := p.anyRow(out, rest, line); err != nil {
			cutOff := c.Unterminated && out.record.Length == len(rest)
			if cutOff && p.declaredEnd && !errors.Is(err, errRounded) {
				return errs.Damagedf("the file ends inside line %d", line)
			}
			return err
		}
		at += out.record.Length
		line += input.CountLines(rest[:out.record.Length])
	}
}

// nextNumbers returns the room for the next row. Its extras lie over the values of the row after.
func (p *parser) nextNumbers(out *rows) []float64 { return out.values[out.count*p.values:] }

// nextTexts returns the room for the next row's texts, which point into the chunk.
func (p *parser) nextTexts(out *rows) [][]byte { return out.texts[out.count*p.texts:] }

// keep accepts the row that was written into the room that nextNumbers gave.
func (p *parser) keep(out *rows, numbers []float64, line int) {
	for k := range p.extras {
		out.extras[out.count*p.extras+k] = numbers[p.values+k]
	}
	out.lines[out.count] = line
	out.count++
}

// quickRows reads one-line rows of plain numbers in place, from the given line at chunk[at:] on.
// It returns the place and number of the first line that needs anyRow, which is several times
// slower. A line with a number in it is never empty or a rule.
func (p *parser) quickRows(out *rows, chunk []byte, at, line int) (int, int) {
	// Scan loads eight bytes at a time, and may look past the last newline.
	text := chunk[:len(chunk)+decimal.Padding]
	columns := p.columns
	for ; at < len(chunk) && p.values+p.extras > 0; line++ {
		numbers := p.nextNumbers(out)
		i := at
		for j := range columns {
			col := &columns[j]
			var v float64
			end := -1 // of the number, if one is read
			switch {
			case col.role == asID: // the triplets of the dataset/sparse-files comparison need this
				if id, n := decimal.Digits(text, i); n > 0 && text[i+n] == col.after {
					numbers[col.slot] = float64(int64(id))
					i += n + 1
					continue
				}
				v, end = decimal.Scan(text, i, p.point)
			case col.role != asNumber: // text, which is left to paddedCell
			case text[i] > '"': // digits and signs come after the quote, blanks before it
				v, end = decimal.Scan(text, i, p.point)
			case text[i] == '"' && !p.LiteralQuotes:
				v, end = decimal.Scan(text, i+1, p.point)
				if end < 0 || text[end] != '"' {
					return at, line
				}
				end++
			}
			// The usual case: the number ends where its cell does.
			if end >= 0 && text[end] == col.after {
				numbers[col.slot] = v
				i = end + 1
				continue
			}
			i = p.paddedCell(out, chunk, i, j, numbers)
			if i < 0 {
				return at, line
			}
		}
		// Only anyRow can tell whether so large an integer was rounded.
		if p.exactIntegers && math.Abs(numbers[p.values-1]) >= 1<<53 {
			break
		}
		p.keep(out, numbers, line)
		at = i
	}
	return at, line
}

// paddedCell reads the cell of column j at chunk[i:], which may have padding or be
// text. It returns where the next cell starts, or -1 if the line needs anyRow.
func (p *parser) paddedCell(out *rows, chunk []byte, i, j int, numbers []float64) int {
	col := p.columns[j]
	i = p.SkipPadding(chunk, i)
	end := -1
	if col.role <= asID {
		numbers[col.slot], end = decimal.Scan(chunk[:len(chunk)+decimal.Padding], i, p.point)
	} else if j > 0 || chunk[i] != p.Comment || !p.AlwaysComments { // a comment is left to anyRow
		end = p.textCell(chunk, i, j, p.nextTexts(out))
	}
	if end < 0 {
		return -1
	}
	// Between blanks, the padding is the delimiter.
	next := p.SkipPadding(chunk, end)
	switch {
	case chunk[next] == col.after:
		return next + 1
	case col.after == ' ' && next > end && chunk[next] != '\n':
		return next
	}
	return -1
}

// textCell reads a cell that is not a number, and returns its end, or -1 if it needs anyRow.
func (p *parser) textCell(chunk []byte, i, j int, texts [][]byte) (end int) {
	c, end, err := p.Cell(chunk, i)
	col := p.columns[j]
	switch {
	// Only anyRow counts the lines of a cell, and explains a fault.
	case err != nil || c.Quoted && input.CountLines(chunk[i:end]) > 0:
		return -1
	case col.role == asTrailing && len(c.Text) > 0 || col.role == asLevel && p.lacksLevel(j, c):
		return -1
	case p.Delimiter == ' ' && end == i: // the line has ended early
		return -1
	case col.role == asLevel || col.role == asLabel:
		texts[col.slot] = c.Text
	}
	return end
}
