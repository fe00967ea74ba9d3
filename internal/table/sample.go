package table

import (
	"bytes"
	"slices"

	"github.com/highdim-go/highdim/internal/decimal"
	"github.com/highdim-go/highdim/internal/input"
)

// The sample is the start of the text, up to sampleRows lines that hold a digit. It is
// shorter where lines are long, and ends after sampleLines in any case.
const (
	sampleRows     = 128
	sampleLines    = 1000
	minSampleRows  = 8
	maxSampleBytes = 1 << 15 // once it has minSampleRows
	hugeSample     = 1 << 22 // bytes, at which three lines must do
)

// takeSample returns the lines on which every delimiter is judged.
func takeSample(text *input.Text, comment byte) ([]byte, error) {
	for n := input.MinChunk; ; n *= 2 {
		// The limits are on lines and their bytes, so no delimiter has a say in them.
		start, err := text.Peek(n)
		if err != nil {
			return nil, err
		}
		var length, lines, rows int
		for line := range bytes.Lines(start) {
			length += len(line)
			if len(line) > 1 {
				lines++
			}
			if !isRemark(line, comment) && bytes.ContainsAny(line, digits) {
				rows++
			}
			if rows == sampleRows || lines == sampleLines ||
				rows >= minSampleRows && length >= maxSampleBytes ||
				lines >= 3 && length >= hugeSample {
				return start[:length], nil
			}
		}
		if text.Stopped() || n >= input.MaxLine {
			return start, nil
		}
	}
}

const digits = "0123456789"

// isRemark reports whether a line starts as comments do and cells, such as #3 or #N/A, seldom do.
func isRemark(line []byte, comment byte) bool {
	return line[0] == comment && (line[1] == ' ' || line[1] == comment || line[1] == '\n')
}

// kind is what a cell holds.
type kind uint8

const (
	missing kind = iota
	number
	word
)

// line is a record of the sample that is neither empty nor a rule.
type line struct {
	start, end     int // in the sample
	kinds          []kind
	filled         int // cells up to the last that is not empty
	numbers, words int
	marked         bool // it starts with the comment character
	remark         bool // ... in the way that comments do
	badQuote       bool // it was cut with its quotes as text
}

// reading is the sample as one delimiter cuts it.
type reading struct {
	dialect // whose width is that of the rows, until a header widens it
	opts    *Options
	sample  []byte
	lines   []line

	cells   int    // the steady count of cells, empty last ones included
	numeric []bool // which of those columns hold numbers
	sound   int    // the first line that is plainly a row, or len(lines)
	lastGap int    // the last line above that with a gap below it, or -1

	header int // -1 if there is none
	first  int // the first line below the header or the title
}

// newReading cuts the sample at a delimiter, and finds the table's width and header.
func newReading(sample []byte, delimiter byte, opts *Options) *reading {
	r := &reading{opts: opts, sample: sample}
	r.dialect = dialect{
		delimiter: delimiter, literalQuotes: opts.Quotes == No, comment: opts.commentMark(),
	}
	r.cutLines()
	r.cells = r.steadyCount()
	r.numeric = r.numericColumns()
	r.sound = slices.IndexFunc(r.lines, r.isSoundRow)
	rows := r.lines[max(r.sound, 0):]
	if r.sound < 0 {
		r.sound = len(r.lines)
	}
	// Trailing delimiters add cells that no row fills.
	r.width = min(1, r.cells)
	for _, l := range rows {
		if len(l.kinds) == r.cells && !l.remark {
			r.width = max(r.width, l.filled)
		}
	}
	r.findHeader()
	return r
}

// cutLines classifies the sample's records. It runs before the width is known, so it keeps the
// lines that start with # among them.
func (r *reading) cutLines() {
	var rec record
	for at := 0; at < len(r.sample); at += rec.length {
		text := r.sample[at:]
		badQuote := r.cut(text, &rec)
		if rec.reason == Empty || rec.reason == Rule {
			continue
		}
		text = text[r.skipPadding(text, 0):]
		l := line{start: at, end: at + rec.length, filled: filled(rec.cells), badQuote: badQuote}
		l.marked = text[0] == r.comment
		l.classify(rec.cells)
		// Edge lists and MATLAB start their comments with a percent sign.
		l.remark = isRemark(text, r.comment) && !r.continuesTable(l) ||
			l.marked && r.opts.Comments == Yes || text[0] == '%' && r.delimiter == ' '
		r.lines = append(r.lines, l)
	}
}

