package table

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/highdim-go/highdim/internal/decimal"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
)

// ErrNoText is the error for a text that has only comments and empty lines.
var ErrNoText = errs.Inputf("the text has neither a header nor a row " +
	"(if lines that start with # are rows, WithComments(false) says so)")

var (
	// delimiterLine is how spreadsheets are told the delimiter.
	delimiterLine  = regexp.MustCompile(`\A"?sep=([\t;,|])"?[\t;,|]*\n`)
	zeroAfterComma = regexp.MustCompile(`,0\d`)
	marketBanner   = regexp.MustCompile(`(?i)\A\s*%+MatrixMarket\s`)
)

// layout is what the start of a text shows about the whole of it.
type layout struct {
	dialect
	cells    int      // the usual count in a row, with the empty ones of trailing delimiters
	numeric  []bool   // which columns hold numbers in the sample
	names    []string // nil without a header
	index    nameIndex
	labelled bool // the first column labels the rows
	firstRow int  // the number of the line

	title   []string
	skipped []Skipped // above the first row
}

// findLayout works out the layout and leaves text at the first row. It takes its own copy of
// the options, to which the text may add the delimiter.
func findLayout(text *input.Text, opts Options, budget *input.Budget) (*layout, error) {
	for range opts.SkipLines {
		if _, err := text.ReadLine(); input.IsEnd(err) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	l := &layout{dialect: dialect{delimiter: noDelimiter, comment: opts.commentMark()}}
	sample, err := l.passPreamble(text, &opts, budget)
	if err != nil {
		return nil, err
	}
	r, err := chooseReading(sample, &opts, text.Line())
	if err != nil {
		return nil, err
	}
	if r.mightBeOneColumn() {
		if opts.Decimal == 0 {
			return nil, r.doubt(text, r.first, "can be several columns or one number "+
				"(WithDelimiter says the first, WithDecimal the second)")
		}
		r = newReading(sample, noDelimiter, &opts)
	}
	switch {
	case r.cells == 0 || r.header < 0 && r.first == len(r.lines):
		return nil, ErrNoText
	case r.cells > maxColumns:
		return nil, errTooWide
	case r.header < 0 && opts.Header == Auto && r.mightBeHeader(r.first):
		return nil, r.doubt(text, r.first,
			"can be a row or the columns' numbers or names (WithHeader says which)")
	}
	if err := l.adopt(r, text); err != nil {
		return nil, err
	}
	return l, l.passHead(r, text, budget)
}

// doubt returns the error for line k of the sample, at whose start text still is.
func (r *reading) doubt(text *input.Text, k int, why string) error {
	return errs.Inputf("line %d: %s %s", r.lineNumber(text, k), input.Quote(r.text(k)), why)
}

func (r *reading) lineNumber(text *input.Text, k int) int {
	return text.Line() + input.CountLines(r.sample[:r.offset(k)])
}

// passPreamble passes over a line such as sep=; and over comments too many for the sample to
// reach past. It returns the sample.
func (l *layout) passPreamble(text *input.Text, opts *Options, b *input.Budget) ([]byte, error) {
	for {
		sample, err := takeSample(text, l.comment)
		if err != nil {
			return nil, err
		}
		if marketBanner.Match(sample) { // its line of sizes would pass for a row
			return nil, errs.Inputf(
				"line %d: this is a Matrix Market file (ReadMatrixMarket reads it)", text.Line())
		}
		if m := delimiterLine.FindSubmatch(sample); m != nil {
			if opts.Delimiter == 0 {
				opts.Delimiter = m[1][0]
			}
			l.skipped = append(l.skipped, Skipped{text.Line(), Comment})
			text.Discard(len(m[0]))
			return takeSample(text, l.comment)
		}
		var length, last, lines int
		for line := range bytes.Lines(sample) {
			if len(line) > 1 && !isRemark(line, l.comment) {
				break
			}
			last = length // the last comment stays, as it may be NumPy's header
			length += len(line)
			lines++
		}
		if lines < sampleRows {
			return sample, nil
		}
		if err := l.passTitle(text, sample[:last], b); err != nil {
			return nil, err
		}
	}
}

// passTitle uses up the lines that text starts with, and accounts for each.
func (l *layout) passTitle(text *input.Text, lines []byte, budget *input.Budget) error {
	d := dialect{delimiter: l.delimiter, literalQuotes: true, comment: l.comment}
	var rec record
	number := text.Line()
	for line := range bytes.Lines(lines) {
		if err := budget.Spend(1, len(line)+2*skippedBytes); err != nil {
			return err
		}
		d.read(line, &rec)
		if rec.reason == isRow {
			rec.reason = Title
		}
		l.skipped = append(l.skipped, Skipped{number, rec.reason})
		if content := Trim(line); len(content) > 0 {
			l.title = append(l.title, string(content))
		}
		number++
	}
	text.Discard(len(lines))
	return nil
}

// passHead uses up the title, the header and a rule under it.
func (l *layout) passHead(r *reading, text *input.Text, budget *input.Budget) error {
	if r.header < 0 {
		err := l.passTitle(text, r.sample[:r.offset(r.first)], budget)
		l.firstRow = text.Line()
		return err
	}
	header := r.lines[r.header]
	l.firstRow = r.lineNumber(text, r.first)
	if err := l.passTitle(text, r.sample[:header.start], budget); err != nil {
		return err
	}
	text.Discard(header.end - header.start)
	// In one column the parser takes a rule for a row, as it may stand for a missing value.
	if below := r.sample[header.end:r.offset(r.first)]; len(below) > 0 {
		var rec record
		d := dialect{delimiter: l.delimiter}
		d.read(below, &rec)
		if rec.reason == Rule {
			l.skipped = append(l.skipped, Skipped{text.Line(), Rule})
			text.Discard(rec.length)
		}
	}
	return nil
}

// adopt takes the dialect and the names from a reading, and refuses a header that does not fit.
func (l *layout) adopt(r *reading, text *input.Text) error {
	l.dialect = r.dialect
	l.alwaysComments = r.opts.Comments == Yes
	l.cells = r.cells
	l.numeric = r.numeric
	text.Whole = l.wholeRecords
	if r.header < 0 {
		l.labelled = r.opts.RowLabels == Yes
		return nil
	}
	header := r.lines[r.header]
	names := r.names(r.header)
	switch {
	case header.badQuote && !header.remark:
		return errs.Inputf("line %d: %w", r.lineNumber(text, r.header), errOpenQuote)
	case r.isShort(header) && r.startsWithLabels():
		names = slices.Insert(names, 0, "")
	case !header.remark && !r.hasWidth(header):
		return r.headerError(text)
	}
	// A named column is part of the table even if no sampled row fills it.
	l.names = make([]string, l.cells)
	copy(l.names, names)
	for j, name := range l.names {
		if name != "" {
			l.width = max(l.width, j+1)
		}
	}
	l.index = indexNames(l.names)
	l.labelled = r.opts.RowLabels == Yes ||
		r.opts.RowLabels == Auto && l.width > 1 && slices.Contains(labelNames, l.names[0])
	return nil
}

// headerError returns the error for a header that does not have the width of the rows.
func (r *reading) headerError(text *input.Text) error {
	header := r.lines[r.header]
	advice := []string{fmt.Sprintf("if line %d is a title, WithSkipLines(%[1]d) passes over it",
		r.lineNumber(text, r.header))}
	if r.isShort(header) {
		advice = slices.Insert(advice, 0,
			"if each row starts with a row label, WithRowLabels(true) says so")
	}
	return errs.Inputf("line %d has %d cells where %d are expected, from the header %s%s",
		r.lineNumber(text, max(r.first, min(r.sound, len(r.lines)-1))), r.width, header.filled,
		input.Quote(r.text(r.header)), parenthesis(advice))
}

// startsWithLabels reports whether the rows, which have a cell more than the header, surely
// start with labels. The header could also be a title, and a comma could be a decimal one.
func (r *reading) startsWithLabels() bool {
	switch {
	case r.opts.RowLabels != Auto || r.first == len(r.lines):
		return r.opts.RowLabels == Yes
	case r.quotesLabels(r.first):
		return true
	case r.delimiter == ',':
		return false
	case r.hasAskedNames():
		return true
	}
	return r.width > 2 && (!r.numeric[0] || isRowCount(r.firstColumn(r.first)))
}

// mightBeOneColumn reports whether the delimiters in rows without a header may as well be inside
// numbers. Each row must be one number, and there must be a sign besides: one name right above,
// all rows like 1,234, or one like 3,07 or 3. Otherwise no two columns of counts could be read.
func (r *reading) mightBeOneColumn() bool {
	o := r.opts
	if r.delimiter != ',' && r.delimiter != ' ' || r.first == len(r.lines) ||
		o.Delimiter != 0 || o.manyColumns || len(o.Columns) > 1 || o.RowLabels == Yes {
		return false
	}
	above := r.first - 1
	oneName := above >= 0 && !r.gapBelow(above) && !r.lines[above].remark &&
		(len(r.lines[above].kinds) == 1 || r.delimiter == ',' && r.isSentence(above))
	if r.header >= 0 && (!oneName || r.hasWidth(r.lines[r.header]) && r.hasAskedNames()) {
		return false
	}
	thousands := r.cells == 2
	fractions := false
	for k := r.first; k < len(r.lines); k++ {
		if !decimal.IsNumber(r.text(k)) {
			return false
		}
		thousands = thousands && decimal.HasThousandsComma(r.text(k))
		fractions = fractions || len(r.lines[k].kinds) == 1 || zeroAfterComma.Match(r.text(k))
	}
	return o.Decimal == r.delimiter || thousands || fractions || oneName && o.Header != No
}

// mightBeHeader reports whether line k, which has only numbers where the rows have them, is
// also a header that programs write: pandas' 0,1,2, a run of years, or one above row labels.
func (r *reading) mightBeHeader(k int) bool {
	l := r.lines[k]
	if !r.hasWidth(l) || l.numbers == 0 {
		return false
	}
	var numbers []string
	names := r.names(k)
	for j, name := range names[:min(len(names), l.filled)] {
		if l.kinds[j] == number {
			numbers = append(numbers, name)
		}
	}
	if len(numbers) == 0 {
		return false
	}
	first, _ := strconv.Atoi(numbers[0]) // countsFrom fails on anything but a whole number
	numbered := first == 0 && len(numbers) == r.width && (r.width > 1 || !r.opts.ofIDs)
	years := 1800 <= first && first <= 2100 && len(numbers) > 1
	unnamedFirst := names[0] == "" && !slices.Contains(r.firstColumn(k+1), "")
	return (numbered || years) && countsFrom(first, numbers) || unnamedFirst
}
