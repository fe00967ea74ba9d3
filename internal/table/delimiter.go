package table

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
)

// chooseReading returns the best reading of the sample, and a rival if one is as good.
func chooseReading(sample []byte, opts *Options) (best, rival *reading) {
	if opts.Delimiter != 0 {
		return newReading(sample, opts.Delimiter, opts), nil
	}
	var readings []*reading
	for _, delimiter := range []byte(Delimiters) {
		if bytes.IndexByte(sample, delimiter) < 0 {
			continue
		}
		if r := newReading(sample, delimiter, opts); r.cells > 1 {
			readings = append(readings, r)
		}
	}
	if len(readings) == 0 {
		return newReading(sample, noDelimiter, opts), nil
	}
	// One column of text may have a delimiter in every row, so only its name can speak for it.
	if len(opts.askedNames(maxColumns)) > 0 {
		if r := newReading(sample, noDelimiter, opts); r.header == 0 && r.hasAskedNames() {
			readings = append(readings, r)
		}
	}
	best = slices.MaxFunc(readings, compare)
	for _, r := range readings {
		if r != best && compare(best, r) <= 0 {
			return best, r
		}
	}
	return best, nil
}

// compare is positive if a is the better reading, negative if b is, and 0 if that is in doubt.
//
// The names asked for decide. Failing that, three signs have one vote each, as any one alone can
// mislead: decimal commas are as steady as the semicolons between them, and steadier if a row is
// faulty.
func compare(a, b *reading) int {
	vote := func(sign func(r, other *reading) bool) int {
		return oneIf(sign(a, b)) - oneIf(sign(b, a))
	}
	return cmp.Or(
		oneIf(a.hasAskedNames())-oneIf(b.hasAskedNames()),
		vote(isTabbed),
		vote(isSteadier)+vote(isHeaded)+vote(isMoreNumeric),
		vote(outranksBlanks))
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// hasAskedNames reports whether the caller named columns, and the header has them all.
func (r *reading) hasAskedNames() bool {
	// No number counts as a name here, as a wrong delimiter could free any from a row.
	return r.header >= 0 && r.hasNames(r.header, r.opts.askedNames(maxColumns))
}

// tally counts, from an offset on, the lines that do not fit the table and the cells of each kind.
func (r *reading) tally(offset int) (misfits, numbers, words int) {
	for k, l := range r.lines {
		if l.start >= offset && !r.isComment(l) {
			misfits += oneIf(l.err != nil || !r.hasWidth(l) || r.isProse(k))
			numbers += l.numbers
			words += l.words
		}
	}
	return misfits, numbers, words
}

// isSteadier reports whether fewer lines of the whole sample misfit under r.
func isSteadier(r, other *reading) bool {
	misfits, _, _ := r.tally(0)
	otherMisfits, _, _ := other.tally(0)
	return misfits < otherMisfits
}

// isHeaded reports whether r has a header above rows of numbers. A line that other takes for a
// sound row does not count, since a wrong delimiter turns any row into text.
func isHeaded(r, other *reading) bool {
	k := r.header
	return k >= 0 && r.hasRows() && r.offset(k) < other.offset(other.sound) && !r.isProse(k) &&
		(r.lines[k].remark || filled(r.lines[k].cells) > 1)
}

// isMoreNumeric reports whether r's rows alone have numbers, alone have nothing else, or have more
// numbers and no more text. A wrong delimiter can free a number from text, but it adds text too,
// unless it is a comma that cuts fractions off.
func isMoreNumeric(r, other *reading) bool {
	firstRow := min(r.offset(r.sound), other.offset(other.sound))
	_, numbers, words := r.tally(firstRow)
	_, otherNumbers, otherWords := other.tally(firstRow)
	return numbers > 0 && (otherNumbers == 0 || words == 0 && otherWords > 0) ||
		numbers > otherNumbers && (words < otherWords || words == otherWords && r.delimiter != ',')
}

// isTabbed reports whether r's tabs fit every row, so that other's blanks, which include tabs,
// could only cut the same cells further.
func isTabbed(r, other *reading) bool {
	misfits, numbers, _ := r.tally(r.offset(r.sound))
	return r.delimiter == '\t' && other.delimiter == ' ' && misfits == 0 && numbers > 0
}

var decimalComma = regexp.MustCompile(`\d,\d`)

// outranksBlanks settles a tie with blanks, which occur in any text. Only a comma between digits
// leaves that in doubt.
func outranksBlanks(r, other *reading) bool {
	return other.delimiter == ' ' &&
		(r.delimiter != ',' || !decimalComma.Match(r.sample[r.offset(r.sound):]))
}
