package table

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// labelNames are what pandas and R call a column of row labels.
var labelNames = []string{"", "Unnamed: 0", "rownames", "rowname", "row.names", "Row.names", "...1"}

// findHeader sets r.header and r.first. What lies above both is the title. A line that might
// be a faulty row is never taken for a title: it is left for the parser to refuse.
func (r *reading) findHeader() {
	r.lastGap = -1
	for k := 0; k < r.sound && r.hasRows(); k++ {
		if r.gapBelow(k) {
			r.lastGap = k
		}
	}
	top := r.lastParagraph()
	r.first = top
	for r.first < r.sound && !r.mightBeRow(r.first) {
		r.first++
	}

	r.header = -1
	if r.opts.Header == No {
		return
	}
	// The ways to find a header, from the surest to the least sure.
	for _, find := range []func(top int) int{r.byNames, r.byWidth, r.justAboveRows, r.asTold} {
		r.header = find(top)
		if r.header >= 0 {
			r.first = r.header + 1
			return
		}
	}
}

// lastParagraph returns the last line above the rows that follows a gap or a comment and starts a
// header or more title. Nothing above it can be the header, unless the caller names its columns.
func (r *reading) lastParagraph() int {
	for k := r.sound - 1; k > 0 && r.hasRows(); k-- {
		startsParagraph := (r.gapBelow(k-1) || r.lines[k-1].remark) && !r.lines[k].remark
		if startsParagraph && (r.namesEachColumn(k) || !r.mightBeRow(k)) {
			return k
		}
	}
	return 0
}

// mightBeRow reports whether line k, which stands above the first sound row, is more like a
// faulty row than like a title.
func (r *reading) mightBeRow(k int) bool {
	l := r.lines[k]
	wordsAmongNumbers := r.inNumeric(l, word) > 0
	switch {
	case l.marked && !r.hasWidth(l) || l.remark && (!l.marked || r.opts.Comments == Yes):
		return false
	case l.remark:
		// A spreadsheet writes #### for a number that is too wide to show.
		tooWide := bytes.HasPrefix(r.text(k), []byte("###")) && l.words == 1 && !r.hasPhrase(k)
		return r.hasRows() && (tooWide || l.numbers > 0 && !wordsAmongNumbers)
	case l.words == 0 || r.isFigures(k):
		return true
	case r.isSentence(k):
		return false
	case k <= r.lastGap && l.kinds[0] == word: // set off from the rows
		return r.hasWidth(l) && !wordsAmongNumbers && l.filled > 1
	case r.hasWidth(l): // a spreadsheet pads a title with empty cells
		return !wordsAmongNumbers || l.filled >= min(2, r.width)
	}
	return l.numbers > 0
}

// isFigures reports whether line k has digits but no letters.
func (r *reading) isFigures(k int) bool {
	return bytes.ContainsAny(r.text(k), digits) && !bytes.ContainsFunc(r.text(k), unicode.IsLetter)
}

// isSentence reports whether line k is spaced as prose is and the rows are not: a space follows
// a delimiter or, in one column, stands anywhere. If the rows are spaced so too, prose is known by
// its phrases, if it has another width or stands above plainer names.
func (r *reading) isSentence(k int) bool {
	l := r.lines[k]
	if r.delimiter == ' ' {
		// A caption such as "Table 3" starts with a word where the rows have a number.
		caption := l.words == l.numbers && l.kinds[0] == word && r.hasRows() && r.numeric[0]
		return !r.hasWidth(l) && (l.words > l.numbers || caption)
	}
	spacing := []byte{r.delimiter, ' '}
	if r.delimiter == noDelimiter {
		spacing = spacing[1:]
	} else if bytes.IndexByte(r.text(k), '"') >= 0 {
		return false // the space may be inside a quoted cell of a row
	}
	if !r.hasRows() || l.words < l.numbers || !bytes.Contains(r.text(k), spacing) {
		return false
	}
	if !bytes.Contains(r.text(r.sound), spacing) {
		return true
	}
	aboveHeader := k+1 < r.sound && !r.hasPhrase(k+1)
	return r.hasPhrase(k) && (!r.hasWidth(l) || aboveHeader)
}

// hasPhrase reports whether a cell of line k has several words.
func (r *reading) hasPhrase(k int) bool {
	return slices.ContainsFunc(r.cellsOf(k), func(c cell) bool {
		return bytes.ContainsRune(c.text, ' ')
	})
}

// byNames returns the first line that has every name asked for, or -1. Lines of the table's
// width go first. Below the first sound row, only a line that cannot be a row counts.
func (r *reading) byNames(int) int {
	asked := r.opts.askedNames(r.cells)
	found := -1
	for k := 0; k < len(r.lines) && len(asked) > 0; k++ {
		l := r.lines[k]
		if l.remark || k > r.sound && r.inNumeric(l, word) == 0 || !r.hasNames(k, asked) {
			continue
		}
		if r.hasWidth(l) && l.filled >= min(2, r.width) {
			return k
		}
		// A lone name above commas is a title, or the header of one column of fractions.
		if found < 0 && k < r.sound && (l.filled > 1 || r.isShort(l) && r.delimiter != ',') {
			found = k
		}
	}
	return found
}

// hasNames reports whether line k has all the given names, in any case.
func (r *reading) hasNames(k int, asked []string) bool {
	index := indexNames(r.names(k))
	return !slices.ContainsFunc(asked, func(name string) bool {
		_, found := index.find(name)
		return !found
	})
}

