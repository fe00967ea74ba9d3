package table

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
)

// ErrNoText is the error for a text that has only comments and empty lines.
var ErrNoText = errs.Inputf("the text has neither a header nor a row " +
	"(if lines that start with # are rows, WithComments(false) says so)")

var (
	// delimiterLine is how spreadsheets are told the delimiter.
	delimiterLine = regexp.MustCompile(`\A"?sep=([\t;,|])"?[\t;,|]*\n`)
	marketBanner  = regexp.MustCompile(`(?i)\A\s*%+MatrixMarket\s`)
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
	l := &layout{dialect: opts.dialect(noDelimiter)}
	sample, err := l.passPreamble(text, &opts, budget)
	if err != nil {
		return nil, err
	}
	r, err := settle(sample, &opts, text.Line())
	if err != nil {
		return nil, err
	}
	l.dialect = r.dialect
	l.cells = r.cells
	l.numeric = r.numeric
	l.labelled = opts.RowLabels == Yes
	head := sample[:r.offset(r.first)]
	if r.header >= 0 {
		header := r.lines[r.header]
		if err := l.passOver(text, head[:header.start], budget); err != nil {
			return nil, err
		}
		l.setNames(r)
		text.Discard(header.length)
		head = head[header.start+header.length:]
	}
	err = l.passOver(text, head, budget)
	l.firstRow = text.Line()
	text.Whole = l.wholeRecords
	return l, err
}

// passPreamble passes over the lines to be skipped, a line such as sep=; and comments too many
// for the sample to reach past. It returns the sample.
func (l *layout) passPreamble(text *input.Text, opts *Options, b *input.Budget) ([]byte, error) {
	if err := text.SkipLines(opts.SkipLines); err != nil {
		return nil, err
	}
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
			opts.Delimiter = cmp.Or(opts.Delimiter, m[1][0])
			l.skipped = append(l.skipped, Skipped{text.Line(), Comment})
			text.Discard(len(m[0]))
			return takeSample(text, l.comment)
		}
		length := 0
		for line := range bytes.Lines(sample) {
			if len(line) > 1 && !isRemark(line, l.comment) {
				break
			}
			length += len(line)
		}
		if input.CountLines(sample[:length]) < sampleRows {
			return sample, nil
		}
		// The last comment stays, as it may be NumPy's header.
		if err := l.passOver(text, sample[:input.WholeLines(sample[:length-1])], b); err != nil {
			return nil, err
		}
	}
}

// passOver uses up the lines that text starts with, and accounts for each. The dialect that
// tells their reason has no width, so that no comment or rule is taken for a row.
func (l *layout) passOver(text *input.Text, lines []byte, budget *input.Budget) error {
	d := dialect{delimiter: l.delimiter, literalQuotes: true, comment: l.comment}
	var rec record
	for line := range bytes.Lines(lines) {
		if err := budget.Spend(1, len(line)+2*skippedBytes); err != nil {
			return err
		}
		d.read(line, &rec)
		l.skipped = append(l.skipped, Skipped{text.Line(), cmp.Or(rec.reason, Title)})
		if content := Trim(line); len(content) > 0 && l.names == nil {
			l.title = append(l.title, string(content))
		}
		text.Discard(len(line))
	}
	return nil
}

// setNames names the columns from a reading's header.
func (l *layout) setNames(r *reading) {
	l.names = make([]string, l.cells)
	if r.isShort(r.lines[r.header]) {
		copy(l.names[1:], r.names(r.header))
	} else {
		copy(l.names, r.names(r.header))
	}
	// A named column is part of the table even if no sampled row fills it.
	for j, name := range l.names {
		if name != "" {
			l.width = max(l.width, j+1)
		}
	}
	l.index = indexNames(l.names)
	if r.opts.RowLabels == Auto {
		l.labelled = l.width > 1 && slices.Contains(labelNames, l.names[0])
	}
}
