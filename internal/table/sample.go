package table

import (
	"bytes"

	"github.com/highdim-go/highdim/internal/decimal"
	"github.com/highdim-go/highdim/internal/delimited"
	"github.com/highdim-go/highdim/internal/input"
)

// The sample is the start of the text, up to sampleRows lines that hold a digit. It is
// shorter where lines are long, and ends after sampleLines in any case. The limits count lines
// and bytes, not records and cells, so that no delimiter has a say in them.
const (
	sampleRows     = 128
	sampleLines    = 1000
	minSampleRows  = 8
	maxSampleBytes = 1 << 15 // once it has minSampleRows
	hugeSample     = 1 << 22 // bytes, at which three lines must do
)

// takeSample returns the lines on which every delimiter is judged.
func takeSample(text *input.Text, comment byte) ([]byte, error) {
	// Each round looks twice as far, until a limit is met or the text ends.
	for n := input.MinChunk; ; n *= 2 {
		start, err := text.Peek(n)
		var length, lines, rows int
		for line := range bytes.Lines(start) {
			length += len(line)
			if len(line) > 1 { // not empty
				lines++
			}
			if !isRemark(line, comment) && bytes.ContainsAny(line, "0123456789") {
				rows++
			}
			if rows == sampleRows || lines == sampleLines ||
				rows >= minSampleRows && length >= maxSampleBytes ||
				lines >= 3 && length >= hugeSample {
				return start[:length], nil
			}
		}
		// All that there is to see makes a short sample.
		if err != nil || text.Stopped() || n >= input.MaxLine {
			return start, err
		}
	}
}

// isRemark reports whether a line starts as comments do, with its marks set off by a space.
// Cells such as #3, #N/A and #### do not.
func isRemark(line []byte, comment byte) bool {
	return line[0] == comment && (line[1] == '\n' || bytes.TrimLeft(line, "#")[0] == ' ')
}

// kind is what a cell holds.
type kind uint8

const (
	missing kind = iota // nothing, or a mark such as NA
	number              // in any notation, as the decimal mark is not known yet
	word                // anything else
)

// line is a record of the sample that is neither empty nor a rule.
type line struct {
	delimited.Record
	start          int    // in the sample
	text           []byte // as written, without padding
	kinds          []kind // of each cell
	numbers, words int    // how many cells are of those kinds
	remark         bool   // it has no say in the table's width
}

// reading is the sample as one delimiter cuts it. Lines are known by their index in lines.
type reading struct {
	delimited.Dialect // whose width is that of the rows, until a header widens it
	opts              *Options
	sample            []byte
	lines             []line

	cells   int    // the steady count of cells, empty last ones included
	numeric []bool // which of those columns hold numbers
	sound   int    // the first line that is plainly a row, or len(lines)

	header int // -1 if there is none
	first  int // the first line below the header or the title
}

// newReading cuts the sample at a delimiter, and finds the table's width and header.
func newReading(sample []byte, delimiter byte, opts *Options) *reading {
	r := &reading{opts: opts, sample: sample, Dialect: opts.dialect(delimiter)}
	// The width is not known yet, so the lines that start with # are kept until it is.
	var l line
	for at := 0; at < len(sample); at += l.Length {
		l = r.cutLine(at, len(l.Cells))
		// A row may start like a remark. It is known by its numbers and the line before it.
		if n := len(r.lines); n > 0 && l.numbers > 0 && len(l.Cells) == len(r.lines[n-1].Cells) {
			l.remark = l.remark && r.lines[n-1].remark
		}
		if l.Reason != delimited.Empty && l.Reason != delimited.Rule {
			r.lines = append(r.lines, l)
		}
	}
	r.cells = r.steadyCount()
	r.numeric = r.numericColumns()
	for r.sound < len(r.lines) && !r.isSoundRow(r.lines[r.sound]) {
		r.sound++
	}
	// Trailing delimiters add cells that no row fills.
	r.Width = min(1, r.cells)
	for k, l := range r.lines {
		if len(l.Cells) == r.cells && !l.remark && (k >= r.sound || !r.hasRows()) {
			r.Width = max(r.Width, delimited.Filled(l.Cells))
		}
	}
	r.findHeader()
	return r
}

