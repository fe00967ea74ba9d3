package table

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"unicode"

	"github.com/highdim-go/highdim/internal/delimited"
)

// labelNames are what pandas and R call a column of row labels.
var labelNames = []string{"", "Unnamed: 0", "rownames", "rowname", "row.names", "Row.names", "...1"}

// punctuation matches a delimiter as sentences use it, outside any quotes.
var punctuation = map[byte]*regexp.Regexp{
	',':                   regexp.MustCompile(`^[^"]*[^" ], \S`),
	';':                   regexp.MustCompile(`^[^"]*[^" ]; \S`),
	delimited.NoDelimiter: regexp.MustCompile(` `),
}

// findHeader sets r.header and r.first. What lies above both is the title.
//
// It walks up from the first sound row. The highest line that names each column is the header,
// and the highest that might be a faulty row starts the rows. Taking the highest loses nothing:
// whatever stands below is left for the parser to read or refuse.
func (r *reading) findHeader() {
	r.header = -1
	r.first = r.sound
	for k := min(r.sound, len(r.lines)-1); k >= 0; k-- {
		switch {
		case r.opts.Header != No && r.namesEachColumn(k):
			if !r.isTitleOfFullWidth(k) {
				r.header = k
			}
		case !r.isTitle(k):
			r.first = k
			continue
		}
		// A gap or a comment above a header or a title sets off all that is higher.
		if r.hasRows() && k > 0 && !r.lines[k].remark && (r.gapBelow(k-1) || r.lines[k-1].remark) {
			break
		}
	}
	// The names asked for overrule the walk. If neither finds a header, one of another width may
	// stand above the rows, or the caller may know that the first row is one.
	switch named := r.lineWithAskedNames(); {
	case r.opts.Header == No: // the walk has taken none
	case named >= 0:
		r.header = named
	case r.header >= 0 || r.first == len(r.lines): // the walk's header stands, or there is no row
	case r.first > 0 && r.isIrregularHeader(r.first-1):
		r.header = r.first - 1
	case r.opts.Header == Yes:
		r.header = r.first
	}
	if r.header >= 0 {
		r.first = r.header + 1
	}
}

// spans reports whether a line has the table's width, and is not one cell that a spreadsheet
// has padded with empty ones.
func (r *reading) spans(l line) bool {
	return r.hasWidth(l) && delimited.Filled(l.Cells) >= min(2, r.Width)
}

// namesEachColumn reports whether line k spans the table and has text where the rows have
// numbers, or starts as pandas and R start a header.
func (r *reading) namesEachColumn(k int) bool {
	l := r.lines[k]
	switch {
	case l.remark || !r.spans(l) || r.Width == 1 && !hasLetter(l.text): // 1.5.2 is a faulty number
		return false
	// In a table of text every line looks like a header, so the first is taken.
	case !r.hasRows() && l.numbers == 0:
		return l.words > 0
	// The usual header. One with numbers among its names must show itself by its first cell.
	case r.hasInNumeric(l, word) && !r.hasInNumeric(l, number):
		return true
	}
	names := r.names(k)
	if names[0] != "" {
		return slices.Contains(labelNames, names[0])
	}
	// pandas numbers the columns of an array. For one column, the rows must be numbered too.
	return countsFrom(0, names[1:]) && (len(names) > 2 || r.countsRows(k+1))
}

// isTitle reports whether line k, which is not below the first sound row, cannot be a faulty row.
// Either it starts with text where the rows have a number or above a gap, or it has neither their
// width nor any number.
func (r *reading) isTitle(k int) bool {
	l := r.lines[k]
	switch {
	case r.isComment(l):
		return k != r.sound // a sound row may start with #
	case l.words == 0 || !hasLetter(l.text) || r.spans(l) && !r.isProse(k):
		return false
	}
	return l.kinds[0] == word && (r.numeric[0] || r.gapBelow(k)) || l.numbers == 0 && !r.hasWidth(l)
}

// isTitleOfFullWidth reports whether line k is a title although it could name each column. Prose
// is, if it stands above a gap or above another such line. Between blanks, where a title has as
// many cells as words, any line is that stands above plain names.
func (r *reading) isTitleOfFullWidth(k int) bool {
	if r.header < 0 {
		return r.isProse(k) && r.gapBelow(k)
	}
	return r.isProse(k) || r.Delimiter == ' ' && r.hasRows() && hasLetter(r.lines[r.header].text[:1])
}

