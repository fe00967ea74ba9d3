package table

import (
	"context"
	"io"

	"github.com/highdim-go/highdim/internal/decimal"
	"github.com/highdim-go/highdim/internal/delimited"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
)

// Numbers is a text with a fixed count of numbers on each line, for the formats that are built
// on tables: triplets, labels and Matrix Market.
type Numbers struct {
	// Names has the name of each column that is read, or is nil without a header.
	Names []string

	parser  *parser
	text    *input.Text
	columns []int // of the text, in the order of a row's numbers
}

// Batch is some rows of a Numbers. Its slices are reused.
type Batch struct {
	Values []float64 // row by row
	Lines  []int     // one for each row
	Done   float64   // the share of the text that they complete, or 0 if unknown
}

// OpenNumbers prepares to read a table that must have n columns, which are likely to hold whole
// numbers. what names the columns in a message.
func OpenNumbers(r io.Reader, opts Options, n int, what string) (*Numbers, error) {
	text, err := input.NewText(r)
	if err != nil {
		return nil, err
	}
	opts.fixedColumns = n
	l, err := findLayout(text, opts, new(input.Budget))
	if err != nil {
		return nil, err
	}
	columns, err := l.choose(&opts)
	if err != nil {
		return nil, err
	}
	if len(columns) != n {
		var advice []string
		if len(columns) > n {
			advice = append(advice, "WithColumns picks among them")
		} else if l.labelled {
			advice = append(advice, "WithRowLabels(false) reads the first column too")
		}
		return nil, errs.Inputf("line %d: there are %d columns instead of %s%s",
			text.Line(), len(columns), what, parenthesis(advice))
	}
	t := newNumbers(text, newParser(l, &opts), columns, n)
	for k := 0; k < n && l.names != nil; k++ {
		t.Names = append(t.Names, l.names[columns[k]])
	}
	return t, t.parser.setNotation(text, opts.Decimal)
}

// MarketBody reads the rest of text as Matrix Market does: lines of ids and values between
// blanks, and comments after a percent sign. integers says that the values must not be rounded.
func MarketBody(text *input.Text, ids, values int, integers bool) *Numbers {
	n := ids + values
	// The format fixes the layout, so nothing is guessed.
	l := &layout{cells: n, Dialect: delimited.Dialect{
		Delimiter: ' ', LiteralQuotes: true, Comment: '%', AlwaysComments: true, Width: n,
	}}
	p := newParser(l, &Options{})
	p.notation = decimal.Notation{Mark: '.', Strict: true}
	p.point = '.'
	p.exactIntegers = integers
	p.declaredEnd = true
	return newNumbers(text, p, []int{0, 1, 2}[:n], ids)
}

// newNumbers reads the given columns, of which the first so many are ids.
func newNumbers(text *input.Text, p *parser, columns []int, ids int) *Numbers {
	for _, j := range columns[:ids] {
		p.assign(j, asID, &p.values)
	}
	for _, j := range columns[ids:] {
		p.assign(j, asNumber, &p.values)
	}
	return &Numbers{parser: p, text: text, columns: columns}
}

// Width returns the count of numbers in a row.
func (t *Numbers) Width() int { return len(t.columns) }

// Each parses the rows on all workers, and hands them to commit in order.
func (t *Numbers) Each(ctx context.Context, commit func(Batch) error) error {
	return input.Parser[rows]{
		Workspace: &workspace,
		Parse:     t.parser.parse,
		Commit: func(part *rows, c input.Chunk) error {
			values := part.values[:part.count*t.Width()]
			return commit(Batch{Values: values, Lines: part.lines[:part.count], Done: c.Done})
		},
	}.Run(ctx, t.text)
}

// Place names value k of the row on a line, for a message.
func (t *Numbers) Place(line, k int) string { return t.parser.place(line, t.columns[k]) }
