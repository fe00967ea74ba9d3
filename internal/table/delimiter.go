package table

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"

	"github.com/highdim-go/highdim/internal/delimited"
)

// chooseReading returns the best reading of the sample, and a rival if one is as good.
func chooseReading(sample []byte, opts *Options) (best, rival *reading) {
	if opts.Delimiter != 0 {
		return newReading(sample, opts.Delimiter, opts), nil
	}
	var readings []*reading
	for _, delimiter := range []byte(delimited.Delimiters) {
		// Most texts hold only one or two of them, which spares cutting the sample at the others.
		if bytes.IndexByte(sample, delimiter) < 0 {
			continue
		}
		if r := newReading(sample, delimiter, opts); r.cells > 1 {
			readings = append(readings, r)
		}
	}
	if len(readings) == 0 {
		return newReading(sample, delimited.NoDelimiter, opts), nil
	}
	// One column of text may have a delimiter in every row, so only its name can speak for it.
	if len(opts.askedNames(delimited.MaxColumns)) > 0 {
		if r := newReading(sample, delimited.NoDelimiter, opts); r.header == 0 && r.hasAskedNames() {
			readings = append(readings, r)
		}
	}
	// Votes need not be transitive, so the winner must beat each of the others.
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
	// A sign is asked both ways round. The first result that is not 0 decides.
	by := func(sign func(r, other *reading) bool) int { return vote(sign(a, b), sign(b, a)) }
	return cmp.Or(
		vote(a.hasAskedNames(), b.hasAskedNames()),
		by(isTabbed),
		by(isSteadier)+by(isHeaded)+by(isMoreNumeric),
		by(outranksBlanks))
}

// vote is 1 for a sign that only the first reading shows, and -1 for one that only the second does.
func vote(first, second bool) int {
	switch {
	case first == second:
		return 0
	case first:
		return 1
	}
	return -1
}

// hasAskedNames reports whether the caller named columns, and the header has them all.
func (r *reading) hasAskedNames() bool {
	// No number counts as a name here, as a wrong delimiter could free any from a row.
	return r.header >= 0 && r.hasNames(r.header, r.opts.askedNames(delimited.MaxColumns))
}

// tally counts, from an offset on, the lines that do not fit the table and the cells of each kind.
func (r *reading) tally(offset int) (misfits, numbers, words int) {
	for k, l := range r.lines {
		if l.start < offset || r.isComment(l) {
			continue
		}
		// A title that merely has the right number of commas is no sign of them.
		if l.Err != nil || !r.hasWidth(l) || r.isProse(k) {
			misfits++
		}
		numbers += l.numbers
		words += l.words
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
		(r.lines[k].remark || delimited.Filled(r.lines[k].Cells) > 1)
}

// isMoreNumeric reports whether r's rows alone have numbers, alone have nothing else, or have more
// numbers and no more text. A wrong delimiter can free a number from text, but it adds text too,
// unless it is a comma that cuts fractions off.
func isMoreNumeric(r, other *reading) bool {
	// Both are counted from the same place, below any title that only one of them would count.
	firstRow := min(r.offset(r.sound), other.offset(other.sound))
	_, numbers, words := r.tally(firstRow)
	_, otherNumbers, otherWords := other.tally(firstRow)
	return numbers > 0 && (otherNumbers == 0 || words == 0 && otherWords > 0) ||
		numbers > otherNumbers && (words < otherWords || words == otherWords && r.Delimiter != ',')
}

// isTabbed reports whether r's tabs fit every row, so that other's blanks, which include tabs,
// could only cut the same cells further.
func isTabbed(r, other *reading) bool {
	misfits, numbers, _ := r.tally(r.offset(r.sound))
	return r.Delimiter == '\t' && other.Delimiter == ' ' && misfits == 0 && numbers > 0
}

// decimalComma matches a comma that could be within a number.
var decimalComma = regexp.MustCompile(`\d,\d`)

// outranksBlanks settles a tie with blanks, which occur in any text. Only a comma between digits
// leaves that in doubt.
func outranksBlanks(r, other *reading) bool {
	return other.Delimiter == ' ' &&
		(r.Delimiter != ',' || !decimalComma.Match(r.sample[r.offset(r.sound):]))
}
