package dataset

import (
	"bytes"
	"slices"
	"strconv"
	"unicode"
)

// findHeader returns the positions among r.records of the header, or -1, and of
// the first row. What lies above both is a title. A line that might be a faulty
// row is never taken for a title or a header: it is left for the parser to refuse.
func (r *reading) findHeader(s *settings) (header, first int) {
	if s.header != no && r.hasIndexAndNoNames() {
		return 0, 1
	}
	r.numeric = r.numericColumns()
	sound := slices.IndexFunc(r.records, r.isSoundRow)
	if sound < 0 {
		sound = len(r.records)
	}
	header, top := -1, r.afterProse(sound)
	if s.header != no {
		header = r.lastHeader(top, sound, s)
	}
	if header < 0 && s.header != no && sound < len(r.records) && s.namesAllIn(r.records[sound].cells) {
		header = sound // such as land,2019,2020 above rows that start with text
	}
	if header < 0 {
		// With nothing but text, the parser is left to say so.
		for first = top; first < sound && !r.mightBeRow(first, s); {
			first++
		}
		if first == len(r.records) {
			first = top
		}
		if s.header != yes {
			return -1, first
		}
		header = first
	}
	if first = header + 1; first < len(r.records) && isUnits(r.records[first]) {
		first++
	}
	if cells := r.records[header].cells; len(cells) == r.width-1 && r.hasRowNames(first) {
		r.records[header].cells = append([][]byte{nil}, cells...)
	} else if n := r.filled(header); n > r.width || len(cells) < r.width && first < len(r.records) && n < r.filled(first) {
		r.width = n // the parser says that the rows do not fit
	}
	return header, first
}

// hasIndexAndNoNames reports whether the text starts as pandas starts an array or
// a series: ,0,1,2 or, above row 0, just ,0.
func (r *reading) hasIndexAndNoNames() bool {
	top := r.records[0].cells
	return len(top) > 1 && len(top[0]) == 0 && countsFromZero(top[1:]) &&
		(len(top) > 2 || len(r.records) > 1 && countsFromZero(r.records[1].cells[:1]))
}

// afterProse returns the record after the last sentence or % comment above the first sound
// row. Where spaces are the delimiter, earlier sentences can look like anything.
func (r *reading) afterProse(sound int) int {
	for k := sound - 1; k >= 0 && r.delimiter == ' ' && sound < len(r.records); k-- {
		rec := r.records[k]
		if r.sample[rec.start] == '%' && (rec.numbers > 0 || len(rec.cells) != r.width) ||
			len(rec.cells) != r.width && rec.words > rec.numbers && !r.fitsHeader(k) && !r.isFigures(k) {
			return k + 1
		}
	}
	return 0
}

// numericColumns marks the columns that hold a number in most of the rows that
// have a value there.
func (r *reading) numericColumns() []bool {
	lead := make([]int, r.width)
	for _, rec := range r.records {
		if len(rec.cells) == r.width && rec.numbers > 0 {
			for j, k := range rec.kinds {
				lead[j] += [...]int{missing: 0, number: 2, word: -1}[k]
			}
		}
	}
	numeric := make([]bool, r.width)
	for j := range numeric {
		numeric[j] = lead[j] > 0
	}
	return numeric
}

// tally counts a record's numbers and words in the numeric columns.
func (rec record) tally(numeric []bool) (numbers, words int) {
	for j, k := range rec.kinds[:min(len(numeric), len(rec.kinds))] {
		if numeric[j] && k == number {
			numbers++
		} else if numeric[j] && k == word {
			words++
		}
	}
	return numbers, words
}

func (r *reading) isSoundRow(rec record) bool {
	numbers, words := rec.tally(r.numeric)
	return len(rec.cells) == r.width && numbers > 0 && words == 0
}

// mightBeRow reports whether a line of a text without a header is more like a
// row, sound or not, than like a title.
func (r *reading) mightBeRow(k int, s *settings) bool {
	rec := r.records[k]
	switch {
	case rec.words == 0 || r.isFigures(k) || r.lacksItsNumbers(k):
		return true
	case r.delimiter == ' ':
		if numbers, words := rec.tally(r.numeric); len(rec.cells) == r.width {
			return s.header != unknown || numbers >= max(1, words)
		}
		return rec.numbers >= rec.words && rec.kinds[0] == number
	case r.isProse(k) || len(rec.cells) == 1 && r.width > 1:
		return false
	case len(rec.cells) != r.width:
		return rec.numbers > 0 && !r.gapAfter(k)
	}
	return rec.numbers > 0 || s.header != unknown && r.filled(k) > min(1, r.width-1)
}

// lacksItsNumbers reports whether record k is like Oslo,NA: text where the rows
// have text, and missing values where they have numbers. One cell followed by
// several empty ones is more like a title that a spreadsheet has padded.
func (r *reading) lacksItsNumbers(k int) bool {
	rec := r.records[k]
	numbers, words := rec.tally(r.numeric)
	return len(rec.cells) == r.width && numbers+words == 0 && slices.Contains(r.numeric, true) && (r.filled(k) > 1 || r.width == 2)
}

// isFigures reports whether record k has digits but no letters.
func (r *reading) isFigures(k int) bool {
	text := r.text(k)
	return bytes.ContainsAny(text, "0123456789") && !bytes.ContainsFunc(text, unicode.IsLetter)
}

// lastHeader returns the header among records [top, sound), or -1.
func (r *reading) lastHeader(top, sound int, s *settings) int {
	found := -1
	for k := top; k < sound; k++ {
		rec := r.records[k]
		numbers, _ := rec.tally(r.numeric)
		switch {
		case found >= 0 && s.namesAllIn(r.records[found].cells):
			return found
		case (numbers > 0 || r.lacksItsNumbers(k)) && !s.namesAllIn(rec.cells) || !r.fitsHeader(k):
		case found < 0 || r.isTitle(found, k):
			found = k
		}
	}
	if found >= 0 && len(r.records[found].cells) != r.width && sound-found > 1 && !r.mightBeRow(found+1, s) {
		return -1 // prose whose length happened to fit
	}
	return found
}

