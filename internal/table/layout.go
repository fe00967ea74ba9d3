package table

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"

	"github.com/highdim-go/highdim/internal/delimited"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
)

// ErrNoText is the error for a text that has only comments and empty lines.
var ErrNoText = errs.Inputf("the text has neither a header nor a row " +
	"(if lines that start with # are rows, WithComments(false) says so)")

var (
	// delimiterLine is how spreadsheets are told the delimiter.
	delimiterLine = regexp.MustCompile(`\A"?sep=([\t;,|])"?[\t;,|]*\n`)
	// marketBanner starts a Matrix Market file.
	marketBanner = regexp.MustCompile(`(?i)\A\s*%+MatrixMarket\s`)
)

// layout is what the start of a text shows about the whole of it.
type layout struct {
	delimited.Dialect
	cells    int       // the usual count in a row, with the empty ones of trailing delimiters
	numeric  []bool    // which columns hold numbers in the sample
	names    []string  // nil without a header
	index    nameIndex // of names
	labelled bool      // the first column labels the rows
	firstRow int       // the number of the line

	title   []string            // the text of the lines above the header
	skipped []delimited.Skipped // above the first row
}

// findLayout works out the layout and leaves text at the first row. It takes its own copy of
// the options, to which the text may add the delimiter.
func findLayout(text *input.Text, opts Options, budget *input.Budget) (*layout, error) {
	l := &layout{Dialect: opts.dialect(delimited.NoDelimiter)}
	sample, err := l.passPreamble(text, &opts, budget)
	if err != nil {
		return nil, err
	}
	r, err := settle(sample, &opts, text.Line())
	if err != nil {
		return nil, err
	}
	l.Dialect = r.Dialect
	l.cells = r.cells
	l.numeric = r.numeric
	l.labelled = opts.RowLabels == Yes
	// The head is all that the parser must not see: title, header, and gaps or a rule below it.
	head := sample[:r.offset(r.first)]
	if r.header >= 0 {
		header := r.lines[r.header]
		if err := l.passOver(text, head[:header.start], budget); err != nil {
			return nil, err
		}
		l.setNames(r)
		text.Discard(header.Length)
		head = head[header.start+header.Length:]
	}
	err = l.passOver(text, head, budget)
	l.firstRow = text.Line()
	// From here on, a chunk must not end inside a quoted cell.
	text.Whole = l.WholeRecords
	return l, err
}

// passPreamble passes over the lines to be skipped, a line such as sep=; and comments too many
// for the sample to reach past. It returns the sample.
func (l *layout) passPreamble(text *input.Text, opts *Options, b *input.Budget) ([]byte, error) {
	if err := text.SkipLines(opts.SkipLines); err != nil {
		return nil, err
	}
	for {
		sample, err := takeSample(text, l.Comment)
		if err != nil {
			return nil, err
		}
		if marketBanner.Match(sample) { // its line of sizes would pass for a row
			return nil, errs.Inputf(
				"line %d: this is a Matrix Market file (ReadMatrixMarket reads it)", text.Line())
		}
		if m := delimiterLine.FindSubmatch(sample); m != nil {
			// The caller's word goes before the file's.
			opts.Delimiter = cmp.Or(opts.Delimiter, m[1][0])
			l.skip(text.Line(), delimited.Comment)
			text.Discard(len(m[0]))
			return takeSample(text, l.Comment)
		}
		// A long run of comments would fill the sample, so it is used up and a new one taken.
		length := 0
		for line := range bytes.Lines(sample) {
			if len(line) > 1 && !isRemark(line, l.Comment) {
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
	d := delimited.Dialect{Delimiter: l.Delimiter, LiteralQuotes: true, Comment: l.Comment}
	var rec delimited.Record
	for line := range bytes.Lines(lines) {
		// A text may be nothing but comments, so even these lines must meet the limit.
		if err := budget.Spend(1, len(line)+2*skippedBytes); err != nil {
			return err
		}
		d.Read(line, &rec)
		l.skip(text.Line(), cmp.Or(rec.Reason, delimited.Title))
		// Table.Title has only what stands above the header.
		if content := delimited.Trim(line); len(content) > 0 && l.names == nil {
			l.title = append(l.title, string(content))
		}
		text.Discard(len(line))
	}
	return nil
}

// skip accounts for a line of the head.
func (l *layout) skip(line int, why delimited.Reason) {
	l.skipped = append(l.skipped, delimited.Skipped{Line: line, Reason: why})
}

// setNames names the columns from a reading's header.
func (l *layout) setNames(r *reading) {
	l.names = make([]string, l.cells)
	// R leaves out the cell above the row labels. An empty name marks them just as well.
	if r.isShort(r.lines[r.header]) {
		copy(l.names[1:], r.names(r.header))
	} else {
		copy(l.names, r.names(r.header))
	}
	// A named column is part of the table even if no sampled row fills it.
	for j, name := range l.names {
		if name != "" {
			l.Width = max(l.Width, j+1)
		}
	}
	l.index = indexNames(l.names)
	// The name alone decides: labels may be counts, text or fractions.
	if r.opts.RowLabels == Auto {
		l.labelled = l.Width > 1 && slices.Contains(labelNames, l.names[0])
	}
}