// cutLine returns the record that starts at an offset, which is likely to have so many cells.
func (r *reading) cutLine(start, cells int) line {
	text := r.sample[start:]
	l := line{start: start, Record: delimited.Record{Cells: make([]delimited.Cell, 0, cells)}}
	r.Read(text, &l.Record)
	if err := l.Err; err != nil {
		// Quotes that make no sense under this delimiter must not swallow the lines below.
		literal := r.Dialect
		literal.LiteralQuotes = true
		literal.Read(text, &l.Record)
		l.Err = err
	}
	l.text = delimited.Trim(text[:l.Length])
	// Edge lists and MATLAB start their comments with a percent sign.
	text = text[r.SkipPadding(text, 0):]
	percent := text[0] == '%' && r.Delimiter == ' '
	declared := len(l.Cells) == 0 // under WithComments(true), a line with # is not even cut
	l.remark = isRemark(text, r.Comment) || percent || declared
	l.kinds = make([]kind, len(l.Cells))
	for j, c := range l.Cells {
		if decimal.IsNumber(c.Text) {
			l.kinds[j] = number
			l.numbers++
		} else if !decimal.IsMissing(c.Text) {
			l.kinds[j] = word
			l.words++
		}
	}
	return l
}

// steadyCount returns the count of cells that the longest run of lines shares.
func (r *reading) steadyCount() (cells int) {
	// Lines of text count for so little that a long title never outweighs one row.
	const textWeight, numberWeight = 1, 2 * sampleLines
	// A run, not a total, so that scattered lines of a preamble do not add up to a table.
	var count, run, best int // the current run's count of cells and weight, and the best score
	for _, l := range r.lines {
		if l.remark {
			continue
		}
		if len(l.Cells) != count {
			count = len(l.Cells)
			run = 0
		}
		run += textWeight
		if l.numbers > 0 {
			run += numberWeight
		}
		// Of equal runs, one that ends in text yields to a later one, as a title does to the rows.
		score := 2*run - min(l.words, 1)
		if score > best || score == best && l.words > 0 {
			cells = count
			best = score
		}
	}
	return cells
}

// numericColumns marks the columns in which over a third of the values are numbers, among the
// lines that hold any. A third, so that a faulty cell does not make a short column one of text.
func (r *reading) numericColumns() []bool {
	lead := make([]int, r.cells) // twice the numbers less the words, which is positive past a third
	numeric := make([]bool, r.cells)
	for _, l := range r.lines {
		if len(l.Cells) == r.cells && l.numbers > 0 && !l.remark {
			for j, k := range l.kinds {
				lead[j] += [...]int{missing: 0, number: 2, word: -1}[k]
				numeric[j] = lead[j] > 0
			}
		}
	}
	return numeric
}

// hasInNumeric reports whether a line has a cell of the given kind in a column of numbers.
func (r *reading) hasInNumeric(l line, want kind) bool {
	for j, k := range l.kinds[:min(len(l.kinds), r.cells)] {
		if r.numeric[j] && k == want {
			return true
		}
	}
	return false
}

// isSoundRow reports whether a line has the steady count, and numbers but no text in the
// columns of numbers.
func (r *reading) isSoundRow(l line) bool {
	return len(l.Cells) == r.cells && r.hasInNumeric(l, number) && !r.hasInNumeric(l, word)
}

// hasRows reports whether the sample has a sound row. A table of text alone has none.
func (r *reading) hasRows() bool { return r.sound < len(r.lines) }

// hasWidth reports whether a line has the table's width, with or without empty last cells.
func (r *reading) hasWidth(l line) bool {
	return delimited.Filled(l.Cells) <= r.cells && r.Width <= len(l.Cells)
}

// isComment reports whether a line is a remark, or starts with # and has another width.
func (r *reading) isComment(l line) bool {
	return l.remark || bytes.IndexByte(l.text, r.Comment) == 0 && !r.hasWidth(l)
}

// gapBelow reports whether an empty line or a rule follows line k.
func (r *reading) gapBelow(k int) bool {
	return r.lines[k].start+r.lines[k].Length < r.offset(k+1)
}

// offset returns where line k starts, or where the sample ends.
func (r *reading) offset(k int) int {
	if k < len(r.lines) {
		return r.lines[k].start
	}
	return len(r.sample)
}