// isProse reports whether line k, which is above the rows, has its delimiter as punctuation and
// they do not. In a table of one column, a space is such a sign.
func (r *reading) isProse(k int) bool {
	// This is the only judgement of wording. It decides between lines of text, or for a line that
	// would otherwise be refused, and never takes a sound row away.
	sign := punctuation[r.Delimiter]
	return sign != nil && k < r.sound && r.hasRows() && r.lines[k].words >= r.lines[k].numbers &&
		sign.Match(r.lines[k].text) && !sign.Match(r.lines[r.sound].text)
}

// lineWithAskedNames returns the first line that spans the table and has every name asked for,
// or -1. Below the first sound row, only a line that cannot be a row counts.
func (r *reading) lineWithAskedNames() int {
	asked := r.opts.askedNames(r.cells)
	for k, l := range r.lines {
		couldBeHeader := !l.remark && r.spans(l) && (k <= r.sound || r.hasInNumeric(l, word))
		if couldBeHeader && r.hasNames(k, asked) {
			return k
		}
	}
	return -1
}

// isIrregularHeader reports whether line k, right above the rows, is a header although it lacks
// their width: NumPy's comment, R's header without a cell for the row labels, or one to be refused.
func (r *reading) isIrregularHeader(k int) bool {
	l := r.lines[k]
	switch {
	case r.isComment(l):
		// NumPy writes its header as a comment, with a name for each column and no gap below.
		return bytes.HasPrefix(l.text, []byte("# ")) && len(r.names(k)) == r.cells &&
			l.numbers == 0 && !r.gapBelow(k)
	case r.isShort(l) && (r.opts.RowLabels == Yes || r.hasNames(k, r.opts.askedNames(r.cells))):
		return true
	case l.numbers > 0 || r.isProse(k) || r.gapBelow(k) && !r.gapBelow(k+1):
		return false // a gap sets a title off, unless the whole text is double-spaced
	case delimited.Filled(l.Cells) == 1: // a title, unless the rows look labelled
		return r.isShort(l) && (r.quotesLabels(k) || r.countsRows(k+1))
	}
	return r.isShort(l) || r.Delimiter != ' ' // a title may have any number of words
}

// isShort reports whether a line has one cell fewer than the rows, as R's header has above
// row labels.
func (r *reading) isShort(l line) bool { return len(l.Cells) == r.Width-1 && !l.remark }

// quotesLabels reports whether line k and the row below are as R writes them: both start with a
// quoted cell, and the row's numbers have no quotes.
func (r *reading) quotesLabels(k int) bool {
	row := r.lines[k+1].Cells
	return r.lines[k].Cells[0].Quoted && len(row) > 0 && row[0].Quoted &&
		slices.ContainsFunc(row, func(c delimited.Cell) bool { return !c.Quoted })
}

// names returns the cells of line k as names, without NumPy's "# ".
func (r *reading) names(k int) []string {
	l := r.lines[k]
	if l.remark && l.text[0] == '#' {
		// The line is cut again from after its #.
		l = r.cutLine(l.start+1, r.cells)
	}
	names := make([]string, len(l.Cells))
	for j, c := range l.Cells {
		names[j] = columnName(string(c.Text))
	}
	return names
}

// hasNames reports whether there are names to ask for, and line k has them all in any case.
func (r *reading) hasNames(k int, asked []string) bool {
	return len(asked) > 0 && indexNames(r.names(k)).hasAll(asked)
}

// rowsFrom returns the lines from k on, without the remarks. Each has a cell or more.
func (r *reading) rowsFrom(k int) []line {
	return slices.DeleteFunc(slices.Clone(r.lines[k:]), func(l line) bool { return l.remark })
}

// countsRows reports whether the rows from line k on are numbered, as pandas and R do by default.
func (r *reading) countsRows(k int) bool {
	var column []string
	for _, l := range r.rowsFrom(k) {
		column = append(column, string(l.Cells[0].Text))
	}
	return len(column) > 0 && (countsFrom(0, column) || countsFrom(1, column))
}

// countsFrom reports whether cells are first, first+1 and so on.
func countsFrom(first int, cells []string) bool {
	for j, c := range cells {
		if c != strconv.Itoa(first+j) {
			return false
		}
	}
	return true
}

// hasLetter tells words from faulty numbers and from punctuation, which are of the kind word too.
func hasLetter(text []byte) bool { return bytes.ContainsFunc(text, unicode.IsLetter) }