// byWidth returns the line from top on that names the most columns, or -1. Of equal lines it
// is the first that is not a sentence.
func (r *reading) byWidth(top int) int {
	found := -1
	for k := top; k <= r.sound && k < len(r.lines); k++ {
		switch {
		case !r.namesEachColumn(k) || k <= r.lastGap && r.isSentence(k):
		case !r.hasRows(): // in a table of text, every row looks like a header
			return k
		case found < 0 || r.isSentence(found) || r.lines[k].filled > r.lines[found].filled:
			found = k
		case r.delimiter == ' ' && unicode.IsLetter(rune(r.text(k)[0])):
			found = k // any title can have as many words as there are columns
		}
	}
	return found
}

// namesEachColumn reports whether line k has the table's width and text where the rows have
// numbers, or starts as pandas and R start a header.
func (r *reading) namesEachColumn(k int) bool {
	l := r.lines[k]
	switch {
	case l.remark || !r.hasWidth(l) || l.filled < min(2, r.width):
		return false
	case r.width == 1 && r.isFigures(k): // a faulty number, such as 1.5.2
		return false
	case !r.hasRows() && l.numbers == 0:
		return l.words > 0
	case r.inNumeric(l, number) == 0 && r.inNumeric(l, word) > 0:
		return true
	}
	names := r.names(k)
	if names[0] != "" {
		return slices.Contains(labelNames, names[0])
	}
	// pandas numbers the columns of an array. For one column, the rows must be numbered too.
	return len(names) > 1 && countsFrom(0, names[1:]) &&
		(len(names) > 2 || k+1 < len(r.lines) && r.names(k + 1)[0] == "0")
}

// justAboveRows returns the line above the rows if it is a header of another width, or -1:
// NumPy's comment, R's header without a cell for the row labels, or one to be refused.
func (r *reading) justAboveRows(top int) int {
	k := r.first - 1
	if k < top || r.first == len(r.lines) {
		return -1
	}
	l := r.lines[k]
	var isHeader bool
	switch {
	case l.remark:
		isHeader = bytes.HasPrefix(r.text(k), []byte("# ")) && l.numbers == 0 && !r.gapBelow(k) &&
			len(r.names(k)) == r.cells
	case r.isShort(l) && r.opts.RowLabels == Yes:
		isHeader = true
	case l.marked || l.numbers > 0 || r.gapBelow(k) && !r.gapBelow(r.first):
		// A gap sets a title off, unless the whole text is double-spaced.
	case r.isShort(l) && l.filled == 1: // a title, unless the rows look labelled
		labels := r.firstColumn(r.first)
		isHeader = r.quotesLabels(r.first) && r.text(k)[0] == '"' ||
			isRowCount(labels) && !bytes.ContainsRune(r.text(k), ' ')
	case r.delimiter == ' ':
		isHeader = r.isShort(l) // any other count of words is as likely in a title
	default:
		isHeader = l.filled > 1 && !r.isSentence(k)
	}
	if !isHeader {
		return -1
	}
	return k
}

// asTold returns the first line that might be a row, if the caller says that there is a header.
// It passes over lines that a spreadsheet has padded to the table's width.
func (r *reading) asTold(int) int {
	if r.opts.Header != Yes || r.first == len(r.lines) {
		return -1
	}
	k := r.first
	for k < r.sound && r.hasRows() && r.hasWidth(r.lines[k]) && r.lines[k].filled < r.width {
		k++
	}
	return k
}

// isShort reports whether a line has one cell fewer than the rows.
func (r *reading) isShort(l line) bool { return len(l.kinds) == r.width-1 && !l.remark }

// names returns the cells of line k as names, without single quotes or NumPy's "# ".
func (r *reading) names(k int) []string {
	text := r.sample[r.lines[k].start:]
	if r.lines[k].remark {
		text = bytes.TrimPrefix(text, []byte("# "))
	}
	var rec record
	r.cut(text, &rec)
	names := make([]string, len(rec.cells))
	for j, c := range rec.cells {
		names[j] = columnName(string(c.text))
	}
	return names
}

// columnName is canonical for the name of a column.
func columnName(text string) string {
	if len(text) > 1 && strings.HasPrefix(text, "'") && strings.HasSuffix(text, "'") {
		text = text[1 : len(text)-1]
	}
	return canonical(text)
}

// firstColumn returns the first cell of some rows from line k on.
func (r *reading) firstColumn(k int) (column []string) {
	for ; k < len(r.lines) && len(column) < minSampleRows; k++ {
		if !r.lines[k].remark {
			column = append(column, string(r.cellsOf(k)[0].text))
		}
	}
	return column
}

// quotesLabels reports whether line k quotes its first cell but not all, as R writes a row.
func (r *reading) quotesLabels(k int) bool {
	cells := r.cellsOf(k)
	return cells[0].quoted && slices.ContainsFunc(cells, func(c cell) bool { return !c.quoted })
}

// isRowCount reports whether a column numbers its rows, as pandas and R do by default.
func isRowCount(column []string) bool { return countsFrom(0, column) || countsFrom(1, column) }

// countsFrom reports whether cells are first, first+1 and so on.
func countsFrom(first int, cells []string) bool {
	for j, c := range cells {
		if c != strconv.Itoa(first+j) {
			return false
		}
	}
	return true
}
