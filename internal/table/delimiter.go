package table

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
)

// chooseReading returns the reading of the sample that beats every other. firstLine is the
// number of the sample's first line.
func chooseReading(sample []byte, opts *Options, firstLine int) (*reading, error) {
	if opts.Delimiter != 0 {
		return newReading(sample, opts.Delimiter, opts), nil
	}
	readings := candidates(sample, opts)
	if !slices.ContainsFunc(readings, (*reading).hasAskedNames) {
		// One column of text may have a delimiter in every row.
		if len(readings) == 0 || len(opts.askedNames(maxColumns)) > 0 {
			single := newReading(sample, noDelimiter, opts)
			if len(readings) == 0 || single.hasAskedNames() && single.header == 0 {
				return single, nil
			}
		}
	}
	best := slices.MaxFunc(readings, compare)
	for _, rival := range readings {
		if rival != best && compare(best, rival) <= 0 {
			k := min(best.first, len(best.lines)-1)
			return nil, errs.Inputf(
				"line %d: %s can be cut at %q or at %q (WithDelimiter says which)",
				firstLine+input.CountLines(sample[:best.offset(k)]), input.Quote(best.text(k)),
				best.delimiter, rival.delimiter)
		}
	}
	return best, nil
}

// candidates returns the readings that have more than one column.
func candidates(sample []byte, opts *Options) (readings []*reading) {
	for _, delimiter := range []byte(Delimiters) {
		if bytes.IndexByte(sample, delimiter) < 0 {
			continue
		}
		// A run of blanks includes tabs, so it could only cut the same cells further.
		if delimiter == ' ' && len(readings) > 0 && readings[0].isSteadyByTabs() {
			continue
		}
		if r := newReading(sample, delimiter, opts); r.cells > 1 {
			readings = append(readings, r)
		}
	}
	return readings
}

func (r *reading) isSteadyByTabs() bool {
	return r.delimiter == '\t' && r.hasRows() && r.tallyFrom(r.offset(r.first)).misfits == 0
}

// compare is positive if a is the better reading, negative if b is, and 0 if that is in doubt.
// The names that the caller asked for decide. Failing that, three signs have one vote each: a
// steadier count of cells, a header of the table's width, and cells that are numbers.
func compare(a, b *reading) int {
	if byNames := prefer(a.hasAskedNames(), b.hasAskedNames()); byNames != 0 {
		return byNames
	}
	// Both are judged on the same lines: all that either takes for rows.
	from := 0
	if a.hasRows() || b.hasRows() {
		from = min(a.startOfRows(), b.startOfRows())
	}
	ta, tb := a.tallyFrom(from), b.tallyFrom(from)
	votes := cmp.Compare(tb.misfits, ta.misfits) +
		prefer(a.hasPlainHeader(b), b.hasPlainHeader(a)) +
		prefer(ta.isMoreNumeric(tb), tb.isMoreNumeric(ta))
	if votes != 0 {
		return votes
	}
	// Spaces occur in any text, and without numbers there is nothing to misread.
	if a.outranksSpace(b) || b.outranksSpace(a) || !a.hasRows() && !b.hasRows() {
		rank := func(r *reading) int { return bytes.IndexByte([]byte(Delimiters), r.delimiter) }
		return cmp.Compare(rank(b), rank(a))
	}
	return 0
}

// prefer is the vote of a sign that the first reading, the second, both or neither shows.
func prefer(first, second bool) int {
	switch {
	case first == second:
		return 0
	case first:
		return 1
	}
	return -1
}

var decimalComma = regexp.MustCompile(`\d,\d`)

// outranksSpace reports whether other cuts at spaces, and r's delimiter is no decimal comma.
func (r *reading) outranksSpace(other *reading) bool {
	return other.delimiter == ' ' && r.hasRows() &&
		(r.delimiter != ',' || !decimalComma.Match(r.text(r.sound)))
}

// hasAskedNames reports whether the caller named columns, and the header has them all.
func (r *reading) hasAskedNames() bool {
	asked := r.opts.askedNames(maxColumns) // a wrong delimiter could free any number from a row
	return len(asked) > 0 && r.header >= 0 && r.hasNames(r.header, asked)
}

// hasPlainHeader reports whether rows of numbers stand under a header of their width, which
// lies above every line that the rival reading takes for a sound row.
func (r *reading) hasPlainHeader(rival *reading) bool {
	if r.header < 0 || !r.hasRows() || r.offset(r.header) >= rival.offset(rival.sound) {
		return false
	}
	l := r.lines[r.header]
	return l.remark || r.hasWidth(l) && !r.isSentence(r.header)
}

// startOfRows returns the offset of the first row, or of the sample's end if it has no numbers.
func (r *reading) startOfRows() int {
	if !r.hasRows() {
		return len(r.sample)
	}
	return r.offset(min(r.first, r.sound))
}

// tally counts what a reading makes of some lines.
type tally struct {
	misfits        int // lines that the parser would refuse for their width or quotes
	numbers, words int // cells
	byCommas       bool
}

// tallyFrom counts the lines from an offset on, apart from comments.
func (r *reading) tallyFrom(offset int) (t tally) {
	t.byCommas = r.delimiter == ','
	for _, l := range r.lines {
		if l.start < offset || l.remark || l.marked && !r.hasWidth(l) {
			continue
		}
		if l.badQuote || !r.hasWidth(l) {
			t.misfits++
		}
		t.numbers += l.numbers
		t.words += l.words
	}
	return t
}

// isMoreNumeric reports whether t alone has numbers, alone has nothing else, or has more numbers
// and no more text. A wrong delimiter can free a number from text, but it adds text too, unless it
// is a comma that cuts fractions off.
func (t tally) isMoreNumeric(other tally) bool {
	if t.numbers > 0 && (other.numbers == 0 || t.words == 0 && other.words > 0) {
		return true
	}
	return t.numbers > other.numbers &&
		(t.words < other.words || t.words == other.words && !t.byCommas)
}