// fitsHeader reports whether record k has a name for about every column.
func (r *reading) fitsHeader(k int) bool {
	rec := r.records[k]
	named := 0
	for _, c := range rec.cells {
		named += min(1, len(c))
	}
	switch n := len(rec.cells); {
	case rec.words == 0 || isUnits(rec) && k > 0 || r.isFigures(k) && (n == 1 || n != r.width):
		return false
	case r.width == 1 && n == 1:
		return !hasSpace(rec.cells[0]) || !r.gapAfter(k)
	case n == r.width: // a spreadsheet pads a title with empty cells
		return !r.isProse(k) && (named > 1 || len(rec.cells[0]) == 0 || k+1 < len(r.records) && r.filled(k+1) == 1)
	case r.delimiter == ' ':
		return n == r.width-1 && r.hasRowNames(k+1)
	}
	return named > 1 && !r.isProse(k)
}

// isProse reports whether the delimiter in record k is punctuation in a
// sentence: a space follows it, and either none does in the last record or the
// cells are phrases and their number is not the rows'.
func (r *reading) isProse(k int) bool {
	rec, spaced := r.records[k], []byte{r.delimiter, ' '}
	if r.delimiter == ' ' || r.delimiter == '\t' || !bytes.Contains(r.text(k), spaced) {
		return false
	}
	if phrases := slices.ContainsFunc(rec.cells, hasSpace); len(rec.cells) != r.width {
		return phrases || !bytes.Contains(r.text(len(r.records)-1), spaced)
	} else if !phrases && rec.numbers == 0 { // such as "x, y"
		return false
	}
	return !bytes.Contains(r.text(len(r.records)-1), spaced) && (rec.numbers > 0 || r.gapAfter(k))
}

// gapAfter reports whether a line that is not a record follows record k.
func (r *reading) gapAfter(k int) bool {
	return k+1 < len(r.records) && r.records[k+1].start > r.records[k].end
}

// filled returns the width of record k without its trailing empty cells.
func (r *reading) filled(k int) int {
	cells := r.records[k].cells
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}

// hasRowNames reports whether record k, below a header, starts with a label that
// the header has no cell for: a quoted one or a word, as R's write.table has it,
// or between spaces pandas' 0, 1 and so on under an indented header.
func (r *reading) hasRowNames(k int) bool {
	switch {
	case k >= len(r.records) || r.filled(k) != r.width:
		return false
	case r.sample[r.records[k].start] == '"':
		return true
	case r.delimiter == ',': // the extra cell of Oslo,1,5 may be a fraction
		return false
	case r.delimiter != ' ':
		return !slices.ContainsFunc(r.records[k:], func(rec record) bool { return rec.kinds[0] != word }) && r.numeric[1]
	}
	return r.sample[r.records[k-1].start] == ' ' && k+1 < len(r.records) &&
		r.sample[r.records[k].start] == '0' && countsFromZero([][]byte{r.records[k].cells[0], r.records[k+1].cells[0]})
}

// isTitle reports whether record upper is a title above the header lower, rather
// than the header above a row of text.
func (r *reading) isTitle(upper, lower int) bool {
	above, below, spaced := r.records[upper], r.records[lower], []byte{r.delimiter, ' '}
	switch {
	case len(above.cells) != r.width || above.words < below.words || r.gapAfter(lower-1):
		return true
	case r.width == 1 || r.delimiter == ' ':
		return hasSpace(r.text(upper))
	}
	return bytes.Contains(r.text(upper), spaced) &&
		(!bytes.Contains(r.text(lower), spaced) || slices.ContainsFunc(above.cells, hasSpace) && !slices.ContainsFunc(below.cells, hasSpace))
}

func hasSpace(text []byte) bool { return bytes.IndexByte(trim(text), ' ') >= 0 }

// isUnits reports whether every cell that is not empty is like (kg) or [m/s].
func isUnits(rec record) bool {
	return rec.numbers == 0 && !slices.ContainsFunc(rec.cells, func(c []byte) bool {
		n := len(c)
		return n > 0 && (c[0] != '(' || c[n-1] != ')') && (c[0] != '[' || c[n-1] != ']')
	})
}

// commentHeader returns the names in the last line of above, and where that
// starts, if it is a header written as a comment, as NumPy's savetxt does.
func (r *reading) commentHeader(above []byte) ([]string, int) {
	start := wholeLines(above[:max(0, len(above)-1)])
	if line, ok := bytes.CutPrefix(above[start:], []byte("# ")); ok {
		if cells, _, err := r.split(line, nil); err == nil && len(cells) == r.width && !slices.ContainsFunc(cells, isNumber) {
			return names(cells, r.width), start
		}
	}
	return nil, len(above)
}

// namesAllIn reports whether the options name columns other than by position,
// and all those names are among cells.
func (s *settings) namesAllIn(cells [][]byte) bool {
	wanted := slices.Concat(s.columns, s.target)
	for _, c := range s.categories {
		wanted = append(wanted, c.name)
	}
	wanted = slices.DeleteFunc(wanted, func(name string) bool {
		position, err := strconv.Atoi(name)
		return err == nil && -len(cells) <= position && position <= len(cells)
	})
	if len(wanted) == 0 {
		return false
	}
	have := make(map[string]bool, len(cells))
	for _, c := range cells {
		have[string(c)] = true
	}
	return !slices.ContainsFunc(wanted, func(name string) bool { return !have[name] })
}