// continuesTable reports whether l holds a number and has as many cells as the line before.
func (r *reading) continuesTable(l line) bool {
	if len(r.lines) == 0 || l.numbers == 0 {
		return false
	}
	before := r.lines[len(r.lines)-1]
	return !before.remark && len(before.kinds) == len(l.kinds)
}

// cut reads the record that starts text. If its quotes make no sense under this delimiter,
// it reads one line with the quotes as text, and says so.
func (r *reading) cut(text []byte, rec *record) (badQuote bool) {
	r.read(text, rec)
	if rec.err == nil {
		return false
	}
	literal := r.dialect
	literal.literalQuotes = true
	literal.read(text, rec)
	return true
}

func (l *line) classify(cells []cell) {
	l.kinds = make([]kind, len(cells))
	for j, c := range cells {
		switch {
		case decimal.IsNumber(c.text):
			l.kinds[j] = number
			l.numbers++
		case !decimal.IsMissing(c.text):
			l.kinds[j] = word
			l.words++
		}
	}
}

// steadyCount returns the count of cells that the longest run of lines shares. A run that holds
// a number goes before any that does not. Of equal runs, one that ends in text yields to a later
// one, as a title does to the rows.
func (r *reading) steadyCount() (cells int) {
	var count, run, longest int
	var runHasNumber, anyNumber, yields bool
	for _, l := range r.lines {
		if l.remark {
			continue
		}
		if len(l.kinds) != count {
			count = len(l.kinds)
			run = 0
			runHasNumber = false
		}
		run++
		runHasNumber = runHasNumber || l.numbers > 0
		isLonger := run > longest || run == longest && yields
		if runHasNumber && !anyNumber || runHasNumber == anyNumber && isLonger {
			yields = l.words > 0
			cells = count
			longest = run
			anyNumber = runHasNumber
		}
	}
	return cells
}

// numericColumns marks the columns in which a third or more of the values are numbers, among
// the lines that hold any number.
func (r *reading) numericColumns() []bool {
	lead := make([]int, r.cells)
	for _, l := range r.lines {
		if len(l.kinds) == r.cells && l.numbers > 0 && !l.remark {
			for j, k := range l.kinds {
				lead[j] += [...]int{missing: 0, number: 2, word: -1}[k]
			}
		}
	}
	numeric := make([]bool, r.cells)
	for j := range numeric {
		numeric[j] = lead[j] > 0
	}
	return numeric
}

// inNumeric counts the cells of the given kind that a line has in the numeric columns.
func (r *reading) inNumeric(l line, want kind) (n int) {
	for j, k := range l.kinds[:min(len(l.kinds), r.cells)] {
		if r.numeric[j] && k == want {
			n++
		}
	}
	return n
}

// isSoundRow reports whether a line has the steady count, and numbers but no text in the
// numeric columns.
func (r *reading) isSoundRow(l line) bool {
	return len(l.kinds) == r.cells && !l.remark &&
		r.inNumeric(l, number) > 0 && r.inNumeric(l, word) == 0
}

// hasRows reports whether the sample has a sound row.
func (r *reading) hasRows() bool { return r.sound < len(r.lines) }

// hasWidth reports whether a line has the table's width, with or without empty last cells.
func (r *reading) hasWidth(l line) bool {
	return l.filled <= r.cells && r.width <= len(l.kinds)
}

// gapBelow reports whether an empty line or a rule follows line k.
func (r *reading) gapBelow(k int) bool { return r.lines[k].end < r.offset(k+1) }

// text returns line k as it is written.
func (r *reading) text(k int) []byte { return Trim(r.sample[r.lines[k].start:r.lines[k].end]) }

// cellsOf cuts line k again, as the sample keeps only the kinds of the cells.
func (r *reading) cellsOf(k int) []cell {
	var rec record
	r.cut(r.sample[r.lines[k].start:], &rec)
	return rec.cells
}

// offset returns where line k starts, or where the sample ends.
func (r *reading) offset(k int) int {
	if k < len(r.lines) {
		return r.lines[k].start
	}
	return len(r.sample)
}
