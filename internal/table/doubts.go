package table

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/highdim-go/highdim/internal/decimal"
	"github.com/highdim-go/highdim/internal/delimited"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
)

// settle returns the one reading of the sample, or the error for a sample that has two. The sample
// starts on the given line.
func settle(sample []byte, opts *Options, firstLine int) (*reading, error) {
	r, rival := chooseReading(sample, opts)
	oneColumn := rival == nil && r.mightBeOneColumn()
	// Either mark makes one number of 1,234, so giving one answers the question.
	if oneColumn && opts.Decimal != 0 {
		r = newReading(sample, delimited.NoDelimiter, opts)
	}
	lineNumber := func(k int) int { return firstLine + input.CountLines(sample[:r.offset(k)]) }
	refuse := func(k int, why string) (*reading, error) {
		k = min(k, len(r.lines)-1)
		return nil, errs.Inputf("line %d: %s %s", lineNumber(k), input.Quote(r.lines[k].text), why)
	}
	switch {
	case r.header < 0 && r.first == len(r.lines):
		return nil, ErrNoText
	case r.cells > delimited.MaxColumns:
		return nil, delimited.ErrTooWide
	case rival != nil:
		advice := []string{"WithDelimiter says which"}
		// 1 234,5 has a third reading. WithDecimal cannot choose it, as blanks still fit.
		if r.hasRows() && areNumbers(r.rowsFrom(r.sound)) {
			advice = append(advice, "if it is one number, WithDelimiter(';') leaves it whole")
		}
		return refuse(r.first, fmt.Sprintf("can be cut at %q or at %q%s",
			r.Delimiter, rival.Delimiter, parenthesis(advice)))
	case oneColumn && opts.Decimal == 0:
		return refuse(r.first, "can be several columns or one number "+
			"(WithDelimiter says the first, WithDecimal the second)")
	case r.header < 0 && opts.Header == Auto && r.mightBeHeader(r.first):
		return refuse(r.first, "can be a row or the columns' numbers or names (WithHeader says which)")
	// NumPy's header was taken only because it fits.
	case r.header < 0 || r.lines[r.header].remark:
		return r, nil
	}
	// What remains is a header that does not fit its rows. Reading on would give columns the names
	// of their neighbours.
	header := r.lines[r.header]
	switch {
	case header.Err != nil:
		return nil, errs.Inputf("line %d: %w", lineNumber(r.header), header.Err)
	case r.hasWidth(header) || r.isShort(header) && r.startsWithLabels():
		return r, nil
	}
	advice := fmt.Sprintf("if line %d is a title, WithSkipLines(%[1]d) passes over it",
		lineNumber(r.header))
	if r.isShort(header) {
		advice = "if each row starts with a row label, WithRowLabels(true) says so; " + advice
	}
	return nil, errs.Inputf("line %d has %d cells where %d are expected, from the header %s (%s)",
		lineNumber(r.first), r.Width, delimited.Filled(header.Cells), input.Quote(header.text), advice)
}

// startsWithLabels reports whether the rows, which have a cell more than the header, surely
// start with labels.
func (r *reading) startsWithLabels() bool {
	switch {
	case r.opts.RowLabels != Auto:
		return r.opts.RowLabels == Yes
	case r.quotesLabels(r.header):
		return true
	case r.Delimiter == ',': // the spare comma could be a decimal one
		return false
	}
	// Between blanks, a title can have any number of cells, so the rows must bear the header out.
	looksLabelled := !r.numeric[0] || r.countsRows(r.first)
	return r.hasAskedNames() || r.Width > 2 && (r.Delimiter != ' ' || looksLabelled)
}

// zeroAfterComma matches a fraction such as 3,07. No program writes the integer 7 so.
var zeroAfterComma = regexp.MustCompile(`,0\d`)

// mightBeOneColumn reports whether the delimiter may as well be inside numbers. Each row must be
// one number, and the text must show something that columns of integers do not: one name right
// above, all rows like 1,234, or a row like 3,07 or 3. Nothing else tells the two apart, and any
// wider rule would refuse plain pairs of integers, the more often the fewer they are.
func (r *reading) mightBeOneColumn() bool {
	o := r.opts
	// Only a comma or a space can stand within a number. The options may also rule out one column.
	if r.Delimiter != ',' && r.Delimiter != ' ' || !r.hasRows() ||
		o.Delimiter != 0 || o.fixedColumns > 1 || len(o.Columns) > 1 || o.RowLabels == Yes {
		return false
	}
	// A name such as "mass, kg" is one too, although the comma cuts it in two.
	above := r.first - 1
	oneName := above >= 0 && !r.gapBelow(above) && !r.lines[above].remark &&
		(len(r.lines[above].Cells) == 1 || r.isProse(above))
	if r.header >= 0 && (!oneName || r.hasWidth(r.lines[r.header]) && r.hasAskedNames()) {
		return false
	}
	rows := r.rowsFrom(r.first)
	if !areNumbers(rows) {
		return false
	}
	thousands := r.cells == 2 // every row is like 1,234
	fractions := false        // some row is like 3,07 or 3
	for _, l := range rows {
		thousands = thousands && decimal.HasThousandsComma(l.text)
		fractions = fractions || len(l.Cells) == 1 || zeroAfterComma.Match(l.text)
	}
	return o.Decimal == r.Delimiter || thousands || fractions || oneName && o.Header != No
}

// areNumbers reports whether each line, uncut, is one number.
func areNumbers(lines []line) bool {
	return !slices.ContainsFunc(lines, func(l line) bool { return !decimal.IsNumber(l.text) })
}

// mightBeHeader reports whether line k, which has only numbers where the rows have them, is
// also a header that programs write: pandas' 0,1,2, a run of years, or one above row labels.
func (r *reading) mightBeHeader(k int) bool {
	l := r.lines[k]
	if !r.hasWidth(l) || l.numbers == 0 {
		return false
	}
	var numbers []string
	for j, c := range l.Cells {
		if l.kinds[j] == number {
			numbers = append(numbers, string(c.Text))
		}
	}
	first, _ := strconv.Atoi(numbers[0]) // countsFrom fails on anything but a whole number
	// A file of labels or triplets has ids, so there a lone 0 is likelier a row.
	numbered := first == 0 && len(numbers) == r.Width && (r.Width > 1 || r.opts.fixedColumns == 0)
	// One such number alone is as likely to be a measurement.
	years := 1800 <= first && first <= 2100 && len(numbers) > 1
	// A first cell that no other row leaves blank stands above row labels.
	startsBlank := func(l line) bool { return len(l.Cells[0].Text) == 0 }
	unnamedFirst := startsBlank(l) && !slices.ContainsFunc(r.rowsFrom(k+1), startsBlank)
	return (numbered || years) && countsFrom(first, numbers) || unnamedFirst
}
